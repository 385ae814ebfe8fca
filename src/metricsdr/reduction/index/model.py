"""The model scores = g(Z B) + noise, with g smooth, at given orthonormal directions B."""

import numpy as np
from scipy.linalg.lapack import dsyev, dsygv

from metricsdr.core.arrays import Floats
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.smoothing import Smoother
from metricsdr.reduction.index.weights import student_weights


class IndexModel:
    """The best link for given orthonormal directions B. A lower `deviance` is a better B.

    `fitted` and `residuals` have a column for each canonical variate, in units of its noise, and
    `kept` marks the variates that the indices predict. `factors` shrink their coordinates.
    """

    def __init__(self, data: IndexData, B: Floats, weights: Floats | None = None) -> None:
        n = len(data.Z)
        self.data, self.B = data, B
        weights = np.ones(n) if weights is None else weights
        self.smoother = Smoother(data.Z @ B, weights, data.quadratic)
        variates = _canonical_variates(self.smoother, data)
        smooth = self.smoother.fit(variates, 1.0)
        leading = smooth.deviance[: c.SPARE_VARIATES + B.shape[1]]
        self.kept = smooth.deviance <= max(-data.least_gain, leading.min())
        self.kept[len(leading) :] = False
        self.deviance = float(smooth.deviance[self.kept].sum())
        noise = np.sqrt(smooth.unexplained / n)
        self.factors = smooth.factors[:, self.kept]
        self._coordinates = smooth.coordinates / noise
        self.fitted = self.smoother.U @ self._coordinates
        self.residuals = variates / noise - self.fitted

    def slopes(self) -> Floats:
        """The gradient of each kept variate's link at each subject: shape (variates, d, n)."""
        return self.smoother.slopes(self._coordinates[:, self.kept])

    def flattening(self) -> float:
        """The share of the curvature that is left, since a weight falls as its residual grows."""
        slopes, (_, falls) = self.slopes(), self.weights()
        pull = np.einsum("kdn,nk->dn", slopes, self.residuals[:, self.kept])
        fall = np.einsum("kdn,nk->dn", slopes, falls)
        information = np.einsum("kin,kjn->ij", slopes, slopes)
        lost = np.trace(np.linalg.pinv(information) @ pull @ fall.T) / len(information)
        return float(np.clip(1 - lost, c.LEAST_FLATTENING, 1))

    def weights(self) -> tuple[Floats, Floats]:
        """The Student-t weights for the next fit, and how fast each falls with its residuals."""
        fitted, residuals = self.fitted[:, self.kept], self.residuals[:, self.kept]
        return student_weights(self.smoother, self.factors, fitted, residuals)


def _canonical_variates(smoother: Smoother, data: IndexData) -> Floats:
    """Uncorrelated combinations of the scores, the most predictable first.

    A floor under the noise keeps a minor score from counting as much as a major one.
    """
    Y = smoother.weighted(data.scores)
    projected, total = smoother.U.T @ Y, Y.T @ Y
    explained = projected.T * (smoother.values / (smoother.values + c.PILOT_PENALTY)) @ projected
    floor = data.noise_floor * dsyev(total - explained, compute_v=0)[0][-1] + 1e-6 * len(Y)
    # LAPACK directly: at these sizes the checks around it take as long as it does.
    vectors = dsygv(explained, total + floor * np.eye(len(total)))[1]
    return Y @ vectors[:, ::-1]
