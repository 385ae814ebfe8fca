import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms
from benchmarks import effect_designs as designs
from metricsdr.model import constants


def simulated(rng, kind=designs.curves, dependence=designs.independent):
    draw, keywords = dependence(rng)
    return *designs.sample(kind, draw), keywords


def test_linear_effects_are_least_squares_slopes(rng):
    X, Y, *_ = simulated(rng)
    X["soil"] = rng.choice(list("abc"), len(X))
    design = pd.get_dummies(X, drop_first=True, dtype=float).assign(one=1)
    slopes = np.linalg.lstsq(design, Y.values)[0]
    assert_allclose(ms.part_effects(X, Y, "x0", linear=True).table()["effect"], slopes[0])
    table = ms.part_effects(X, Y, "soil", linear=True).table()
    assert_allclose(table.query("level == 'c'")["effect"], slopes[5])
    other = ms.part_effects(X, Y, "soil", linear=True, values=["c", "b"])
    assert_allclose(other.effect[0], slopes[4] - slopes[5])
    fitted = ms.fitted_objects(X, Y, "x0", [2.0], linear=True)
    assert_allclose(fitted.fitted[0], design.assign(x0=2.0).mean() @ slopes)
    assert_allclose(fitted.objects.values, fitted.fitted)


def test_the_default_effect_follows_a_curve_and_adjusts_for_one(rng):
    z = rng.normal(size=(600, 2))
    X = pd.DataFrame({"size": np.exp(z[:, 0]), "idle": z[:, 0] + 0.5 * z[:, 1]})
    Y = z[:, :1] * [1, 2] + 0.3 * rng.normal(size=(600, 2))
    result = ms.part_effects(X, Y, "size")
    assert_allclose(result.effect[0], np.ptp(np.log(result.compared)) * np.r_[1, 2], rtol=0.06)
    assert not ms.part_effects(X, Y, "idle").found.any()
    assert ms.part_effects(X, Y, "idle", linear=True).found.all()


@pytest.mark.parametrize("dependence", designs.DEPENDENCE)
def test_results_agree_with_one_another_and_ignore_the_order_of_rows(rng, dependence):
    X, Y, _, keywords = simulated(rng, dependence=dependence)
    result, rows = ms.part_effects(X, Y, "x0", **keywords), rng.permutation(len(X))
    assert (result.found == ((result.lower > 0) | (result.upper < 0))).all()
    fitted = ms.fitted_objects(X, Y, "x0", **keywords).fitted
    assert_allclose(fitted[-1] - fitted[0], result.effect[0], atol=1e-9)
    shuffled = X.iloc[rows].reset_index(drop=True), ms.Curves(Y.values[rows], times=Y.times)
    moved = {name: values[rows] for name, values in keywords.items()}
    for function, *name in [
        (ms.part_effects, "x0"),
        (ms.effects,),
        (ms.contrasts, "x2"),
        (ms.check_fit,),
    ]:
        ours, theirs = function(X, Y, *name, **keywords), function(*shuffled, *name, **moved)
        assert_allclose(ours.table(), theirs.table(), atol=1e-5)


def test_bundles_change_little(rng, monkeypatch):
    X, Y, _ = designs.sample(designs.curves, designs.independent(rng, 800)[0])
    monkeypatch.setattr(constants, "MOST_UNITS", 800)
    exact = ms.part_effects(X, Y, "x0")
    monkeypatch.undo()
    bundled = ms.part_effects(X, Y, "x0")
    assert_allclose(bundled.upper - bundled.lower, exact.upper - exact.lower, rtol=0.08)


def test_bands_cover_where_correlated_noise_grows_with_the_predictor(rng):
    covered = []
    for _ in range(30):
        X, Y, slope, keywords = simulated(rng, designs.compositions, designs.places)
        result = ms.part_effects(X, Y, "x0", linear=True, **keywords)
        covered.append(((result.lower <= slope) & (slope <= result.upper)).all())
    assert np.mean(covered) >= 0.85


@pytest.mark.parametrize("exposed", [1, 5])
def test_rare_parts_and_a_small_level_give_few_false_findings(rng, exposed):
    X, false = pd.DataFrame({"exposed": np.arange(60) < exposed}), 0
    for _ in range(30):
        Y = 1.0 * (rng.random((60, 200)) < np.linspace(0, 0.4, 200))
        result = ms.part_effects(X, Y, "exposed")
        false += result.found.any() or (result.qvalues <= 0.05).any()
    assert false <= 4
    assert result.table().iloc[0].tolist() == [0, 0, 0, 1, 1, 0, 1, 0, 0]


def test_a_weak_effect_on_connected_edges_shows_as_a_set(rng):
    sick, A = np.arange(60) % 2, np.triu(rng.normal(size=(60, 30, 30)), 1)
    A[:, :7, :7] += 0.85 * sick[:, None, None] * np.triu(np.ones((7, 7)), 1)
    Y = ms.Networks(20 * (1 - np.eye(30)) + A + A.mT)
    result = ms.part_effects(pd.DataFrame({"sick": sick}), Y, "sick")
    (found,) = result.components.query("pvalue <= 0.05").itertuples()
    members = result.table()["component"].to_numpy() == found.Index
    assert found.direction == "higher"
    assert found.edges == members.sum() > result.found.sum()
    assert (result.parts.ends[members].max(axis=1) < 7).mean() > 0.8


@pytest.mark.parametrize(("scale", "origin"), [(1e-6, 0), (1, 1e9)])
def test_the_units_of_a_predictor_do_not_matter(rng, scale, origin):
    X, Y, *_ = simulated(rng)
    moved = X.assign(x1=origin + scale * X.x1)
    for name in ("x0", "x1"):
        ours, theirs = (ms.part_effects(each, Y, name).effect for each in (X, moved))
        assert_allclose(ours, theirs, atol=1e-4)
    for formula in (None, "x0 + x1"):
        ours, theirs = (ms.effects(each, Y, formula=formula).shares for each in (X, moved))
        assert_allclose(ours, theirs, atol=1e-4)


def test_an_object_as_predictor(rng):
    X, Y, *_ = simulated(rng)
    other = ms.Vectors(np.c_[3 * X.x0, X.x3])
    result = ms.part_effects(ms.Predictors(X[["x1"]], other=other), Y, "other")
    assert result.levels[0] == "axis 1"
    assert result.found[0].any()


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("x9", {}, "not a column"),
        ("x0", {"values": [1, 1]}, "two different numbers"),
        ("x0", {"values": [1, np.nan]}, "missing"),
        ("x0", {"parts": "node"}, "choose one of time"),
        ("x0", {"threshold": 0}, "size of t"),
        ("x3", {"groups": np.arange(120) // 60}, "too few"),
    ],
)
def test_bad_input(rng, name, keywords, message):
    X, Y, *_ = simulated(rng)
    with pytest.raises(ms.InputError, match=message):
        ms.part_effects(X.assign(x3=np.arange(120) // 60), Y, name, **keywords)


def test_distances_have_no_parts(rng):
    X, Y, *_ = simulated(rng)
    for function in (ms.part_effects, ms.fitted_objects):
        with pytest.raises(ms.InputError, match="only distances"):
            function(X, ms.DistanceMatrix(Y.distances()), "x0")
