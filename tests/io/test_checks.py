"""Numbers that are no measurements: bookkeeping columns, missing codes, tables of another kind."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metricsdr as ms

read = ms.read_response


@pytest.fixture
def counts(rng):
    ids = pd.Index([f"s{k}" for k in range(8)], name="id")
    return pd.DataFrame(rng.integers(1, 60, (8, 4)), ids, ["oak", "ash", "elm", "yew"])


BOOKKEEPING = {
    "a name apart": lambda it, rng: (
        it.set_axis(list("1234"), axis=1).add_prefix("otu").assign(extra=rng.integers(1, 60, 8))
    ),
    "a constant": lambda it, rng: it.assign(extra=30),
    "a counter": lambda it, rng: it.assign(extra=range(1, 9)),
    "a sum": lambda it, rng: it.assign(extra=it.sum(axis=1)),
    "beside shares": lambda it, rng: it.div(it.sum(axis=1), axis=0).assign(extra=rng.random(8)),
}


@pytest.mark.parametrize("spoil", BOOKKEEPING.values(), ids=BOOKKEEPING)
def test_a_column_that_stands_apart_is_refused_by_name(save, remedied, counts, rng, spoil):
    table = spoil(counts, rng)
    arguments = save(table.to_csv()), "composition", "id"
    assert remedied(read, *arguments, follow="exclude").columns == list(table)[:-1]
    assert remedied(read, *arguments, follow="columns").columns == list(table)


def test_a_predictor_among_the_measurements_is_known_by_name_and_value(save, remedied, counts):
    arguments = save(counts.to_csv()), "composition", "id"
    X = counts[["yew"]].rename(columns=str.upper)[::-1]
    assert remedied(read, *arguments, follow="exclude", subjects=X).columns == list(counts)[:-1]
    assert read(*arguments, subjects=X + 30).columns == list(counts)


def test_ordinary_tables_pass(save, counts):
    for table, kind in (
        (counts.assign(fir=0), "composition"),
        (counts.assign(elm=1).set_axis(["t0", "t1", "t2", "t3"], axis=1), "curve"),
        (counts.assign(year=2019), "vector"),
        (counts.set_axis(["31 Jul 2021", *(f"{k} Aug 2021" for k in "123")], axis=1), "curve"),
        (counts.set_axis(["9:00 AM", "10:00 AM", "11:00 AM", "1:00 PM"], axis=1), "curve"),
    ):
        assert_array_equal(read(save(table.to_csv()), kind, "id").values, table)


@pytest.mark.parametrize("kind", ["composition", "distribution", "vector", "curve"])
@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id,A,B,Total\na,90,10,100\nb,10,80,90\n", {}),
        ("id,Mean,A,B,total_reads\na,50.0,90,10,100.3\nb,45.1,10,80,90.2\n", {}),
        ("id,A,B,All\na,90,10,100\nb,10,80,90\nAll,100,90,190\n", {}),
        ("id,a,b,Total\nSum,100,90,190\nA,90,10,100\nB,10,80,90\n", {"transposed": "id"}),
    ],
)
def test_totals_and_means_are_left_out(save, kind, content, options):
    Y = read(save(content), kind, "id", **options)
    assert_array_equal(Y.values, read(save("id,A,B\na,90,10\nb,10,80\n"), kind, "id").values)
    assert "sum or mean of the other values" in Y.notes[0]


def test_a_total_of_something_else_is_data_only_in_a_vector(save, remedied):
    path = save("id,A,B,Total\na,90,10,150\nb,10,80,90\n")
    assert read(path, "vector", "id").columns == ["A", "B", "Total"]
    assert remedied(read, path, "composition", "id", follow="exclude").columns == ["A", "B"]


@pytest.mark.parametrize("code", [999, 9998, -9, -999, 999.9, 8888])
def test_a_missing_code_is_refused_until_it_has_a_meaning(save, remedied, counts, code):
    table = counts.astype(float)
    table.iloc[2, 1] = code
    path = save(table.to_csv())
    Y = remedied(read, path, "distribution", "id", follow="tokens")
    assert Y.quantiles([0, 1])[2].tolist() == np.sort(counts.iloc[2].drop("ash"))[[0, -1]].tolist()
    assert remedied(ms.read_predictors, path, "id", follow="tokens").isna().sum().sum() == 1
    real = remedied(read, path, "vector", "id", follow="tokens", answer={code: code})
    assert_array_equal(real.values, table)


@pytest.mark.parametrize("code", [-1, 32767])
def test_any_repeated_value_apart_from_many_others_may_be_a_code(save, remedied, code):
    def table(values):
        return save(pd.DataFrame({"x": values}).rename_axis("id").to_csv())

    X = remedied(ms.read_predictors, table([code] * 3 + [*range(20, 40)]), "id", follow="tokens")
    assert X["x"].count() == 20
    assert ms.read_predictors(table([code, 0, 1] * 8), "id")["x"].count() == 24


def test_nines_among_their_like_are_values(save):
    X = ms.read_predictors(save("id,age,change\na,20,-9\nb,85,-4\nc,99,7\n"), "id")
    assert X.to_dict("list") == {"age": [20, 85, 99], "change": [-9, -4, 7]}


def test_a_token_may_be_for_one_column(save):
    X = ms.read_predictors(save("id,age,pain\na,99,99\nb,80,3\n"), "id", tokens={"pain:99": None})
    assert X.loc["a"].fillna(-1).tolist() == [99, -1]


def test_a_distance_matrix_is_no_table_of_samples(save):
    path = save("id,a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n")
    with pytest.raises(ms.InputError, match="kind='distances'"):
        read(path, "distribution", "id")
    assert read(path, "distances", "id").distances()[1, 2] == 3


def test_heights_on_a_grid_are_densities(save):
    grid = np.linspace(0, 2, 21).round(1)
    heights = pd.DataFrame([0.5 + 0 * grid, grid / 2], pd.Index(["a", "b"], name="id"), grid)
    long = save(heights.melt(ignore_index=False).to_csv(), "long.csv")
    for Y in (
        read(save(heights.to_csv()), "distribution", "id"),
        read(save((7 * heights).to_csv()), "distribution", "id", holds="densities"),
        read(long, "distribution", "id", value="value", time="variable", holds="densities"),
    ):
        assert_allclose(Y.quantiles(0.25).ravel(), [0.5, 1])


def test_shares_are_not_samples(save, remedied):
    shares = pd.DataFrame(np.eye(10)[[0, 2]], pd.Index(["a", "b"], name="id"), range(0, 100, 10))
    arguments = save(shares.to_csv()), "distribution", "id"
    assert remedied(read, *arguments, follow="bins").distances()[0, 1] == pytest.approx(20)
    assert remedied(read, *arguments, follow="holds", answer="samples").distances()[0, 1] == 0
