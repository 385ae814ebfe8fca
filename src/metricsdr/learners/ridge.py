"""Ridge regression of several outputs, with its penalties and rank found from the data."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.special import softmax

from metricsdr.core.arrays import Floats, Rows
from metricsdr.learners.base import Training

# Prior variances of a coefficient, over that of the noise in a mean. Features are of size about 1.
_RATIOS = np.geomspace(0.01, 1e10, 60)
_TINY = 1e-12


def spectrum(features: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of FᵀF, rising and positive, and their vectors, by the shorter side of F."""
    wide = features.shape[1] > len(features)
    values, vectors = np.linalg.eigh(features @ features.T if wide else features.T @ features)
    floor = _TINY * values[-1] + 1e-200
    if not wide:
        return np.maximum(values, floor), vectors
    kept = values >= min(floor, values[-1])
    values = np.maximum(values[kept], floor)
    return values, features.T @ (vectors[:, kept] / np.sqrt(values))


class Ridge:
    """Y = intercept + features @ B + noise, with independent normal priors on B."""

    def __init__(self, features: Floats, Y: Floats, redundancy: float = 1.0) -> None:
        self.mean, self.offset = features.mean(axis=0), Y.mean(axis=0)
        self.features, self.Y = features - self.mean, Y - self.offset
        self.freedom = max(len(Y) / redundancy - 1, 1)
        self.values, self.vectors = spectrum(self.features)
        self.projected = self.vectors.T @ (self.features.T @ self.Y) / np.sqrt(self.values)[:, None]
        self.total = self.Y.T @ self.Y
        signal = _RATIOS[:, None] * (self.values / len(Y))
        self.factors, self._complexity = signal / (1 + signal), np.log1p(signal).sum(axis=1)

    def deviances(self, projected: Floats, totals: Floats) -> tuple[Floats, Floats]:
        """−2 log marginal likelihood and the sum of squares left, by penalty and by output."""
        left = np.maximum(totals - self.factors @ projected**2, _TINY * totals + 1e-200)
        return self.freedom * np.log(left) + self._complexity[:, None], left

    def variates(self, floor: float) -> tuple[Floats, Floats]:
        """Combinations of the outputs with unit noise, most predictable first; and the noise."""
        totals, r = self.total.diagonal(), len(self.total)
        deviances, left = self.deviances(self.projected, totals)
        best = deviances.argmin(axis=0)
        factors = self.factors[best[(totals - left[best, np.arange(r)]).argmax()]]
        explained = self.projected.T * factors @ self.projected
        noise = (self.total - explained) / self.freedom
        # Few subjects say little about how the noise of many outputs is correlated.
        shrunk = noise + (np.diag(noise.diagonal()) - noise) * r / (r + self.freedom / 2)
        shrunk += (floor * noise.diagonal().max() + _TINY * totals.max() + 1e-200) * np.eye(r)
        return eigh(explained, shrunk)[1][:, ::-1], noise

    def solve(self) -> tuple[Floats, Floats]:
        """The coefficients and the intercept. Each variate has its own penalty."""
        variates, noise = self.variates(1e-4)
        projected = self.projected @ variates
        totals = np.einsum("ic,ij,jc->c", variates, self.total, variates).clip(0) + 1e-6
        factors = self.factors.T @ softmax(-self.deviances(projected, totals)[0] / 2, axis=0)
        explained = (factors * projected**2).sum(axis=0)
        rivals = np.einsum("ic,ij,jc->c", variates, noise, variates)[:0:-1].cumsum()[::-1]
        strength = (
            self.freedom * explained / np.maximum(totals - explained, _TINY * totals + 1e-200)
        )
        factors *= _beyond_chance(strength, factors, np.append(rivals, 0))
        slopes = self.vectors @ (factors * projected / np.sqrt(self.values)[:, None])
        coefficients = slopes @ np.linalg.inv(variates)
        return coefficients, self.offset - self.mean @ coefficients


def _beyond_chance(strength: Floats, factors: Floats, rivals: Floats) -> Floats:
    """Shrinkage for having been picked as the best of several noisy variates.

    For least squares this completes the optimal shrinker of Gavish & Donoho (2017).
    """
    excess = np.maximum(strength - factors.sum(axis=0), _TINY)
    beyond = np.maximum(excess - rivals * factors.max(axis=0), 0)
    return np.sqrt(np.maximum(beyond**2 - 4 * rivals * (factors**2).sum(axis=0), 0)) / excess


@dataclass(frozen=True, eq=False)
class Linear:
    columns: Rows
    coefficients: Floats
    intercept: Floats

    def predict(self, U: Floats) -> Floats:
        return U[:, self.columns] @ self.coefficients + self.intercept


def linear(training: Training, symmetric: bool = False) -> Linear:
    columns = training.inputs.symmetric if symmetric else training.inputs.as_given
    return Linear(columns, *Ridge(training.U[:, columns], training.Y, training.redundancy).solve())
