"""Groups of subjects that mask one another: each looks harmless while the others are there."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtri, fdtri

from metricsdr.core.arrays import Floats, Rows, rows_of_each
from metricsdr.core.errors import InputError, listing
from metricsdr.core.ids import as_text
from metricsdr.core.seeds import spawn_seeds
from metricsdr.data.study import Study
from metricsdr.influence.axes import choose_axes
from metricsdr.influence.cooks import FIRST_PAIRS, design
from metricsdr.influence.deletion import DeletionRegression
from metricsdr.reduction.problem import Problem

_STARTS = 200
_MOST_SEARCHED = 600
_MOST_GROUPED = 3000
_CLEAN_SHARE = 0.75
_MOST_TIED = 0.6
_FALSE_ALARM = 0.01  # for the whole sample, if errors are normal
_ALIKE = 0.9  # the cosine between two subjects' pulls on the fit


@dataclass(frozen=True, repr=False, eq=False)
class MaskedGroups:
    """For each group, the strongest first: its ids, and Cook's distances together and alone."""

    groups: list[pd.Index]
    together: list[float]
    alone: list[Floats]

    @property
    def influential(self) -> list[Any]:
        return [member for group in self.groups for member in group]

    def table(self) -> pd.DataFrame:
        rows = [
            (member, number + 1, together, value)
            for number, (group, together) in enumerate(zip(self.groups, self.together, strict=True))
            for member, value in zip(group, self.alone[number], strict=True)
        ]
        columns = ["id", "group", "cooks_distance_together", "cooks_distance_alone"]
        return pd.DataFrame(rows, columns=columns).set_index("id")

    def __repr__(self) -> str:
        lines = [
            f"{listing(as_text(group), 12)}: Cook's distance {together:.3g} together, and at most "
            f"{np.nanmax(alone):.3g} alone."
            for group, together, alone in zip(self.groups, self.together, self.alone, strict=True)
        ]
        return "\n".join(lines) or "No subjects were found to mask one another."


def masked_groups(
    X: Any, Y: Any, *, n_axes: int | str = "auto", random_state: Any = 0
) -> MaskedGroups:
    """Find outliers of a trimmed fit, and group those that pull the full fit the same way.

    A group is reported if deleting it has a Cook's distance above 1, and above the sum of its
    members' own. The embedding is fixed, and up to a quarter of the subjects may be outliers.

    Parameters
    ----------
    X, Y, n_axes
        As in `cooks_distance`.
    random_state : int, Generator or None

    Returns
    -------
    MaskedGroups

    References
    ----------
    Rousseeuw, P. J. & Van Driessen, K. (2006). Computing LTS regression for large data sets. Data
    Mining and Knowledge Discovery 12, 29–45.

    Examples
    --------
    >>> x = np.r_[np.linspace(0, 1, 40), 5, 5.1, 5.2, 5.3]
    >>> y = np.r_[x[:40], 0, 0, 0, 0] + np.random.default_rng(0).normal(0, 0.1, 44)
    >>> ms.masked_groups(x[:, None], y).influential
    [40, 41, 42, 43]
    """
    return masked_groups_in(Study.of(X, Y, dates=False), n_axes, random_state)


def masked_groups_in(
    study: Study, n_axes: int | str = "auto", random_state: Any = 0
) -> MaskedGroups:
    study.dependence.refuse_survey("The search")
    whitened, Q = design(study)
    if len(Q) < 3 * Q.shape[1]:
        raise InputError(
            f"The search needs {3 * Q.shape[1]} subjects for {Q.shape[1] - 1} predictors, and "
            f"there are {len(Q)}. Use fewer predictors."
        )
    spectrum = study.embedding.spectrum(FIRST_PAIRS)
    scores = spectrum.scores(choose_axes(spectrum, n_axes, len(Q) - Q.shape[1])[0])
    _require_few_ties(scores)
    fit = DeletionRegression(Q, scores)
    targets = scores @ fit.standardiser
    searched = Problem(whitened, study.observed).sample(max(_MOST_SEARCHED, 10 * Q.shape[1]))
    rng = np.random.default_rng(spawn_seeds(random_state, 1)[0])
    clean = searched[_trimmed_subset(Q[searched], targets[searched], rng)]
    groups = _alike(*_outliers(Q, targets, clean), Q)
    if not groups:
        return MaskedGroups([], [], [])
    joint = DeletionRegression(Q, scores, groups)
    together, alone = joint.cooks(joint.changes(None)), fit.cooks(fit.changes(None))
    kept = [g for g in np.argsort(-together) if together[g] > max(1, alone[groups[g]].sum())]
    return MaskedGroups(
        [study.ids[groups[g]] for g in kept],
        [float(together[g]) for g in kept],
        [alone[groups[g]] for g in kept],
    )


