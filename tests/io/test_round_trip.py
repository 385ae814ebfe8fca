"""Random studies, written in each layout and in random forms, read back as they were."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from scipy.spatial.distance import squareform

import metricsdr as ms
from metricsdr.io.study import read_study

FORMS = [
    ("csv", {}),
    ("csv", {"sep": ";", "decimal": ",", "lineterminator": "\r\n"}),
    ("tsv", {"sep": "\t", "quoting": 2}),
    ("csv.gz", {"encoding": "utf-8-sig"}),
    ("xlsx", {}),
    ("parquet", {}),
]
ID_STYLES = ["{:05}", "sub-{}", "Zürich {}", "{}-GUT"]


class Writer:
    """Writes each table in one form, with its rows in a random order."""

    def __init__(self, folder, rng, form):
        self.folder, self.rng, (self.suffix, self.options) = folder, rng, form

    def __call__(self, table, name="y"):
        path = self.folder / f"{name}.{self.suffix}"
        path.parent.mkdir(exist_ok=True)
        table = table.iloc[self.rng.permutation(len(table))].rename(columns=str)
        if self.suffix == "parquet":
            table.to_parquet(path)
        elif self.suffix == "xlsx":
            table.to_excel(path, merge_cells=False)
        else:
            table.to_csv(path, **self.options)
        return path

    def each(self, tables):
        return [self(table, f"each/{id}") for id, table in tables][-1].parent


def melted(values):
    return values.melt(var_name="key", ignore_index=False)


def per_subject(write, values):
    return write.each((id, rows.set_index("key")) for id, rows in melted(values).groupby("id"))


def square(row):
    nodes = pd.Index(list("abcd"), name="node")
    return pd.DataFrame(squareform(row), nodes, list(nodes))


def edge_list(write, values):
    pairs = [(a, b) for k, a in enumerate("abcd") for b in "abcd"[k + 1 :]]
    edges = values.set_axis(pd.MultiIndex.from_tuples(pairs, names=["from", "to"]), axis=1)
    return write(edges.melt(value_name="weight", ignore_index=False))


def stack(write, values, suffix):
    path, matrices = write.folder / f"y.{suffix}", np.array(list(map(squareform, values.values)))
    if suffix == "mat":
        savemat(path, {"C": matrices.transpose(1, 2, 0), "who": np.array(values.index, object)})
    else:
        np.savez(path, C=matrices, who=list(values.index))
    return path


def distance_table(values):
    return pd.DataFrame(ms.Vectors(values).distances(), values.index, list(values.index))


def pair_list(write, values):
    return write(distance_table(values).melt(var_name="other", ignore_index=False))


LONG = {"value": "value"}
TABLES = {
    "wide": (lambda write, values: write(values), lambda key: {}),
    "transposed": (
        lambda write, values: write(values.T.rename_axis("key")),
        lambda key: {"transposed": "key"},
    ),
    "long": (lambda write, values: write(melted(values)), lambda key: LONG | {key: "key"}),
    "folder": (per_subject, lambda key: LONG | {key: "key"}),
}
TIMES = [0, 1, 2.5, 4, 8, 12]
KINDS = {
    "vector": (ms.Vectors, "part"),
    "direction": (ms.Directions, "part"),
    "composition": (ms.Compositions, "part"),
    "distribution": (lambda values: ms.Distributions(values.to_numpy()), "time"),
    "curve": (lambda values: ms.Curves(values, times=TIMES), "time"),
}


def networks(values):
    return ms.Networks(list(map(squareform, values.to_numpy())))


def histograms(values):
    return ms.Distributions.from_histograms(values.to_numpy(), [*TIMES, 16])


def densities(values):
    return ms.Distributions.from_densities(values.to_numpy(), TIMES)


WIDE, MELTED = TABLES["wide"][0], TABLES["long"][0]
LAYOUTS = {
    f"{kind}, {layout}": (kind, build, write, options(key))
    for kind, (build, key) in KINDS.items()
    for layout, (write, options) in TABLES.items()
} | {
    "histograms, wide": ("distribution", histograms, WIDE, {"bins": "header"}),
    "histograms, long": ("distribution", histograms, MELTED, LONG | {"bins": "key"}),
    "densities": ("distribution", densities, WIDE, {"holds": "densities"}),
    "edge list": ("network", networks, edge_list, {}),
    "rows of edges": ("network", networks, WIDE, {"edge_order": "upper"}),
    "matrices": (
        "network",
        networks,
        lambda write, values: write.each((id, square(row)) for id, row in values.iterrows()),
        {},
    ),
    "npz": ("network", networks, lambda *given: stack(*given, "npz"), {}),
    "mat": ("network", networks, lambda *given: stack(*given, "mat"), {}),
    "distances": ("distances", ms.Vectors, lambda write, values: write(distance_table(values)), {}),
    "pairs": ("distances", ms.Vectors, pair_list, {"edges": ["id", "other"]}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_study_reads_back(tmp_path, layout):
    kind, build, write_response, options = LAYOUTS[layout]
    for k, form in enumerate(FORMS[list(LAYOUTS).index(layout) // 2 % 2 :: 2]):
        rng = np.random.default_rng([k, *layout.encode()])
        style, n = rng.choice(ID_STYLES), rng.integers(3, 8)
        ids = pd.Index(map(style.format, rng.choice(500, n, replace=False)), name="id")
        X = pd.DataFrame(
            {"dose": rng.normal(size=n).round(5), "arm": np.resize(["a b", "c,d"], n)}, ids
        )
        values = pd.DataFrame(rng.lognormal(size=(n, 6)) * 10.0 ** rng.integers(-3, 5), ids, TIMES)
        if kind == "direction":
            values = values.div(np.linalg.norm(values, axis=1), axis=0)
        (folder := tmp_path / str(k)).mkdir()
        write = Writer(folder, rng, form)
        study = read_study(
            write(X, "x"), write_response(write, values), "id", {"kind": kind} | options
        )
        order = study.Y.ids.get_indexer(ids)
        assert study.X.iloc[order].to_dict() == X.to_dict(), form
        assert_allclose(
            study.Y[order].distances(), build(values).distances(), 1e-9, err_msg=form[0]
        )


@pytest.mark.parametrize("name", ["labelled.csv", "labelled.tsv", "bare.csv"])
def test_distances_saved_by_the_first_release_still_read(name):
    Y = ms.read_response(Path(__file__).with_name("saved_by_0.1.0") / name, "distances")
    points = np.array([0, 1 / 3, 1e-7, 999, 2.5, 12345.678])
    assert_array_equal(Y.distances(), np.abs(points[:, None] - points))
    ids = ["=1+1", "-3", 'a,"b"', "NA", "007", "Zürich"]
    assert Y.ids is None if name == "bare.csv" else list(Y.ids) == ids
