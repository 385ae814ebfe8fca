"""Variance components by restricted maximum likelihood, pooled over the response's columns.

Each step is Fellner and Schall's (Wood & Fasiolo 2017): a variance is multiplied by the sum of
squares that its component shows, over the sum that the model expects. Nested groups and a field
alone have closed forms, and so cost only O(n); all other components are dense columns.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from metricsdr.core.arrays import Floats
from metricsdr.core.linear import inverse_root
from metricsdr.core.resampling import Units
from metricsdr.model.covariance import Covariance, Step
from metricsdr.model.fields import Fields, indicators

_LEAST, _MOST = 1e-8, 1e6  # a variance, in units of the noise's: beyond them rounding takes over
_MOST_STEPS = 300


@dataclass(frozen=True, eq=False)
class GroupEffect:
    """Each group has its own coefficients for these columns, with any covariance among them."""

    name: str
    slopes: str  # as a formula writes them
    groups: Units
    columns: Floats
    uses: frozenset[str] = frozenset()  # the predictors whose slopes vary
    is_added: bool = False  # by the model, and not by the formula


class NestedGroups:
    """V⁻¹ = I − AAᵀ by Sherman and Morrison, for one column of one grouping at a time.

    The effects are listed from the finest grouping outwards. `roots` are of their covariances.
    """

    def __init__(self, effects: list[GroupEffect], data: Floats) -> None:
        self.effects, self._data = effects, data
        self.roots = [np.eye(effect.columns.shape[1]) for effect in effects]
        self._matrices = [effect.groups.summing(effect.columns) for effect in effects]

    @property
    def variances(self) -> dict[GroupEffect, Floats]:
        return {each: root @ root.T for each, root in zip(self.effects, self.roots, strict=True)}

    def _scaled(self) -> list[tuple[Units, Floats]]:
        pairs = zip(self.effects, self.roots, strict=True)
        return [(each.groups, z) for each, root in pairs for z in (each.columns @ root).T]

    def absorbed(self) -> tuple[Floats, float]:
        """What V⁻¹ takes from the data's cross products, and log det V."""
        self._downdates: list[tuple[Units, Floats]] = []
        logdet = 0.0
        for groups, z in self._scaled():
            solved = z - sum(a * np.bincount(u.codes, a * z)[u.codes] for u, a in self._downdates)
            strengths = np.bincount(groups.codes, z * solved).clip(0)
            self._downdates.append((groups, solved / np.sqrt(1 + strengths)[groups.codes]))
            logdet += np.log1p(strengths).sum()
        self._along = [groups.totals(a[:, None] * self._data) for groups, a in self._downdates]
        return sum((along.T @ along for along in self._along), np.zeros(1)), logdet

    def update(self, fitting: Floats, residual: Floats) -> None:
        """P = V⁻¹ − TTᵀ with T = V⁻¹·data·fitting, and PY/σ = V⁻¹·data·residual."""
        pairs = zip(self._downdates, self._along, strict=True)
        solved = self._data - sum(a[:, None] * along[groups.codes] for (groups, a), along in pairs)
        for k, (effect, root) in enumerate(zip(self.effects, self.roots, strict=True)):
            reach, r = self._matrices[k] @ solved, len(root)
            lost = [(reach @ fitting).reshape(r, -1)]
            for groups, a in self._downdates:
                finer = max(groups, effect.groups, key=lambda units: units.count)
                lost.append(np.array([np.bincount(finer.codes, z * a) for z in effect.columns.T]))
            expected = effect.columns.T @ effect.columns - sum(each @ each.T for each in lost)
            seen = (reach @ residual).reshape(r, -1)
            factor = root @ inverse_root(root.T @ expected @ root) @ root.T @ seen
            values, vectors = np.linalg.eigh(factor @ factor.T)
            self.roots[k] = vectors * np.sqrt(values.clip(_LEAST, _MOST))

    def steps(self) -> list[Step]:
        steps: list[Step] = []
        for groups, z in self._scaled():
            whitened = Covariance(steps).whiten(z[:, None])[:, 0]
            strengths = np.bincount(groups.codes, whitened**2) + 1e-300
            steps.append(
                (indicators(groups.codes, whitened / np.sqrt(strengths)[groups.codes]), strengths)
            )
        return steps