def _require_few_ties(scores: Floats) -> None:
    """A trimmed fit would settle on the tied subjects, and call all the others outliers."""
    tied = np.abs(scores - np.median(scores, axis=0)).max(axis=1) <= 1e-9 * np.abs(scores).max()
    if tied.mean() > _MOST_TIED:
        raise InputError(
            f"{tied.mean():.0%} of the responses are equal, so the others cannot be told from "
            "outliers. Go by each subject's own Cook's distance."
        )


def _subset_fits(Q: Floats, targets: Floats, subsets: Rows) -> tuple[Floats, Floats, Floats]:
    """For each subset's own fit: all rows' residuals, its residual covariance and (QᵀQ)⁻¹."""
    own = Q[subsets]
    inverse = np.linalg.inv(own.mT @ own + 1e-10 * np.eye(Q.shape[1]))  # a subset may lack a level
    residuals = targets - Q @ (inverse @ (own.mT @ targets[subsets]))
    kept = np.take_along_axis(residuals, subsets[..., None], axis=1)
    freedom = subsets.shape[1] - Q.shape[1]
    return residuals, kept.mT @ kept / freedom + 1e-10 * np.eye(targets.shape[1]), inverse


def _squared_sizes(residuals: Floats, covariance: Floats) -> Floats:
    return np.einsum("...k,...k->...", residuals @ np.linalg.inv(covariance), residuals)


def _trimmed_subset(Q: Floats, targets: Floats, rng: np.random.Generator) -> Rows:
    """Least trimmed squares, by concentration steps from small random subsets."""
    n = len(Q)
    subsets = rng.random((_STARTS, n)).argsort(axis=1)[:, : Q.shape[1] + targets.shape[1] + 1]
    for step in range(12):
        residuals, covariance, _ = _subset_fits(Q, targets, subsets)
        best = np.linalg.slogdet(covariance)[1].argsort()[: _STARTS if step < 2 else 10]
        sizes = _squared_sizes(residuals[best], covariance[best])
        subsets = sizes.argsort(axis=1, kind="stable")[:, : int(_CLEAN_SHARE * n)]
    return subsets[0]


def _outliers(Q: Floats, targets: Floats, clean: Rows) -> tuple[Rows, Floats]:
    """Grow the clean set by every row that it predicts well. The others, with their residuals."""
    n, k = targets.shape
    for _ in range(20):
        residuals, covariance, inverse = (a[0] for a in _subset_fits(Q, targets, clean[None]))
        sizes = _squared_sizes(residuals, covariance) / (1 + np.einsum("ij,ij->i", Q @ inverse, Q))
        sizes *= chdtri(k, 0.5) / max(np.median(sizes), chdtri(k, 0.5))  # trimming shrinks S
        fitting = sizes <= k * fdtri(k, len(clean) - Q.shape[1], 1 - _FALSE_ALARM / n)
        if np.array_equal(np.flatnonzero(fitting), clean):
            break
        clean = np.flatnonzero(fitting)
    outliers = np.sort(np.argsort(-sizes)[: min((~fitting).sum(), _MOST_GROUPED)])
    return outliers, np.linalg.solve(np.linalg.cholesky(covariance), residuals[outliers].T).T


def _alike(outliers: Rows, residuals: Floats, Q: Floats) -> list[Rows]:
    """Row i pulls the coefficients along q_i·r_iᵀ; chains of like pulls make a group."""
    if len(outliers) < 2:
        return []
    pulls = (Q[outliers, :, None] * residuals[:, None, :]).reshape(len(outliers), -1)
    pulls /= np.linalg.norm(pulls, axis=1, keepdims=True)
    _, labels = connected_components(pulls @ pulls.T > _ALIKE)
    return [outliers[rows] for rows in rows_of_each(labels) if len(rows) > 1]
