"""The one regression: penalised least squares on whitened rows."""

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import squared_lengths
from metricsdr.model import constants
from metricsdr.model.reml import inverse_cholesky


class Regression:
    """Its hat matrix is H = D·(DᵀD + penalties)⁻¹·Dᵀ, for the columns D that are not negligible."""

    def __init__(self, columns: Floats, penalties: Floats) -> None:
        self._kept = squared_lengths(columns) >= constants.NEGLIGIBLE * penalties
        self._columns, self._penalties = columns[:, self._kept], penalties[self._kept]
        self._gram = self._columns.T @ self._columns
        root = inverse_cholesky(self._gram, self._penalties)
        self._inverse = root @ root.T

    def coefficients(self, outcome: Floats, standardised: bool = False) -> Floats:
        """Or `standardised`, each over its error for noise of variance 1."""
        found = np.zeros((len(self._kept), outcome.shape[1]))
        found[self._kept] = self._inverse @ (self._columns.T @ outcome)
        found[self._kept] /= np.sqrt(self._inverse.diagonal())[:, None] if standardised else 1
        return found

    def residuals(self, outcome: Floats) -> Floats:
        """(I − H)·outcome, with mere rounding error set to zero."""
        left = outcome - self._columns @ (self._inverse @ (self._columns.T @ outcome))
        left *= squared_lengths(left) > 1e-14 * squared_lengths(outcome)
        return left

    def weights(self, contrasts: Floats) -> Floats:
        """For each row of `contrasts` on the coefficients, its estimate's weights on the rows."""
        return self._columns @ (self._inverse @ contrasts.T[self._kept])

    @cached_property
    def used(self) -> float:
        """The degrees of freedom that it takes from the residuals: tr(2H − H²)."""
        shrunk = self._inverse * self._penalties  # I − H, on the coefficients
        return float(len(shrunk) - np.vdot(shrunk, shrunk.T))

    @cached_property
    def basis(self) -> Floats:
        """B such that the residuals of white noise have the covariance (I − H)² = I − BBᵀ."""
        middle = self._gram + np.diag(2 * self._penalties + 1e-13 * self._gram.diagonal() + 1e-300)
        return self._columns @ (self._inverse @ np.linalg.cholesky(middle))
