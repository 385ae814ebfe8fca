"""The clusters of parts that a predictor changes, each named in words, with a p-value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import fdtrc, fdtri

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.citations import Citation
from metricsdr.core.linear import projected_off
from metricsdr.inference.effects.settings import readable
from metricsdr.model import constants
from metricsdr.model.clusters import Exceedances, forming_level
from metricsdr.model.evidence import independent
from metricsdr.model.mixed_model import Model
from metricsdr.model.null import pvalues_of, tail
from metricsdr.model.outcome import part_runs, varying_parts
from metricsdr.model.scores import Randomisation, Scores
from metricsdr.model.views import Residuals
from metricsdr.spaces.parts import Parts

_MASS = Citation(
    "Maris & Oostenveld 2007",
    "Maris, E. & Oostenveld, R. (2007). Nonparametric statistical testing of EEG- and MEG-data. "
    "Journal of Neuroscience Methods 164, 177–190.",
)
_NETWORK_BASED = Citation(
    "Zalesky et al. 2010",
    "Zalesky, A., Fornito, A. & Bullmore, E. T. (2010). Network-based statistic: identifying "
    "differences in brain networks. NeuroImage 53, 1197–1207.",
)


@dataclass(frozen=True, eq=False)
class Clustering:
    """The large statistics of `each` estimate, which its band fills in; and any F test of all."""

    parts: Parts
    level: float  # of the parts that join
    each: list[Exceedances]
    joint: "_JointTest | None"

    @classmethod
    def of(
        cls,
        model: Model,
        parts: Parts,
        weights: Floats,
        scheme: Randomisation,
        threshold: float | None,
        are_one_term: bool,
    ) -> Self:
        freedom = min(model.freedom, scheme.units.count - 1)
        level, joint = forming_level(parts, freedom, threshold), None
        # Only the bands allow for taxa's closure, curves' gaps and imputed predictors.
        is_plain = parts.amounts is None and parts.completion is None and model.study.gaps is None
        if weights.shape[1] > 1 and are_one_term and is_plain and len(varying_parts(parts.values)):
            joint = _joint_test(model, parts, weights, scheme, level)
        rows = weights.T if joint is None or parts.noun == "edge" else ()
        each = [passing for _ in rows if (passing := Exceedances.of(parts, level))]
        return cls(parts, level, each, joint)

    def joint_columns(self, floor: float) -> dict[str, Floats]:
        if (joint := self.joint) is None:
            return {}
        columns = {"joint_pvalue": joint.pvalues, "joint_adjusted": joint.adjusted.clip(floor)}
        return {name: np.tile(it, (joint.n_rows, 1)) for name, it in columns.items()}

    def tables(self, levels: Sequence[str], floor: float) -> dict[str, Any]:
        """The attributes of `PartEffects`. No p-value is below the `floor`."""
        table = members = components = component_of = None
        if self.each:
            table, members = _table(self.parts, self.each, levels, floor)
        if table is not None and self.parts.noun == "edge":
            components = table.drop(columns=["where", "mass"]).rename(columns={"size": "edges"})
            components, component_of = components.rename_axis("component"), members
        if self.joint and self.joint.passing:
            table, members = _table(self.parts, [self.joint.passing], (), floor)
            members = members.repeat(self.joint.n_rows, axis=0)
        sets = {"clusters": table, "cluster_of": members}
        return sets | {"components": components, "component_of": component_of}

    @property
    def citations(self) -> list[Citation]:
        citation = _MASS if self.parts.ends is None else _NETWORK_BASED
        return [citation] * (self.parts.junctions is not None)

    @property
    def method(self) -> str:
        statistic = "F" if self.joint else "z²"
        return "".join(
            f" Neighbouring {self.parts.plural} with p < {self.level:.2g} formed "
            f"clusters, each judged by its sum of {statistic} against the largest in each draw "
            f"({citation})."
            for citation in self.citations
        )


def _table(
    parts: Parts, passing: list[Exceedances], levels: Sequence[str], floor: float
) -> tuple[pd.DataFrame, Rows]:
    """The clusters, heaviest first and numbered from 1; and each level's parts' clusters, or 0.

    Each is judged against the heaviest of any level in each draw.
    """
    largest, members, masses = zip(*(each.clusters() for each in passing), strict=True)
    counts, mass = [len(each) for each in masses], np.concatenate(masses)
    order = np.argsort(-np.abs(mass), kind="stable")
    numbers = np.split(order.argsort() + 1, np.cumsum(counts)[:-1])
    numbered = np.array([np.r_[own, 0][of] for own, of in zip(numbers, members, strict=True)])
    places = pd.Series(flat := numbered.ravel()).groupby(flat).indices
    chosen = [places[k + 1] % len(parts.labels) for k in range(len(mass))]
    heaviest = np.r_[np.inf, np.max(largest, axis=0)[1:]]
    columns = {"level": np.repeat(levels, counts)[order]} if levels else {}
    if passing[0].width == 1:
        columns["direction"] = np.where(mass[order] > 0, "higher", "lower")
    columns |= {
        "where": np.array([_in_words(parts, each) for each in chosen], dtype=str),
        "size": np.array(list(map(len, chosen)), dtype=int),
        **_extents(parts, chosen),
        "mass": np.abs(mass[order]),
        "pvalue": pvalues_of(heaviest, np.abs(mass[order])).clip(floor),
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, len(mass) + 1, name="cluster")), numbered


def _extents(parts: Parts, chosen: list[Rows]) -> dict[str, np.ndarray]:
    if parts.ends is not None:
        return {"nodes": np.array([len(np.unique(parts.ends[each])) for each in chosen], int)}
    times = parts.labels.to_numpy() if parts.sites is None else parts.sites.times
    if times is None:
        return {}
    steps = [each % len(times) for each in chosen]
    return {"start": times[[it.min() for it in steps]], "end": times[[it.max() for it in steps]]}


def _in_words(parts: Parts, chosen: Rows) -> str:
    if len(chosen) == 1 and parts.positions is None:
        return str(parts.labels[chosen[0]])
    if parts.ends is not None and parts.nodes is not None:
        nodes = _busiest(parts.ends[chosen].ravel(), parts.nodes, "nodes")
        return f"{len(chosen):,} {parts.plural} among {nodes}"
    if parts.sites is None:
        return _window(parts, parts.labels[chosen[[0, -1]]])
    sites, steps = np.divmod(chosen, parts.sites.shape[1])
    where, times = _busiest(sites, parts.sites.names, "sites"), parts.sites.times
    if times is None:
        return where
    return f"{where}, {_window(parts, pd.Index(times[[steps.min(), steps.max()]]))}"


def _busiest(numbers: Rows, names: list[str], plural: str) -> str:
    """Such as "9 nodes (A, B, C and others)", with the most frequent first."""
    found, counts = np.unique(numbers, return_counts=True)
    first = ", ".join(names[k] for k in found[np.argsort(-counts, kind="stable")[:3]])
    return f"{len(found):,} {plural} ({first} and others)" if len(found) > 3 else first


def _window(parts: Parts, ends: pd.Index) -> str:
    """Such as "124-251 ms" along the axis "Time (ms)", or "hour 7-9" along the axis "Hour"."""
    if isinstance(ends, pd.DatetimeIndex):
        return " to ".join(ends.astype(str).unique())
    span = (" to " if ends[0] < 0 else "-").join(dict.fromkeys(readable(tuple(ends))))
    return parts.place(span)


class _JointTest(NamedTuple):
    pvalues: Floats
    adjusted: Floats
    passing: Exceedances | None
    n_rows: int


def _joint_test(
    model: Model, parts: Parts, weights: Floats, scheme: Randomisation, level: float
) -> _JointTest:
    """Each part's robust F test of all these contrasts, under the model in which they are zero."""
    span, values = independent(weights), parts.values
    scores = Scores(span, projected_off(model.regression.basis, span), scheme, model.null)
    left, width = Residuals(model, span, model.scatter), span.shape[1]
    sample = evenly(varying_parts(values), constants.MOST_AXES)
    freedom = max(scores.freedom - width, 1)
    if passing := Exceedances.of(parts, level, width):
        passing = replace(passing, bar=fdtri(width, freedom, 1 - level))
    seen, largest, pool = np.zeros(values.shape[1]), np.zeros(model.null.count + 1), []
    for numbers, _, block in part_runs(values):
        F = scores.studentised(scores.sums(left.of_columns(block))[0])
        seen[numbers], largest = F[0], np.maximum(largest, F.max(axis=1))
        pool.append(F[1:, np.isin(numbers, sample)].ravel())
        if passing:
            passing.add(numbers, F)
    own = np.maximum(fdtrc(width, freedom, seen), tail(np.concatenate(pool), seen))
    own = np.minimum(own, tail(largest, seen))
    return _JointTest(own, np.maximum(pvalues_of(largest, seen), own), passing, weights.shape[1])
