import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from metricsdr.data.copies import require_no_copies

N = 50
SIDES = {
    "curves, any predictors": lambda rng: (rng.normal(size=(N, 2)), rng.normal(size=(N, 6))),
    "curves, two arms": lambda rng: (rng.integers(2, size=(N, 1)), rng.normal(size=(N, 6))),
    "counts of taxa, two arms": lambda rng: (
        rng.integers(2, size=(N, 1)),
        rng.poisson(300, (N, 40)),
    ),
    "a number": lambda rng: (rng.normal(size=(N, 2)), rng.normal(size=N)),
}
ORDINARY = {
    "yes or no": lambda x, rng: rng.random(len(x)) < 0.2 + 0.6 * (x > 0),
    "a score that x settles": lambda x, rng: x.clip(0, 3),
    "counts that the arms part": lambda x, rng: rng.poisson(5 + 60 * x),
    "their logarithms": lambda x, rng: np.log1p(rng.poisson(5 + 60 * x)),
    "small counts": lambda x, rng: rng.poisson(0.5, (len(x), 3)) + 9 * x[:, None],
    "mostly zeros": lambda x, rng: rng.normal(size=(len(x), 4)) * (rng.random((len(x), 1)) < 0.3),
    "rounded": lambda x, rng: rng.normal(10 * x).round(1),
}


@pytest.mark.parametrize("sides", SIDES.values(), ids=SIDES)
def test_copies_are_refused_but_a_resample_is_not(rng, sides):
    X, values = sides(rng)
    for times in (3, rng.integers(1, 5, N), np.arange(N) % 3 // 2 + 1):
        rows = rng.permutation(np.repeat(range(N), times))
        with pytest.raises(
            ms.InputError, match=f"{len(rows) - N} of the {len(rows)} rows are copies"
        ):
            require_no_copies(X[rows], ms.Vectors(values[rows]))
        require_no_copies(X[rows], ms.Vectors(values)[rows])


@pytest.mark.parametrize("response", ORDINARY.values(), ids=ORDINARY)
@pytest.mark.parametrize("levels", [2, 4, 12])
def test_rows_that_coincide_by_chance_pass(rng, response, levels):
    for n in (24, 60, 600):
        x = np.arange(n) % levels
        assert require_no_copies(x[:, None], ms.Vectors(response(x, rng))) is None


def test_the_remedy_gives_the_test_of_the_distinct_rows(rng):
    rows = np.tile(range(N), 3)
    X, Y = pd.DataFrame(rng.normal(size=(N, 3))[rows]), ms.Curves(rng.normal(size=(N, 12))[rows])
    with pytest.raises(ms.InputError, match="groups"):
        ms.association_test(X, Y)
    grouped, distinct = (
        ms.association_test(X, Y, groups=rows, random_state=0),
        ms.association_test(X[:N], Y[:N], random_state=0),
    )
    assert grouped.pvalue == pytest.approx(distinct.pvalue, abs=0.05)
