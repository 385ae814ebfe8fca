import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import metricsdr as ms
from metricsdr.io.study import read_study

PLACES = pd.DataFrame({"x": [0, 1, 2.0], "y": [0, 0.1, 0]}, index=["Fz", "Cz", "Pz"])


def pairs(Y):
    return {frozenset(Y.sites.names[k] for k in pair) for pair in Y.sites.pairs}


def test_a_grid_has_the_neighbours_of_its_positions():
    cells = np.argwhere(np.ones((3, 4, 2)))
    grid, placed = ms.Maps(np.ones((2, 3, 4, 2))), ms.Maps(np.ones((2, 24)), positions=cells)
    assert sorted(grid.sites.pairs.tolist()) == placed.sites.pairs.tolist()
    assert len(grid.sites.pairs) == 2 * 4 * 2 + 3 * 3 * 2 + 3 * 4


def test_sites_are_matched_by_name():
    values = pd.DataFrame(np.eye(3), columns=["Pz", "Fz", "Cz"])
    matrix = pd.DataFrame(np.eye(3, k=1), PLACES.index, PLACES.index).iloc[::-1]
    expected = {frozenset(["Fz", "Cz"]), frozenset(["Cz", "Pz"])}
    assert pairs(ms.Maps(values, positions=PLACES)) == expected
    assert pairs(ms.Maps(values, adjacency=matrix)) == expected
    assert pairs(ms.Maps(np.eye(3), positions=PLACES, adjacency=sparse.eye(3, k=-1))) == expected


@pytest.mark.parametrize(
    ("values", "keywords", "message"),
    [
        (np.ones((4, 5, 3)), {"positions": PLACES}, "5 sites along their second axis"),
        (np.ones((4, 3)), {"adjacency": np.eye(2)}, "a row and a column"),
        (np.ones((4, 3)), {"adjacency": np.full((3, 3), np.nan)}, "missing"),
        (np.ones((4, 3)), {"positions": [0, 1, 1]}, "Sites 2 and 3 have the same position"),
        (np.ones((4, 3)), {"positions": PLACES, "times": [0, 1]}, "no axis of time"),
        (np.ones((4, 3, 5)), {"positions": PLACES, "times": [0, 1, 2]}, "5 times"),
        (pd.DataFrame({"Fz": [1, 2], "Oz": [3, 4]}), {"positions": PLACES}, "Oz is not in"),
        (pd.DataFrame({"Fz": [1, 2], "Oz": [3, 4]}), {}, "no known neighbours"),
        ([[1, 2, 3], [1, np.nan, 3]], {"positions": PLACES}, "Point Cz of row 1 is missing"),
    ],
)
def test_bad_input(values, keywords, message):
    with pytest.raises(ms.InputError, match=message):
        ms.Maps(values, **keywords)


def test_a_table_and_pooled_trials_are_read(rng, tmp_path):
    trials, places = rng.normal(size=(8, 3, 5)), tmp_path / "places.csv"
    PLACES.rename_axis("name").to_csv(places)
    wide = pd.DataFrame(trials[..., 0], list("abcdefgh"), PLACES.index[::-1]).rename_axis("id")
    wide.to_csv(tmp_path / "wide.csv")
    Y = ms.read_response(tmp_path / "wide.csv", "map", "id", positions=places)
    assert Y.sites.coordinates[:, 0].tolist() == [2, 1, 0]

    np.save(tmp_path / "trials.npy", trials)
    pd.DataFrame({"id": list("dcba" * 2), "age": [1, 2, 3, 5] * 2}).to_csv(
        tmp_path / "trials.csv", index=False
    )
    options = {"kind": "map", "positions": places, "times": [0, 100], "pool": True}
    study = read_study(tmp_path / "trials.csv", tmp_path / "trials.npy", "id", options)
    assert list(study.Y.ids) == list("dcba")
    assert study.Y.columns[6] == "Cz at 25"
    assert np.allclose(study.Y.values, (trials[:4] + trials[4:]).reshape(4, -1) / 2)
