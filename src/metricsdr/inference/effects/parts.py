"""What does a predictor do to each quantile, time, edge, node, taxon or entry?"""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.citations import Citation
from metricsdr.core.errors import InputError, Option, require_choice, require_count
from metricsdr.inference.effects import by_level
from metricsdr.inference.effects.clusters import Clustering
from metricsdr.inference.effects.settings import PERCENTILES, Focus, Settings, readable
from metricsdr.inference.effects.summaries import summaries_of
from metricsdr.inference.effects.taxa import table as taxa
from metricsdr.model.bands import CITATION, Band, simultaneous_band
from metricsdr.model.constants import LEVEL
from metricsdr.model.mixed_model import Model
from metricsdr.spaces.parts import Parts

_ROWS_SHOWN = 8


@dataclass(frozen=True, repr=False, eq=False)
class PartEffects:
    """What `part_effects` returns. The arrays have a row for each level and a column for each part.

    Attributes
    ----------
    predictor : str
    parts : Parts
    levels : tuple of str
        The levels that are compared with the first. A number has none, and one row, unless its
        effect turns back: the turning point and the far end are then its levels.
    contrast : str
        What the effect is, in words.
    compared : tuple or None
        The values of the predictor: the effect is the change from the first.
    effect, lower, upper : array
        In the parts' own units. The band covers all the effects at once, 95 times in 100.
        They are NaN at times when the curves of a compared level have no data.
    se, pointwise_lower, pointwise_upper, pvalues : array
        Each part's own standard error, 95% interval and p-value.
    adjusted, qvalues : array
        P-values that control the chance of any false part, and the share of false ones. Unless the
        predictor's own test rejects, they are at least its p-value, and the band holds zero.
    clusters : DataFrame or None
        Sets of neighbouring parts that change together, with family-wise p-values. Several levels
        share one F test; otherwise each set has a direction.
    components : DataFrame or None
        For edges, the connected sets that change in one direction, level by level.
    cluster_of, component_of : array or None
        The number of each part's set, or 0.
    method : str
    notes : tuple of str
    beside : dict of arrays
        The table's further columns: for taxa, for the test that effects differ `by` a factor, and
        `joint_pvalue` and `joint_adjusted`, of one F test of all levels in each part.
    """

    predictor: str
    parts: Parts
    levels: tuple[str, ...]
    contrast: str
    compared: tuple[Any, ...] | None
    effect: Floats
    lower: Floats
    upper: Floats
    se: Floats
    pointwise_lower: Floats
    pointwise_upper: Floats
    pvalues: Floats
    adjusted: Floats
    qvalues: Floats
    clusters: pd.DataFrame | None
    cluster_of: Rows | None
    components: pd.DataFrame | None
    component_of: Rows | None
    method: str
    citations: tuple[Citation, ...]
    notes: tuple[str, ...]
    beside: dict[str, Floats] = field(default_factory=dict)

    @property
    def found(self) -> np.ndarray:
        """Where `adjusted` is at most 0.05: the band misses zero, or a prevalence changes."""
        return self.adjusted <= LEVEL

    @property
    def direction(self) -> Floats:
        """The sign of each effect; for a taxon, of its prevalence's, if that is the clearer."""
        return self.beside.get("direction", np.sign(self.effect))

    @property
    def clustered(self) -> Rows:
        """The number of each part's cluster if that is clear, and otherwise 0."""
        if self.clusters is None or self.cluster_of is None:
            return np.zeros(self.effect.shape, np.intp)
        return self.cluster_of * np.r_[False, self.clusters["pvalue"] <= LEVEL][self.cluster_of]

    @property
    def is_located(self) -> bool:
        """Whether any part or cluster is clear."""
        return bool(self.found.any() or self.clustered.any())

    def table(self) -> pd.DataFrame:
        """A row for each part, level by level. A part in no set has `cluster` 0."""
        columns = {"effect": self.effect, "lower": self.lower, "upper": self.upper}
        columns |= {"adjusted": self.adjusted, "qvalue": self.qvalues}
        extra = {} if self.component_of is None else {"component": self.component_of}
        own = {"se": self.se, "pvalue": self.pvalues}
        own |= {"pointwise_lower": self.pointwise_lower, "pointwise_upper": self.pointwise_upper}
        sets = {} if self.cluster_of is None else {"cluster": self.cluster_of}
        table = by_part(self.parts, columns | extra | own | sets | self.beside)
        if self.parts.units:
            table["unit"] = np.tile(self.parts.units, len(self.effect))
        if self.levels:
            table.insert(0, "level", np.repeat(self.levels, len(self.parts.labels)))
        return table

    def plot(self, ax: Any = None, level: str | None = None, most: int | None = None) -> Any:
        """The effects with their band: of one `level`, or all. `most` lists that many parts."""
        from metricsdr.plots.parts import over_parts

        rows, first = slice(None), None
        if level is not None:
            require_choice("level", level, self.levels)
            rows = slice(k := self.levels.index(level), k + 1)
            first = k + 1 if len(self.levels) > 1 else None
        names, contrast = self.levels[rows], self.contrast
        if len(names) == 1:
            contrast = (
                f"in {names[0]} against {self.compared[0]}" if self.compared else f"in {names[0]}"
            )
        unit, scale = self.parts.unit, np.ones(1)
        if self.parts.units:  # which differ, and so cannot share an axis
            unit, scale = "Standard deviations", self.parts.values.std(axis=0) + 1e-300
        return over_parts(
            self.parts,
            self.effect[rows] / scale,
            self.lower[rows] / scale,
            self.upper[rows] / scale,
            ax,
            label=f"{unit}: change\n{contrast}",
            names=names if len(names) > 1 else (),
            first=first,
            starred=self.qvalues[rows] <= LEVEL,
            adjusted=self.adjusted[rows] if self.parts.amounts is not None else None,
            beside=taxa.prevalences(self.beside, rows),
            clusters=None if self.parts.rising else self.clustered[rows],  # it would span them all
            most=most and require_count("most", most),
        )

    def __repr__(self) -> str:
        found, count = self.found.any(axis=0).sum(), len(self.parts.labels)
        clear = "the band misses zero at" if self.parts.amounts is None else "a clear change in"
        title = (
            f"Effects of {self.predictor} on {count:,} {self.parts.plural}, {self.contrast}: "
            f"{clear} {found:,}{' in some level' * (len(self.levels) > 1)}. "
            "The clearest:"
        )
        clarity = np.abs(self.effect) / (self.upper - self.lower + 1e-300)
        table = self.table().iloc[
            np.lexsort([-clarity.ravel(), self.pvalues.ravel()])[:_ROWS_SHOWN]
        ]
        table = table.drop(columns=["pointwise_lower", "pointwise_upper"])
        lines = [title, table.to_string(float_format="{:.3g}".format)]
        if self.clusters is not None and len(sets := self.clusters[self.clusters.pvalue <= LEVEL]):
            lines += ["Clusters:", sets.to_string(float_format="{:.3g}".format)]
        return "\n".join([*lines, *self.notes])


