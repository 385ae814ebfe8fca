"""For each tuned constant, something holds with it and fails without. Simulated data."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import metricsdr as ms
from benchmarks.studies import series
from metricsdr.model import constants


def pvalue(X, Y, **keywords):
    return ms.predictor_tests(X, Y, confounders=range(1, X.shape[1]) or None, **keywords).pvalues[0]


def bias(X, y, **keywords):
    result = ms.part_effects(X, y, 0, values=(0, 1), n_permutations=39, **keywords)
    return result.effect.item() / result.se.item()


def a_weak_curve_in_a_confounder_is_held_fixed(rng):
    samples = (rng.normal(size=(3, 200)) for _ in range(30))
    return np.mean([bias(np.c_[z**2 + x / 2, z], 0.1 * z**2 + y) for x, y, z in samples]) < 0.45


def a_precise_sandwich_is_the_error(rng):
    ratios = []
    for x, y in rng.normal(size=(8, 2, 400)):
        a = (x - x.mean()) / ((x - x.mean()) ** 2).sum()
        sandwich = np.linalg.norm(a * (y - np.polyval(np.polyfit(x, y, 1), x)))
        ratios.append(ms.part_effects(x[:, None], y, 0, linear=True).se.item() / sandwich)
    return np.abs(np.log(ratios)).max() < 0.012


def even_noise_stays_nearly_even(rng):
    fits = (ms.fit(Z[:, 1:], Z[:, 0], linear=True) for Z in rng.normal(size=(9, 100, 4)))
    return np.median([fit.model.noise_sizes.std() for fit in fits]) < 0.01


def a_wavy_curve_is_followed(rng):
    x, grid = rng.random((400, 1)), np.linspace(0.05, 0.95, 30)
    fitted = ms.fitted_objects(x, np.sin(16 * x) + 0.5 * rng.normal(size=(400, 1)), 0, grid).fitted
    return np.std(fitted[:, 0] - np.sin(16 * grid)) < 0.18


def a_wavy_curve_is_found(rng):
    x = rng.random((150, 1))
    return (
        pvalue(x, np.cos(4 * np.pi * x) - 2.3 * (x - 0.5) ** 2 + 0.6 * rng.normal(size=(150, 1)))
        < 0.005
    )


def a_skewed_dose_is_found(rng):
    samples = rng.normal(size=(10, 2, 200, 1))
    return np.median([pvalue(np.exp(3 * z), 0.25 * z + y) for z, y in samples]) < 0.01


def _cost_of_looking(rng, width):
    """The median ratio of a weak trend's p-value to that of the linear test."""
    ratios = []
    for X, noise in zip(
        rng.normal(size=(15, 150, 2)), rng.normal(size=(15, 150, width)), strict=True
    ):
        noise[:, 0] = 3 * (noise[:, 0] - X @ np.linalg.lstsq(X, noise[:, 0])[0] + 0.175 * X[:, 0])
        ratios.append(pvalue(X, noise) / pvalue(X, noise, linear=True))
    return np.median(ratios)


def looking_for_bends_costs_a_trend_little(rng):
    return _cost_of_looking(rng, 1) < 1.6


def other_views_cost_the_metric_little(rng):
    return _cost_of_looking(rng, 8) < 1.75


def a_bend_along_a_lesser_axis_is_found(rng):
    x, Y = rng.normal(size=(300, 1)), rng.normal(size=(300, 8)) * np.linspace(1.6, 0.5, 8)
    Y[:, [3]] += 0.35 * x**2
    return pvalue(x, Y) < 0.01


def a_pattern_over_the_weekdays_is_held_fixed(rng):
    pattern, days = np.cos(4 * np.pi * np.arange(140) / 7), pd.date_range("2022-01-03", periods=140)
    samples = pattern + rng.normal(size=(5, 2, 140))
    return np.mean([bias(x[:, None], y, dates=days) for x, y in samples]) < 1


def a_series_is_whitened(rng):
    days, Z = np.arange(300), series(rng, 300, 9, 0.93)
    W = ms.fit(Z[:, :1], Z[:, 1:], dates=days).model.covariance.whiten(np.eye(300))
    sizes = np.linalg.eigvalsh(W @ 0.93 ** np.abs(days[:, None] - days) @ W.T)
    return sizes[-1] / sizes[5] < 3


def a_smooth_field_is_nearly_uncorrelated_in_the_basis(rng):
    sites = rng.random((150, 2))
    basis = ms.fit(sites, rng.normal(size=150), coordinates=sites).model.design.strata.fields.basis
    K = basis.T @ (np.exp(-((cdist(sites, sites) / 0.25) ** 2)) + 0.01 * np.eye(150)) @ basis
    return ((K / np.sqrt(np.outer(K.diagonal(), K.diagonal()))) ** 2).sum() / 150 < 1.2


def one_large_value_does_not_scatter_its_arm(rng):
    y, arm = np.tile(rng.normal(size=30), 2), np.repeat([0.0, 1], 30)
    y[0] += 45
    scatter = ms.fit(arm[:, None], y).model.scatter[:, 0]
    return abs(scatter[1:30].mean() - scatter[31:].mean()) < 0.05


def a_level_of_one_subject_leaves_the_shares_bounded(rng):
    X = np.c_[rng.normal(size=40), np.arange(40) == 0]
    with np.errstate(all="ignore"):
        return abs(ms.effects(X, rng.normal(size=40)).adjusted_r2) < 0.3


CLAIMS = {
    "UNDERSMOOTHING": (1e-9, a_weak_curve_in_a_confounder_is_held_fixed),
    "UNEVENNESS": (1e-3, a_precise_sandwich_is_the_error),
    "GARROTE": (0, even_noise_stays_nearly_even),
    "CURVE_SIZE": (2, a_wavy_curve_is_followed),
    "TESTED_CURVES": (1, a_wavy_curve_is_found),
    "SKEWED": (0, a_skewed_dose_is_found),
    "SHAPE_HANDICAP": (0, looking_for_bends_costs_a_trend_little),
    "VIEW_HANDICAP": (0, other_views_cost_the_metric_little),
    "MAJOR_AXES": (1, a_bend_along_a_lesser_axis_is_found),
    "HARMONICS": (1, a_pattern_over_the_weekdays_is_held_fixed),
    "KERNEL_RANGES": (2, a_series_is_whitened),
    "SMOOTH_LEAD": (1, a_smooth_field_is_nearly_uncorrelated_in_the_basis),
    "MEDIAN_STEPS": (0, one_large_value_does_not_scatter_its_arm),
    "MOST_LEVERAGE": (1, a_level_of_one_subject_leaves_the_shares_bounded),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_holds_only_with_its_constant(name, monkeypatch):
    without, claim = CLAIMS[name]
    assert claim(np.random.default_rng(0))
    monkeypatch.setattr(constants, name, without)
    assert not claim(np.random.default_rng(0))
