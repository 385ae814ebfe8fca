"""The remedies that no other test follows, each through to its right result."""

import pandas as pd
import pytest
import rdata

import metricsdr as ms
from metricsdr.io.study import read_study

LONG = "id,t,v\na,1,1\na,2,3\nb,1,5\nb,2,9\n"
DATED = "id,t,v\na,2024-01-01,1\na,2024-01-02,3\nb,2024-01-01,5\nb,2024-01-02,9\n"
SQUARE = "id,a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n"
ROWS, V = [[1, 3], [5, 9]], {"value": "v"}


@pytest.mark.parametrize(
    ("content", "kind", "options", "follow", "answer", "values"),
    [
        (LONG, "curve", V, "time", "t", ROWS),
        (LONG, "curve", {"time": "t"}, "value", "v", ROWS),
        (LONG, "vector", V, "part", "t", ROWS),
        (LONG, "vector", V, "pool", None, [[2], [7]]),
        (DATED, "curve", V | {"time": "t", "day_starts": "0:00"}, "day_starts", "omit", ROWS),
        (LONG, "distribution", V | {"files": "*"}, "files", "omit", ROWS),
        (
            "id,w,v\na,7,1\na,7,3\nb,8,5\nb,8,9\n",
            "distribution",
            V | {"weight": "w"},
            "weight",
            "omit",
            ROWS,
        ),
        (SQUARE, "vector", {}, "columns", None, [[0, 1, 2], [1, 0, 3], [2, 3, 0]]),
    ],
)
def test_a_table_s_remedies(save, remedied, content, kind, options, follow, answer, values):
    def read(**given):
        kept = {name: it for name, it in given.items() if it != "omit"}
        return ms.read_response(save(content), kind, "id", **kept)

    assert remedied(read, follow=follow, answer=answer, **options).values.tolist() == values


def test_distances_under_another_kind_or_among_more_columns(save, remedied):
    Y = remedied(ms.read_response, save(SQUARE), follow="kind", kind="vector", id="id")
    assert Y.distances()[1, 2] == 3
    path = save("x,y,km,hours\na,b,1,7\na,c,2,7\nb,c,3,7\n")
    Y = remedied(ms.read_response, path, "distances", follow="value", answer="km", edges=["x", "y"])
    assert Y.distances()[1, 2] == 3


def test_columns_that_must_be_named(save, remedied, tmp_path):
    save("v\n1\n3\n", "each/a.csv")
    Y = remedied(ms.read_response, tmp_path / "each", "distribution", follow="value", answer="v")
    assert Y.values.tolist() == ROWS[:1]
    path = save("name,x,y\na,1,3\nb,5,9\n")
    assert (
        remedied(ms.read_response, path, "vector", follow="id", answer="name").values.tolist()
        == ROWS
    )
    one_file = path, path, "name", {"kind": "vector"}
    assert list(remedied(read_study, *one_file, follow="response_columns", answer=["y"]).X) == ["x"]
    table = pd.DataFrame({"sex": pd.Categorical(["f"]), "a.b": 1.0, "a.c": 2.0, "b.c": 3.0})
    rdata.write_rds(path := tmp_path / "study.rds", table)
    Y = remedied(ms.read_response, path, "network", follow="columns", answer="*.*")
    assert Y.parts().values.tolist() == [[1, 2, 3]]
