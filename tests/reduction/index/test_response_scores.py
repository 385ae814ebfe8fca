import numpy as np
from numpy.testing import assert_array_equal
from scipy.stats import rankdata

from metricsdr.reduction.index.response_scores import _centred_ranks


def test_ranks_against_scipy(rng):
    columns, ranks = rng.integers(9, size=(4, 30)).astype(np.float32), np.empty((4, 30))
    _centred_ranks(columns, columns.argsort(axis=1), ranks)
    assert_array_equal(ranks, rankdata(columns, axis=1) - 15.5)
