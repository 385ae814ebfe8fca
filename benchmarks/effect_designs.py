"""Simulated studies whose effects on every part are known.

There are 120 rows. x0 moves some of the parts, and the noise grows with it. x1 correlates with x0
and moves others. x2 marks a quarter of the subjects, who are noisier, and moves nothing. x3 has
nothing to do with anything. The noise is skewed. Predictors and noise share the dependence.
"""

import numpy as np
from scipy.special import ndtri

import metricsdr as ms
from benchmarks.studies import fields, frame, series

N = 120


def independent(rng, n=N):
    return lambda width: rng.normal(size=(n, width)), {}


def groups(rng):
    """40 people with three rows each. Half of the variance is the person's."""
    person = np.arange(N) // 3

    def draw(width):
        return (rng.normal(size=(N // 3, width))[person] + rng.normal(size=(N, width))) / np.sqrt(2)

    return draw, {"groups": person}


def dates(rng):
    return lambda width: series(rng, N, width, 0.7), {"dates": np.arange(N)}


def places(rng):
    sites = rng.random((N, 2))
    return lambda width: fields(rng, sites, width, 0.15), {"coordinates": sites}


def people_over_days(rng):
    person, day = np.divmod(np.arange(N), 8)

    def draw(width):
        own = rng.normal(size=(N // 8, width))[person] + rng.normal(size=(N, width))
        return (own + series(rng, 8, width, 0.5)[day]) / np.sqrt(3)

    return draw, {"groups": person, "dates": day}


def skewed(normal):
    """Mean 0, variance 1 and skewness 0.95."""
    return (np.exp(0.3 * normal - 0.045) - 1) / np.sqrt(np.expm1(0.09))


def distributions(draw, a, b, size):
    """x0 stretches the upper half, and x1 shifts the whole."""
    z = ndtri((np.arange(50) + 0.5) / 50)
    shapes = np.array([np.ones(50), 0.6 * z, 0.6 * np.tanh(2 * z), 0.4 * np.sin(2 * z)])
    Y = 12 * z + np.outer(a, z.clip(0)) + 0.4 * b[:, None] + size * skewed(draw(4)) @ shapes
    return ms.Distributions(Y), ms.Distributions([z.clip(0)]).parts().values[0]


def curves(draw, a, b, size):
    t = np.linspace(0, 1, 60)
    shapes = np.cos(np.pi * np.outer(np.arange(8), t)) / np.arange(1, 9)[:, None] ** 0.7
    effect = np.sin(2 * np.pi * t).clip(0)
    Y = np.outer(a, effect) + 0.5 * np.outer(b, t) + size * skewed(draw(8)) @ shapes
    return ms.Curves(Y, times=t), effect


def networks(draw, a, b, size):
    """15 nodes. Of the 105 edges, 20 are rare and 5 are never there."""
    rows, columns = np.triu_indices(15, 1)
    nodes, effect = draw(15), 1.0 * (columns < 5)
    noise = skewed(0.8 * draw(105) + 0.3 * np.sqrt(2) * (nodes[:, rows] + nodes[:, columns]))
    edges = 30 + np.outer(a, effect) + 0.5 * np.outer(b, rows == 5) + size * noise
    edges[:, -25:] = 3.0 * (draw(25) > np.r_[np.linspace(1, 2.3, 20), [np.inf] * 5])
    A = np.zeros((len(a), 15, 15))
    A[:, rows, columns] = A[:, columns, rows] = edges
    return ms.Networks(A), effect


def compositions(draw, a, b, size):
    """40 taxa, of which x0 raises three and lowers three."""
    effect, other = np.zeros((2, 40))
    effect[:6], other[6:10] = [0.5, -0.5] * 3, [0.3, -0.3] * 2
    logs = np.outer(a, effect) + np.outer(b, other) + 0.5 * size * skewed(draw(40))
    shares = np.exp(logs - np.arange(40) / 10)
    return ms.Compositions(shares / shares.sum(axis=1, keepdims=True)), effect


KINDS = (distributions, curves, networks, compositions)
DEPENDENCE = (independent, groups, dates, places, people_over_days)


def sample(kind, draw, uneven=True):
    """X, Y, and the slope of x0 on each part."""
    Z = draw(4)
    X = frame(Z).assign(x1=0.5 * Z[:, 0] + np.sqrt(0.75) * Z[:, 1], x2=1.0 * (Z[:, 2] > 0.67))
    size = np.exp(0.35 * X.x0 + 0.4 * X.x2 - 0.25) if uneven else np.ones(len(X))
    return X, *kind(draw, X.x0.to_numpy(), X.x1.to_numpy(), np.asarray(size)[:, None])
