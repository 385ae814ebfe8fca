"""An estimate as Σ size·noise over independent units, and its studentised square in each draw."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import squared_lengths
from metricsdr.core.resampling import Units
from metricsdr.model import constants
from metricsdr.model.covariance import Covariance
from metricsdr.model.fields import Fields
from metricsdr.model.null import Null


@dataclass(frozen=True, eq=False)
class Randomisation:
    """A term's independent units. Its weights on a unit count as positive along `orientation`.

    With `fields`, the units are the coordinates in their basis, and then the units of what that
    leaves. Those are not exchangeable, so only their signs are drawn. The same holds for a
    survey's `contrasts` of the units' totals, which are free of the estimate.
    """

    units: Units
    noun: str = ""
    orientation: Floats | float = 1.0
    fields: Fields | None = None
    exchangeable: bool = False  # under the null, so that permuting is exact without a sandwich
    noise_sizes: Floats | float = 1.0  # of the rows
    drifting: Covariance | None = None  # the covariance, if it has fields that those sizes scale
    contrasts: Any = None  # sparse, with a column for each unit
    within: Floats | None = None  # for a term that is centred in each unit, any contrast there

    def rows(self, whitened: Floats) -> Floats:
        if self.fields is None:
            return whitened
        along = self.fields.basis.T @ whitened
        if len(along) == len(whitened):
            return along
        return np.vstack([along, whitened - self.fields.basis @ along])

    def evening(self, weights: Floats) -> Floats | float:
        """What the rows are divided by. An eigenbasis mixes them, and has `widening` instead.

        Never so as to lower a variance: a few subjects who all miss a rare outcome look noiseless.
        """
        # In equal arms the two are the same, and rounding must not choose.
        is_noisy = ((self.noise_sizes * weights) ** 2).sum() > (1 + 1e-9) * (weights**2).sum()
        return self.noise_sizes if is_noisy and self.fields is None else 1.0

    def widening(self, weights: Floats) -> float:
        """A field whose size follows a predictor acts like a slope that drifts, unseen by units."""
        if (covariance := self.drifting) is None:
            return 1.0
        true = covariance.dual(self.noise_sizes * covariance.transposed(weights))
        return max(
            float((true**2).sum() / (((self.evening(weights) * weights) ** 2).sum() + 1e-300)), 1.0
        )

    @property
    def phrase(self) -> str:
        if self.contrasts is not None:
            return "sign flips of the contrasts between sampling units within strata"
        if self.fields is not None:
            return f"sign flips in the eigenbasis of a covariance over {self.noun}"
        return "permutations" + f" of the levels of {self.noun}" * bool(self.noun)


class Sums(NamedTuple):
    """Sums of squares, each with a column for each column of the outcome."""

    squares: Floats  # of the estimates, in each draw
    held: Floats  # what the energies hold of the estimates that were seen
    energies: Floats  # of each unit's noise

    def mixed(self, weights: Floats) -> "Sums":
        return Sums(*(each @ weights.astype(each.dtype) for each in self))


class Scores:
    """Of the estimates weightsᵀ·outcome, whose residuals have the covariance I − basis·basisᵀ.

    A `robust` one rests on no likeness of the units' noise, and only flips their signs.
    """

    def __init__(
        self,
        weights: Floats,
        basis: Floats,
        scheme: Randomisation,
        null: Null,
        robust: bool = False,
    ) -> None:
        self._evening = scheme.evening(weights)
        self.scale = np.linalg.norm(weights * self._evening) or 1.0
        self.weights, self._scheme = weights / self.scale, scheme
        # If the fitted sizes of the noise matter here, the pooled variance is no surer than they.
        self._trusts_sandwich = robust or (self.weights**2).sum() < 1 / (1 + constants.UNEVENNESS)
        self.widening = scheme.widening(weights)
        idle = 1 if scheme.within is None else scheme.within  # with no weight, it still shows noise
        rows = scheme.rows(self.weights * self._evening) + 1e-9 * idle
        self.sampled = sampled = scheme.contrasts is not None
        units = scheme.units if sampled else _bundled(scheme.units, np.vecdot(rows, rows))
        self._units, sizes, self._directions = units, rows[units.rows], None
        if sampled:
            sizes = np.sqrt(scheme.contrasts**2 @ units.totals(rows**2))
            each = sparse.block_diag([scheme.contrasts / size[:, None] for size in sizes.T], "csr")
            self._directions = aslinearoperator(each) @ aslinearoperator(units.summing(rows))
            self._trusts_sandwich = True
        elif units.count < len(rows):
            sizes = np.sqrt(units.totals(rows**2))
            sizes *= np.where(units.totals(rows * scheme.orientation) < -1e-3 * sizes, -1, 1)
            self._directions = units.summing(rows / sizes[units.codes])
        self._count = count = len(sizes)
        if self._directions is not None and scheme.units.count == len(rows) and not sampled:
            # The rows of a bundle are unrelated, so only their own leverages count.
            taken = self._directions.power(2) @ np.vecdot(along := scheme.rows(basis), along)
            free = 1 - taken.reshape(-1, count)
        else:
            free = 1 - np.vecdot(along := self._along(scheme.rows(basis)), along)
        if scheme.fields is not None and (rank := len(rows) - len(weights)):
            free -= np.vecdot(
                along := self._along(np.pad(scheme.fields.basis, [(rank, 0), (0, 0)])), along
            )
        # Each unit gets back what fitting took from it. Those fitted exactly are left to the rest.
        shown = free > 1e-6
        self._gains = shown / np.sqrt((free * shown.mean(axis=1, keepdims=True)).clip(1e-9))
        self.freedom = float(free.sum(axis=1).mean())
        robust = robust and not scheme.exchangeable
        if robust:  # HC3, since noisy units lose more than their leverage says
            self._gains = self._gains / np.sqrt(free.clip(1 - constants.MOST_LEVERAGE))
        permuted = scheme.fields is None and not sampled and not robust
        # The sizes' sum is the same in every order. Where it is much of them, signs are drawn too.
        common = float((sizes.sum(axis=0) ** 2).sum()) / count
        flipped = not permuted or common > 0.5
        self._places = null.positions(count, flipped) if permuted else None
        self._null, self._loads = null, np.vecdot(sizes, sizes)
        self._sizes, self._centring = sizes.T, 1.0
        self._is_centred = not flipped
        if not flipped:
            self._centring = (1 - 1 / count) / (1 - common)
        # How many of the estimates are fitted to the same noise.
        self._width = float(min(1 / (((sizes.T @ sizes) ** 2).sum() + 1e-9), count - 1))

    def _along(self, rows: Floats) -> Floats:
        """For each estimate and unit, the unit's rows along their own weights."""
        if self._directions is None:
            return rows[None, self._units.rows]
        return (self._directions @ rows).reshape(-1, self._count, rows.shape[1])

    def _drawn(self, sizes: Floats) -> Floats:
        if self._places is None:
            return self._null.signs(len(sizes), sizes.dtype.type) * sizes
        return np.concatenate([sizes, -sizes]).take(self._places, mode="clip")

    @cached_property
    def _drawn_loads(self) -> Floats:
        if self._places is None or self._scheme.exchangeable:  # which has no use for a sandwich
            return self._loads[None]
        return np.tile(self._loads, 2).take(self._places, mode="clip")

    def _noise(self, residuals: Floats) -> Floats:
        noise = self._along(self._scheme.rows(residuals / self._evening)) * self._gains[:, :, None]
        return noise - noise.mean(axis=1, keepdims=True) if self._is_centred else noise

    def noise(self, residuals: Floats) -> Floats:
        """Each unit's residuals, along its own weights in the first estimate."""
        return self._noise(residuals)[0]

    def weighted(self, values: Floats, power: int) -> Floats:
        """Σ sizeᵖ·value over the units in each draw, for the first estimate and an odd power."""
        return self._drawn((self._sizes[0] ** power).astype(values.dtype)) @ values

    def sums(self, residuals: Floats, fitted: bool = False) -> tuple[Sums, Floats]:
        """Also the last estimate in each draw. `fitted` residuals are free of the estimates."""
        precision: Any = np.float32 if residuals.shape[1] > constants.MOST_AXES + 1 else np.float64
        sizes, seen = self._sizes.astype(precision), self.weights.T @ residuals
        noise = self._noise(residuals).astype(precision, copy=False)
        terms: Floats = sizes[:, :, None] * noise
        energies = np.einsum("jgk,jgk->gk", terms, terms) / np.vecdot(sizes.T, sizes.T)[:, None]
        if self._places is None:  # all the estimates at once
            flat = terms.transpose(1, 0, 2).reshape(len(energies), -1)
            draws = (self._null.signs(len(flat), precision) @ flat).reshape(-1, *seen.shape)
            squares, drawn = np.einsum("bjk,bjk->bk", draws, draws), draws[:, -1]
        else:
            squares = np.square(drawn := self._drawn(sizes[0]) @ noise[0])
            for j, own in enumerate(sizes[1:], 1):
                squares += np.square(drawn := self._drawn(own) @ noise[j % len(noise)])
        # What fitting took is put back as its expectation, for `variances` to take out again.
        fitted |= self.sampled
        held = self._loads @ energies if fitted else squares[0].copy()
        squares *= self._centring
        drawn *= self._centring**0.5
        squares[0], drawn[0] = squared_lengths(seen), seen[-1]
        return Sums(squares, held, energies), drawn

    def variances(self, sums: Sums, usual: Floats | float = 1.0) -> tuple[Floats, Floats, Floats]:
        """For each draw and column: the pooled variance, its factor, and 1/freedom of that factor.

        The factor moves from `usual` to the sandwich's as an empirical Bayes estimate: further if
        the sandwich is precise, and if the two differ by more than chance.
        """
        squares, energies, width = sums.squares / self._centring, sums.energies, self._width
        squares[0], count, concentration = (
            sums.held,
            len(energies),
            float(self._loads @ self._loads),
        )
        own, total = min(width * concentration, 0.999), energies.sum(axis=0) + 1e-20
        pooled = np.maximum(total - width * squares, 1e-6 * total) / (count - width)
        loaded = self._drawn_loads.astype(energies.dtype, copy=False) @ energies
        excess = np.maximum(loaded - own * squares, 0) / ((1 - own) * pooled) - usual
        imprecision = max(concentration - 1 / count, 0) / (1 - own)
        chance = (energies * (count / total)).var(axis=0) * imprecision
        trust = 1 - chance / ((excess * pooled * (count / total)) ** 2 + 1e-20)
        least = 1 if self._trusts_sandwich else 1 / (1 + 2 * imprecision / constants.UNEVENNESS**2)
        trust = np.maximum(trust, least) * (not self._scheme.exchangeable)
        return pooled, usual + trust * excess + 1e-6, trust**2 * (chance / 2)

    def studentised(self, sums: Sums) -> Floats:
        pooled, factor, doubt = self.variances(sums)
        factor[0] *= self.widening
        return on_normal_scale(sums.squares / (pooled * factor), doubt)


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
