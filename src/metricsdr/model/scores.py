"""An estimate as Σ size·noise over independent units, and its studentised square in each draw."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import squared_lengths
from metricsdr.core.resampling import Units
from metricsdr.model import constants
from metricsdr.model.fields import Fields, indicators
from metricsdr.model.null import Null


@dataclass(frozen=True, eq=False)
class Randomisation:
    """A term's independent units. Its weights on a unit count as positive along `orientation`.

    With `fields`, the units are the coordinates in their basis, and then the units of what that
    leaves. Those are not exchangeable, so only their signs are drawn.
    """

    units: Units
    noun: str = ""
    orientation: Floats | float = 1.0
    fields: Fields | None = None

    def rows(self, whitened: Floats) -> Floats:
        if self.fields is None:
            return whitened
        along = self.fields.basis.T @ whitened
        if len(along) == len(whitened):
            return along
        return np.vstack([along, whitened - self.fields.basis @ along])

    @property
    def phrase(self) -> str:
        if self.fields is not None:
            return f"sign flips in the eigenbasis of a covariance over {self.noun}"
        return "permutations" + f" of the levels of {self.noun}" * bool(self.noun)


class Sums(NamedTuple):
    """Sums of squares, each with a column for each column of the outcome."""

    squares: Floats  # of the estimates, in each draw
    energies: Floats  # of each unit's noise
    local: Floats  # under dates and places, sandwiches by the units, the rows and neighbourhoods

    def mixed(self, weights: Floats) -> "Sums":
        return Sums(*(each @ weights.astype(each.dtype) for each in self))


class Scores:
    """Of the estimates weightsᵀ·outcome, whose residuals have the covariance I − basis·basisᵀ.

    A `robust` one takes the sandwich in full, even if the noise seems even.
    """

    def __init__(
        self,
        weights: Floats,
        basis: Floats,
        scheme: Randomisation,
        null: Null,
        robust: bool = False,
    ) -> None:
        self.scale = np.linalg.norm(weights) or 1.0
        self.weights, self._scheme, self._robust = weights / self.scale, scheme, robust
        rows = scheme.rows(self.weights) + 1e-9  # a unit with no weight still shows the noise
        units = _bundled(scheme.units, np.vecdot(rows, rows))
        sizes = np.sqrt(units.totals(rows**2))
        sizes *= np.where(units.totals(rows * scheme.orientation) < -1e-3 * sizes, -1, 1)
        self._directions = [indicators(units.codes, d).T for d in (rows / sizes[units.codes]).T]
        basis = scheme.rows(basis)
        free = 1 - np.array([squared_lengths((d @ basis).T) for d in self._directions])
        if scheme.fields is not None and (rank := len(rows) - len(weights)):
            free -= [
                squared_lengths((d[:, rank:] @ scheme.fields.basis).T) for d in self._directions
            ]
        # Each unit gets back what fitting took from it. Those fitted exactly are left to the rest.
        shown = free > 1e-6
        self._gains = shown / np.sqrt((free * shown.mean(axis=1, keepdims=True)).clip(1e-9))
        self.freedom = float(free.sum(axis=1).mean())
        # Sizes that do not sum to zero would keep their sum in every order, so signs are drawn too.
        flipped = scheme.fields is not None or (sizes.sum(axis=0) ** 2).sum() > 0.5
        self._places = null.positions(units.count, scheme.fields is None, bool(flipped))
        self._sizes = sizes.T * np.sqrt(1 - (not flipped) / units.count)
        self._loads = np.vecdot(sizes, sizes)
        # How many of the estimates are fitted to the same noise.
        self._width = (
            min(1 / ((sizes.T @ sizes) ** 2).sum(), units.count - 1) if weights.any() else 1
        )
        self._local = scheme.fields.neighbourhoods if scheme.fields else []
        self._kept = 1 - squared_lengths(basis).sum() / len(weights)

    def _drawn(self, values: Floats, sign: int) -> Floats:
        return np.concatenate([values, sign * values]).take(self._places, mode="wrap")

    @cached_property
    def _drawn_loads(self) -> Floats:
        return self._drawn(self._loads, 1)

    @cached_property
    def _concentrations(self) -> Floats:
        """Σ load² over the units, and over each kind of neighbourhood."""
        loads = [units.totals(np.vecdot(self.weights, self.weights)) for units in self._local]
        return np.array([each @ each for each in [self._loads, *loads]]).clip(max=0.999)

    def noise(self, residuals: Floats, j: int = 0) -> Floats:
        """Each unit's residuals, along its own weights in estimate j."""
        return self._directions[j] @ self._scheme.rows(residuals) * self._gains[j, :, None]

    def sums(self, residuals: Floats, fitted: bool = False) -> tuple[Sums, Floats]:
        """Also the last estimate in each draw. `fitted` residuals are free of the estimates."""
        seen = self.weights.T @ residuals
        precision = np.float32 if residuals.shape[1] > constants.MOST_AXES + 1 else np.float64
        squares = energies = np.zeros((1, 1), precision)
        local = np.zeros((1 + len(self._local), residuals.shape[1]))
        for j, sizes in enumerate(self._sizes):
            noise: Floats = self.noise(residuals, j).astype(precision)
            drawn = self._drawn(sizes.astype(precision), -1) @ noise
            squares = squares + drawn**2
            shares = sizes**2 / np.vecdot(self._sizes.T, self._sizes.T)
            energies = energies + shares[:, None].astype(precision) * noise**2
            if self._local:
                weight = self.weights[:, [j]]
                left = residuals - weight * seen[j] / ((weight**2).sum() + 1e-300)
                own = squared_lengths(
                    sizes[:, None] * (noise - sizes[:, None] * seen[j] / (sizes @ sizes))
                )
                local += [
                    own,
                    *(squared_lengths(u.totals(weight * left)) / self._kept for u in self._local),
                ]
        # What fitting took is put back as its expectation, for `variances` to take out again.
        squares[0] = self._loads @ energies if fitted else squared_lengths(seen)
        local /= 1 - self._concentrations[:, None]
        return Sums(squares, energies, local), drawn

    def variances(self, sums: Sums, usual: Floats | float = 1.0) -> tuple[Floats, Floats, Floats]:
        """For each draw and column: the pooled variance, its factor, and 1/freedom of that factor.

        The factor moves from `usual` to the sandwich's by James and Stein's rule, as far as the two
        differ by more than chance.
        """
        (squares, energies, _), width = sums, float(self._width)
        count, concentration = len(energies), float(self._concentrations[0])
        own, total = min(width * concentration, 0.999), energies.sum(axis=0) + 1e-20
        pooled = np.maximum(total - width * squares, 1e-6 * total) / (count - width)
        sandwich = np.maximum(
            self._drawn_loads.astype(energies.dtype, copy=False) @ energies - own * squares, 0
        ) / (1 - own)
        spread = (energies * (count / total)).var(axis=0)
        chance = spread * (max(concentration - 1 / count, 0) / (1 - own))
        excess = sandwich / pooled - usual
        trust = (
            np.ones_like(excess)
            if self._robust
            else _james_stein(excess * pooled * count / total, chance)
        )
        return pooled, usual + trust * excess + 1e-6, trust**2 * (chance / 2)

    def widening(self, sums: Sums) -> Floats:
        """An eigenbasis mixes the rows, and so hides uneven noise, or a slope that drifts."""
        _, energies, local = sums
        spread = (energies / (energies.mean(axis=0) + 1e-20)).var(axis=0)
        beyond = np.maximum(local[1:] - local[0], 0) / (self._loads @ energies + 1e-20)
        beyond *= _james_stein(beyond, spread * self._concentrations[1:, None])
        return 1 + beyond.max(axis=0, initial=0)

    def studentised(self, sums: Sums) -> Floats:
        pooled, factor, doubt = self.variances(sums)
        factor[0] *= self.widening(sums)
        return on_normal_scale(sums.squares / (pooled * factor), doubt)


def _james_stein(excess: Floats, chance: Floats) -> Floats:
    return np.maximum(1 - chance / (excess**2 + 1e-20), 0)


def on_normal_scale(t_squared: Floats, doubt: Floats) -> Floats:
    """z² with the tail of Student's t² on 1/doubt degrees of freedom (Wallace 1959)."""
    doubt = doubt + 1e-6
    return np.log1p(np.maximum(t_squared, 0) * doubt) / (doubt + doubt**2 / 2)


def on_t_scale(z_squared: float, doubt: Floats) -> Floats:
    doubt = doubt + 1e-6
    return np.expm1(np.minimum(z_squared * (doubt + doubt**2 / 2), 80)) / doubt


def _bundled(units: Units, loads: Floats) -> Units:
    """Of very many units, those of most weight stay alone, and the others form bundles."""
    if units.count <= constants.MOST_UNITS:
        return units
    heaviest = np.argsort(-np.bincount(units.codes, loads).astype(np.float32), kind="stable")
    ranks, half = heaviest.argsort(), constants.MOST_UNITS // 2
    return Units(np.where(ranks < half, ranks, half + ranks % half)[units.codes], 2 * half)
