from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms
from metricsdr.core.resampling import resample
from metricsdr.data.study import Study
from tests.examples import example


@pytest.mark.parametrize(
    "estimator",
    [
        ms.SurrogateOLS(),
        ms.SurrogateSIR(2, n_projections=30),
        ms.SurrogateOLS(shrinkage=0.3),
        ms.Adjusted(ms.SurrogateOLS(2), [0]),
    ],
    ids=repr,
)
def test_it_equals_separate_fits(estimator):
    X, Y = example("samples", n=50, p=4)
    X *= [1, 1000, 0.01, 5]
    result = ms.stability(estimator, X, Y, n_resamples=6)
    draw = partial(Study.of(X, Y).dependence.units.subsample, size=30)
    full = estimator.fit(X, Y)
    expected, scale = full.components_ * full.scale_, full.scale_
    naive = [
        ms.subspace_distance(estimator.fit(X[rows], Y[rows]).components_ * scale, expected)
        for rows in resample(draw, 6, random_state=0, n_jobs=None, description="")
    ]
    assert_allclose(result.values, naive, atol=1e-9)
    assert result.table()["delta"].mean() == pytest.approx(result.mean)


def test_copies_of_a_person_add_no_stability():
    X, Y = example("samples")
    person = np.repeat(np.arange(40), 3)
    run = partial(ms.stability, ms.SurrogateOLS(), n_resamples=20)
    assert_allclose(run(X[person], Y[person], groups=person).values, run(X, Y).values)
