"""NonlinearSDR beside generalised SIR, on simulated designs written down before the method.

The measure is the share of the true sufficient predictors that the estimated ones leave
unexplained, on 1,000 new subjects. Both methods are given the true dimension. The held-out designs
were run only once the method was fixed.

Run: python -m benchmarks.nonlinear [development | held-out] [samples]
"""

import sys
import warnings
from itertools import product

import numpy as np
import pandas as pd
from numpy import abs, cos, exp, log, log1p, sin, sqrt, tanh
from scipy.spatial.distance import cdist
from scipy.stats import gmean, rankdata
from sklearn.preprocessing import PolynomialFeatures

import metricsdr as ms
from benchmarks.markdown import markdown
from benchmarks.prediction.cache import cached
from benchmarks.prediction.designs import (
    Design,
    compositions,
    correlated,
    covariances,
    curves,
    distributions,
    index,
    mixed,
    networks,
    normal,
    skewed,
    uniform,
)


def number(rng, signals, noise):
    return ms.Vectors(signals + noise * rng.normal(size=signals.shape)), None


def heavy_tailed(rng, signals, noise):
    return ms.Vectors(signals + noise * rng.standard_t(2, size=signals.shape)), None


def log_normal(rng, signals, noise):
    return ms.Vectors(exp(1.5 * (signals + noise * rng.normal(size=signals.shape)))), None


def spread_only(rng, signals, noise):
    return ms.Vectors(exp(signals) * rng.normal(size=(len(signals), 2))), None


def mean_and_spread(rng, signals, noise):
    errors = noise * exp(0.7 * signals[:, 1:]) * rng.normal(size=(len(signals), 3))
    return ms.Vectors(signals[:, :1] * [1, 0.5, 0] + errors), None


# fmt: off
DEVELOPMENT = [
    Design("radius", number, normal, 200, 10, 0.3, lambda x: [sqrt(x[0] ** 2 + x[1] ** 2)]),
    Design("ratio", distributions, normal, 300, 10, 0.4, lambda x: [x[0] / (1 + exp(x[1]))]),
    Design("logarithms", curves, skewed, 200, 6, 0.5,
           lambda x: [log(x[0]) - sqrt(x[1]), log1p(x[2] * x[3])]),
    Design("waves", networks, uniform, 300, 8, 0.5,
           lambda x: [sin(5 * x[0]) + 2 * x[1] * x[2], abs(x[3] - x[4])]),
    Design("multiplicative", log_normal, mixed, 300, 6, 0.3,
           lambda x: [tanh(x[0]) * log(x[1]) + x[2]]),
    Design("spread only", spread_only, normal, 400, 6, 1,
           lambda x: [tanh(x[0] * x[1]) + cos(x[2])]),
    Design("location and scale", distributions, correlated, 300, 8, 0.4,
           lambda x: [index(x, 1, -1, 1) ** 2, sin(x[4]) + x[5] / 2]),
    Design("heavy tails", heavy_tailed, skewed, 300, 5, 0.3, lambda x: [x[0] / (x[0] + x[1])]),
]

HELD_OUT = [
    Design("sine of squares", number, normal, 400, 8, 0.3,
           lambda x: [sin((x[0] ** 2 + x[1] ** 2) / 2)]),
    Design("three predictors", compositions, normal, 400, 10, 0.5,
           lambda x: [x[0] * x[1], exp(-(x[2] ** 2)) + x[3] / 3, abs(x[4])]),
    Design("rain and wealth", distributions, skewed, 150, 7, 0.4,
           lambda x: [log(x[0]) + x[1] / (2 + x[1]) - sqrt(x[2]) / 2, tanh(log(x[3]))]),
    Design("curved index", covariances, correlated, 250, 12, 0.6,
           lambda x: [index(x, 1, 1, -1, -1) + cos(2 * x[6])]),
    Design("by group", curves, mixed, 300, 9, 0.5,
           lambda x: [np.where(x[2] > 0, x[0], -log(x[1])), x[3] ** 2 + x[5]]),
    Design("mean and spread", mean_and_spread, uniform, 500, 6, 0.4,
           lambda x: [exp(2 * x[0] * x[1]) - x[2], sin(6 * x[3])]),
    Design("skewed throughout", log_normal, skewed, 200, 6, 0.4,
           lambda x: [log(x[0] + 2 * x[1]) - 1 / (1 + x[2])]),
    Design("plain index", networks, normal, 100, 6, 0.5, lambda x: [index(x, 2, 1, -1, 1)]),
]
# fmt: on
DESIGNS = {design.name: design for design in DEVELOPMENT + HELD_OUT}


