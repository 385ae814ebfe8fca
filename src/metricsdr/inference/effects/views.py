"""Ways to cut the error of an estimate into independent units. A finding must hold in each.

The decorrelated subjects show uneven noise and rare values, but trust the fitted covariance. Its
eigenbasis holds where that is wrong, but mixes the subjects. Neither sees that correlated noise
whose size follows a predictor acts like a slope that drifts, so a third view first evens the noise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import orth

from metricsdr.core.arrays import Floats
from metricsdr.core.resampling import Units
from metricsdr.data.decorrelation import Decorrelation
from metricsdr.data.dependence import Dependence
from metricsdr.independence.links import Sides
from metricsdr.independence.nuisance import Nuisance
from metricsdr.inference.effects.noise import Noise

Map = Callable[[Floats], Floats]


@dataclass(frozen=True)
class View:
    """`weights` and `residuals` take whitened rows to its own. `basis` spans the model in those."""

    units: Units
    weights: Map
    residuals: Map
    basis: Floats
    permuted: bool = False  # whether its units are permuted as well as flipped


def plain_views(whiten: Decorrelation, model: Nuisance, dependence: Dependence) -> list[View]:
    """The subjects, and the eigenbasis if there is one."""
    by_subject = partial(whiten.inverse, weighted=True)
    found = [View(dependence.units, by_subject, by_subject, by_subject(model.basis), True)]
    if whiten.rotates:
        found.append(View(whiten.units, np.asarray, whiten.for_flips, model.basis))
    return found


def views(sides: Sides, model: Nuisance, dependence: Dependence) -> list[View]:
    """The plain views, and last the evened one if the noise is uneven."""
    whiten, found = sides.whiten, plain_views(sides.whiten, model, dependence)
    design = orth(whiten.inverse(model.basis))
    if (noise := Noise.of(sides, design, dependence)).is_even:
        return found
    evened, by_subject = noise.model(design), partial(noise.whiten.inverse, weighted=True)

    def weights(V: Floats) -> Floats:
        return by_subject(noise.dual(whiten.transposed(V)))

    def residuals(V: Floats) -> Floats:
        return by_subject(evened.residuals(noise(whiten.inverse(V))))

    return [*found, View(dependence.units, weights, residuals, by_subject(evened.basis))]
