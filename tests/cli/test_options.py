"""What the options of analyze hand on to the analysis."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from metricsdr import analysis

ANALYZE = "analyze x.csv y.csv --kind distribution --id id --out out"
QUICK = "--method sa-ols --dims 1 --skip prediction,intervals,figures,masking,fit_check"


@pytest.fixture
def handed(run, study, monkeypatch):
    """The arguments that a command line gives to metricsdr.analyze."""

    def handed(options, line=ANALYZE):
        def record(X, Y, **keywords):
            seen.update(X=X, Y=Y, **keywords)
            return SimpleNamespace(save=str, text=str)

        seen = {}
        monkeypatch.setattr(analysis, "analyze", record)
        done = run(f"{line} {options}")
        assert (done.code, done.err) == (0, "")
        return SimpleNamespace(**seen)

    return handed


@pytest.fixture
def places(study, rng):
    """A second table, in another order and without the subject 007."""
    table = pd.DataFrame(rng.uniform(30, 40, (40, 2)), study[0].index, ["Longitude", "Latitude"])
    table = table.assign(
        day=pd.date_range("2024-01-01", periods=40), town=[f"T{k}" for k in range(40)]
    )
    table.drop("007").sample(frac=1, random_state=0).to_csv("places.csv", date_format="%d/%m/%Y")
    return table.drop("007")


def test_columns_that_describe_the_subjects_are_no_predictors(handed, places):
    options = "--join places.csv --dates day --coordinates longitude,latitude --labels town"
    got = handed(options)
    assert (list(got.X), list(got.X.index)) == (["a", "b"], list(places.index))
    assert got.left_out == {"007": "missing day, Longitude, Latitude"}
    pd.testing.assert_frame_equal(got.coordinates, places[["Longitude", "Latitude"]])
    assert (list(got.dates), list(got.labels)) == (list(places["day"]), list(places["town"]))
    assert list(handed(f"{options} --columns a,latitude").X) == ["a", "Latitude"]


def test_the_analysis_s_own_options(handed):
    got = handed(
        "--independent --linear --reference arm=a=1 --focus a --skip figures --formula a*b"
    )
    assert (got.dates, got.linear, got.reference) == (False, True, {"arm": "a=1"})
    assert (got.focus, got.skip, got.formula) == (["a"], ["figures"], "a*b")
    assert (handed("").Y.sizes is None, handed("--no-rarefying").Y.sizes is None) == (False, True)


def test_objects_as_predictors(handed, study):
    study[1].drop("008")[::-1].to_csv("z.csv")
    got = handed("--object earlier=curve:z.csv --adjust earlier")
    assert (list(got.X), got.confounders) == (["a", "b", "earlier"], ["earlier"])
    assert (list(got.X.index), got.left_out) == (list(got.Y.ids), {"008": "missing earlier"})
    assert list(handed("--object earlier=curve:z.csv --columns earlier").X) == ["earlier"]


def test_each_file_s_columns_are_chosen_separately(run, handed, study):
    study[1].join(study[0]).to_csv("y.csv")
    refusal = run(ANALYZE).err
    assert "--response-exclude a,b; or, if all are, use --response-columns '*'" in refusal
    for options in ("--response-exclude a,b", "--response-columns v*"):
        got = handed(options)
        assert (list(got.X), got.Y.values.shape) == (["a", "b"], (40, 12))
    assert list(handed("--response-columns v*,b").X) == ["a"]
    one_file = "analyze y.csv y.csv --kind distribution --id id --out out"
    assert list(handed("--response-columns v*", one_file).X) == ["a", "b"]


def test_nodes_are_named_from_a_table(run, handed, study, rng):
    np.save("nets.npy", rng.random((40, 4, 4)))
    line = "analyze x.csv nets.npy --kind network --id id --out out"
    Path("atlas.csv").write_text("roi,name,short\n1,Amygdala,Am\n2,Insula,In\n")
    assert "Use --nodes atlas.csv:name." in run(f"{line} --nodes atlas.csv").err
    assert "--sides L,R" in run(f"{line} --nodes atlas.csv:short").err
    assert handed("--nodes atlas.csv:short --sides L,R", line).nodes == [
        "L Am",
        "L In",
        "R Am",
        "R In",
    ]
    edges = pd.DataFrame({"from": 2, "to": 1, "weight": range(40)}, study[0].index)
    edges.to_csv("edges.csv")
    got = handed("--nodes atlas.csv:name", line.replace("nets.npy", "edges.csv"))
    assert got.nodes == {"1": "Amygdala", "2": "Insula"}


def test_names_and_dependence_reach_the_report(run, study, places):
    done = run(
        f"{ANALYZE} {QUICK} --join {Path.cwd()}/places.csv --coordinates longitude,latitude "
        "--labels town --exclude day --name glucose --title Trial --formula a*b"
    )
    assert (done.code, done.err) == (0, "")
    assert "glucose" in done.out
    summary = Path("out/summary.json").read_text("utf-8")
    assert str(Path.cwd()) not in summary
    assert "places.csv" in summary
    assert "a:b" in Path("out/effects.csv").read_text()
    assert "T13" in Path("out/scores.csv").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--dates a --independent", "either --dates or --independent"),
        ("--object z.csv", "write it as in weather=curve:weather.csv"),
        ("--object z=y.csv", "has no kind"),
        ("--join x.csv", "Column a, b is in x.csv too"),
        ("--where a", "write it as in visit=baseline"),
        ("--bin-edges 0,x", "--bin-edges takes numbers"),
        ("--coordinates a", "coordinates"),
        ("--formula a+dose", "dose"),
        ("--skip everything", "--skip"),
        ("--sides L,R", "--sides repeats the names in --nodes"),
        ("--axis hour", "--axis names the times of curves"),
        ("--files *.csv", "--files has no effect"),
        ("--date-order dmy", "--date-order has no effect"),
    ],
)
def test_a_bad_option_gives_one_message(run, study, options, message):
    done = run(f"{ANALYZE} {options}")
    assert (done.code, done.err.count("\n")) == (1, 1)
    assert message in done.err


def test_a_missing_option_is_named(run):
    done = run("analyze x.csv y.csv --id id --out out")
    assert done.code == 2
    assert "--kind" in done.err


def test_a_list_may_be_given_in_pieces(handed, places):
    assert list(handed("--join places.csv --exclude day,town --exclude Longitude,Latitude").X) == [
        "a",
        "b",
    ]


def test_axes_are_declared_by_name(handed, places):
    places.rename(columns={"Longitude": "u", "Latitude": "v"}).to_csv("places.csv")
    got = handed("--join places.csv --columns a --coordinates latitude=v,longitude=u")
    np.testing.assert_allclose(got.coordinates[["longitude", "latitude"]], places.iloc[:, :2])


def test_several_columns_of_groups(handed, study):
    study[0].assign(site=np.arange(40) // 10, person=np.arange(40) // 2).to_csv("x.csv")
    got = handed("--groups site,person")
    assert (list(got.X), got.groups.nunique().to_dict()) == (["a", "b"], {"site": 4, "person": 20})
    assert handed("--groups person --columns a").groups.name == "person"


def test_the_lengths_of_scans(run, handed, study, rng):
    study[0].assign(frames=np.arange(60, 100)).to_csv("x.csv")
    np.save("scans.npy", [np.cov(rng.normal(size=(3, 60))) for _ in range(40)])
    got = handed(
        "--time-points frames", "analyze x.csv scans.npy --kind covariance --id id --out o"
    )
    assert (list(got.X), list(got.Y.sizes)) == (["a", "b"], list(range(60, 100)))
    assert "--time-points is for matrices" in run(f"{ANALYZE} --time-points frames").err


def test_the_form_of_the_dates_can_be_given(run, handed, study):
    months = pd.date_range("2020-01", periods=40, freq="MS")
    study[0].assign(month=months.strftime("%Y%m")).to_csv("x.csv")
    assert "--date-format %Y%m" in run(f"{ANALYZE} --dates month").err
    assert list(handed("--dates month --date-format %Y%m").dates) == list(months)
