from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import metricsdr as ms
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.pairs import PairFunction
from metricsdr.io import saved_distances

COMMAND = "distances y.csv --kind curve --metric frechet --id id --jobs 1 --out d.csv"


@pytest.mark.parametrize("name", ["d.csv", "new/d.tsv"])
def test_the_matrix_reads_back_exactly(run, study, name):
    assert run("distances y.csv --kind distribution --id id --metric w3 --out", name).code == 0
    Y, expected = ms.read_response(name, "distances"), ms.Distributions(study[1], metric="w3")
    assert list(Y.ids) == list(expected.ids)
    assert_array_equal(Y.distances(), expected.distances())
    assert "\n'=1+1" in Path(name).read_text()


@pytest.fixture
def interrupted(run, study, monkeypatch):
    """A run over an earlier d.csv, stopped after 4 of 15 tiles. Gives the tiles computed since."""
    computed, upper_tile = [], Geometry.upper_tile

    def counted(geometry, pair):
        computed.append(pair)
        if len(computed) == 5 and not stopped:
            raise KeyboardInterrupt
        return upper_tile(geometry, pair)

    monkeypatch.setattr(PairFunction, "tile_size", 8)
    monkeypatch.setattr(Geometry, "upper_tile", counted)
    Path("d.csv").write_text("0.0\n")
    stopped = False
    assert run(COMMAND).code != 0
    assert Path("d.csv").read_text() == "0.0\n"
    stopped = True
    computed.clear()
    return computed


@pytest.mark.parametrize(("lost_bytes", "n_left"), [(0, 11), (9, 12)])
def test_an_interrupted_run_resumes(run, study, interrupted, lost_bytes, n_left):
    (journal,) = Path().glob(".*.partial")
    data = journal.read_bytes()
    journal.write_bytes(data[: len(data) - lost_bytes] + bytes(2 * lost_bytes))
    assert "Resumed" in run(COMMAND).out
    assert len(interrupted) == n_left
    expected = ms.Curves(study[1], metric="frechet").distances()
    assert_array_equal(ms.read_response("d.csv", "distances").distances(), expected)
    assert not list(Path().glob(".*"))


def test_other_data_starts_afresh(run, study, interrupted):
    study[1].iloc[-1, -1] += 1e-9
    study[1].to_csv("y.csv")
    assert "Resumed" not in run(COMMAND).out
    assert len(interrupted) == 15


def test_the_fingerprint_sees_the_metric_and_the_times(rng):
    values, networks = rng.random((5, 3)), ms.Networks(rng.random((5, 3, 3)))
    responses = [
        ms.Curves(values),
        ms.Curves(values, times=[0, 1, 3]),
        ms.Curves(values, metric="fourier"),
        *(networks.with_metric(ms.metrics.Diffusion(t)) for t in (1, 1 + 1e-9)),
    ]
    assert len(set(map(saved_distances._fingerprint, responses))) == len(responses)


def test_no_input_is_overwritten_or_joined(run, study):
    Path("nets").mkdir()
    np.savetxt("nets/a.txt", np.eye(2))
    Path("link.csv").symlink_to("y.csv")
    for line, message in (
        ("y.csv --kind vector --id id --out y.csv", "is an input"),
        ("link.csv --kind vector --id id --out y.csv", "is an input"),
        ("nets --kind covariance --out nets/a.txt", "is an input"),
        ("nets --kind covariance --out nets/d.csv", "among the subjects' files"),
        ("nets --kind covariance --out d.xlsx", "must end in .csv"),
    ):
        assert message in run(f"distances {line}").err
