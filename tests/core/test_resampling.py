import numpy as np
from numpy.testing import assert_array_equal

from metricsdr.core.resampling import Units, resample

CODES = np.array([2, 0, 2, 1, 3, 2, 0])
UNITS = Units(CODES, 4)


def test_units_are_numbered_along_the_order():
    assert_array_equal(Units.numbered(CODES, np.arange(7)[::-1]).codes, [1, 0, 1, 3, 2, 1, 0])


def test_a_subsample_takes_whole_units(rng):
    for _ in range(20):
        rows = UNITS.subsample(rng, 2)
        assert len(set(CODES[rows])) == 2
        assert_array_equal(rows, np.flatnonzero(np.isin(CODES, CODES[rows])))


def test_a_bootstrap_repeats_whole_units(rng):
    for _ in range(20):
        times = np.bincount(UNITS.bootstrap(rng), minlength=7)
        assert_array_equal(times, times[[1, 3, 0, 4]][CODES])
        assert times[[1, 3, 0, 4]].sum() == 4


def test_totals():
    assert_array_equal(UNITS.totals(np.arange(7.0)), [7, 3, 7, 4])


def test_more_resamples_extend_the_same_stream():
    few, many = (
        resample(lambda rng: rng.random(), count, random_state=1, n_jobs=None, description="")
        for count in (5, 70)
    )
    assert many[:5] == few
    assert len(set(many)) == 70
