from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from metricsdr.spaces.unifrac import VARIANTS

NEWICK = "((a:1,'b b':2)95:3,(c:4,d:5)95:6);"
BRANCHES = [
    ("r", "x", 3),
    ("x", "a", 1),
    ("x", "b b", 2),
    ("r", "y", 6),
    ("y", "c", 4),
    ("y", "d", 5),
]
TREE = pd.DataFrame(BRANCHES, columns=["parent", "child", "length"])
COUNTS = pd.DataFrame({"d": [0, 0], "a": [2, 0], "b b": [2, 2], "c": [0, 2]})


def unifrac(counts, tree, variant):
    return ms.Compositions(counts, metric=ms.metrics.UniFrac(tree, variant)).distances()


@pytest.mark.parametrize(
    ("variant", "expected"), [("weighted", 7), ("normalised", 7 / 12), ("unweighted", 11 / 16)]
)
def test_by_hand(variant, expected):
    assert unifrac(COUNTS, TREE, variant)[0, 1] == pytest.approx(expected)


@pytest.mark.parametrize("variant", VARIANTS)
def test_against_a_walk_from_each_tip(rng, variant):
    parents = {child: int(rng.integers(child)) for child in range(1, 40)}
    lengths = {child: rng.random() for child in parents}
    tips = [node for node in parents if node not in parents.values()]
    counts = pd.DataFrame(rng.poisson(0.8, (6, len(tips))), columns=tips)
    below = pd.DataFrame(0.0, counts.index, list(parents))
    for node in tips:
        share = counts[node] / counts.sum(axis=1)
        while node:
            below[node], node = below[node] + share, parents[node]
    tree = pd.DataFrame({"parent": parents, "length": lengths}).rename_axis("child").reset_index()
    D, b = unifrac(counts, tree.sample(frac=1, random_state=0), variant), tree["length"].to_numpy()
    for i, j in combinations(range(6), 2):
        p, q = below.to_numpy()[[i, j]]
        expected = {
            "weighted": b @ np.abs(p - q),
            "normalised": b @ np.abs(p - q) / (b @ (p + q)),
            "unweighted": b @ ((p > 0) ^ (q > 0)) / (b @ (p + q > 0)),
            "generalised": b @ (np.abs(p - q) / np.sqrt(p + q + 1e-300)) / (b @ np.sqrt(p + q)),
        }
        assert D[i, j] == pytest.approx(expected[variant])


def test_newick_and_a_table_of_numbered_nodes_give_the_same_tree(tmp_path):
    (tmp_path / "t.nwk").write_text(NEWICK)
    rows = "5;6;3;\n6;1;1;a\n6;2;2;b b\n5;7;6;\n7;3;4;c\n7;4;5;d\n"
    (tmp_path / "t.csv").write_text("Parent;Child;Length;otu\n" + rows)
    for name in ("t.nwk", "t.csv"):
        assert unifrac(COUNTS, ms.read_tree(tmp_path / name), "weighted")[0, 1] == pytest.approx(7)


def test_a_very_deep_tree(tmp_path):
    text = "(" * 3000 + "t0:1" + "".join(f",t{k + 1}:1):1" for k in range(3000)) + ";"
    (tmp_path / "t.tre").write_text(text)
    counts = pd.DataFrame({"t0": [1, 0], "t3000": [0, 1]})
    assert unifrac(counts, ms.read_tree(tmp_path / "t.tre"), "weighted")[0, 1] == 3001


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (TREE.drop(1), "lacks 1 of the taxa: a"),
        (TREE.drop(0), "2 roots"),
        (pd.concat([TREE, TREE[:1]]), "several branches to x"),
        (TREE.assign(length=[3, np.nan, 2, 6, 4, 5]), "branch to a has the length nan"),
        (TREE.assign(parent=["a", "x", "x", "r", "y", "y"]), "circle"),
        (NEWICK, "read_tree"),
    ],
)
def test_bad_trees(tree, message):
    with pytest.raises(ms.InputError, match=message):
        unifrac(COUNTS, tree, "weighted")


def test_a_name_alone_asks_for_the_tree():
    with pytest.raises(ms.InputError, match="needs a tree"):
        ms.Compositions(COUNTS, metric="unifrac")
