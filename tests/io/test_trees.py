import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms

CASES = Path(__file__).with_name("cases")
NEXUS = """#NEXUS
[written; by hand]
begin taxa; dimensions ntax=3; taxlabels a 'it''s (b)' c; end;
begin trees;
  translate 1 a, 2 'it''s (b)',
    3 c;
  tree one = [&R] ((1:1,2:2)0.9:1,3:3.);
end;
"""


def tips(path):
    tree = ms.read_tree(path)
    return tree[~tree["child"].isin(tree["parent"])].set_index("child")["length"].to_dict()


def test_comments_quotes_and_spaces(save):
    assert tips(CASES / "tree-beast/beast.nwk") == {"a": 1.5, "b": 2.5, "c": 3.5}
    assert tips(CASES / "tree-beast/spaces.nwk") == {"Bact one": 1, "Bact two": 2, "c": 3}
    assert tips(save("(\n 'a[1];':1e-2 ,\n b_c : 2\n)root:0;\n")) == {"a[1];": 0.01, "b_c": 2}


def test_a_tree_is_known_by_its_contents(save):
    path = CASES / "tree-suffix/x.raxml.bestTree"
    packed = save(gzip.compress(path.read_bytes()), "t.newick.gz")
    assert tips(path) == tips(packed) == {"a": 1, "b": 2, "c": 3}
    assert tips(save(NEXUS, "t.nex")) == {"a": 1, "it's (b)": 2, "c": 3}


@pytest.mark.parametrize(
    "text",
    [
        "(a:1,b:2",
        "(a:1,b:2));",
        "(a:1,b:x);",
        "(a:1,b:1);(a:1,b:2);",
        "(a:1(b:1,c:1));",
        "(a:1:2,b:1);",
        "((a:1,b:1):1(c:1,d:1));",
    ],
)
def test_a_damaged_tree_is_refused(save, text):
    with pytest.raises(ms.InputError, match="as a tree"):
        ms.read_tree(save(text))


@pytest.mark.parametrize(
    ("variant", "expected"), [("unweighted", 2 / 4.5), ("normalised", 2 / 7), ("weighted", 2)]
)
def test_an_unrooted_tree_has_one_answer(variant, expected):
    folder = CASES / "tree-unrooted"
    for name in ("a.nwk", "b.nwk"):
        options = {"tree": folder / name, "metric": f"{variant}-unifrac"}
        Y = ms.read_response(folder / "t.csv", "composition", "id", **options)
        assert Y.distances()[0, 1] == pytest.approx(expected)
        assert "rooted midway" in Y.notes[0]


def test_a_declared_root_stays(save):
    assert len(ms.read_tree(save("[&R] (a:1,b:2,c:9);"))) == 3


def test_the_midpoint_does_not_depend_on_where_the_text_starts(save, rng):
    neighbours = {0: {}}
    for k in range(1, 25):
        other, length = int(rng.integers(k)), float(rng.choice([0, rng.random()], p=[0.2, 0.8]))
        neighbours[k], neighbours[other][k] = {other: length}, length

    def written(node, came):
        below = [f"{written(k, node)}:{it}" for k, it in neighbours[node].items() if k != came]
        return f"({','.join(below)})" if below else f"t{node}"

    names = [f"t{k}" for k, it in neighbours.items() if len(it) == 1]
    counts, results = pd.DataFrame(np.eye(len(names)), columns=names), []
    for start in (k for k, it in neighbours.items() if len(it) > 2):
        metric = ms.metrics.UniFrac(ms.read_tree(save(written(start, None))), "unweighted")
        results.append(ms.Compositions(counts, metric=metric).distances())
    assert len(results) > 3
    assert_allclose(results, [results[0]] * len(results), atol=1e-12)
