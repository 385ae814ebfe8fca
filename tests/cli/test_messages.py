from pathlib import Path

import pytest

import metricsdr as ms
from metricsdr.cli.messages import spelled
from metricsdr.core.errors import Option


@pytest.mark.parametrize(
    ("option", "typed"),
    [
        (Option("n_components"), "--dims"),
        (Option("drop_missing", True), "--drop-missing"),
        (Option("directed", False), "--undirected"),
        (Option("date_order", "dmy"), "--date-order dmy"),
        (Option("exclude", ["body mass", "age"]), "--exclude 'body mass,age'"),
        (Option("tokens", {"<5": 2, "-9": "missing"}), "--token '<5=2' --token=-9=missing"),
        (Option("metric", ms.metrics.Aitchison(0.5)), "--metric aitchison:pseudocount=0.5"),
        (Option("shrinkage", "auto"), "shrinkage='auto'"),
    ],
)
def test_an_option_is_spelled_as_it_is_typed(option, typed):
    assert spelled(option) == typed


def test_a_column_named_like_an_option_keeps_its_name(run, study):
    study[0].assign(n_jobs=1).to_csv("x.csv")
    done = run("analyze x.csv y.csv --kind vector --id id --out out --columns a,n_jobs")
    assert "n_jobs" in done.err
    assert "--jobs" not in done.err


def test_control_characters_do_not_reach_the_terminal(run):
    Path("y.csv").write_text("id,v\na,1\n")
    done = run("distances y.csv --kind vector --id id --out d.csv --exclude", "\x1b[2J")
    assert "\\x1b[2J" in done.err
