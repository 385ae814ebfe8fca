"""The effects on taxa as a reader gets them: beside prevalences and shares, which they must fit."""

from dataclasses import replace
from functools import reduce
from typing import Any, cast

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.citations import Citation
from metricsdr.data.two_part import FEWEST, TwoPart
from metricsdr.inference.effects.by_level import changes
from metricsdr.inference.effects.settings import Focus, Settings
from metricsdr.inference.effects.taxa.effects import estimated, taxon_effects
from metricsdr.model.bands import Band
from metricsdr.model.constants import LEVEL

UNIT = "Log abundance"
LINDA = Citation(
    "Zhou et al. 2022",
    "Zhou, H., He, K., Chen, J. & Zhang, X. (2022). LinDA: linear models for differential "
    "abundance analysis of microbiome compositional data. Genome Biology 23, 95.",
)
DEFINITION = (
    "A taxon's log fold change is the log ratio of its prevalences plus the change in its mean log "
    f"abundance where present. The reference was the mode of all taxa's changes ({LINDA}), and "
    "chance imbalance that the taxa share was removed by ridge regression on the other taxa. Each "
    "test is of the fold change or the prevalence; for the q-values, each of those and each "
    "direction was weighted by how many other taxa show it."
)


def taxon_band(
    focus: Focus, taxa: TwoPart, settings: list[Settings], by_level: bool
) -> tuple[Band, dict[str, Floats], list[str]]:
    """The band, the table's further columns, and notes.

    With `by_level`, they are the first predictor's changes in each level of the second.
    """
    study, weights = focus.model.study, changes if by_level else Focus.changes
    levels, strata = _cells(focus, settings)
    found = taxon_effects(
        estimated(
            each.model, taxa, weights(each, settings), each.randomisation, _cells(each, settings)[1]
        )
        for each in focus.imputed
    )
    band, amounts = found.band, cast(Any, study.observed).abundances
    columns = {"prevalence_effect": found.prevalence, "abundance_effect": found.abundance}
    columns["direction"] = found.direction
    opposed: np.ndarray = np.zeros(band.estimates.shape, bool)
    if (len(levels) == 1 or by_level) and focus.columns[0] not in study.coding.axes:
        cells = [
            [(levels[0] == k) & (strata == stratum) for k in (level, 0)]
            for level in range(1, len(settings[0].values))
            for stratum in range(len(settings[1].values) if by_level else 1)
        ]
        members = np.array(cells).swapaxes(0, 1)
        means = members / np.maximum(members.sum(axis=2, keepdims=True), 1)
        seen = {"prevalence": np.sign(amounts), "mean_share": amounts / amounts.sum(1)[:, None]}
        signs = np.array([np.sign(band.estimates), found.direction])
        against = np.ones(signs.shape, bool)
        for name, values in seen.items():
            columns[name], columns[f"reference_{name}"] = own, reference = means @ values
            against &= (own - reference) * signs < -1e-12
        opposed = against[0] | against[1]
    notes = _notes(band, found.tested, opposed)
    band = replace(band, errors=band.errors * found.tested)
    return _withheld(band, opposed | ~found.tested), columns, notes


def prevalences(columns: dict[str, Floats], rows: slice) -> list[str] | None:
    """For a picture of one comparison, each taxon's prevalence on its two sides."""
    if "prevalence" not in columns or len(own := columns["prevalence"][rows]) > 1:
        return None
    pairs = zip(columns["reference_prevalence"][rows][0], own[0], strict=True)
    return [f"{before:.0%} → {after:.0%}" for before, after in pairs]


def _cells(focus: Focus, settings: list[Settings]) -> tuple[list[Rows], Rows]:
    """Each sample's level of each predictor, and its cell among those of all but the first."""
    levels = [_levels(focus, *each) for each in zip(focus.columns, settings, strict=True)]
    return levels, reduce(lambda a, b: a * (b.max() + 1) + b, levels[1:], 0 * levels[0])


def _levels(focus: Focus, column: str, settings: Settings) -> Rows:
    """Each sample's level, or −1; for a number, its side of the mean, or the nearest value."""
    own = focus.observed(column)
    if settings.is_factor and focus.is_between:  # the level of which its group has unusually much
        return ((own - own.mean(axis=0)) @ settings.coded.T).argmax(axis=1)
    if settings.is_factor:
        same = (own[:, None] == settings.coded).all(axis=2)
        return np.where(same.any(axis=1), same.argmax(axis=1), -1)
    if len(settings.values) == 2:
        return ((own[:, 0] - own.mean()) * (settings.values[1] - settings.values[0]) > 0) * 1
    return np.abs(own - settings.coded.T).argmin(axis=1)


def _withheld(band: Band, where: np.ndarray) -> Band:
    """With no finding at these places: their p-values are 1, and their intervals reach zero."""
    pvalues: dict[str, Any] = {
        k: np.where(where, 1, getattr(band, k)) for k in ("pvalues", "adjusted", "qvalues")
    }
    least = np.abs(band.estimates) * where
    widths: dict[str, Any] = {
        k: np.maximum(getattr(band, k), least) for k in ("reach", "pointwise")
    }
    return replace(band, **pvalues, **widths)


def _notes(band: Band, tested: np.ndarray, opposed: np.ndarray) -> list[str]:
    notes = []
    if (2 * (band.pvalues <= LEVEL).sum(axis=1) >= np.maximum(tested.sum(axis=1), 1)).any():
        notes.append(
            "There is no stable majority: half of the taxa or more differ from the reference. "
            "Differences between the taxa's effects hold, but their common level is uncertain, and "
            "so is which taxa rise and which fall."
        )
    if count := (opposed & (band.qvalues <= LEVEL)).any(axis=0).sum():
        notes.append(
            f"Of the taxa that change against the reference, {count:,} went the other way in both "
            "prevalence and mean share, and are no finding."
        )
    if count := (~tested.all(axis=0)).sum():
        notes.append(
            f"Not tested, where fewer than {FEWEST} samples have them: {count:,} of the taxa."
        )
    return notes
