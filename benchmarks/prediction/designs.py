"""Simulated designs with known conditional Fréchet means, written down before the methods.

A design maps predictors to a few signals, each scaled to variance 1, and a kind of response maps
the signals to objects. The signals are also the true sufficient predictors. `HELD_OUT` designs were
run only once the methods were fixed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy import abs, cos, exp, log, log1p, maximum, pi, sin, sqrt, tanh, where
from scipy.special import expit, softmax
from scipy.stats import norm

import metricsdr as ms


def normal(rng, n, p, correlation=0.3):
    lags = abs(np.arange(p)[:, None] - np.arange(p))
    return rng.normal(size=(n, p)) @ np.linalg.cholesky(correlation**lags).T


def correlated(rng, n, p):
    return normal(rng, n, p, 0.7)


def uniform(rng, n, p):
    return rng.uniform(size=(n, p))


def skewed(rng, n, p):
    return exp(normal(rng, n, p))


def mixed(rng, n, p):
    """Columns are normal, log-normal and binary in turn."""
    X = normal(rng, n, p)
    X[:, 1::3], X[:, 2::3] = exp(X[:, 1::3]), X[:, 2::3] > 0.3
    return X


def _patterns(k, q):
    return np.random.default_rng(q).normal(size=(k, q))


def distributions(rng, signals, noise, m=40):
    """Normal samples. The first signal moves them, and the second widens them."""
    location, scale = signals[:, :1], 1.5 * exp(0.35 * tanh(signals[:, 1:2] / 2) * 2)
    scale = scale if scale.size else 1.5
    draws = rng.normal(size=(len(signals), m)) * rng.gamma(50, 1 / 50, (len(signals), 1))
    samples = location + noise * rng.normal(size=location.shape) + scale * draws
    levels = (np.arange(20_000) + 0.5) / 20_000
    ranks = np.arange(m)[:, None]
    order_statistics = softmax(ranks * log(levels) + (m - 1 - ranks) * log1p(-levels), axis=1)
    means = location + scale * (order_statistics @ norm.ppf(levels))
    return ms.Distributions(samples), ms.Distributions(means)


def curves(rng, signals, noise):
    """Overlapping peaks, with smooth and white noise."""
    t, n = np.linspace(0, 1, 30), len(signals)
    peaks = exp(-(((t - np.array([[0.3], [0.55], [0.8]])) / 0.2) ** 2)) * [[1], [0.8], [0.6]]
    means = signals @ peaks[: signals.shape[1]]
    smooth = rng.normal(size=(n, 6)) / np.arange(1, 7) @ cos(pi * np.arange(6)[:, None] * t)
    errors = noise * (0.6 * smooth + 0.3 * rng.normal(size=means.shape))
    return ms.Curves(means + errors, times=t), ms.Curves(means, times=t)


def networks(rng, signals, noise, k=10):
    """Poisson counts on the edges, times a gamma factor for the subject."""
    rates = 8 * expit(0.7 * signals @ _patterns(signals.shape[1], k * k)).reshape(-1, k, k)
    shape = (4 / noise[..., None]) ** 2
    counts = np.triu(rng.poisson(rates * rng.gamma(shape, 1 / shape)), 1)
    means = np.triu(rates, 1)
    return ms.Networks(counts + counts.mT), ms.Networks(means + means.mT)


def covariances(rng, signals, noise, k=4):
    """The matrix logarithm is linear in the signals."""

    def from_logs(flat):
        logs = flat.reshape(-1, k, k) / 8
        values, vectors = np.linalg.eigh(logs + logs.mT)
        return ms.Covariances(vectors * exp(values)[:, None] @ vectors.mT)

    means = signals @ _patterns(signals.shape[1], k * k)
    return from_logs(means + 2 * noise * rng.normal(size=means.shape)), from_logs(means)


def compositions(rng, signals, noise, q=12):
    """Logistic normal shares, with a factor of noise that the parts share."""
    means = signals @ _patterns(signals.shape[1], q) / 2
    shared = rng.normal(size=(len(means), 1)) * np.linspace(-1, 1, q)
    errors = noise * (rng.normal(size=means.shape) + shared)
    pair = softmax(means + errors, axis=1), softmax(means, axis=1)
    return tuple(ms.Compositions(shares, metric="aitchison") for shares in pair)


@dataclass(frozen=True)
class Design:
    """`truth` and `spread` take the columns of X. `spread` multiplies the noise."""

    name: str
    kind: Callable
    predictors: Callable
    n: int
    p: int
    noise: float
    truth: Callable
    spread: Callable | None = None

    def signals(self, X):
        reference = np.column_stack(self.truth(self._many().T)).astype(float)
        return (np.column_stack(self.truth(X.T)) - reference.mean(axis=0)) / reference.std(axis=0)

    def noise_levels(self, X):
        if self.spread is None:
            return np.full(len(X), self.noise)
        return self.noise * self.spread(X.T) / sqrt(np.mean(self.spread(self._many().T) ** 2))

    def _many(self):
        return self.predictors(np.random.default_rng(0), 20_000, self.p)

    def sample(self, seed, n_new=500):
        """X, Y and the true means, of n subjects to fit and then `n_new` to test."""
        rng = np.random.default_rng([crc32(self.name.encode()), seed])
        X = self.predictors(rng, self.n + n_new, self.p)
        return X, *self.kind(rng, self.signals(X), self.noise_levels(X)[:, None])


def index(x, *loadings):
    return np.array(loadings) @ x[: len(loadings)] / np.linalg.norm(loadings)


# fmt: off
DEVELOPMENT = [
    Design("linear, dense", distributions, normal, 200, 10, 0.6,
           lambda x: [index(x, 3, -2, 2, 1, -1, 1, 2, -1, 1, 1), index(x, 0, 1, 1, -1, 2, 0, 1)]),
    Design("linear, few subjects", curves, mixed, 60, 6, 0.6,
           lambda x: [x[0] + 0.4 * x[1] - x[2], x[3] + x[5]]),
    Design("one index", networks, normal, 300, 10, 0.5,
           lambda x: [sin(1.5 * index(x, 1, 1, -1, 1, 0, 1))]),
    Design("two indices", covariances, correlated, 400, 8, 0.5,
           lambda x: [index(x, 1, -1, 1, 1) ** 2, tanh(2 * index(x, 0, 0, 1, -1, 1, 1, 1))]),
    Design("additive", curves, normal, 300, 10, 0.5,
           lambda x: [sin(2 * x[0]) + abs(x[1]) + 0.5 * x[2], x[3] ** 2 / 2 - tanh(2 * x[4]),
                      cos(x[0]) + 0.3 * x[5]]),
    Design("additive, skewed", compositions, skewed, 150, 6, 0.4,
           lambda x: [log(x[0]) + x[1] / (1 + x[1]) * 3, sqrt(x[2]) - log1p(x[3])]),
    Design("steps", distributions, uniform, 400, 8, 0.5,
           lambda x: [2 * (x[0] > 0.4) - 1.5 * (x[1] > 0.7) + (x[2] > 0.2), x[3] > 0.5]),
    Design("tree", networks, mixed, 500, 9, 0.5,
           lambda x: [where(x[0] > 0, where(x[1] > 1.5, 2, 0.5), -x[2]), (x[3] > -0.5) * x[5]]),
    Design("Friedman", distributions, uniform, 500, 10, 0.3,
           lambda x: [10 * sin(pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4],
                      x[5] * x[0]]),
    Design("products, uneven noise", compositions, mixed, 300, 9, 0.5,
           lambda x: [x[0] * x[3] + x[2] * x[6], log(x[1]) * (2 * x[5] - 1)],
           lambda x: exp(0.6 * x[0])),
    Design("radial, uneven noise", curves, normal, 1000, 6, 0.5,
           lambda x: [exp(-(x[:3] ** 2).sum(axis=0) / 4), sqrt(x[3] ** 2 + x[0] ** 2)],
           lambda x: 0.3 + abs(x[4])),
    Design("index and step", covariances, normal, 2000, 10, 0.8,
           lambda x: [abs(index(x, 1, 1, 1, -1, 1)) + (x[5] > 0.5), x[6] * tanh(x[7]) + x[8] / 2]),
]

HELD_OUT = [
    Design("linear, many predictors", covariances, correlated, 250, 25, 0.7,
           lambda x: [index(x, *cos(np.arange(25))), x[0] - x[7] + x[15]]),
    Design("linear, skewed", networks, skewed, 120, 5, 0.6,
           lambda x: [x[0] - 0.5 * x[1] + 0.7 * x[3]]),
    Design("linear, uneven noise", curves, normal, 1000, 8, 1.0,
           lambda x: [index(x, 1, 2, -1, 1, 0, 1), x[6] - x[2], index(x, *np.ones(8))],
           lambda x: 0.4 + 2 * expit(3 * x[1])),
    Design("one index, few subjects", distributions, normal, 80, 5, 0.3,
           lambda x: [exp(0.7 * index(x, 2, -1, 1, 1))]),
    Design("indices that interact", compositions, normal, 500, 10, 0.4,
           lambda x: [index(x, 1, 1, 1) / (0.5 + (1 + index(x, 0, 0, 0, 1, -1, 1)) ** 2),
                      index(x, 0, 0, 0, 1, -1, 1)]),
    Design("index of logarithms", curves, skewed, 300, 7, 0.4,
           lambda x: [tanh(index(log(x), 1, -1, 1, 1)), cos(1.5 * index(log(x), 1, -1, 1, 1))]),
    Design("additive, many terms", distributions, uniform, 2000, 12, 0.7,
           lambda x: [sum(sin((j + 2) * x[j] + j) / (1 + j / 3) for j in range(8)),
                      (x[8] - 0.3) ** 2 + x[9] ** 4], lambda x: 0.3 + x[10]),
    Design("additive, binary", networks, mixed, 200, 9, 0.4,
           lambda x: [maximum(x[0], 0) + x[2] - 1 / (1 + x[1]), exp(-(x[3] ** 2)) + 0.6 * x[8]]),
    Design("staircase", covariances, normal, 250, 6, 0.5,
           lambda x: [np.floor(np.clip(x[0], -1.5, 1.5)) + 1.5 * (abs(x[1]) < 0.6), x[2] > 1]),
    Design("checkerboard", curves, uniform, 600, 8, 0.6,
           lambda x: [(x[0] > 0.5) ^ (x[1] > 0.35), (x[2] > 0.3) * (x[3] < 0.6) + 0.8 * x[4]]),
    Design("varying slopes", distributions, mixed, 350, 8, 0.4,
           lambda x: [x[0] * (1 + 2 * x[2]) + sin(x[3]) * log(x[4]), x[5] * x[6]],
           lambda x: 1 + 1.5 * x[5]),
    Design("smooth in four", compositions, uniform, 400, 6, 0.25,
           lambda x: [np.arctan((3 * x[1] * x[2] - x[3]) / (0.3 + x[0])),
                      cos(4 * sqrt(x[0] ** 2 + x[1] ** 2 + x[3] ** 2))]),
]
# fmt: on
