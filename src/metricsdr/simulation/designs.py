"""The 14 simulation designs of Soale & Dong, and the four of Soale's slides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit, ndtr, pdtr

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import require_choice, require_count
from metricsdr.core.memory import require_memory
from metricsdr.core.seeds import spawn_seeds
from metricsdr.spaces.base import Response
from metricsdr.spaces.curves import Curves
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.network_metrics import Diffusion
from metricsdr.spaces.networks import Networks
from metricsdr.spaces.vectors import Vectors

_SAMPLE_SIZE = 100
_NODES = 20
_TIMES = 30
_LARGEST_EXPONENT = 12  # heavy-tailed predictors would now and then overflow a parameter

_FIRST, _SECOND = (1, 1, 0, 0), (0, 0, 1, 1)
_UNIT_FIRST, _UNIT_SECOND = (0.5**0.5, 0.5**0.5, 0, 0), (0, 0, 0.5**0.5, 0.5**0.5)


@dataclass(frozen=True)
class Simulated:
    """Simulated predictors and response, with the true directions as the rows of `basis`."""

    X: Floats
    Y: Response
    basis: Floats

    def __repr__(self) -> str:
        return f"Simulated(X of shape {self.X.shape}, Y={self.Y!r}, d={len(self.basis)})"


@dataclass(frozen=True)
class SimulationDesign:
    """`draw(rng, *indices)` makes the response from each index βᵀx, given as an (n, 1) column."""

    directions: tuple[tuple[float, ...], ...]
    draw: Callable[..., Response]
    degrees_of_freedom: int = 5


def _exp(index: Floats) -> Floats:
    return np.exp(np.clip(index, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))


def _normal(rng: Generator, mean: Floats, sd: Any = 1, size: int = _SAMPLE_SIZE) -> Floats:
    return mean + sd * rng.standard_normal((len(mean), size))


def _euclidean_1(rng: Generator, u: Floats) -> Response:
    return Vectors(_normal(rng, 0 * u, 1 + u, size=1))


def _euclidean_2(rng: Generator, u: Floats, v: Floats) -> Response:
    return Vectors(_normal(rng, 0.5 * u**3 / (0.5 + (1.5 + v) ** 2), size=1))


def _distribution_1(rng: Generator, u: Floats) -> Response:
    """A weighted sum: it reproduces Table 2, and a mixture does not."""
    return Distributions(0.6 * _normal(rng, u) + 0.4 * _normal(rng, 0 * u + 1, 2))


def _distribution_2(rng: Generator, v: Floats) -> Response:
    return Distributions(rng.poisson(_exp(v), (len(v), _SAMPLE_SIZE)))


def _distribution_3(rng: Generator, u: Floats, v: Floats) -> Response:
    """The shape is rounded up, since the printed floor can be 0."""
    return Distributions(rng.gamma(np.ceil(_exp(u)), np.sqrt(_exp(v)), (len(u), _SAMPLE_SIZE)))


def _distribution_4(rng: Generator, u: Floats, v: Floats) -> Response:
    return Distributions(_normal(rng, u, v**2))


def _networks(rng: Generator, probabilities: Floats, t: float | None = 1.0) -> Response:
    """`probabilities` has a row for each subject: one value, or one for each pair of nodes."""
    rows, cols = np.triu_indices(_NODES, 1)
    adjacency = np.zeros((len(probabilities), _NODES, _NODES))
    edges = rng.random((len(probabilities), len(rows))) < probabilities
    adjacency[:, rows, cols] = adjacency[:, cols, rows] = edges
    return Networks(adjacency, metric=Diffusion(t))


def _blocks(rng: Generator, n: int, within: float, between: float) -> Floats:
    """The block matrix's entry for each subject and pair of nodes."""
    classes = rng.choice(3, (n, _NODES), p=[0.4, 0.3, 0.3])
    rows, cols = np.triu_indices(_NODES, 1)
    return np.where(classes[:, rows] == classes[:, cols], within, between)


def _network_1(rng: Generator, u: Floats) -> Response:
    return _networks(rng, expit(-1.5 + 0.5 * u))


def _network_2(rng: Generator, u: Floats) -> Response:
    return _networks(rng, expit(logit(_blocks(rng, len(u), 0.45, 0.05)) + u))


def _network_3(rng: Generator, u: Floats) -> Response:
    count = np.log(_blocks(rng, len(u), 6, 1)) + u
    return _networks(rng, np.where(count < 0, 0, pdtr(np.floor(np.abs(count)), 1)))


def _network_4(rng: Generator, u: Floats) -> Response:
    return _networks(rng, ndtr(_blocks(rng, len(u), 2, 0) + u**3))


