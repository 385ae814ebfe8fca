"""Simulated diagnoses, written down before the classifier.

It was built on `DEVELOPMENT` and the real data. Its light ridge came after a run of `HELD_OUT`.
A design takes a generator and the labels, and gives the objects, or a table and the objects.
"""

from collections.abc import Callable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pandas as pd
from numpy import cos, exp, pi, sin

import metricsdr as ms


def fixed(*shape, seed=0):
    """Normal numbers that belong to the design, and are the same in every sample."""
    return np.random.default_rng([seed, *shape]).normal(size=shape)


def connectomes(rng, y, effect, counts=False):
    """Edges share a factor for the subject, one for each node, and five patterns."""
    n, k = len(y), effect.shape[-1]
    nodes = rng.normal(0, 0.5, (n, k, 1))
    edges = fixed(k, k) + rng.normal(size=(n, k, k)) + nodes + nodes.mT + y[:, None, None] * effect
    edges += rng.normal(0, 0.5, (n, 1, 1)) + np.tensordot(
        rng.normal(0, 0.3, (n, 5)), fixed(5, k, k), 1
    )
    edges = np.triu(rng.poisson(exp(2 + edges)) if counts else edges, 1)
    return ms.Networks(edges + edges.mT)


def block(k, rows, columns):
    return np.outer(np.arange(k) < rows, np.arange(k) < columns).astype(float)


def microbiomes(rng, y, q, fold=0.0, presence=0.0):
    """Log-normal taxa with shared factors, each absent from some subjects, read 20,000 deep."""
    n = len(y)
    logs = 1.5 * fixed(q) + rng.normal(0, 1.3, (n, q)) + rng.normal(0, 0.5, (n, 4)) @ fixed(4, q)
    odds = 1.5 * fixed(q, seed=1) - 0.5 + rng.normal(0, 0.5, (n, 1)) + y[:, None] * presence
    parts = exp(logs + y[:, None] * fold) * (rng.logistic(size=(n, q)) < odds)
    return ms.Compositions(rng.multinomial(20_000, parts / parts.sum(axis=1, keepdims=True)))


def first(count, q, signed=True):
    return (np.arange(q) < count) * (np.sign(fixed(q, seed=2)) if signed else 1)


T = np.linspace(0, 1, 100)


def curves(rng, means, white=0.3):
    waves = cos(pi * np.arange(20)[:, None] * T) / np.arange(1, 21)[:, None]
    noise = rng.normal(size=(len(means), 20)) @ waves + rng.normal(0, white, means.shape)
    return ms.Curves(means + noise, times=T)


def bump(at, width):
    return exp(-(((T - at) / width) ** 2))


def samples(rng, y, tail=0.0, spread=0.0):
    n = len(y)
    high = rng.random((n, 200)) < (0.03 + tail * y[:, None]) * rng.gamma(6, 1 / 6, (n, 1))
    scale = exp(rng.normal(spread * y[:, None], 0.2))
    return ms.Distributions(
        rng.normal(size=(n, 1)) + scale * (rng.normal(size=(n, 200)) + 3 * high)
    )


def covariances(rng, y, coupling, k=15):
    series = rng.normal(size=(len(y), k, 60))
    series[:, :4] += coupling * y[:, None, None] * rng.normal(size=(len(y), 1, 60))
    series = (np.eye(k) + 0.2 * fixed(k, k)) @ series * exp(rng.normal(0, 0.2, (len(y), k, 1)))
    return ms.Covariances(series @ series.mT / 60)


def with_table(rng, y, objects):
    table = pd.DataFrame(
        {"age": rng.normal(50 + 9 * y, 10), "bmi": exp(rng.normal(3.2, 0.2, len(y)))}
    )
    return table.assign(smoker=1.0 * (rng.random(len(y)) < 0.2 + 0.2 * y)), objects


def either(rng, y):
    """Two subtypes of case."""
    return y * rng.choice([-1, 1], len(y))


@dataclass(frozen=True)
class Design:
    name: str
    n: int
    prevalence: float
    make: Callable

    def sample(self, seed, n_new=600):
        """A table or None, the objects and the labels: of n subjects to fit, and then new ones."""
        rng = np.random.default_rng([crc32(self.name.encode()), seed])
        y = np.hstack([rng.permutation(m) < self.prevalence * m for m in (self.n, n_new)]) * 1
        made = self.make(rng, y)
        return *(made if isinstance(made, tuple) else (None, made)), y


# fmt: off
DEVELOPMENT = [
    Design("a subnetwork", 100, 0.5,
           lambda r, y: connectomes(r, y, 0.7 * block(40, 7, 7))),
    Design("all edges a little", 150, 0.5,
           lambda r, y: connectomes(r, y, 0.13 * fixed(30, 30, seed=3))),
    Design("a few taxa", 150, 0.4,
           lambda r, y: microbiomes(r, y, 200, fold=2 * first(10, 200))),
    Design("many taxa present", 200, 0.5,
           lambda r, y: microbiomes(r, y, 300, presence=0.8 * first(50, 300))),
    Design("a narrow bump", 120, 0.5,
           lambda r, y: curves(r, 0.45 * y[:, None] * bump(0.4, 0.03))),
    Design("early or late", 300, 0.3,
           lambda r, y: curves(r, 2 * bump(0.5 + 0.06 * either(r, y)[:, None], 0.1))),
    Design("an upper tail", 150, 0.5,
           lambda r, y: samples(r, y, tail=0.04)),
    Design("a table and counts", 200, 0.2,
           lambda r, y: with_table(r, y, connectomes(r, y, 0.6 * block(30, 6, 6), True))),
]

HELD_OUT = [
    Design("one node", 80, 0.5,
           lambda r, y: connectomes(r, y, 0.5 * block(50, 1, 50) * np.sign(fixed(50)))),
    Design("scattered counts", 120, 0.5,
           lambda r, y: connectomes(r, y, 0.9 * (fixed(45, 45, seed=4) > 2.3), True)),
    Design("weak and wide", 60, 0.5,
           lambda r, y: connectomes(r, y, 0.5 * block(25, 12, 12) + 0.12 * fixed(25, 25, seed=5))),
    Design("three taxa appear", 250, 0.3,
           lambda r, y: microbiomes(r, y, 400, presence=2.5 * first(3, 400, False))),
    Design("taxa shift", 100, 0.5,
           lambda r, y: microbiomes(r, y, 150, 0.7 * fixed(150, seed=6), 0.3 * fixed(150, seed=7))),
    Design("a ripple", 200, 0.15,
           lambda r, y: curves(r, 0.12 * y[:, None] * sin(14 * pi * T))),
    Design("a peak or a dip", 250, 0.5,
           lambda r, y: curves(r, 0.9 * either(r, y)[:, None] * bump(0.7, 0.06))),
    Design("a wider spread", 80, 0.5,
           lambda r, y: samples(r, y, tail=0.01, spread=0.25)),
    Design("coupled regions", 120, 0.5,
           lambda r, y: covariances(r, y, 0.45)),
    Design("a table and curves", 500, 0.1,
           lambda r, y: with_table(r, y, curves(r, 0.4 * y[:, None] * bump(0.2, 0.05)))),
]
# fmt: on
