"""The pictures of what one predictor changes."""

from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from metricsdr import plots
from metricsdr.data.predictors import as_frame
from metricsdr.inference.effects.fitted import FittedObjects
from metricsdr.inference.effects.parts import PartEffects
from metricsdr.model.outcome import varying_parts
from metricsdr.plots.edges import MOST_CHORDS
from metricsdr.plots.maps import over_sites
from metricsdr.plots.parts import shade
from metricsdr.plots.style import MOST_ROWS, title_legend
from metricsdr.report import words
from metricsdr.report.figures import Picture
from metricsdr.report.record import Record
from metricsdr.report.section import Facts
from metricsdr.report.sections.along import VISIBLE, observed
from metricsdr.report.steps import binned_share
from metricsdr.report.words import series
from metricsdr.spaces.distributions import Distributions


def pictures(record: Record, predictor: str, changes: list[Facts]) -> Iterator[Picture]:
    """The one that shows the finding best comes first."""
    result, fitted = record.part_effects.get(predictor), record.fitted.get(predictor)
    effects = list(_effect_pictures(result, changes)) if result else []
    if predictor not in (record.lead, record.focus[0], *record.findings):
        yield from effects[:1]
        return
    effects += _coarser_pictures(record, predictor, changes)
    if predictor not in record.study.predictors or predictor in record.study.coding.axes:
        yield from [_courses(record, predictor, fitted)] if fitted and ":" in predictor else ()
        yield from effects
        return
    column = _column(record, predictor)
    in_order = bool(result and result.parts.positions is not None)
    has_map = not result or (not in_order and len(result.parts.labels) > 2)
    ordination = [observed(record, column, "ordination")] * has_map
    means = [_fitted_picture(record, fitted, result)] if fitted else []
    if not in_order and not (result and result.is_located):  # a change that is thinly spread
        yield from ordination + effects
    elif result and in_order and not result.parts.rising and column.dtype == "category":
        yield from means + effects
    else:
        yield from effects + means + ordination * (predictor == record.focus[0])
    if fitted and record.Y.picture == "ridgelines" and predictor == record.focus[0]:
        yield Picture(
            partial(_densities, fitted), "The fitted distributions, as smoothed densities."
        )
    if predictor in record.findings:
        yield from _as_observed(record, column)


def _courses(record: Record, interaction: str, fitted: FittedObjects) -> Picture:
    """Of the first summary in which the interaction is clear, or else of the clearest part."""
    results = record.summary_effects if fitted.parts.units else record.part_effects
    result, by = results[interaction], " over ".join(fitted.predictor.split(":"))
    clarity = np.nan_to_num(np.abs(result.effect) / (result.se + 1e-300)) * result.found
    clarity = result.found if fitted.parts.units else clarity
    first = varying_parts(result.parts.values)[0]
    k = clarity.max(axis=0).argmax() if clarity.any() else first
    which = f", in a {result.parts.noun} where they clearly part" * bool(clarity.any())
    caption = f"The fitted means by {by}{which}, each with its 95% interval."
    return Picture(partial(fitted.plot, part=fitted.parts.labels[k]), caption)


def _coarser_pictures(record: Record, predictor: str, changes: list[Facts]) -> Iterator[Picture]:
    if nodes := record.node_effects.get(predictor):
        yield Picture(nodes.plot, f"The change in the nodes' strengths {nodes.contrast}.", 3.8)
    if blocks := record.block_effects.get(predictor):
        for change in changes:
            caption = f"The change within and between the blocks {change['comparison']}."
            yield Picture(partial(blocks.plot, level=change["level"]), caption, 4.2)


def _fitted_picture(record: Record, fitted: FittedObjects, result: PartEffects | None) -> Picture:
    by = f"by {fitted.predictor}, with the other predictors averaged over"
    caption = f"The fitted {record.noun} {by}, and a simultaneous 95% band."
    if result is None or not _is_shaded(result):
        return Picture(fitted.plot, caption)

    def draw(ax: Any) -> None:
        shade(fitted.plot(ax), np.asarray(result.parts.positions), result.clustered > 0)
        title_legend(ax, fitted.predictor)

    return Picture(draw, f"{caption} Clear clusters are shaded.")


