import gzip
import re
from datetime import date

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms

CLEAN = "id,age,income,sex\n01001,28,2095.5,female\nZürich,68,1032.25,male\nNA,27,940.75,female\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = {
    "age": {"01001": 28, "Zürich": 68, "NA": 27},
    "income": {"01001": 2095.5, "Zürich": 1032.25, "NA": 940.75},
    "sex": {"01001": "female", "Zürich": "male", "NA": "female"},
}
RESAVED = {
    "clean": CLEAN,
    "unnamed ids": CLEAN.removeprefix("id"),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("2095", "2.095").replace("1032", "1.032"),
    "thousands spaces": EUROPEAN.replace("2095", "2\u00a0095"),
    "thousands commas": CLEAN.replace("2095.5", '"2,095.5"'),
    "currency": re.sub(r"(\d+\.\d+)", r"$\1", CLEAN),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "split accent": CLEAN.replace("ü", "u\u0308"),
    "title": "Survey of 2020, wave 1\n\n# exported today\n" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\nZ", "\n\n   \n,,,\nZ") + ",,,\n",
    "stray spaces": CLEAN.replace(",", " , ").replace("id ", " ID "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "footnotes": CLEAN + "\nSource: the survey\n* provisional\n",
    "totals": CLEAN + "Total,123,4068.5,\n",
    "R row names": '"id" "age" "income" "sex"\n'
    + "".join(f'"{k}" {line.replace(",", " ")}\n' for k, line in enumerate(CLEAN.split()[1:])),
    "pandas index": "".join(f"{k or ''},{line}\n" for k, line in enumerate(CLEAN.split())),
    "QIIME": CLEAN.replace("sex\n", "sex\n#q2:types,numeric,numeric,categorical\n"),
}


@pytest.mark.parametrize("content", RESAVED.values(), ids=RESAVED)
def test_resaved_forms_give_the_same_table(save, content):
    assert ms.read_predictors(save(content), "id").to_dict() == EXPECTED


def test_other_formats_give_the_same_table(save, tmp_path):
    pytest.importorskip("python_calamine")
    frame = pd.DataFrame(EXPECTED).rename_axis("id")
    frame.to_parquet(tmp_path / "x.parquet")
    with pd.ExcelWriter(tmp_path / "x.xlsx") as book:
        frame.head(1).to_excel(book, sheet_name="pilot")
        frame.to_excel(book, sheet_name="main", startrow=2, startcol=1)
    save(gzip.compress(CLEAN.encode()), "x.csv.gz")
    for name in ("x.parquet", "x.xlsx#main", "x.csv.gz"):
        assert ms.read_predictors(tmp_path / name, "id").to_dict() == EXPECTED
    assert "pilot, main" in ms.read_predictors(tmp_path / "x.xlsx", "id").attrs["notes"][0]


def test_a_workbook_s_ids_are_as_it_shows_them(tmp_path):
    pytest.importorskip("python_calamine")
    frame = pd.DataFrame({"id": [48301, date(2011, 1, 2)], "x": [1.234, 2.345]})
    frame.to_excel(tmp_path / "x.xlsx", index=False)
    X = ms.read_predictors(tmp_path / "x.xlsx", "id", decimal="comma")
    assert X["x"].to_dict() == {"48301": 1.234, "2011-01-02": 2.345}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("id,x\n", "no rows"),
        ("name,x\na,1\n", "no column 'id', only name, x"),
        (",name,x\n1,a,1\n2,b,2\n", "no column 'id', only name, x"),
        ("id,x,x\na,1,2\n", "Several columns are named x"),
        ("id,x\na,1\nb,2\na,3\n", "a is on lines 2, 4"),
        ("id,x\n,kg\na,1\n", "empty on line 2"),
        ("id,x\na,1\nb,1,204.5\nc,3\n", "Line 3 has '204.5'"),
        ("id,x\n" + "a,1\n" * 300 + "b,1,204.5\n", "line 302"),
        ('id,x\na,"1\nb,2\n', "close every quote"),
        ("id,x\na,1\nb,?\nc,3\nd,?\n", r"'\?' \(2×\)"),
        ("id,x\na,1\nb,10²\n", "10²"),
        ("id,x\n" + "".join(f"s{k},{k % 20} kg\n" for k in range(60)), "'0 kg'"),
        ("id;x\na;1.234\nb;987\n", "1.234 or 1234"),
        ('id,x\na,"1,234"\nb,987\n', "1234 or 1.234"),
        ("id,x\na,1\0\n", "NUL"),
    ],
)
def test_a_refusal_names_its_cause(save, content, message):
    with pytest.raises(ms.InputError, match=message):
        ms.read_predictors(save(content), "id")