def by_part(parts: Parts, columns: dict[str, Any]) -> pd.DataFrame:
    """Arrays with a column for each part, row after row."""
    count = len(next(iter(columns.values())))
    labels = parts.labels.append([parts.labels] * (count - 1))
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, labels)


def parts_of(model: Model, noun: str | None, weights: Floats) -> Parts:
    if noun == "summary":
        return summaries_of(model, weights)
    if (
        parts := model.outcome.parts
        if noun in (None, *model.study.Y.part_nouns[:1])
        else model.study.Y.parts(noun)
    ) is None:
        raise InputError(
            f"These {model.study.Y.noun} have only distances, and no parts. Use effects, "
            "contrasts, FrechetRegression or ",
            Option("parts", "summary"),
            ".",
        )
    return parts


def part_effects_in(
    focus: Focus,
    noun: str | None,
    values: Any,
    threshold: float | None,
    by: str | int | None = None,
) -> PartEffects:
    if threshold is not None and not 1 <= threshold < np.inf:
        raise InputError(Option("threshold", threshold), " must be a size of t, of at least 1.")
    comparing = _interaction if len(focus.columns) > 1 else _comparison
    settings, levels, contrast, compared = comparing(focus, values)
    gate = focus.evidence.pvalue()
    if by is not None:
        focus, settings = by_level.crossed(focus, settings[0], by)
        _interaction(focus, None)  # which requires every combination
        levels, contrast = by_level.names(levels, contrast, focus.columns[1], settings[1])
        gate, compared = min(gate, focus.evidence.pvalue()), None
    changes = Focus.changes if by is None else by_level.changes
    weights = changes(focus, settings)

    def own_band(each: Focus) -> Band:
        own = parts_of(each.model, noun, rows := changes(each, settings))
        scheme = each.randomisation
        return simultaneous_band(each.model, own.values, rows, scheme, completion=own.completion)

    model, parts, scheme = focus.model, parts_of(focus.model, noun, weights), focus.randomisation
    floor, citations = gate * (gate > LEVEL), [CITATION]
    sets = Clustering.of(model, parts, weights, scheme, threshold, by is None)
    if parts.amounts is not None and (two_part := model.outcome.taxa) is not None:
        model.study.dependence.refuse_survey("The test of each taxon")
        band, columns, notes = taxa.taxon_band(focus, two_part, settings, by is not None)
        parts = replace(parts, unit=taxa.UNIT, definition=taxa.DEFINITION)
        citations += [taxa.LINDA]
    else:
        columns, notes, pooled = sets.joint_columns(floor), [], focus.pooled(own_band)
        band = simultaneous_band(
            model, parts.values, weights, scheme, sets.each, parts.completion, combined=pooled
        )
    if by is not None:
        columns |= by_level.heterogeneity(band, len(settings[1].values))
        notes += [by_level.note(focus)]
    lower, upper = band.estimates - band.reach, band.estimates + band.reach
    # A part is a finding only if its predictor is one, as in a closed test.
    if gate > LEVEL:
        lower, upper = lower.clip(max=0), upper.clip(0)
    method = band_method(focus, parts, f"Effects on each {parts.noun}")
    method += f" The q-values are Benjamini and Hochberg's.{sets.method}"
    constant = int((np.ptp(parts.values, axis=0) == 0).sum())
    note = f"{constant:,} {parts.plural} are the same in every subject, and show no effect."
    return PartEffects(
        predictor=focus.name,
        parts=parts,
        levels=levels,
        contrast=contrast,
        compared=compared,
        effect=band.estimates,
        lower=lower,
        upper=upper,
        se=band.errors,
        pointwise_lower=band.estimates - band.pointwise,
        pointwise_upper=band.estimates + band.pointwise,
        pvalues=band.pvalues,
        adjusted=band.adjusted.clip(floor),
        qvalues=band.qvalues.clip(floor),
        **sets.tables(levels, floor),
        method=method,
        citations=(*citations, *sets.citations),
        notes=(*model.notes, *settings[0].notes, *[note] * (constant > 1), *notes),
        beside=columns,
    )


