"""Simulated designs of this library's own, with dense directions drawn for each sample.

Those in HELD_OUT were written with the others, but first run after the method was fixed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

import metricsdr as ms
from metricsdr.simulation.designs import Simulated

TIMES = np.linspace(0, 1, 40)


def gaussian(rng, n, p):
    return rng.standard_normal((n, p))


def correlated(rng, n, p):
    lags = np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    return gaussian(rng, n, p) @ np.linalg.cholesky(0.6**lags).T


def skewed(rng, n, p):
    return (rng.gamma(2, size=(n, p)) - 2) / np.sqrt(2)


def mixed(rng, n, p):
    """Correlated; a third binary and a third log-normal."""
    X = correlated(rng, n, p)
    X[:, ::3] = (X[:, ::3] > 0.4) * 2.0 - 0.7
    X[:, 1::3] = (np.exp(0.6 * X[:, 1::3]) - 1.2) / 0.8
    return X


def noisy(rng, values, sd):
    return values + sd * rng.standard_normal(np.shape(values))


def spoiled(rng, values, sd):
    """Gross errors in 5% of the subjects."""
    hit = rng.permutation(len(values)) < 0.05 * len(values)
    return values + sd * hit[:, None] * rng.standard_normal((len(values), 1))


def samples(rng, mean, sd):
    return mean + sd * rng.standard_normal((len(mean), 60))


def wave(k):
    return np.sin(k * np.pi * TIMES)


def subject_noise(rng, u, v):
    return ms.Distributions(samples(rng, noisy(rng, u, 0.3), np.exp(noisy(rng, 0.4 * v, 0.1))))


def symmetric_curves(rng, u):
    return ms.Curves(noisy(rng, noisy(rng, u**2, 0.3) * wave(1), 0.5), times=TIMES)


def weak_vectors(rng, u):
    return ms.Vectors(noisy(rng, 0.5 * np.hstack([u, np.tanh(2 * u), 0 * u, 0 * u]), 1))


def outlying_distributions(rng, u):
    return ms.Distributions(samples(rng, spoiled(rng, noisy(rng, np.exp(u / 2), 0.15), 15), 1))


def covariances(rng, u, v):
    draws = rng.standard_normal((len(u), 50, 4))
    draws[..., 0] *= np.exp(0.5 * u)
    draws[..., 1] += np.tanh(v) * draws[..., 2]
    return ms.Covariances(draws.mT @ draws / 50)


def three_way_curves(rng, u, v, w):
    signal = u * wave(1) + 2 * np.sin(v) * wave(2) + np.abs(w) * 1.5 * wave(3)
    return ms.Curves(noisy(rng, signal, 0.7), times=TIMES)


def compositions(rng, u, v):
    logits = np.hstack([u, -u, v, np.tanh(u * v), 0 * u, 0 * u])
    return ms.Compositions(rng.multinomial(200, softmax(noisy(rng, logits, 0.25), axis=1)))


def block_networks(rng, u, v):
    side = np.arange(16) < 8
    logits = np.where(side[:, None] == side, noisy(rng, u, 0.2)[..., None], v[..., None] - 1)
    upper = np.triu(rng.random(logits.shape) < expit(logits), 1)
    return ms.Networks((upper | upper.mT).astype(float))


def sphere(rng, u, v):
    points = noisy(rng, np.hstack([np.cos(u), np.sin(u), 0.6 * v]), 0.15)
    return ms.Directions(points / np.linalg.norm(points, axis=1, keepdims=True))


def symmetric_spread(rng, u):
    return ms.Distributions(samples(rng, noisy(rng, 0 * u, 0.3), 0.5 + np.abs(u)))


def weak_distributions(rng, u):
    return ms.Distributions(np.exp(samples(rng, noisy(rng, 0.25 * u, 0.4), 0.5)))


def outlying_curves(rng, u, v):
    bump = np.exp(-(((TIMES - 0.5 - 0.2 * np.tanh(u)) / 0.15) ** 2)) * (3 + v)
    return ms.Curves(spoiled(rng, noisy(rng, bump, 0.4), 20), times=TIMES)


def three_way_vectors(rng, u, v, w):
    return ms.Vectors(
        noisy(rng, np.hstack([u + 0.3 * v**2, 2 * np.tanh(v), w * expit(u) * 2]), 0.3)
    )


def point_clouds(rng, u):
    centres = noisy(rng, np.hstack([u, np.cos(1.5 * u)]), 0.25)
    return ms.PointClouds(centres[:, None] + rng.standard_normal((len(u), 30, 2)))


def gentle_vectors(rng, u, v):
    signal = np.hstack([u + 0.1 * u**2, np.tanh(v / 2) * 1.6, 0.3 * (u + v)])
    return ms.Vectors(noisy(rng, signal, 0.6))


def gentle_curves(rng, u, v):
    signal = np.sin(u / 2) * 2 * wave(1) + (v + 0.15 * u * v) * 0.6 * wave(2)
    subject = sum(noisy(rng, 0 * u, 0.5 / k) * wave(k) for k in range(1, 6))
    return ms.Curves(noisy(rng, signal + subject, 0.3), times=TIMES)


def gentle_distributions(rng, u, v):
    return ms.Distributions(samples(rng, noisy(rng, u, 0.7), 2 + noisy(rng, 0.4 * v, 0.25)))


def heavy_tailed_vectors(rng, u, v):
    signal = np.hstack([u, np.sin(v), 0.5 * u * v, 0 * u, 0 * u])
    return ms.Vectors(signal + 0.4 * rng.standard_t(3, signal.shape))


def wide_vectors(rng, u, v):
    signal = np.hstack([u, np.logaddexp(0, 2 * v)]) @ rng.standard_normal((2, 25))
    return ms.Vectors(noisy(rng, signal, 2))


def counts(rng, u, v):
    logs = 1.5 + 0.4 * np.hstack([u, v]) @ rng.standard_normal((2, 12))
    return ms.Compositions(1 + rng.poisson(np.exp(noisy(rng, logs, 0.3))))


def shifted_curves(rng, u):
    return ms.Curves(noisy(rng, np.sin(2 * np.pi * TIMES + noisy(rng, u, 0.4)), 0.3), times=TIMES)


def gentle_scalar(rng, u):
    return ms.Vectors(noisy(rng, u + 0.4 * np.tanh(u), 0.8))


def skewed_distributions(rng, u, v):
    shape, scale = np.exp(noisy(rng, 1 + 0.3 * u, 0.1)), np.exp(noisy(rng, 0.3 * v, 0.1))
    return ms.Distributions(rng.gamma(shape, scale, (len(u), 80)))


def shared_noise_vectors(rng, u, v):
    signal = np.hstack([u, -u, 1.5 * np.tanh(v), v, 0 * u, 0 * u])
    return ms.Vectors(noisy(rng, signal + noisy(rng, 0 * u, 1.5), 0.5))


@dataclass(frozen=True)
class Design:
    predictors: Callable
    response: Callable
    n: int
    p: int
    d: int


DESIGNS = {
    "subject-noise": Design(correlated, subject_noise, 300, 10, 2),
    "symmetric-curves": Design(gaussian, symmetric_curves, 200, 10, 1),
    "weak-vectors": Design(correlated, weak_vectors, 300, 8, 1),
    "outlying-distributions": Design(skewed, outlying_distributions, 200, 10, 1),
    "covariances": Design(mixed, covariances, 200, 9, 2),
    "three-way-curves": Design(gaussian, three_way_curves, 400, 10, 3),
    "compositions": Design(skewed, compositions, 200, 12, 2),
    "block-networks": Design(mixed, block_networks, 200, 9, 2),
    "sphere": Design(correlated, sphere, 200, 10, 2),
    "symmetric-spread": Design(correlated, symmetric_spread, 300, 10, 1),
    "weak-distributions": Design(mixed, weak_distributions, 300, 8, 1),
    "outlying-curves": Design(gaussian, outlying_curves, 200, 12, 2),
    "three-way-vectors": Design(skewed, three_way_vectors, 400, 10, 3),
    "point-clouds": Design(mixed, point_clouds, 200, 10, 1),
    "gentle-vectors": Design(gaussian, gentle_vectors, 200, 8, 2),
    "gentle-curves": Design(correlated, gentle_curves, 300, 10, 2),
    "gentle-distributions": Design(skewed, gentle_distributions, 150, 6, 2),
    "heavy-tailed-vectors": Design(correlated, heavy_tailed_vectors, 250, 8, 2),
    "wide-vectors": Design(gaussian, wide_vectors, 150, 8, 2),
    "counts": Design(mixed, counts, 200, 9, 2),
    "shifted-curves": Design(skewed, shifted_curves, 200, 10, 1),
    "gentle-scalar": Design(correlated, gentle_scalar, 150, 6, 1),
    "skewed-distributions": Design(gaussian, skewed_distributions, 250, 10, 2),
    "shared-noise-vectors": Design(correlated, shared_noise_vectors, 200, 8, 2),
}
HELD_OUT = ["wide-vectors", "counts", "shifted-curves", "gentle-scalar", "skewed-distributions"]
DEVELOPMENT = [name for name in DESIGNS if name not in HELD_OUT]


def simulate(name, seed):
    """One sample. The directions are dense, and give uncorrelated indices of unit variance."""
    design, rng = DESIGNS[name], np.random.default_rng(seed)
    X = design.predictors(rng, design.n, design.p)
    basis = rng.standard_normal((design.d, design.p))
    root = np.linalg.cholesky(basis @ np.cov(X.T) @ basis.T)
    basis = np.linalg.solve(root, basis)
    return Simulated(X, design.response(rng, *(basis @ X.T)[..., None]), basis)
