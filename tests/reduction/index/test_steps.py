"""Each step of MetricSDR lowers the error on the kind of data that it is there for."""

import numpy as np
import pytest

import metricsdr as ms
from benchmarks import own_designs
from benchmarks.ablation import WITHOUT
from metricsdr.simulation.designs import Simulated


def paper(design, n, p):
    return lambda seed: ms.simulate(design, n, p, seed)


def own(design):
    return lambda seed: own_designs.simulate(design, seed)


def linear(n=150, p=6, sd=0.5, twin=1.0, predictors=np.inf, gross=0):
    def draw(seed):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((n, p))
        X[:, 1] = np.sqrt(1 - twin**2) * X[:, 0] + twin * X[:, 1]
        y = X.sum(axis=1) / np.sqrt(p) + sd * rng.standard_normal(n)
        y[:gross] *= -1
        if predictors < np.inf:
            X[:3] = predictors * rng.standard_normal((3, p))
        return Simulated(X, y, np.ones((1, p)))

    return draw


def faint_second_index(seed):
    """The first index moves the response far more, and the second is measured more exactly."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((150, 5))
    Y = np.column_stack([X[:, 0] ** 2, X[:, 1] ** 2]) + rng.normal(0, [0.7, 0.02], (150, 2))
    return Simulated(X, Y * [1, 0.1], np.eye(5)[:1])


CASES = {
    "ranked distances": paper("euclidean-1", 300, 6),
    "principal coordinates": paper("functional-2", 100, 20),
    "spread scores": paper("functional-4", 400, 6),
    "local scores": own("block-networks"),
    "clipping": paper("distribution-3", 100, 6),
    "noise floor": faint_second_index,
    "thorough search": paper("functional-2", 100, 20),
    "prior on loadings": linear(twin=0.02, sd=0.1),
    "Student-t weights": linear(sd=0.1, gross=8),
    "local noise level": paper("distribution-4", 150, 6),
    "fit to the coordinates": own("three-way-vectors"),
    "quadratic terms": paper("distribution-4", 150, 6),
    "residual weights": linear(n=80, p=30, sd=0.3, gross=8),
    "shrinkage": linear(n=80, p=30, sd=1),
    "leverage weights": linear(n=80, sd=1, predictors=6),
    "ridge": linear(twin=0.2, sd=2),
}


@pytest.mark.filterwarnings("ignore:There is no evidence")
@pytest.mark.parametrize("step", WITHOUT)
def test_the_error_is_greater_without(step):
    samples = [CASES[step](seed) for seed in range(6)]

    def error():
        fits = ((ms.MetricSDR(len(s.basis)).fit(s.X, s.Y), s.basis) for s in samples)
        return np.mean([ms.subspace_distance(fit.components_, basis) for fit, basis in fits])

    whole = error()
    with WITHOUT[step]:
        assert error() / whole > 1.05
