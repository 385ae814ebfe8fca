import numpy as np

import metricsdr as ms


def test_fewer_flights_are_no_shorter_day():
    """A block of a day's flights would lose the evening's delays, and a tenth of the variation."""
    Y = ms.datasets.flights()[1]
    fewer = Y.subsampled(Y.sizes * 9 // 10, np.random.default_rng(0))
    assert abs(fewer.distances().sum() / Y.distances().sum() - 1) < 0.02
