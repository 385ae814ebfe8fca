"""Each option against each layout: it has its effect, or it is refused."""

import inspect

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms

LONG = "id,t,v,w\n" + "".join(
    f"{id},{t},{t**k + 0.5},{t + k}\n" for k, id in enumerate("ab", 1) for t in (1, 2, 4)
)
WIDE = "id,1,2,4\na,1.5,2,3\nb,4,5,9\n"
SQUARE = "0,1.5,2\n1.5,0,3\n2,3,0\n"
STACK = np.array([[[0, 1.5], [1.5, 0]]] * 3)
VALUES = {"value": "v"}
# Each layout's kind, its file or folder, and the options that it needs.
LAYOUTS = {
    **{
        f"wide {kind}": (kind, WIDE, {})
        for kind in ("vector", "distribution", "curve", "composition")
    },
    "wide bins": ("distribution", WIDE, {"bins": "header"}),
    "wide densities": ("distribution", WIDE, {"holds": "densities"}),
    "wide edges": ("network", WIDE, {"edge_order": "lower"}),
    "long samples": ("distribution", LONG, VALUES),
    "long bins": ("distribution", LONG, VALUES | {"bins": "t"}),
    "long curves": ("curve", LONG, VALUES | {"time": "t"}),
    "long parts": ("composition", LONG, VALUES | {"part": "t"}),
    "edge list": ("network", "id,from,to,v\na,x,y,1.5\nb,x,y,2\n", VALUES),
    "distances": ("distances", SQUARE, {}),
    "PHYLIP": ("distances", "3\na\nb 1.5\nc 2 3\n", {}),
    "pairs": ("distances", "b a 1.5\nc a 2\nc b 3\n", {}),
    "folder of matrices": ("network", {"a.csv": SQUARE, "b.csv": SQUARE}, {}),
    "folder of samples": ("distribution", {"a.csv": "v\n1.5\n2\n", "b.csv": "v\n3\n"}, VALUES),
    "stack": ("network", STACK, {}),
    **{
        f"array {kind}": (kind, np.array([[1.5, 2], [4, 9]]), {})
        for kind in ("distribution", "curve")
    },
}
# A value that would change any reading that it was applied to.
CHANGES = {
    "value": "w", "time": "w", "part": "w", "weight": "w", "bins": "w", "edges": ["to", "v"],
    "transposed": "id", "holds": "densities", "edge_order": "upper-diagonal", "metric": "nothing",
    "tree": "nothing", "min_prevalence": 2, "edge_scale": "log", "directed": True,
    "from_start": True, "columns": ["1", "2"], "exclude": ["nothing"], "where": {"nothing": 1},
    "files": "a*", "time_format": "%Y", "day_starts": "3:00", "time_zone": "Asia/Tokyo",
    "bin_format": "x{}0", "bin_edges": [0, 10, 20, 30], "tokens": {"1.5": 0.7}, "date_order": "dmy",
    "encoding": "utf-16", "positions": "nothing", "adjacency": "nothing", "times": [5, 9],
}  # fmt: skip
# These say what to do with something that a clean file lacks, so only some layouts take them.
REPAIRS = {
    "pool": (True, ("wide", "long", "edge", "folder")),
    "drop_missing": (
        True,
        (
            "wide distribution",
            "wide curve",
            "long samples",
            "long curves",
            "folder of samples",
            "array",
        ),
    ),
    "strip": (["kg"], ("wide", "long", "edge", "folder", "distances", "pairs")),
    "decimal": ("point", ("wide", "long", "edge", "folder", "distances", "pairs")),
}


@pytest.fixture(params=LAYOUTS)
def reader(request, save, tmp_path):
    kind, content, needed = LAYOUTS[request.param]
    if isinstance(content, np.ndarray):
        np.save(path := tmp_path / "y.npy", content)
    elif isinstance(content, dict):
        path = [save(text, f"each/{name}") for name, text in content.items()][0].parent  # noqa: RUF015
    else:
        path = save(content)

    def reader(**options):
        """All that was read, or None for a refusal."""
        try:
            Y = ms.read_response(path, kind, "id", **needed | options)
        except ms.InputError:
            return None
        about = (getattr(Y, name, None) for name in ("ids", "times", "directed", "notes"))
        return repr((Y.distances(), Y.parts() and Y.parts().values.tolist(), *about))

    reader.layout, reader.needed = request.param, needed
    return reader


def test_every_option_is_walked():
    options = set(inspect.signature(ms.read_response).parameters)
    assert options == {*CHANGES, *REPAIRS, "path", "kind", "id", "subjects"}


def test_an_option_changes_the_reading_or_is_refused(reader):
    plain = reader()
    assert plain is not None
    new = {name: it for name, it in CHANGES.items() if reader.needed.get(name) != it}
    idle = [name for name, it in new.items() if reader(**{name: it}) == plain]
    assert idle == ["from_start"] * (reader.layout == "array curve")  # whose times start at 0


def test_a_repair_is_refused_where_it_cannot_be_made(reader):
    for name, (value, layouts) in REPAIRS.items():
        assert (reader(**{name: value}) is not None) == reader.layout.startswith(layouts), name


def test_the_encoding_of_a_binary_table_is_refused(tmp_path):
    pd.DataFrame({"id": ["a", "b"], "x": [1, 2]}).to_parquet(tmp_path / "x.parquet")
    with pytest.raises(ms.InputError, match="encoding has no effect"):
        ms.read_predictors(tmp_path / "x.parquet", "id", encoding="cp1252")
