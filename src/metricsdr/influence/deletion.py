"""The regression of MDS scores on the predictors, and what each deletion does to it."""

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError
from metricsdr.core.linear import nearest_orthonormal
from metricsdr.influence.rescaling import Rescaled

FULL_LEVERAGE = 1 - 1e-9


class DeletionRegression:
    """Least squares of `scores` on Q, an orthonormal basis of [1, X].

    The units of deletion are `groups` of rows, or else the rows themselves.
    """

    def __init__(self, Q: Floats, scores: Floats, groups: list[Rows] | None = None) -> None:
        self.Q, self.scores, self._groups = Q, scores, groups
        self.coefficients = Q.T @ scores
        self.residuals = scores - Q @ self.coefficients
        sizes = np.linalg.norm(scores, axis=0)
        _, singular, rotation = np.linalg.svd(self.residuals / sizes, full_matrices=False)
        if singular[-1] < 1e-11:
            raise InputError(
                "The predictors fit an axis of the response exactly, so there is no residual to "
                "measure influence against. Drop any predictor that is computed from the response."
            )
        # S^(−1/2), for the residual covariance S.
        self.standardiser = rotation.T / sizes[:, None] / singular * np.sqrt(len(Q) - Q.shape[1])
        self._row_leverage = np.einsum("ij,ij->i", Q, Q)
        if groups is None:
            self.leverage = self._row_leverage
        else:
            self._lost = self._products(Q, Q)
            self.leverage = np.linalg.eigvalsh(self._lost)[:, -1]

    def _products(self, left: Floats, right: Floats) -> Floats:
        """leftᵀ·right over the rows of each unit."""
        if self._groups is None:
            return left[:, :, None] * right[:, None, :]
        return np.array([left[rows].T @ right[rows] for rows in self._groups])

    def changes(self, refits: Rescaled | None) -> Floats:
        """E, the change in the coefficients on each deletion; NaN where the fit is lost."""
        pull = -self._products(self.Q, self.residuals)
        if refits is not None:
            pull += self._drift(refits)
        defined = self.leverage < FULL_LEVERAGE
        if self._groups is None:  # a rank-one downdate
            along = np.einsum("ij,ijk->ik", self.Q, pull)
            pull += self._products(self.Q, along / np.where(defined, 1 - self.leverage, 1)[:, None])
        else:
            kept = np.eye(self.Q.shape[1]) - self._lost[defined]
            pull[defined] = np.linalg.solve(kept, pull[defined])
        pull[~defined] = np.nan
        return pull

    def _drift(self, refits: Rescaled) -> Floats:
        """Qᵀ(new scores − full scores) over the rows that stay.

        Scores have neither orientation nor origin, so the new ones take those of the full ones.
        """
        ones = np.ones((len(self.Q), 1))
        origin = -self._products(ones, self.scores) / (len(ones) - self._products(ones, ones))
        new = refits.with_basis @ nearest_orthonormal(refits.with_scores)
        new += (self.Q.T @ ones - self._products(self.Q, ones)) * origin
        return new - (self.coefficients - self._products(self.Q, self.scores))

    def cooks(self, changes: Floats) -> Floats:
        """δ = tr(S⁻¹EᵀX̃ᵀX̃E) / (k(p + 1))."""
        return ((changes @ self.standardiser) ** 2).mean(axis=(1, 2))

    def design_effect(self) -> float:
        """How much harder a group's rows pull together than independent rows would; at least 1.

        No group's ratio can exceed its size, so a few outlying groups hardly move the mean.
        """
        if self._groups is None:
            return 1.0
        residuals = self.residuals @ self.standardiser
        together = (self._products(self.Q, residuals) ** 2).sum(axis=(1, 2))
        squares = (residuals**2).sum(axis=1, keepdims=True)
        apart = self._products(self._row_leverage[:, None], squares).ravel()
        return max(float(np.mean(together[apart > 0] / apart[apart > 0])), 1.0)

    def residual_sizes(self) -> Floats:
        """The root mean square of each unit's studentised residuals."""
        squares = ((self.residuals @ self.standardiser) ** 2).mean(axis=1, keepdims=True)
        free = np.where(self._row_leverage < FULL_LEVERAGE, 1 - self._row_leverage, np.nan)[:, None]
        ones = np.ones_like(free)
        return np.sqrt(self._products(squares, 1 / free) / self._products(ones, ones)).ravel()