class LoneField:
    """V is diagonal in the field's basis."""

    def __init__(self, fields: Fields, data: Floats) -> None:
        self._fields, self._along = fields, fields.basis.T @ data
        self.variances: dict[GroupEffect, Floats] = {}
        self._sizes = 1 / fields.spectra.sum(axis=1) * len(data) / len(fields.spectra)

    def absorbed(self) -> tuple[Floats, float]:
        self._spectrum = spectrum = self._sizes @ self._fields.spectra
        along = self._along * np.sqrt(spectrum / (1 + spectrum))[:, None]
        return along.T @ along, np.log1p(spectrum).sum()

    def update(self, fitting: Floats, residual: Floats) -> None:
        precision = 1 / (1 + self._spectrum)
        seen, lost = (
            ((self._along @ m) ** 2).sum(axis=1) * precision**2 for m in (residual, fitting)
        )
        self._sizes = _updated(self._sizes, self._fields.spectra, seen, precision - lost)

    def steps(self) -> list[Step]:
        return [(self._fields.basis, self._sizes @ self._fields.spectra)]


def reml(
    data: Floats, spectra: Floats, outer: NestedGroups | LoneField, tolerance: float, start: Floats
) -> Floats:
    """The variance of each column's coefficient. `outer` is fitted in place.

    `data` holds the columns and then the response. Component c gives the columns the variances
    `spectra[c]`, and those that have none are fixed. The first variances
    start from any `start` that is not zero. It stops at a gain in deviance below `tolerance`.
    """
    (n, width), q = data.shape, spectra.shape[1]
    random, products = spectra.any(axis=0), data.T @ data
    variances: Floats = 3 / (spectra @ products.diagonal()[:q] + 1e-300)
    variances[: len(start)] = np.where(start, start, variances[: len(start)])
    freedom, deviance = n - (~random).sum(), np.inf
    for _ in range(_MOST_STEPS):
        absorbed, logdet = outer.absorbed()
        gram, prior = products - absorbed, np.where(random, variances @ spectra, np.inf)
        root = inverse_cholesky(gram[:q, :q], 1 / prior)
        scores = root.T @ gram[:q, q:]
        noise = max(np.trace(gram[q:, q:]) - (scores**2).sum(), 1e-12 * np.trace(products[q:, q:]))
        logdet += np.log(prior[random]).sum() - 2 * np.log(root.diagonal()).sum()
        before, deviance = deviance, logdet + freedom * np.log(noise + 1e-300)
        if abs(before - deviance) < tolerance or not noise:
            break
        residual = np.vstack([-root @ scores, np.eye(width - q)]) / np.sqrt(noise / freedom)
        seen = (residual[:q] ** 2).sum(axis=1) / prior**2
        expected = (1 - np.vecdot(root, root) / prior) / prior
        variances = _updated(variances, spectra, seen, expected)
        outer.update(np.vstack([root, np.zeros((width - q, q))]), residual)
    return prior


def _updated(variances: Floats, spectra: Floats, seen: Floats, expected: Floats) -> Floats:
    return (variances * (spectra @ seen) / (spectra @ expected).clip(1e-300)).clip(_LEAST, _MOST)


def inverse_cholesky(gram: Floats, penalties: Floats) -> Floats:
    """Upper triangular R with RRᵀ = (gram + penalties)⁻¹. The slight ridge covers rounding."""
    upper = np.linalg.cholesky(
        gram + np.diag(penalties + 1e-13 * gram.diagonal() + 1e-300), upper=True
    )
    return lapack.dtrtri(upper)[0]