@pytest.mark.parametrize(("decimal", "expected"), [("point", 1.234), ("comma", 1234)])
def test_the_decimal_option_settles_what_the_file_does_not(save, decimal, expected):
    assert ms.read_predictors(save("id;x\na;1.234\n"), "id", decimal=decimal).iloc[0, 0] == expected
    assert ms.read_predictors(save("id;x\na;1.25\n"), "id", decimal=decimal).iloc[0, 0] == 1.25


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
def test_text_that_is_not_utf_8_needs_its_encoding(save, remedied, encoding):
    path = save(CLEAN, encoding=encoding)
    assert (
        remedied(ms.read_predictors, path, "id", follow="encoding", answer=encoding).to_dict()
        == EXPECTED
    )


def test_tokens_and_missing_values(save):
    path = save("id,x,sex\na,<5,m\nb,-999,refused\nc,NA,None\nd,7,m\n")
    X = ms.read_predictors(path, "id", tokens={"<5": 2.5, "-999": "missing", "Refused": None})
    np.testing.assert_array_equal(X["x"], [2.5, np.nan, np.nan, 7])
    assert list(X["sex"].isna()) == [False, True, False, False]
    assert "table.csv: '<5' was read as 2.5 in 1 cells." in X.attrs["notes"]


def test_levels_are_in_order_and_genotypes_stay_apart(save):
    path = save("id,site,gene\na,10,AA\nb,2,Aa\nc,02,aa\nd,2,aa\n")
    X = ms.read_predictors(path, "id", categorical=["Site"])
    assert list(X["site"].cat.categories) == ["02", "2", "10"]
    assert list(X["gene"]) == ["AA", "Aa", "aa", "aa"]


def test_names_and_empty_columns_are_set_aside_unless_asked_for(save):
    path = save("id,name,x,blank,y\na,Ann,1,,3\nb,Bo,2,,4\nc,Cy,3,,5\n")
    X = ms.read_predictors(path, "id", exclude=["Y"])
    assert list(X) == ["x"]
    assert len(X.attrs["notes"]) == 2
    with pytest.raises(ms.InputError, match="name has another label"):
        ms.read_predictors(path, "id", columns=["name", "x"])


def column(cells):
    return "id,x\n" + "".join(f"s{k},{cell}\n" for k, cell in enumerate(cells))


def test_a_binary_column_with_a_few_remarks_is_no_factor(save):
    path = save(column([0, 1] * 20 + ["unknown", "refused", "?"]))
    with pytest.raises(ms.InputError, match=r"'unknown' \(1×\), 'refused' \(1×\), '\?' \(1×\)"):
        ms.read_predictors(path, "id")
    assert ms.read_predictors(path, "id", categorical=["x"])["x"].nunique() == 5


@pytest.mark.parametrize("levels", ["0 0 1 1 2-5 6-9 10+", "1 2 I II III", "AA Aa aa unknown"])
def test_levels_that_look_like_numbers_or_spellings_are_declared(save, remedied, levels):
    X = remedied(ms.read_predictors, save(column(levels.split() * 5)), "id", follow="categorical")
    assert set(X["x"].cat.categories) == set(levels.split())


def test_spellings_are_merged_by_tokens(save, remedied):
    path = save(column(["male", "female"] * 3 + ["Male", "male."]))
    X = remedied(ms.read_predictors, path, "id", follow="tokens")
    assert X["x"].value_counts().to_dict() == {"male": 5, "female": 3}


@pytest.mark.parametrize("cells", [["12%", "0.15"], ["$5", "€5", "¥500"]])
def test_units_are_not_mixed(save, remedied, cells):
    with pytest.raises(ms.InputError, match="mixes the units"):
        ms.read_predictors(save(column(cells)), "id")
    X = remedied(ms.read_predictors, save(column(["$5", "7"])), "id", follow="strip")
    assert X["x"].tolist() == [5, 7]


def test_na_may_be_a_label(save, remedied):
    def levels(cells, **options):
        return list(ms.read_predictors(save(column(cells)), "id", **options)["x"].cat.categories)

    assert levels(["EU", "NA", "AS"], categorical="x") == ["AS", "EU", "NA"]
    assert levels([1, "NA", 2], categorical="x") == ["1", "2"]
    assert levels(["EU", "NA", "EU"], tokens={"NA": "NA"}) == ["EU", "NA"]
    for answer, expected in ((None, ["Asia"]), ({"NA": "NA"}, ["Asia", "NA"])):
        options = {"follow": "tokens", "answer": answer, "categorical": "x"}
        assert remedied(levels, ["Asia", "NA"], **options) == expected


def test_r_s_row_names_are_the_ids_unless_another_column_could_be(save, remedied):
    path = save('"","depth","use"\n"1",2.5,"hay"\n"2",3.5,"hay"\n"3",1,"pasture"\n')
    for id in ("site", ""):
        assert list(ms.read_predictors(path, id).index) == ["1", "2", "3"]
    path = save('"","name","x"\n"1","a",0.5\n"2","b",2\n')
    assert list(remedied(ms.read_predictors, path, follow="id", id="nmae").index) == ["1", "2"]
