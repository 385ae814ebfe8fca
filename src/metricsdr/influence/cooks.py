"""Soale's metric Cook's distance."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, rows_of_each
from metricsdr.core.errors import InputError, listing, require_choice, require_count
from metricsdr.core.ids import as_text
from metricsdr.core.linear import inverse_root
from metricsdr.core.whitening import Whitened, whiten
from metricsdr.data.study import MOST_EMBEDDED, Study
from metricsdr.geometry.embedding import Embedding, Spectrum
from metricsdr.influence.axes import choose_axes
from metricsdr.influence.deletion import DeletionRegression
from metricsdr.influence.rescaling import delete_each, delete_groups, remainder
from metricsdr.influence.result import Influence
from metricsdr.reduction.problem import signs

FIRST_PAIRS = 40
_MOST_FOR_GROUP_REFITS = 2000  # they need all eigenvectors, and by then change little
_TOLERANCE = 3e-7  # of the largest value, where a series stands for the small eigenvalues


def cooks_distance_in(
    study: Study, embedding: str = "refit", n_axes: int | str = "auto"
) -> Influence:
    require_choice("embedding", embedding, ("refit", "fixed"))
    whitened, Q = design(study)
    n, freedom, groups = len(Q), len(Q) - Q.shape[1], study.dependence.groups
    codes = np.arange(n) if groups is None else groups
    ids = study.ids if study.dependence.labels is None else study.dependence.labels
    members = None if groups is None else rows_of_each(codes)
    scaling = study.embedding
    asked = 0 if n_axes == "auto" else require_count("n_axes", n_axes)
    spectrum = scaling.spectrum(max(FIRST_PAIRS, 4 * asked))  # a few axes share one decomposition
    k, has_gap = choose_axes(spectrum, n_axes, freedom)
    notes = []
    if not has_gap and n_axes != "auto":
        notes.append(_unstable_axis(spectrum, k))
        warnings.warn(notes[-1], stacklevel=2)
    elif not has_gap and embedding == "refit":
        embedding = "fixed"
        notes.append(
            "No few axes stand apart and hold most variation, so the embedding stayed fixed."
        )

    elif members is not None and n > _MOST_FOR_GROUP_REFITS and embedding == "refit":
        embedding = "fixed"
        notes.append(
            f"With groups and over {_MOST_FOR_GROUP_REFITS:,} rows the embedding stays fixed."
        )
    if scaling.geometry is not study.observed.geometry:
        notes.append(
            f"Past {MOST_EMBEDDED:,} subjects the axes come from the distances to landmarks."
        )
    scores = spectrum.scores(k)
    if survey := study.dependence.survey:
        scores, embedding = scores * np.sqrt(survey.weights)[:, None], "fixed"
        notes.append("The regression has the survey's weights, and the embedding stays fixed.")
    fit = DeletionRegression(Q, scores, members)
    # With every axis kept, a new embedding is a rigid motion of the old, which alignment undoes.
    if embedding == "fixed" or k == len(spectrum.values):
        changes = fit.changes(None)
    elif members is not None:
        spectrum = scaling.complete
        fit = DeletionRegression(Q, spectrum.scores(k), members)
        changes = fit.changes(delete_groups(spectrum, Q, k, members))
    else:
        spectrum, fit, changes = _refit_each(scaling, spectrum, Q, k)
    values = fit.cooks(changes)
    return Influence(
        ids=ids,
        values=values,
        threshold=4 / freedom * (n / len(ids)) * fit.design_effect(),
        leverage=fit.leverage,
        residual=fit.residual_sizes(),
        loading_changes=pd.DataFrame(_in_loadings(whitened, fit, changes), ids, study.coding.names),
        unit_of_row=codes,
        n_axes=k,
        embedding=embedding,
        residual_freedom=freedom,
        negative_share=spectrum.negative_share,
        notes=(*notes, *_undefined(ids, values), *_spectrum_notes(spectrum, embedding)),
    )


def design(study: Study) -> tuple[Whitened, Floats]:
    """The whitened predictors, and Q, an orthonormal basis of [1, X], with any weights."""
    n, p = study.X.shape
    if n < p + 3:
        raise InputError(
            f"Cook's distance needs at least {p + 3} subjects for {p} predictors, and there are "
            f"{n}. Use fewer predictors, such as the scores of a fit with shrinkage."
        )
    whitened = whiten(study.X, study.coding.names)
    constant = np.ones(n)
    if (weights := study.dependence.weights) is not None:
        constant = np.sqrt(weights)
        Z = (whitened.Z - np.average(whitened.Z, 0, weights)) * constant[:, None]
        root = inverse_root(Z.T @ Z / n)
        whitened = replace(whitened, Z=Z @ root, root=whitened.root @ root)
    return whitened, np.column_stack([constant, whitened.Z]) / np.sqrt(n)


def _refit_each(
    scaling: Embedding, spectrum: Spectrum, Q: Floats, k: int
) -> tuple[Spectrum, DeletionRegression, Floats]:
    """Take more eigenpairs until the series for the others is accurate."""
    while True:
        fit, rest = DeletionRegression(Q, spectrum.scores(k)), remainder(spectrum, Q, k)
        refits = delete_each(spectrum, rest, Q, k)
        changes = fit.changes(refits)
        if spectrum.B is None:
            return spectrum, fit, changes
        ratio = np.abs(spectrum.values).min() / max(refits.smallest_root, 1e-300)
        excess = np.inf
        if ratio < 0.5:
            # Terms fall like powers of `ratio`, so the last one kept sizes up the others.
            shorter = rest._replace(diagonals=rest.diagonals[:, :-1], products=rest.products[:-1])
            values = fit.cooks(changes)
            last_term = values - fit.cooks(fit.changes(delete_each(spectrum, shorter, Q, k)))
            error = np.nanmax(np.abs(last_term)) * ratio / (1 - ratio)
            if (excess := error / (_TOLERANCE * np.nanmax(values))) <= 1:
                return spectrum, fit, changes
        growth = np.clip(excess ** (1 / 3), 1.5, 5)  # the error falls about cubically
        spectrum = scaling.spectrum(int(growth * len(spectrum.values)))


def _in_loadings(whitened: Whitened, fit: DeletionRegression, changes: Floats) -> Floats:
    """The first axis's changes, on the scale where its fitted values have unit variance."""
    slopes = fit.coefficients[1:, 0]
    scale = signs((whitened.root @ slopes)[None]) / (np.linalg.norm(slopes) or 1.0)
    return scale * changes[:, 1:, 0] @ whitened.root.T


