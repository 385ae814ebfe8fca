"""Invented data in the files of the field's tools. NumPy and SciPy alone gave expected.csv."""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms
from metricsdr.io.study import read_study

CASES = Path(__file__).with_name("cases")
SHARES = {"kind": "composition"}
DISTANCES = {"kind": "distances"}
MATRICES = {"kind": "network"}


def assert_expected(Y, case):
    expected = pd.read_csv(CASES / case / "expected.csv", index_col=0).rename(index=str)
    assert sorted(Y.ids) == sorted(expected.index)
    assert_allclose(Y.distances(), expected.loc[Y.ids, Y.ids], rtol=1e-6, atol=5e-6)  # as printed


@pytest.mark.parametrize(
    ("case", "predictors", "response", "id", "options"),
    [
        ("qiime2-barplot-csv", "metadata.tsv", "level-2.csv", "sample-id", SHARES),
        ("qiime2-barplot-csv", "metadata.tsv", "taxa_only.csv", "sample-id", SHARES),
        ("qiime2-types", "metadata.tsv", "distance-matrix.tsv", "sample-id", DISTANCES),
        ("mothur-shared", "meta.csv", "final.opti_mcc.shared", "Group", SHARES),
        ("metaphlan-ranks", "meta.csv", "merged_abundance_table.txt", "id", SHARES),
        ("biom-tsv", "metadata.tsv", "feature-table.tsv", "sample-id", SHARES),
        ("r-mangled-names", "meta.csv", "asv.csv", "id", SHARES),
        ("r-mangled-names", "meta.csv", "asv.csv", "id", SHARES | {"transposed": ""}),
        ("r-mangled-names", "meta.csv", "dist.csv", "id", DISTANCES),
        ("phylip", "meta.csv", "lower.dist", "id", DISTANCES),
        ("phylip", "meta.csv", "square.dist", "id", DISTANCES),
        ("phylip", "meta.csv", "pairs.tsv", "id", DISTANCES),
        ("phylip", "meta.csv", "pairs.tsv", "id", DISTANCES | {"edges": ["sample1", "sample2"]}),
        ("vectorised-connectomes", "meta.csv", "netmats.txt", "id", MATRICES),
        ("xcpd-relmat", "participants.tsv", "tree", "participant_id", MATRICES),
        ("xcpd-relmat", "participants.tsv", "flat", "participant_id", MATRICES),
    ],
)
def test_a_study_is_read_without_more_options(case, predictors, response, id, options):
    assert_expected(
        read_study(CASES / case / predictors, CASES / case / response, id, options).Y, case
    )


@pytest.mark.parametrize(
    ("name", "options", "n_parts"),
    [
        ("qiime2-barplot-csv/level-2.csv", {"id": "index"}, 4),
        ("mothur-shared/final.opti_mcc.shared", {}, 30),
        ("metaphlan-ranks/merged_abundance_table.txt", {"transposed": "clade_name"}, 5),
        ("metaphlan-ranks/merged_abundance_table.txt", {"where": {"rank": "genus"}}, 4),
    ],
)
def test_a_table_s_parts_are_known_without_the_predictors(name, options, n_parts):
    assert len(ms.read_response(CASES / name, "composition", **options).columns) == n_parts


def test_a_bar_plot_s_metadata_make_no_finding():
    folder = CASES / "qiime2-barplot-csv"
    study, clean = (
        read_study(folder / "metadata.tsv", folder / name, "sample-id", SHARES)
        for name in ("level-2.csv", "taxa_only.csv")
    )
    assert ms.association_test(study.X, study.Y, linear=True).pvalue > 0.1
    tests = [ms.association_test(it.X, it.Y, random_state=0) for it in (study, clean)]
    assert tests[0].pvalue == tests[1].pvalue


def test_qiime_s_types_are_kept():
    X = ms.read_predictors(CASES / "qiime2-types/metadata.tsv", "sample-id")
    assert X.dtypes.astype(str).tolist() == ["category", "float64", "category"]
    assert (list(X["plot"].cat.categories)[:3], len(X)) == (["1", "2", "3"], 20)


@pytest.mark.parametrize("options", [{}, {"drop_missing": True}, {"where": {"Event Type": "EGV"}}])
def test_dexcom_s_alerts_are_no_readings(options):
    folder, value = CASES / "dexcom-clarity/cgm", "Glucose Value (mg/dL)"
    assert_expected(ms.read_response(folder, "distribution", value=value, **options), folder.parent)


def test_ipums_s_code_is_no_income(remedied):
    arguments = CASES / "ipums-income/usa_00001.csv", "distribution", "STATEFIP"
    Y = remedied(ms.read_response, *arguments, follow="tokens", value="INCTOT", weight="PERWT")
    assert_expected(Y, "ipums-income")


def test_the_order_of_edges_is_declared(remedied):
    folder = CASES / "vectorised-connectomes"
    X = ms.read_predictors(folder / "meta.csv", "id")
    Y = remedied(ms.read_response, folder / "vec.npy", "network", follow="edge_order", subjects=X)
    assert_expected(Y, folder)


@pytest.mark.parametrize("name", ["resultsROI_Condition001", "square_resultsROI_Condition001"])
def test_conn_s_names_show_the_square_part(name):
    folder = CASES / "conn-mat"
    Y = read_study(folder / "meta.csv", folder / f"{name}.mat", "id", {"kind": "network"}).Y
    assert_expected(Y, folder)
    each = ms.read_response(folder / "each", "network", files="*_Subject{}_*.mat")
    assert (each.nodes, each.ids[0]) == (Y.nodes, "001")
    assert_allclose(each.values, Y.values)


@pytest.mark.parametrize("name", ["people.dta", "people.rds", "people.RData"])
def test_stata_s_and_r_s_own_files(name):
    folder = CASES / "stata-r-binary"
    study = read_study(folder / name, folder / "y.csv", "id", {"kind": "vector"})
    assert (study.X.shape, study.X.loc["S02"].tolist()) == ((12, 2), [76, 28.9])
