"""False findings, coverage and power where 30% of a predictor is missing, given the response.

python -m benchmarks.missing_predictors [--samples 400] [--only NAME]

All is simulated. The rivals are least squares on the complete cases, and Rubin's rules on least
squares after 20 draws from the normal linear model, as mice's method "norm" makes them.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import metricsdr as ms

N, M, LEVEL = 120, 20, 0.05


def study(rng, effect, lacking="c", width=1, coded=lambda c: c, bend=0.0):
    """The confounder c moves x and the response. The gaps follow the response's first part."""
    c = coded(rng.normal(size=N))
    link = c + bend * (c**2 - 1)
    X = pd.DataFrame({"x": 0.6 * link + 0.8 * rng.normal(size=N), "c": c})
    Y = np.outer(effect * X["x"] + 0.7 * link, np.ones(width)) + rng.normal(size=(N, width))
    X[lacking] = X[lacking].mask(rng.uniform(size=N) < expit(1.2 * stats.zscore(Y[:, 0]) - 1.08))
    return X, Y


STUDIES = {
    "confounder": (0.0, {}),
    "confounder, with an effect": (0.35, {}),
    "binary confounder": (0.0, {"coded": np.sign}),
    "curved confounder": (0.0, {"bend": 0.4}),
    "tested predictor, 8 parts": (0.0, {"lacking": "x", "width": 8}),
}


def least_squares(Z, y):
    Z = np.c_[Z, np.ones(len(Z))]
    inverse, freedom = np.linalg.inv(Z.T @ Z), len(Z) - Z.shape[1]
    slopes = inverse @ Z.T @ y
    return slopes, inverse, ((y - Z @ slopes) ** 2).sum(), freedom


def slope(X, y):
    slopes, inverse, squares, freedom = least_squares(X, y)
    return slopes[0], inverse[0, 0] * squares / freedom, freedom


def rubin_interval(X, y, rng):
    gaps, j = np.isnan(X).any(axis=1), np.isnan(X).any(axis=0).argmax()
    Z = np.c_[X[:, 1 - j], y]
    slopes, inverse, squares, freedom = least_squares(Z[~gaps], X[~gaps, j])
    fits, X = [], X.copy()
    for _ in range(M):
        variance = squares / rng.chisquare(freedom)
        drawn = rng.multivariate_normal(slopes, variance * inverse)
        X[gaps, j] = rng.normal(Z[gaps] @ drawn[:-1] + drawn[-1], np.sqrt(variance))
        fits.append(slope(X, y))
    estimates, variances, (complete, *_) = np.transpose(fits)
    total = variances.mean() + (added := (1 + 1 / M) * estimates.var(ddof=1))
    observed = (complete + 1) / (complete + 3) * complete * (1 - added / total)
    freedom = 1 / ((added / total) ** 2 / (M - 1) + 1 / observed)  # Barnard and Rubin's
    return stats.t.interval(1 - LEVEL, freedom, estimates.mean(), np.sqrt(total))


def one_sample(seed, effect, options):
    rng = np.random.default_rng(seed)
    X, Y = study(rng, effect, **options)
    fit = ms.fit(X, Y, confounders=["c"], missing="impute", n_permutations=199, random_state=seed)
    effects = fit.part_effects("x", values=[-1, 1])
    X, y = X.to_numpy(), Y[:, 0]
    kept = ~np.isnan(X).any(axis=1)
    estimate, variance, freedom = slope(X[kept], y[kept])
    rivals = {
        "Rubin": rubin_interval(X, y, rng),
        "complete cases": stats.t.interval(1 - LEVEL, freedom, estimate, np.sqrt(variance)),
    }
    row = {
        "test finds": fit.predictor_tests().pvalues[0] <= LEVEL,
        "band finds": effects.found.any(),
        "band covers": ((effects.lower <= 2 * effect) & (2 * effect <= effects.upper)).all(),
        "bias": effects.effect.mean() / 2 - effect,
    }
    for name, (low, high) in rivals.items():
        row |= {f"{name} finds": low * high > 0, f"{name} covers": low <= effect <= high}
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--samples", type=int, default=400)
    parser.add_argument("--only", choices=list(STUDIES))
    given = parser.parse_args()
    for k, (name, (effect, options)) in enumerate(STUDIES.items()):
        if given.only in (None, name):
            rows = [one_sample(10_000 * k + i, effect, options) for i in range(given.samples)]
            print(f"{name}: {pd.DataFrame(rows).mean().round(3).to_dict()}", flush=True)
