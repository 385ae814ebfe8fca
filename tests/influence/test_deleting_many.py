import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms
from tests.examples import example


def test_hbk(data_dir):
    hbk = pd.read_csv(data_dir / "classic_influence/hbk.csv")
    found = ms.masked_groups(hbk[["X1", "X2", "X3"]], hbk["Y"])
    assert [list(group) for group in found.groups] == [list(range(10))]


def test_a_planted_cluster_is_found_and_clean_data_has_none(rng):
    X = rng.normal(size=(120, 3))
    samples = X[:, :1] + rng.normal(size=(120, 30))
    assert ms.masked_groups(X, ms.Distributions(samples)).influential == []
    X[:12] = rng.normal([0, 8, 0], 0.2, (12, 3))
    samples[:12] = rng.normal(6, 1, (12, 30))
    table = ms.masked_groups(X, ms.Distributions(samples)).table()
    assert list(table.index) == list(range(12))
    assert (table["cooks_distance_alone"] < table["cooks_distance_together"] / 100).all()


@pytest.mark.parametrize("grouped", [False, True])
def test_with_and_without_the_flagged(grouped):
    X, Y = example("samples", n=80)
    X[6] = [-4, 9, 0]
    groups = np.arange(80) // 2 if grouped else np.arange(80)
    comparison = ms.without_influential(ms.SurrogateOLS(), X, Y, groups=groups if grouped else None)
    assert comparison.left_out[0] == groups[6]
    kept = ~np.isin(groups, comparison.left_out)
    full, reduced = ms.SurrogateOLS().fit(X, Y), ms.SurrogateOLS().fit(X[kept], Y[kept])
    loadings = np.vstack([full.components_, reduced.components_]) * X.std(axis=0)
    assert_allclose(comparison.table().T, loadings)
    assert comparison.delta == pytest.approx(ms.subspace_distance(*loadings))


def test_a_rare_outcome_is_not_taken_for_a_masked_group(rng):
    with pytest.raises(ms.InputError, match="90% of the responses are equal"):
        ms.masked_groups(rng.normal(size=(300, 3)), np.arange(300) < 30)


def test_the_threshold_allows_for_rows_that_are_alike_within_a_group(rng):
    X, y = rng.normal(size=(200, 3)), rng.normal(size=200)
    person = np.repeat(np.arange(200), 6)
    once, repeated = ms.cooks_distance(X, y), ms.cooks_distance(X[person], y[person], groups=person)
    assert repeated.influential == once.influential != []
