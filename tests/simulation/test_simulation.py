import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import metricsdr as ms
from metricsdr.simulation.designs import DESIGNS
from metricsdr.simulation.tables import printed_cells, reproduce


@pytest.mark.parametrize("design", DESIGNS)
def test_a_seed_fixes_the_sample(design):
    first, again, other = (ms.simulate(design, 30, 6, seed) for seed in (1, 1, 2))
    assert first.X.shape == (30, 6)
    assert first.basis.shape in ((1, 6), (2, 6))
    assert_array_equal(first.Y.distances(), again.Y.distances())
    assert not np.array_equal(first.Y.distances(), other.Y.distances())


def test_every_printed_cell_has_a_design():
    cells = printed_cells()
    assert len(cells) == 188
    assert set(cells["design"]) == {name for name in DESIGNS if "slides" not in name}


@pytest.mark.parametrize("table", [1, 5])
def test_workers_change_nothing(table):
    (serial,), (parallel,) = (reproduce(table, 4, n_jobs).values() for n_jobs in (1, 2))
    assert_frame_equal(serial, parallel, check_exact=True)
    assert np.corrcoef(serial["ours"], serial["printed"])[0, 1] > 0.7
