import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import iqr, norm

from metricsdr.spaces.quantile_functions import density, modes


def test_densities_and_modes_are_those_of_a_loop_in_double_precision(rng):
    rows = 1e6 + np.sort(rng.gamma(2, rng.uniform(0.1, 50, (40, 1)), (40, 200)))
    for row, mode in zip(rows, modes(rows), strict=True):
        at = np.linspace(row[1], row[-2], 100)
        width = max(0.3 * min(row.std(), iqr(row) / 1.34), at[1] - at[0])
        heights = norm.pdf((at[:, None] - row) / width).sum(axis=1) / norm.pdf(0)
        assert_allclose(density(row, at), heights, atol=1e-4)
        assert mode == at[heights.argmax()]