def band_method(focus: Focus, parts: Parts, noun: str) -> str:
    return (
        f"{parts.definition} {noun} came from the same model. Simultaneous 95% bands are from "
        f"the largest robust t statistic ({CITATION}), in {focus.model.null.count:,} "
        f"{focus.randomisation.phrase}."
    ).lstrip()


Comparison = tuple[list[Settings], tuple[str, ...], str, tuple[Any, ...] | None]


def _comparison(focus: Focus, values: Any) -> Comparison:
    """The settings; the names of all but the first; and the comparison in words and as values."""
    settings, column = focus.settings(values), focus.columns[0]
    name = f"the group's mean {column}" if focus.is_between else column
    count = len(settings.values)
    if values is not None and (
        len(set(settings.values)) < max(count, 2) or (count > 2 and not settings.is_factor)
    ):
        wanted = "two or more different levels" if settings.is_factor else "two different numbers"
        raise InputError(Option("values", values), f" must hold {wanted}.")
    if column in focus.model.study.coding.axes:
        words = f"for one standard deviation along each axis of {name}"
        return [settings], settings.values[1:], words, None
    if settings.is_factor:
        return (
            [settings],
            settings.values[1:],
            f"against {name} {settings.values[0]}",
            settings.values,
        )
    if values is None and focus.model.design.linear and _is_straight(focus):
        return [_one_unit(settings)], (), f"for one unit more of {name}", None
    ends = settings.values[0], settings.values[-1]
    if values is None and (turn := _turning_point(focus)) is not None:
        low, *levels = readable(three := (ends[0], turn, ends[1]))
        words = (
            f"as {name} goes from {low} to {levels[0]}, where the effect turns, and to {levels[1]}"
        )
        return [Settings.of_numbers(three)], tuple(levels), words, three
    words = "as {} goes from {} to {}".format(name, *readable(ends))
    return [Settings.of_numbers(ends, settings.notes)], (), words, ends


def _is_straight(focus: Focus) -> bool:
    """Whether its terms change alike for every unit of it, as log(dose) or a spline do not."""
    x = focus.observed(focus.columns[0])
    bends = focus.weights(
        [Settings.of_numbers(np.linspace(x.min(), x.max(), 4))],
        np.array([[0, -1, 1, 0, 0], [0, 1, -2, 1, 0], [0, 0, 1, -2, 1]]),
    )
    return bool(np.abs(bends[:, 1:]).max() <= 1e-6 * np.abs(bends[:, 0]).max())


def _one_unit(settings: Settings) -> Settings:
    return Settings.of_numbers([settings.values[0], settings.values[0] + 1])


def _turning_point(focus: Focus) -> float | None:
    """The decile at which a clear effect has gone farthest, if it then comes over half way back."""
    deciles, model = focus.percentiles(focus.columns[0], PERCENTILES), focus.model
    if len(deciles) < 3 or focus.evidence.pvalue() > LEVEL:
        return None
    path = np.pad(
        focus.changes([Settings.of_numbers(deciles)]).T @ model.whitened, [(1, 0), (0, 0)]
    )
    out, back = (np.linalg.norm(path - end, axis=1) for end in path[[0, -1]])
    turn = (out + back).argmax()
    return float(deciles[turn]) if out[turn] + back[turn] > 2 * out[-1] * (1 + 1e-9) else None


def _interaction(focus: Focus, values: Any) -> Comparison:
    """Each level of a factor against its first, and a number for one unit."""
    if values is not None:
        raise InputError("An interaction has all its levels. Leave out ", Option("values"), ".")
    each = [focus.settings(None, column) for column in focus.columns]
    pairs = zip(each, focus.columns, strict=True)
    levels = tuple(
        map(" × ".join, product(*(s.values[1:] if s.is_factor else [c] for s, c in pairs)))
    )
    if sum(term.width for term in focus.terms) < len(levels):
        raise InputError(f"The interaction {focus.name} needs subjects in every combination.")
    words = f"beyond the separate effects of {' and '.join(focus.columns)}"
    return [s if s.is_factor else _one_unit(s) for s in each], levels, words, None