def _functional(signal: Callable[..., tuple[Floats, Any]]) -> Callable[..., Response]:
    """`signal(πt/2, *indices)` gives the mean, less the common intercept, and the noise's scale."""

    def draw(rng: Generator, *indices: Floats) -> Response:
        times = np.sort(rng.uniform(0, 10, _TIMES))
        mean, sd = signal(np.pi * times / 2, *indices)
        values = _normal(rng, 2 * np.sin(np.pi + np.pi * times / 5) + mean, sd, _TIMES)
        return Curves(values, times=times, metric="fourier")

    return draw


_functional_1 = _functional(lambda a, u: (2 * np.sin(a + u), 1))
_functional_2 = _functional(lambda a, u, v: (np.sin(a + u) + np.sin(a - v), 1))
_functional_3 = _functional(lambda a, u, v: (np.cos(a + u) + np.cos(a - v), 1))
_functional_4 = _functional(lambda a, u, v: (2 * np.cos(a + u), np.sin(a + v)))


def _slides_euclidean(rng: Generator, u: Floats) -> Response:
    noise = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], len(u), method="cholesky")
    return Vectors(np.sin(np.pi / 2 + u * [1, -2]) + noise)


def _slides_distribution(rng: Generator, u: Floats) -> Response:
    first = rng.random((len(u), _SAMPLE_SIZE)) < 0.6
    return Distributions(np.where(first, _normal(rng, u), _normal(rng, -u, 2)))


def _slides_network(rng: Generator, u: Floats) -> Response:
    return _networks(rng, expit(np.sin(u)), t=None)


DESIGNS = {
    "euclidean-1": SimulationDesign((_FIRST,), _euclidean_1),
    "euclidean-2": SimulationDesign(((1, 0, 0, 0), (0, 1, 0, 0)), _euclidean_2),
    "distribution-1": SimulationDesign((_FIRST,), _distribution_1),
    "distribution-2": SimulationDesign((_SECOND,), _distribution_2),
    "distribution-3": SimulationDesign((_FIRST, _SECOND), _distribution_3),
    "distribution-4": SimulationDesign((_FIRST, _SECOND), _distribution_4),
    "network-1": SimulationDesign((_FIRST,), _network_1),
    "network-2": SimulationDesign((_FIRST,), _network_2),
    "network-3": SimulationDesign((_FIRST,), _network_3),
    "network-4": SimulationDesign((_FIRST,), _network_4),
    "functional-1": SimulationDesign((_UNIT_FIRST,), _functional_1),
    "functional-2": SimulationDesign((_UNIT_FIRST, _UNIT_SECOND), _functional_2),
    "functional-3": SimulationDesign((_UNIT_FIRST, _UNIT_SECOND), _functional_3),
    "functional-4": SimulationDesign((_UNIT_FIRST, _UNIT_SECOND), _functional_4),
    "slides-euclidean": SimulationDesign((_UNIT_FIRST,), _slides_euclidean, 20),
    "slides-distribution": SimulationDesign((_UNIT_FIRST,), _slides_distribution, 20),
    "slides-network": SimulationDesign((_UNIT_FIRST,), _slides_network, 20),
    "slides-functional": SimulationDesign((_UNIT_FIRST,), _functional_1, 20),
}


def simulate(design: str, n: int = 100, p: int = 10, random_state: Any = 0) -> Simulated:
    """One sample of a design. X is multivariate t, with one χ² draw for each row.

    Parameters
    ----------
    design : str
        "euclidean-1" or "-2"; "distribution-1", "network-1" or "functional-1" to "-4"; or
        "slides-" and then "euclidean", "distribution", "network" or "functional".
    n : int
        The number of subjects.
    p : int
        The number of predictors, at least 4.
    random_state : int or sequence of int
        The seed.

    Returns
    -------
    Simulated
        The predictors `X`, the response `Y`, and the true directions as the rows of `basis`.

    References
    ----------
    Soale & Dong (2024). Sufficient dimension reduction for regression with metric space-valued
    responses.

    Examples
    --------
    >>> ms.simulate("distribution-1", n=50, p=5)
    Simulated(X of shape (50, 5), Y=Distributions(50 subjects, metric='w1'), d=1)
    """
    require_choice("The design", design, DESIGNS)
    n, p = require_count("n", n, least=2), require_count("p", p, least=4)
    floats_a_subject = 12 * _NODES**2 if "network" in design else 4 * _SAMPLE_SIZE
    require_memory(n * (p + floats_a_subject), f"Simulating {n:,} subjects", "Lower n.")
    chosen, rng = DESIGNS[design], np.random.default_rng(spawn_seeds(random_state, 1)[0])
    freedom = chosen.degrees_of_freedom
    X = rng.standard_normal((n, p)) / np.sqrt(rng.chisquare(freedom, (n, 1)) / freedom)
    basis = np.pad(np.array(chosen.directions, dtype=float), ((0, 0), (0, p - 4)))
    return Simulated(X, chosen.draw(rng, *(basis @ X.T)[..., None]), basis)
