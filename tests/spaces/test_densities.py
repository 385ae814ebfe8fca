import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import metricsdr as ms

GRID = np.linspace(-5, 6, 221)
MEANS = np.linspace(0, 1, 6)
HEIGHTS = pd.DataFrame(norm.pdf(GRID, MEANS[:, None]), columns=GRID.round(2).astype(str))


def test_densities_give_back_their_quantiles_at_any_scale_and_in_any_order():
    expected = norm.ppf([0.05, 0.5, 0.9], MEANS[:, None])
    for given in ([HEIGHTS], [7 * HEIGHTS.iloc[:, ::-1]], [HEIGHTS.to_numpy(), GRID]):
        quantiles = ms.Distributions.from_densities(*given).quantiles([0.05, 0.5, 0.9])
        np.testing.assert_allclose(quantiles, expected, atol=2e-3)


@pytest.mark.parametrize(
    "frame",
    [
        HEIGHTS,
        HEIGHTS[:2],
        1000 * HEIGHTS,
        HEIGHTS.iloc[:, 60:170],
        HEIGHTS.reset_index(),
        (HEIGHTS / 20).add_prefix("age_"),
    ],
)
def test_heights_are_not_taken_for_samples(frame):
    with pytest.raises(ms.InputError, match="from_densities"):
        ms.Distributions(frame)


@pytest.mark.parametrize("columns", [None, range(2001, 2025), np.arange(24) / 23])
def test_samples_under_a_numeric_header_stay_samples(rng, columns):
    for _ in range(20):
        frame = pd.DataFrame(rng.uniform(0, 2, (20, 24)), columns=columns)
        assert len(ms.Distributions(frame)) == 20


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (([[1, -1]], [0, 2]), "is -1 at 2"),
        (([[1, 1]], [0, 1, 2]), "3 points"),
        ([[[1, 1]]], "grid"),
    ],
)
def test_bad_densities(given, message):
    with pytest.raises(ms.InputError, match=message):
        ms.Distributions.from_densities(*given)
