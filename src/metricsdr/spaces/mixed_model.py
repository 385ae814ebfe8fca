"""The linear mixed model of curves that are seen in part (Laird & Ware 1982).

    y_i = Ψ_i (Bᵀx_i + R a_i) + σ ε_i,    a_i and ε_i standard normal

Ψ_i holds L functions of time at subject i's own times, so its covariance is
V_i = Ψ_i R Rᵀ Ψ_iᵀ + σ²I. The values are in units of their standard deviation, and the design's
first column is constant.
"""

from typing import NamedTuple

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.caching import cached_property
from metricsdr.core.linear import inverse_root
from metricsdr.core.memory import require_memory

LEAST_NOISE = 1e-7  # about the root of the rounding error, by which the noise divides
_VAGUE = 1e5, 1e3  # prior variances of a step in the mean and in an effect
_REWEIGHTINGS = 3
_LEAST_GAIN = 1e-4  # of deviance, a subject: a step of a tenth of a standard error among 100
_MOST_STEPS = 50


class Products(NamedTuple):
    """All that the model needs of each subject: ΨᵀΨ, Ψᵀy, yᵀy and the number of values."""

    gram: Floats
    cross: Floats
    squares: Floats
    counts: Rows

    def take(self, rows: Rows) -> "Products":
        return Products(*(part[rows] for part in self))  # type: ignore[arg-type]


class Variances(NamedTuple):
    """R and σ²."""

    root: Floats
    noise: float


class Precisions:
    """Each subject's information ΨᵀV⁻¹Ψ and score ΨᵀV⁻¹y, by Woodbury's identity."""

    def __init__(self, data: Products, variances: Variances) -> None:
        root, noise = self.variances = variances
        spanned = data.gram @ root
        inner = root.T @ spanned + noise * np.eye(root.shape[1])
        gain = np.linalg.solve(inner, spanned.mT)
        self.information = (data.gram - spanned @ gain) / noise
        self.scores = (data.cross - np.einsum("nk,nkl->nl", data.cross @ root, gain)) / noise
        left = data.counts.sum() - inner[..., 0].size
        self.log_determinant = np.linalg.slogdet(inner)[1].sum() + left * np.log(noise)


class GLS:
    """Generalised least squares for B, with a slight penalty on its steps along time.

    The penalty holds an effect level where no data bear on it. Under a model with noise, a step's
    prior variance is the noise's plus the mean square of the steps, so it weighs no more than one
    value does. An unstructured model, which has no noise, keeps a vague prior.
    """

    def __init__(self, precisions: Precisions, design: Floats) -> None:
        self.precisions, self.design = precisions, design
        (n, p), size = design.shape, precisions.scores.shape[1]
        require_memory(p**2 * (5 * size**2 + n), "Completing the curves", "Use fewer predictors.")
        weights, noise = precisions.information.reshape(n, -1), precisions.variances.noise
        blocks = np.array([(design.T * column) @ weights for column in design.T])
        self.information = _swapped(blocks.reshape(p, p, size, size))
        total, steps = (design.T @ precisions.scores).ravel(), np.diff(np.eye(size), axis=0)
        roughness, of_mean, of_effects = steps.T @ steps + LEAST_NOISE * np.eye(size), *_VAGUE
        for _ in range(_REWEIGHTINGS if noise > LEAST_NOISE else 1):
            spreads = np.r_[of_mean, np.full(p - 1, of_effects)]
            penalised = self.information + np.kron(np.diag(1 / spreads), roughness)
            self.coefficients = np.linalg.solve(penalised, total).reshape(p, size)
            squares = np.mean(np.diff(self.coefficients) ** 2, axis=1)
            of_mean, of_effects = noise + squares[0], noise + squares[1:].sum()
        self.covariance = np.linalg.inv(penalised)
        # The share of B in minus twice the restricted log likelihood.
        prior = (size - 1) * (np.log(spreads) + squares / spreads).sum()
        self.deviance = prior + np.linalg.slogdet(penalised)[1]

    @cached_property
    def means(self) -> Floats:
        """Bᵀx_i."""
        return self.design @ self.coefficients

    @cached_property
    def scores(self) -> Floats:
        """ΨᵀV⁻¹ times each subject's residuals."""
        return scores_about(self.precisions, self.means)

    def uncertainty(self) -> Floats:
        """The covariance of each subject's estimated mean."""
        (n, p), size = self.design.shape, self.means.shape[1]
        blocks = _swapped(self.covariance.reshape(p, size, p, size))
        pairs = (self.design[:, :, None] * self.design[:, None]).reshape(n, -1)
        return (pairs @ blocks).reshape(n, size, size)

    @cached_property
    def deleted_scores(self) -> Floats:
        """Each subject's scores about the fit to the others."""
        leverages = self.precisions.information @ self.uncertainty()
        rest = (1 + LEAST_NOISE) * np.eye(leverages.shape[1]) - leverages
        return np.linalg.solve(rest, self.scores[..., None])[..., 0]


def _swapped(blocks: Floats) -> Floats:
    """The matrix whose rows run over the first and third axes."""
    return blocks.swapaxes(1, 2).reshape(blocks.shape[0] * blocks.shape[2], -1)


def scores_about(precisions: Precisions, means: Floats) -> Floats:
    return precisions.scores - (precisions.information @ means[..., None])[..., 0]


def reml(data: Products, design: Floats, start: Variances) -> tuple[Variances, float]:
    """The variances of greatest restricted likelihood, and its deviance up to a constant.

    Each step scales a variance by the ratio of its squared scores to their expectation
    (Harville 1977), which has the fixed points of EM and reaches them in far fewer steps. A noise
    that starts at its least stays there, as an unstructured covariance needs.
    """
    variances, last = start, np.inf
    for _ in range(_MOST_STEPS):
        root, noise = variances
        fit = GLS(precisions := Precisions(data, variances), design)
        effects = fit.scores @ root
        fitted = fit.means + effects @ root.T
        explained = 2 * data.cross - (data.gram @ fitted[..., None])[..., 0]
        errors = max(data.squares.sum() - np.vdot(fitted, explained), 0)
        deviance = precisions.log_determinant + fit.deviance + errors / noise + np.sum(effects**2)
        if abs(last - (last := deviance)) < _LEAST_GAIN * len(design):
            break

        weighted = precisions.information @ root
        expected = (root.T @ weighted - weighted.mT @ fit.uncertainty() @ weighted).sum(axis=0)
        values, vectors = np.linalg.eigh(effects.T @ effects)
        root = root @ inverse_root(expected) @ (vectors * np.sqrt(values.clip(0)))
        if start.noise > LEAST_NOISE:
            used = np.vdot(fit.covariance, fit.information) + np.trace(expected)
            noise = max(errors / max(data.counts.sum() - used, 1), LEAST_NOISE)
        variances = Variances(root, noise)
    return variances, deviance
