import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from metricsdr.io.results import OUTPUT_FILES
from metricsdr.io.study import read_study

ANALYZE = "analyze x.csv y.csv --kind distribution --id id --out out"


def test_help_loads_no_numerical_package():
    code = (
        "import sys; from metricsdr.cli.main import app\n"
        "for words in (['--help'], ['analyze', '--help']): app(words, standalone_mode=False)\n"
        "heavy = {'numpy', 'pandas', 'scipy', 'sklearn', 'numba', 'matplotlib'}\n"
        "sys.exit(str(heavy & set(sys.modules)) if heavy & set(sys.modules) else 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "--kind" in done.stdout


def test_an_analysis_joins_by_id_and_lists_who_was_left_out(run, study):
    X, Y = study
    X.loc["007", "b"] = np.nan
    X.drop("008").sample(frac=1, random_state=0).to_csv("x.csv")
    done = run(ANALYZE, "--method", "sa-ols", "--dims", 1, "--drop-unmatched")
    assert (done.code, done.err) == (0, "")
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == sorted(OUTPUT_FILES)
    for text in (done.out, Path("out/report.html").read_text("utf-8")):
        assert all(word in text for word in ("007", "missing b", "008", "only in the response"))
    kept = X.index.drop(["007", "008"])
    model = ms.SurrogateOLS(n_components=1).fit(X.loc[kept], ms.Distributions(Y.loc[kept]))
    np.testing.assert_allclose(pd.read_csv("out/loadings.csv")["direction_1"], model.components_[0])
    assert list(ms.read_predictors("out/scores.csv", "id").index) == list(kept)
    assert str(Path.cwd()) not in json.dumps(Path("out/summary.json").read_text("utf-8"))


def test_groups_and_confounders_follow_their_subjects(run, study):
    X, _ = study
    X.assign(Person=[f"{k // 2:02}" for k in range(40)], c=range(40))[::-1].to_csv("x.csv")
    read = read_study("x.csv", "y.csv", "id", {"kind": "vector"}, groups="person", adjust=["C"])
    assert (list(read.X), read.confounders) == (["a", "b", "c"], ["c"])
    assert list(read.about["groups"][:4]) == ["00", "00", "01", "01"]


def test_a_response_among_the_predictors_is_no_predictor(run, study):
    read = read_study("x.csv", "x.csv", "id", {"kind": "vector", "value": "b"})
    assert (list(read.X), read.Y.columns) == (["a"], ["b"])


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("\n007,", "\n777,", "", "1 only in the response: '777'. Correct them, or leave those"),
        ("\n007,", "\n7,", "--drop-unmatched", "'007' and '7' look like one subject"),
        ("\n007,", "\nx,suppressed\n007,", "", "--token suppressed=NUMBER"),
        ("\n007,", "\nx,,1\n007,", "", "--drop-missing"),
        ("", "", "--token suppressed", "write it as in suppressed=5"),
        ("", "", "--columns a,c", "no column 'c', only id, a, b"),
        ("", "", "--exclude bb", "no column bb to exclude"),
        ("", "", "--metric w0", "at least 1"),
        ("", "", "--method pca", "choose one of"),
        ("", "", "--dims 0", "--dims is '0'"),
        ("", "", "--dims 5 --method sa-sir", "--dims"),
        ("", "", "--jobs 0", "--jobs is 0"),
        ("", "", "--edges a,b", "--edges has no meaning with --kind distribution."),
        ("", "", "--out x.csv", "no folder that you can write to"),
    ],
)
def test_bad_input_gives_one_message(run, study, old, new, options, message):
    Path("y.csv").write_text(Path("y.csv").read_text().replace(old, new))
    done = run(f"{ANALYZE} {options}")
    assert (done.code, done.out, done.err.count("\n")) == (1, "", 1)
    assert message in done.err
    assert not Path("out").exists()


@pytest.mark.parametrize("out", [".", "new/.."])
def test_no_input_is_overwritten(run, study, out):
    before = Path("x.csv").rename("scores.csv").read_bytes()
    done = run("analyze scores.csv y.csv --kind distribution --id id --out", out)
    assert done.code == 1
    assert "is an input" in done.err
    assert Path("scores.csv").read_bytes() == before


def test_reproduce_prints_a_table(run):
    done = run("reproduce --table 1 --repeats 1 --jobs 1")
    assert done.code == 0
    assert "Table 1" in done.out
    assert "ours" in done.out


@pytest.mark.parametrize("label", ["P{}", "{}"])
@pytest.mark.parametrize("more", [[], ["--columns", "a,b"]])
def test_repeated_measures_without_groups_are_refused(run, study, label, more):
    X, person = study[0], np.arange(40) // 2
    X.assign(person=list(map(label.format, person)), b=np.sqrt(person)).to_csv("x.csv")
    done = run(ANALYZE, *more)
    assert done.code == 1
    assert "20 labels in 40 rows, and b never changes" in done.err
    assert "--groups person" in done.err
    files = "x.csv", "y.csv", "id"
    assert read_study(*files, {"kind": "vector"}, groups="person").about["groups"].nunique() == 20
    assert list(read_study(*files, {"kind": "vector", "exclude": ["person"]}).X) == ["a", "b"]


