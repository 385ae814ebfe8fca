"""The regression on one predictor with the others held fixed, as weights on the whitened rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError
from metricsdr.data.decorrelation import Decorrelation
from metricsdr.data.study import Study
from metricsdr.independence.links import Sides
from metricsdr.independence.nuisance import Nuisance
from metricsdr.inference.effects.splines import LEVEL, Choice, Spline
from metricsdr.inference.effects.views import View, views

_FREEDOM_FOR_A_BEND = 20


@dataclass(frozen=True)
class Adjustment:
    """`model` spans everything that is fitted. `slopes`ᵀ·whiten(y) are coefficients.

    They belong to the predictor's own columns, and then to the columns `bends` of its `spline`.
    """

    whiten: Decorrelation
    model: Nuisance
    slopes: Floats
    spline: Spline | None
    bends: list[int]
    views: list[View]

    @classmethod
    def of(cls, study: Study, sides: Sides, name: str, own: Floats, linear: bool) -> Self:
        """`own` codes the predictor. The others are held fixed as the tests hold them."""
        tested = study.owners == name
        others = sides.linear_nuisance(~tested) if linear else sides.nuisance(tested, ~tested)[0]
        spline, bends = None, []
        if not linear and own.shape[1] == 1:
            spline = Spline.of(own[:, 0])
            pool = sides.whiten(spline(own[:, 0]))
            choice = Choice(
                pool, sides.whitened_F, _with(name, others, own, sides)[0], sides.whiten
            )
            blocks = spline.blocks()
            if blocks and min(others.freedom, study.dependence.units.count) >= _FREEDOM_FOR_A_BEND:
                choice.add(blocks[0])
            choice.add_significant(blocks, [LEVEL] * len(blocks))
            bends = choice.chosen
            own = np.hstack([own, spline(own[:, 0])[:, bends]])
        model, slopes = _with(name, others, own, sides)
        return cls(
            sides.whiten, model, slopes, spline, bends, views(sides, model, study.dependence)
        )

    def expanded(self, own: Floats) -> Floats:
        """Values of the predictor, with the columns of their spline."""
        if self.spline is None:
            return own
        return np.hstack([own, self.spline(own[:, 0])[:, self.bends]])


def _with(name: str, others: Nuisance, own: Floats, sides: Sides) -> tuple[Nuisance, Floats]:
    whitened = sides.whiten(own - own.mean(axis=0))
    basis, triangle = np.linalg.qr(others.residuals(whitened))
    if (np.abs(triangle.diagonal()) <= 1e-7 * np.linalg.norm(whitened, axis=0)).any():
        raise InputError(
            f"The other predictors determine {name}, so its own effect cannot be told from theirs. "
            "Leave out those that are computed from it."
        )
    slopes = np.linalg.solve(triangle, basis.T).T
    return Nuisance(np.hstack([others.basis, basis]), others.n), slopes