def _is_shaded(result: PartEffects) -> bool:
    parts = result.parts
    return parts.positions is not None and not parts.rising and bool(result.clustered.any())


def _densities(fitted: FittedObjects, ax: Any) -> None:
    plots.densities(cast(Distributions, fitted.objects), fitted.names, ax)
    title_legend(ax, fitted.predictor)


def _column(record: Record, predictor: str) -> pd.Series:
    """For a picture, in which a number with two values is a factor."""
    coding, column = record.study.coding, as_frame(record.study.table)[predictor]
    column = column.reset_index(drop=True)
    if coding.levels_of(predictor):
        return column.astype("category")
    column = column.astype(float)
    return column.map("{:g}".format).astype("category") if column.nunique() == 2 else column


def _as_observed(record: Record, column: pd.Series) -> Iterator[Picture]:
    """Only where the predictor shows by itself. Otherwise the others hide or reverse its effect."""
    predictor = str(column.name)
    alone = record.ranking.get("alone", {}).get(predictor, 1)
    if alone < VISIBLE or not (column.dtype == "category" or predictor == record.focus[0]):
        return
    if record.Y.picture in ("curves", "networks", "clouds"):
        yield observed(record, column)
    if record.summaries is None or not record.Y.part_nouns:
        return
    first, confounders = record.summaries.iloc[:, 0], series(record.study.confounders)
    index = pd.factorize(column[first.index], sort=True)[0]
    if binned_share(index.astype(float), first.rank().to_numpy()[:, None]) >= VISIBLE:
        name = first.name + f", adjusted for {confounders}," * bool(confounders)
        caption = f"{name} against {predictor}. The other predictors vary too."
        yield Picture(partial(plots.trend, column[first.index], first), caption)


def _effect_pictures(result: PartEffects, changes: list[Facts]) -> Iterator[Picture]:
    parts, clustered = result.parts, result.clustered
    if parts.noun != "edge" or not result.is_located:
        yield from _window_of_map(result)
        which = f"at each {parts.noun}" if parts.positions is not None else f"in the {parts.plural}"
        band = "" if parts.sites else ", with a simultaneous 95% band"
        rows = (
            0 if parts.positions is not None or parts.sites else min(len(parts.labels), MOST_ROWS)
        )
        height = max(1.8 + 0.17 * rows, Picture.height)
        shaded = " Clear clusters are shaded." * _is_shaded(result)
        yield Picture(result.plot, f"The change {which} {result.contrast}{band}.{shaded}", height)
        return
    for change in changes:
        k = result.levels.index(change["level"]) if result.levels else 0
        if count := int((shown := result.found[k] | (clustered[k] > 0)).sum()):
            largest = f"{MOST_CHORDS} largest of the " * (count > MOST_CHORDS)
            which = words.count(count, "clear change")
            if clustered[k].any():
                which = f"changes in {words.count(count, 'edge')}, clear alone or as a cluster,"
            where = "in their order around the circle"
            where = where if parts.coordinates is None else "at their positions, seen from above"
            caption = (
                f"The {largest}{which} {change['comparison']}. Nodes lie {where}, and a wider edge "
                "changes more."
            )
            yield Picture(partial(plots.changed_edges, parts, result.effect[k] * shown), caption, 4)


def _window_of_map(result: PartEffects) -> Iterator[Picture]:
    """The mean change at each site, during the heaviest cluster."""
    sites, heaviest = result.parts.sites, result.clustered == 1
    if not sites or sites.times is None or sites.coordinates is None or not heaviest.any():
        return
    k = np.abs(result.effect * heaviest).sum(axis=1).argmax()
    inside = heaviest[k].reshape(sites.shape)
    means = result.effect[k].reshape(sites.shape)[:, inside.any(axis=0)].mean(axis=1)
    draw = partial(over_sites, sites, means, inside.any(axis=1), f"{result.parts.unit}: change")
    level = f"in {result.levels[k]} " if result.levels else ""
    where = cast(pd.DataFrame, result.clusters).loc[1, "where"]
    caption = f"The mean change {level}{result.contrast}, during the cluster at {where}."
    yield Picture(draw, caption, 4)