def generalised_sir(X, Y, new, d):
    """Lee, Li & Chiaromonte (2013), with Gaussian kernels on standardised X and on Y's distances.

    The width and the ridge for X minimise the leave-one-out error of the response's kernel. Two
    estimates are given: with the response's operator inverted, as in the paper, and without.
    """
    X, new = [(rows - X.mean(axis=0)) / X.std(axis=0) for rows in (X, new)]
    n, squares, D = len(X), cdist(X, X, "sqeuclidean"), Y.distances()
    centring = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(centring @ exp(-(D**2) / (2 * D.mean() ** 2)) @ centring)
    values, vectors = values[-40:].clip(0), vectors[:, -40:]
    features = vectors * sqrt(values)
    widths = squares.mean() * 2.0 ** np.arange(-3, 5)
    spectra = {w: np.linalg.eigh(centring @ exp(-squares / w) @ centring) for w in widths}

    def left_out_error(choice):
        sizes, basis = spectra[choice[0]]
        factors = sizes / (sizes + choice[1] * sizes[-1])
        residuals = features - basis * factors @ (basis.T @ features)
        return np.sum((residuals / (1 - 1 / n - basis**2 @ factors)[:, None]) ** 2)

    width, ridge = min(product(widths, np.geomspace(1e-6, 1, 13)), key=left_out_error)
    sizes, basis = spectra[width]
    inverse = 1 / (sizes + ridge * sizes[-1])
    kernel = exp(-cdist(new, X, "sqeuclidean") / width) @ centring @ basis
    estimates = []
    for target in vectors * (values / (values + 0.05 * values[-1])), features:
        left = np.linalg.svd((sizes * inverse)[:, None] * (basis.T @ target), full_matrices=False).U
        estimates.append(kernel @ (inverse[:, None] * left[:, :d]))
    return estimates


def unexplained(truth, estimate):
    """By a cubic in ranks, since a sufficient predictor has no scale of its own; and by a line."""

    def share(y, x, degree):
        design = PolynomialFeatures(degree).fit_transform(x)
        residuals = y - design @ np.linalg.lstsq(design, y)[0]
        return np.mean(residuals.var(axis=0) / y.var(axis=0))

    ranks = [rankdata(side, axis=0) / len(side) for side in (truth, estimate)]
    return np.array([share(*ranks, 3), share(truth, estimate, 1)])


def sample(name, seed):
    design = DESIGNS[name]
    X, Y, _ = design.sample(seed, 1000)
    return X[: design.n], Y[: design.n], X[design.n :], design.signals(X[design.n :])


@cached
def baseline(name, seed):
    """The better of the two estimates, as only the truth could choose."""
    X, Y, new, truth = sample(name, seed)
    estimates = generalised_sir(X, Y, new, truth.shape[1])
    return np.min([unexplained(truth, estimate) for estimate in estimates], axis=0)


def ours(name, seed):
    X, Y, new, truth = sample(name, seed)
    fit = ms.NonlinearSDR(truth.shape[1]).fit(X, Y)
    return *unexplained(truth, fit.transform(new)), fit.n_supported_ == truth.shape[1]


def main(which="held-out", samples=3):
    warnings.filterwarnings("ignore", "There is no evidence")
    rows, seeds = [], range(int(samples))
    for design in {"development": DEVELOPMENT, "held-out": HELD_OUT}[which]:
        theirs = np.mean([baseline(design.name, seed) for seed in seeds], axis=0)
        *left, right = np.mean([ours(design.name, seed) for seed in seeds], axis=0)
        rows.append([design.name, left[0], theirs[0], *(left / theirs), right])
    columns = ["design", "NonlinearSDR", "GSIR", "ratio", "ratio, by a line", "right dimension"]
    table = pd.DataFrame(rows, columns=columns)
    print(
        markdown(table), "\n\nGeometric means of the ratios:", gmean(table[columns[3:5]]).round(3)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
