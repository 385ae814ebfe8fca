"""The library equals the dense version of docs/model.md. Simulated data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms
from metricsdr.model import estimation, reml
from metricsdr.model.evidence import evidence
from metricsdr.model.null import tail
from tests.model import naive


@pytest.fixture(params=["rows", "groups", "uneven rows"])
def study(request, rng, monkeypatch):
    monkeypatch.setattr(estimation, "_LOOSE", 1e-11)
    monkeypatch.setattr(estimation, "_CLOSE", 1e-11)
    monkeypatch.setattr(reml, "_MOST_STEPS", 3000)
    group = np.arange(70) if request.param != "groups" else np.repeat(np.arange(36), [1, 2, 3] * 12)
    X = naive.standard(rng.normal(size=(group.max() + 1, 3))[group])
    own = rng.normal(size=len(X)) * np.exp(X[:, 0] / 1.5 * (request.param == "uneven rows"))
    y = X[:, 0] + np.sin(2 * X[:, 1]) + 0.5 * X[:, 1] * X[:, 2] + 0.6 * own
    y += 0.6 * rng.normal(size=group.max() + 1)[group] * (request.param == "groups")
    y[3] += 3
    return X, y, group, {"groups": group} if request.param == "groups" else {}


@pytest.mark.parametrize("linear", [True, False])
def test_the_effect_the_statistic_and_the_null(study, linear):
    X, y, group, keywords = study
    fit = ms.fit(X, y, linear=linear, n_permutations=199, **keywords)
    columns, B = naive.terms_of(X)
    whole = naive.Model(y, columns, [] if linear else B, group)
    low, high = X[:, 0].argsort()[[10, -10]]
    contrast = (whole.columns[high] - whole.columns[low]) * np.isin(
        np.arange(whole.columns.shape[1]), [1, *range(4, 14)]
    )  # the mean of a product with a centred column does not change
    effect = contrast[whole.kept] @ whole.M @ whole.D.T @ whole.y
    assert_allclose(fit.part_effects(0, values=X[[low, high], 0]).effect, effect, rtol=1e-4)

    columns, B = naive.terms_of(X, without=0)
    null, units = (
        naive.Model(y, columns, [] if linear else B, group),
        fit.model.study.dependence.units,
    )
    orders = fit.model.null.positions(units.count, False)
    T = naive.trend_statistics(null, X[:, 0], whole.noise_sizes(y), units.codes, orders, not linear)
    views = evidence(fit.model, ["x0"]).views
    assert_allclose(views["trend", "metric"], T, rtol=2e-3, atol=1e-4)
    if linear:
        assert fit.predictor_tests().pvalues[0] == np.mean(T[0] <= T)
        return
    a = null.R @ null.W @ X[:, 0] / np.linalg.norm(null.R @ null.W @ X[:, 0])
    left = null.R @ null.y
    cut = naive.cut_at_tau(null.y, left - a * (a @ left))
    E = null.R @ cut + a * (a @ (cut - null.R @ cut))
    shapes = {
        "curve": naive.curve(X[:, 0])[:, :5],
        "interaction": naive.products(X, [(0, 1), (0, 2)], 3),
    }
    for link, columns in shapes.items():
        S = naive.shape_statistics(
            null, columns, a, E, units.codes, fit.model.null.signs(units.count)
        )
        ours = views[link, "metric"]
        assert_allclose(tail(ours, ours[1:]), (S[1:, None] <= S).mean(axis=1), atol=0.011)
        assert tail(ours, ours[0]) == pytest.approx(np.mean(S[0] <= S), abs=0.03)
