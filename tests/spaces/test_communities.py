"""The ecologists' metrics and diversities, against vegan 2.6-4 and GUniFrac 1.9."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform
from scipy.special import entr
from scipy.stats import hypergeom

import metricsdr as ms
from metricsdr.metrics import UniFrac

COUNTS = pd.DataFrame(
    [[12, 0, 3, 40, 0, 1], [0, 7, 7, 21, 2, 0], [90, 1, 0, 5, 0, 0], [3, 3, 30, 0, 9, 14]],
    columns=list("abcdef"),
)
# (((a:1,b:2):3,c:4):1,((d:5,e:1):2,f:3):6);
TREE = pd.DataFrame(
    {
        "parent": list("uuvvrwwxxr"),
        "child": list("abucvdewfx"),
        "length": [1, 2, 3, 4, 1, 5, 1, 2, 3, 6],
    }
)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        # vegdist(y, "jaccard", binary = TRUE)
        ("jaccard", [2 / 3, 0.6, 0.5, 0.6, 0.5, 2 / 3]),
        # vegdist(y, binary = TRUE)
        ("sorensen", [0.5, 3 / 7, 1 / 3, 3 / 7, 1 / 3, 0.5]),
        # vegdist(y)
        (
            "abundance-bray-curtis",
            [0.4838709677, 0.7763157895, 0.8782608696, 0.9097744361, 0.75, 0.9483870968],
        ),
        # vegdist(y, "robust.aitchison")
        (
            "robust-aitchison",
            [2.5176895591, 4.0592551782, 4.1209568751, 3.7810138261, 2.6478242362, 3.9037737836],
        ),
        # GUniFrac(y, tree, alpha = c(0, 0.5))
        (
            UniFrac(TREE, "generalised", alpha=0),
            [0.3854669829, 0.8641694902, 0.6792678778, 0.8457976314, 0.5779878770, 0.8364289508],
        ),
        (
            UniFrac(TREE, "generalised"),
            [0.2176577552, 0.8032604305, 0.6317469688, 0.8131440398, 0.5298205410, 0.8039469773],
        ),
    ],
)
def test_distances_equal_those_of_r(metric, expected):
    Y, D, rows = ms.Compositions(COUNTS, metric=metric), squareform(expected), [3, 0, 0]
    assert_allclose(Y.distances(), D, atol=1e-10)
    assert_allclose(Y[rows].distances(), D[np.ix_(rows, rows)], atol=1e-10)
    assert_allclose(Y[:1].distances_to(Y[1:]), D[:1, 1:], atol=1e-10)


def test_a_pseudocount_in_the_table_is_no_presence():
    Y = ms.Compositions(COUNTS, metric="jaccard")
    assert_array_equal(ms.Compositions(COUNTS + 0.5, metric="jaccard").distances(), Y.distances())


def test_totals_that_the_metric_compares_are_not_sample_sizes():
    Y = ms.Compositions(COUNTS, metric="abundance-bray-curtis")
    assert Y.sizes is None
    assert_array_equal(Y.with_metric("hellinger").sizes, COUNTS.sum(axis=1))


@pytest.mark.parametrize(("variant", "alpha"), [("generalised", 2), ("weighted", 0.2)])
def test_an_alpha_without_meaning_is_refused(variant, alpha):
    with pytest.raises(ms.InputError, match="alpha"):
        UniFrac(TREE, variant, alpha)


def test_richness_is_vegans_at_the_smallest_depth():
    expected = [3.625757485518, 4, 2.303511347020, 4.905217396078]  # rarefy(y, 37)
    assert_allclose(ms.Compositions(COUNTS).summaries()["Richness"], expected)


def test_diversities_are_means_over_all_subsamples(rng):
    counts = rng.multinomial([900, 1500, 2500, 4000], rng.dirichlet(np.full(30, 0.2)))
    k = np.arange(901)
    chances = hypergeom.pmf(k, counts.sum(axis=1)[:, None, None], counts[:, :, None], 900).sum(1)
    table = ms.Compositions(counts).summaries()
    assert_allclose(table["Shannon diversity"], chances @ entr(k / 900))
    assert_allclose(table["Simpson diversity"], 1 - chances @ (k / 900) ** 2)


def test_richness_follows_neither_depth_nor_a_failed_sample(rng):
    depths = np.array([8, *[1000, 10_000] * 30])
    Y = ms.Compositions(rng.multinomial(depths, rng.dirichlet(np.full(300, 0.2))))
    for response in (Y, Y.subsampled(5000, rng)):
        richness = response.summaries()["Richness"].to_numpy()
        assert richness[2::2].mean() == pytest.approx(richness[1::2].mean(), rel=0.02)
        assert richness[1:].min() > 80


def test_sums_up_a_taxonomy():
    genus = pd.Series({"f": "B", "a": "A", "b": "B", "c": None, "d": "A", "e": " ", "z": "C"})
    Y = ms.Compositions(COUNTS, ids=list("wxyz"), metric="bray-curtis").summed(genus)
    assert (Y.columns, list(Y.ids)) == (["A", "B", "Unclassified"], list("wxyz"))
    assert_array_equal(Y.values[:2], [[52, 1, 3], [21, 7, 9]])
    assert_array_equal(Y.sizes, COUNTS.sum(axis=1))
    assert Y.metric.name == "bray-curtis"


@pytest.mark.parametrize(
    ("height", "first_row"),
    [
        (0, dict(COUNTS.iloc[0])),
        (2, {"a and 1 more": 12, "c": 3, "d": 40, "e": 0, "f": 1}),
        (5, {"a and 2 more": 15, "d and 1 more": 40, "f": 1}),
        (13, {"a and 5 more": 56}),
    ],
)
def test_sums_up_a_tree(height, first_row):
    Y = ms.Compositions(COUNTS, metric=UniFrac(TREE)).summed(TREE, height)
    assert dict(zip(Y.columns, Y.values[0], strict=True)) == first_row


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ({"a": "A"}, "lack 5 of the taxa: b"),
        (pd.Series("A", list("aabcdef")), "list a more than once"),
        (TREE, "needs a height"),
    ],
)
def test_bad_groups(by, message):
    with pytest.raises(ms.InputError, match=message):
        ms.Compositions(COUNTS).summed(by)
