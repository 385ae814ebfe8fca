"""What confounders leave of the predictors, and of the distances between the responses."""

import numpy as np
from scipy.linalg import orth

from metricsdr.core.arrays import Floats, Rows
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.combined import Mapped
from metricsdr.spaces.base import Response
from metricsdr.spaces.distance_matrix import DistanceMatrix

_COLLINEAR = 1e-10
_CANCELLED = 1e-6


def regress_out(values: Floats, confounders: Floats) -> tuple[Floats, Floats]:
    """Least squares with an intercept: the slopes and the residuals."""
    centred, (design, lengths) = values - values.mean(axis=0), _design(confounders)
    slopes = np.linalg.lstsq(design, centred, rcond=_COLLINEAR)[0]
    return slopes / lengths[:, None], centred - design @ slopes


def _design(confounders: Floats) -> tuple[Floats, Floats]:
    """Centred columns of unit length, and their lengths. A constant one becomes exactly zero."""
    design = confounders - confounders[0]
    design -= design.mean(axis=0)
    lengths = np.linalg.norm(design, axis=0)
    lengths[lengths == 0] = 1
    return design / lengths, lengths


class Residual(Geometry):
    """Distances between the residuals of the MDS coordinates, without forming the coordinates.

    With B = −½·J·D²·J and Q an orthonormal basis of the confounders, the residuals' inner products
    are (I − QQᵀ)B(I − QQᵀ). So d² falls by 2(Q_i − Q_j)·(P_i − P_j), where P = BQ − ½·QQᵀBQ.
    """

    def __init__(self, inner: Geometry, Q: Floats, P: Floats, floor: float) -> None:
        self.inner, self.Q, self.P, self.floor = inner, Q, P, floor
        self.n, self.thread_safe, self.tile_size = inner.n, inner.thread_safe, inner.tile_size

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        Q, P = self.Q, self.P
        own = (Q[rows] * P[rows]).sum(axis=1)[:, None] + (Q[cols] * P[cols]).sum(axis=1)
        crossed = Q[rows] @ P[cols].T + P[rows] @ Q[cols].T
        squares = self.inner.tile(rows, cols) ** 2 - 2 * (own - crossed)
        return np.sqrt(np.where(squares > self.floor**2, squares, 0))

    def take(self, rows: Rows) -> "Residual":
        return Residual(self.inner.take(rows), self.Q[rows], self.P[rows], self.floor)

    def rounding(self) -> float:
        return max(self.floor, self.inner.rounding())


def residual_response(response: Response, confounders: Floats) -> Response:
    """The distances that remain once the confounders' effect is taken out."""
    Q = orth(_design(confounders)[0], _COLLINEAR)
    BQ = -Mapped(response.geometry, np.square).multiply(Q) / 2
    BQ -= BQ.mean(axis=0)
    P = BQ - Q @ (Q.T @ BQ) / 2
    floor = _CANCELLED * float(np.sqrt(np.abs(Q * P).sum(axis=1).mean()))
    return DistanceMatrix.from_geometry(Residual(response.geometry, Q, P, floor)).stored()


def spread(response: Response) -> float:
    """The sum of the roots of the distances, which a few wild responses do not dominate."""
    return float(Mapped(response.geometry, np.sqrt).multiply(np.ones((len(response), 1))).sum())
