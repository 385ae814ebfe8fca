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
from metricsdr.plots.edges import MOST_CHORDS
from metricsdr.plots.maps import over_sites
from metricsdr.plots.style import title_legend
from metricsdr.report import words
from metricsdr.report.figures import Picture
from metricsdr.report.record import Record
from metricsdr.report.section import Facts
from metricsdr.report.sections.along import VISIBLE, observed
from metricsdr.report.steps import binned_share
from metricsdr.report.words import series
from metricsdr.spaces.distributions import Distributions


def pictures(record: Record, predictor: str, changes: list[Facts]) -> Iterator[Picture]:
    result = record.part_effects.get(predictor)
    if predictor not in record.study.predictors:  # an interaction, or the groups' means
        yield from _effect_pictures(result, changes) if result else ()
        yield from _coarser_pictures(record, predictor, changes)
        return
    if result and not result.is_located and predictor not in record.study.coding.axes:
        yield observed(record, _column(record, predictor), "ordination")  # thinly spread change
        yield from _effect_pictures(result, changes)
        yield from _coarser_pictures(record, predictor, changes)
        if result.parts.positions is not None and (fitted := record.fitted.get(predictor)):
            yield _fitted_picture(record, fitted)  # which shows an effect that turns back
        return
    if result:
        yield from _effect_pictures(result, changes)
    yield from _coarser_pictures(record, predictor, changes)
    if fitted := record.fitted.get(predictor):
        yield _fitted_picture(record, fitted)
        if record.Y.picture == "ridgelines":
            yield Picture(partial(_densities, fitted), "The same, as smoothed densities.")
    yield from _as_observed(record, predictor)


def _coarser_pictures(record: Record, predictor: str, changes: list[Facts]) -> Iterator[Picture]:
    if nodes := record.node_effects.get(predictor):
        yield Picture(nodes.plot, f"The change in the nodes' strengths {nodes.contrast}.", 3.8)
    if blocks := record.block_effects.get(predictor):
        for change in changes:
            caption = f"The change within and between the blocks {change['comparison']}."
            yield Picture(partial(blocks.plot, level=change["level"]), caption, 4.2)


def _fitted_picture(record: Record, fitted: FittedObjects) -> Picture:
    by = f"by {fitted.predictor}, with the other predictors averaged over"
    return Picture(fitted.plot, f"The fitted {record.noun} {by}, and a simultaneous 95% band.")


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


def _as_observed(record: Record, predictor: str) -> Iterator[Picture]:
    """Only where the predictor shows by itself. Otherwise the others hide or reverse its effect."""
    if predictor in record.study.coding.axes:
        return
    column, alone = _column(record, predictor), record.ranking.get("alone", {}).get(predictor, 1)
    is_wanted = column.dtype == "category" or predictor == record.focus[0]
    if predictor in record.part_effects and (alone < VISIBLE or not is_wanted):
        return
    if record.Y.picture != "ridgelines" or predictor not in record.fitted:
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
        shaded = " Clear clusters are shaded." * bool(clustered.any() and not parts.sites)
        yield Picture(result.plot, f"The change {which} {result.contrast}{band}.{shaded}")
        return
    for change in changes:
        k = result.levels.index(change["level"]) if result.levels else 0
        if count := int((shown := result.found[k] | (clustered[k] > 0)).sum()):
            largest = f"{MOST_CHORDS} largest of the " * (count > MOST_CHORDS)
            which = words.count(count, "clear change")
            if clustered[k].any():
                which = f"changes in {words.count(count, 'edge')}, clear alone or as a cluster,"
            caption = (
                f"The {largest}{which} {change['comparison']}. Nodes lie in their order around "
                "the circle, and a wider edge changes more."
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
