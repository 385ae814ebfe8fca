"""The one regression: penalised least squares on whitened rows."""

from functools import cached_property

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import squared_lengths
from metricsdr.model.reml import inverse_cholesky


class Regression:
    """Its hat matrix is H = D·(DᵀD + penalties)⁻¹·Dᵀ, for the columns D."""

    def __init__(self, columns: Floats, penalties: Floats) -> None:
        self.columns, self.penalties, self._gram = columns, penalties, columns.T @ columns
        root = inverse_cholesky(self._gram, penalties)
        self.inverse = root @ root.T

    def coefficients(self, outcome: Floats) -> Floats:
        return self.inverse @ (self.columns.T @ outcome)

    def residuals(self, outcome: Floats) -> Floats:
        """(I − H)·outcome, with mere rounding error set to zero."""
        left = outcome - self.columns @ self.coefficients(outcome)
        left *= squared_lengths(left) > 1e-14 * squared_lengths(outcome)
        return left

    def weights(self, contrasts: Floats) -> Floats:
        """For each row of `contrasts` on the coefficients, its estimate's weights on the rows."""
        return self.columns @ (self.inverse @ contrasts.T)

    @cached_property
    def used(self) -> float:
        """The degrees of freedom that it takes from the residuals: tr(2H − H²)."""
        shrunk = self.inverse @ self._gram
        return float(2 * shrunk.trace() - np.vdot(shrunk, shrunk.T))

    @cached_property
    def basis(self) -> Floats:
        """B such that the residuals of white noise have the covariance (I − H)² = I − BBᵀ."""
        middle = self._gram + np.diag(2 * self.penalties + 1e-13 * self._gram.diagonal())
        return self.columns @ (self.inverse @ np.linalg.cholesky(middle))