def _unstable_axis(spectrum: Spectrum, k: int) -> str:
    axis = "The first axis" if k == 1 else f"Axis {k}"
    return (
        f"{axis} is not stable: the next MDS eigenvalue is "
        f"{spectrum.values[k] / spectrum.values[k - 1]:.0%} of its own, so a deletion can rotate "
        "it and clean subjects look influential. The default takes such axes together."
    )


def _undefined(ids: pd.Index, values: Floats) -> list[str]:
    if not (lost := np.isnan(values)).any():
        return []
    reason = "the predictors left are collinear (leverage 1), as when it alone has a factor's level"
    if lost.all():
        raise InputError(f"Without any one of the groups, {reason}. Use fewer predictors.")
    return [f"Cook's distance is undefined for {listing(as_text(ids[lost]))}: without it {reason}."]


def _spectrum_notes(spectrum: Spectrum, embedding: str) -> list[str]:
    notes, among = [], ""
    if spectrum.B is not None:
        among = f" among the {len(spectrum.values)} largest"
        if embedding == "refit":
            notes.append(
                f"The refits use {len(spectrum.values)} eigenpairs and a series for the others, to "
                "within a millionth of the largest value."
            )
    if spectrum.negative_share >= 0.005:
        notes.append(
            f"The distances are not Euclidean: negative MDS eigenvalues make up "
            f"{spectrum.negative_share:.0%} of the total size{among}. Cook's distance ignores "
            "them, so compare with a Euclidean metric if the share is large."
        )
    return notes
