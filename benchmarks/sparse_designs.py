"""Simulated designs in which a few of many correlated predictors matter.

All were written before SparseSDR. Those in HELD_OUT were first run after the method was fixed.
Each sample draws its own active columns and loadings. Every index has variance 1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, softmax

import metricsdr as ms
from benchmarks.own_designs import TIMES, noisy, samples, wave
from metricsdr.simulation.designs import Simulated


def chained(rng, n, p):
    """Columns j and k have correlation 0.5^|j − k|."""
    return lfilter([0.75**0.5], [1, -0.5], rng.standard_normal((n, p + 20)), axis=1)[:, 20:]


def blocks(rng, n, p):
    """Correlation 0.5 within each block of ten."""
    shared = np.repeat(rng.standard_normal((n, -(-p // 10))), 10, axis=1)[:, :p]
    return (shared + rng.standard_normal((n, p))) / 2**0.5


def factors(rng, n, p):
    """Three factors account for 30% of every column's variance."""
    loadings = rng.standard_normal((3, p))
    loadings *= 0.3**0.5 / np.linalg.norm(loadings, axis=0)
    return noisy(rng, rng.standard_normal((n, 3)) @ loadings, 0.7**0.5)


def mixed(rng, n, p):
    """Chained; a third binary and a third log-normal."""
    X = chained(rng, n, p)
    X[:, ::3] = (X[:, ::3] > 0.4) * 2.0 - 0.7
    X[:, 1::3] = (np.exp(0.5 * X[:, 1::3]) - 1.13) / 0.6
    return X


def heavy(rng, n, p):
    """Chained, multivariate t with 8 degrees of freedom."""
    return chained(rng, n, p) / np.sqrt(rng.chisquare(8, (n, 1)) / 6)


def networks(rng, logits):
    """Two communities of eight nodes; the logits are those within and between them."""
    same = np.equal.outer(*[np.arange(16) < 8] * 2)
    chances = expit(np.where(same, logits[:, :1, None], logits[:, 1:, None]))
    upper = np.triu(rng.random(chances.shape) < chances, 1)
    return ms.Networks((upper | upper.mT).astype(float))


def shifted(rng, u):
    return ms.Distributions(samples(rng, noisy(rng, u, 0.5), 1))


def linear_vectors(rng, u):
    return ms.Vectors(noisy(rng, u * [1, -0.7, 0.5, 0, 0], 0.8))


def location_and_scale(rng, u, v):
    return ms.Distributions(samples(rng, noisy(rng, u, 0.3), np.exp(noisy(rng, 0.4 * v, 0.12))))


def amplitude_and_phase(rng, u, v):
    signal = (2 + np.tanh(u)) * np.sin(2 * np.pi * TIMES + 0.5 * v)
    return ms.Curves(noisy(rng, signal, 0.8), times=TIMES)


def squared(rng, u):
    return ms.Curves(noisy(rng, noisy(rng, u**2, 0.3) * wave(1), 0.5), times=TIMES)


def folded(rng, u):
    return ms.Distributions(samples(rng, noisy(rng, 2 * np.abs(u), 0.3), 1))


def noisier_vectors(rng, u):
    return ms.Vectors(np.exp(0.6 * u) * rng.standard_normal((len(u), 5)))


def noisier_location(rng, u):
    return ms.Distributions(samples(rng, np.exp(u) * rng.standard_normal(u.shape), 0.5))


def linear_networks(rng, u):
    return networks(rng, noisy(rng, u * [0.8, -0.4] + [0, -1.5], 0.25))


def linear_curves(rng, u):
    signal = noisy(rng, u, 0.45) * wave(1) + rng.standard_normal(u.shape) * 0.5 * wave(2)
    return ms.Curves(noisy(rng, signal, 0.5), times=TIMES)


def two_index_compositions(rng, u, v):
    logits = np.hstack([u, -u, v, np.tanh(v), 0 * u, 0 * u]) * 0.7
    return ms.Compositions(rng.multinomial(300, softmax(noisy(rng, logits, 0.3), axis=1)))


def two_index_covariances(rng, u, v):
    draws = rng.standard_normal((len(u), 60, 4))
    draws[..., 0] *= np.exp(0.4 * u)
    draws[..., 1] += np.tanh(0.7 * v) * draws[..., 2]
    return ms.Covariances(draws.mT @ draws / 60)


def symmetric_networks(rng, u):
    return networks(rng, noisy(rng, np.sqrt(0.2 + u**2) * [1.5, 1] + [-1.5, -2.5], 0.15))


def symmetric_vectors(rng, u):
    return ms.Vectors(noisy(rng, np.hstack([2 * np.cos(u), np.log1p(u**2), 0 * u]), 0.3))


def noisier_curves(rng, u):
    return ms.Curves(noisy(rng, wave(2) + 0 * u, np.exp(0.3 * u)), times=TIMES)


def noisier_compositions(rng, u):
    logits = noisy(rng, np.zeros((len(u), 8)), 0.4 * np.exp(0.5 * u))
    return ms.Compositions(rng.multinomial(2000, softmax(logits, axis=1)))


@dataclass(frozen=True)
class Design:
    link: str
    predictors: Callable
    sizes: tuple[int, ...]  # the active predictors of each index
    draw: Callable


DEVELOPMENT = {
    "shifted": Design("linear", chained, (5,), shifted),
    "linear vectors": Design("linear", mixed, (6,), linear_vectors),
    "location and scale": Design("two-index", blocks, (3, 3), location_and_scale),
    "amplitude and phase": Design("two-index", heavy, (2, 3), amplitude_and_phase),
    "squared": Design("symmetric", chained, (3,), squared),
    "folded": Design("symmetric", factors, (4,), folded),
    "noisier vectors": Design("spread-only", factors, (4,), noisier_vectors),
    "noisier location": Design("spread-only", chained, (2,), noisier_location),
}
HELD_OUT = {
    "linear networks": Design("linear", blocks, (5,), linear_networks),
    "linear curves": Design("linear", heavy, (6,), linear_curves),
    "two-index compositions": Design("two-index", factors, (3, 3), two_index_compositions),
    "two-index covariances": Design("two-index", mixed, (2, 2), two_index_covariances),
    "symmetric networks": Design("symmetric", blocks, (3,), symmetric_networks),
    "symmetric vectors": Design("symmetric", chained, (3,), symmetric_vectors),
    "noisier curves": Design("spread-only", mixed, (4,), noisier_curves),
    "noisier compositions": Design("spread-only", blocks, (3,), noisier_compositions),
}
DESIGNS = DEVELOPMENT | HELD_OUT


def simulate(name, p, seed, n=200):
    """The first two columns of each index are neighbours, with loadings of one sign."""
    design, rng = DESIGNS[name], np.random.default_rng([*seed, list(DESIGNS).index(name), p])
    X, basis = design.predictors(rng, n, p), np.zeros((len(design.sizes), p))
    places = iter(2 * rng.permutation(p // 2))
    for row, size in zip(basis, design.sizes, strict=True):
        columns = [next(places) for _ in range(size - 1)]
        signs = [1, 1, *rng.choice([-1, 1], size - 2)]
        row[[columns[0] + 1, *columns]] = signs * rng.uniform(0.7, 1.3, size)
    basis /= (X @ basis.T).std(axis=0)[:, None]
    return Simulated(X, design.draw(rng, *(basis @ X.T)[..., None]), basis)