def test_a_factor_or_a_number_with_its_square_is_no_sign_of_repeated_measures(run, study):
    age = np.sqrt(8 * np.arange(40)).round() + 30
    towns = [f"town {letter}" for letter in "abcdefghij"] * 4
    study[0].assign(age=age, squared=age**2, town=towns).to_csv("x.csv")
    assert read_study("x.csv", "y.csv", "id", {"kind": "vector"}).X.shape == (40, 5)


def test_curves_on_their_own_dates_are_refused_until_counted_from_their_start(run):
    Path("y.csv").write_text(
        "id,t,v\na,2024-01-01,0\na,2024-01-02,0\nb,2024-06-01,3\nb,2024-06-02,3"
    )
    line = "distances y.csv --kind curve --id id --value v --time t --out d.csv"
    assert "--from-start" in run(line).err
    assert run(line, "--from-start").code == 0
    assert ms.read_response("d.csv", "distances").distances()[0, 1] == pytest.approx(3)


def test_a_confounder_of_few_whole_numbers_is_a_factor(run, study):
    site = np.append(np.arange(39) % 6, 9)
    study[0].assign(site=site, region=site // 2, age=np.arange(40) % 17).to_csv("x.csv")
    files = "x.csv", "y.csv", "id", {"kind": "vector"}
    read = read_study(*files, adjust=["region", "site", "age"])
    assert read.confounders == ["site", "age"]
    assert (len(read.X["site"].cat.categories), read.X["age"].dtype) == (7, float)
    assert "give --categorical age" in read.notes[0]
    assert "factor of 7 levels" in read.notes[1]
    done = run(ANALYZE, "--adjust", "site,region", "--method", "sa-ols", "--dims", 1)
    assert "with site held fixed (p" in done.out
    assert (
        "--exclude region; or, for a quantity, --numeric site"
        in run(ANALYZE, "--adjust", "site").err
    )
    assert read_study(*files, adjust=["site"], numeric=["site"]).X["site"].dtype == float
    assert "Give it one role" in run(ANALYZE, "--adjust", "site", "--groups", "site").err


@pytest.mark.parametrize(("name", "label"), [("eid", "{}"), ("code", "10-{}")])
@pytest.mark.parametrize("trait", ["bmi", "arm"])
def test_people_are_known_by_structure_under_any_name(run, rng, name, label, trait):
    person = np.arange(90) // 3
    traits = {"bmi": rng.normal(size=30)[person], "arm": person // 15}
    columns = {name: list(map(label.format, 1001 + person)), trait: traits[trait]}
    pd.DataFrame(columns | {"y": rng.normal(size=90)}).rename_axis("id").to_csv("x.csv")
    files = "x.csv", "x.csv", "id", {"kind": "vector", "value": "y"}
    with pytest.raises(ms.InputError, match=f"{name} has 30 labels in 90 rows, and {trait} never"):
        read_study(*files, columns=[trait])
    assert len(read_study(*files, columns=[trait], numeric=[name]).X) == 90


def test_quantities_with_derived_columns_are_not_people(run, rng):
    score, year = rng.integers(20, 60, 150), rng.integers(1990, 2020, 150)
    X = pd.DataFrame({"score": score, "band": score // 10, "bend": (score - 40) ** 2})
    X = X.assign(cohort=year, decade=year // 10, rare=np.arange(150) < 2)
    X.assign(y=rng.normal(size=150)).rename_axis("id").to_csv("x.csv")
    assert read_study("x.csv", "x.csv", "id", {"kind": "vector", "value": "y"}).X.shape == (150, 6)


def test_nested_confounders_may_have_text_labels(run, study):
    site = np.arange(40) % 12
    labels = {"site": [f"S{k}" for k in site], "scanner": np.array(["GE", "MR", "PH"])[site % 3]}
    study[0].assign(**labels).to_csv("x.csv")
    files = "x.csv", "y.csv", "id"
    read = read_study(*files, {"kind": "vector"}, adjust=["scanner", "site"])
    assert (list(read.X), read.confounders) == (["a", "b", "site"], ["site"])
    assert "scanner follows from site" in read.notes[0]
    assert "--exclude scanner." in run(ANALYZE, "--adjust", "site").err
    assert read_study(*files, {"kind": "vector", "exclude": ["scanner"]}, adjust=["site"])


@pytest.mark.parametrize("name", ["patient_age", "SubjectWeight", "age_of_patient"])
def test_a_quantity_named_after_the_person_is_not_the_person(run, study, rng, name):
    age = rng.integers(55, 75, 40)
    study[0].assign(**{name: age, "senior": age >= 65}).to_csv("x.csv")
    assert read_study("x.csv", "y.csv", "id", {"kind": "vector"}).X.shape == (40, 4)
