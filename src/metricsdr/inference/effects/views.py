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
from metricsdr.independence.terms import is_graded, standardised

_UNEVEN = 2.5  # the z-score that admits a term to the model of the noise's size
_MOST_TERMS = 5
_FARTHEST = 3.0  # standard deviations of a predictor, past which the size stays as it is
_SCORING_STEPS = 6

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
    whiten = sides.whiten
    found = plain_views(whiten, model, dependence)
    design = orth(whiten.inverse(model.basis))
    residuals = sides.F - design @ (design.T @ sides.F)
    free = np.maximum(1 - (design**2).sum(axis=1), 0.1)
    if (sizes := _noise_sizes(sides.X, (residuals**2).sum(axis=1) / free)) is not None:
        found.append(_evened(whiten, design, residuals, sizes, dependence))
    return found


def _evened(
    first: Decorrelation, design: Floats, residuals: Floats, sizes: Floats, dependence: Dependence
) -> View:
    """The same estimate, as a weighted sum of noise that was divided by its size."""
    second = dependence.whitening(design / sizes, residuals / sizes)

    def whitened(V: Floats) -> Floats:
        return second.inverse(second(V / sizes), weighted=True)

    model = Nuisance(orth(whitened(design)), len(design))
    return View(
        dependence.units,
        lambda V: second.inverse(second.dual(sizes * first.transposed(V)), weighted=True),
        lambda V: model.residuals(whitened(first.inverse(V))),
        model.basis,
    )


def _noise_sizes(X: Floats, squares: Floats) -> Floats | None:
    """From a gamma regression of the squared residuals, or None if no predictor bears on them."""
    if squares.max() <= 1e-20:
        return None
    squares, X = squares / squares.mean(), X.clip(-_FARTHEST, _FARTHEST)
    candidates = standardised(np.hstack([X, np.abs(X[:, is_graded(X)])]))
    logs, terms = np.log(squares + 0.1), np.full((len(X), 1), len(X) ** -0.5)
    for _ in range(_MOST_TERMS):
        left, free = (each - terms @ (terms.T @ each) for each in (logs, candidates))
        free /= np.linalg.norm(free, axis=0) + 1e-6
        z = np.abs(left @ free) / (left.std() + 1e-9)
        if z.max() < _UNEVEN:
            break
        terms = np.linalg.qr(np.column_stack([terms, free[:, z.argmax()]])).Q
    if terms.shape[1] == 1:
        return None
    fitted = terms @ (terms.T @ logs)
    for _ in range(_SCORING_STEPS):
        fitted += terms @ (terms.T @ np.minimum((squares + 0.01) / np.exp(fitted) - 1, 20))
    return np.exp(fitted / 2)[:, None]
