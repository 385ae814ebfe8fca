"""A paper's first table: the predictors, in each level of the factor of interest."""

from collections.abc import Iterator

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import listing
from metricsdr.data.study import Study
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.words import number, percent

_MOST_LEVELS, _MOST_PREDICTORS = 8, 30  # for a table that fits a page; it names those left out


def _values(study: Study, name: str) -> Floats:
    """The numbers, or each level's position. What was imputed is missing again."""
    coded = study.coded(name)
    values = coded @ np.arange(1.0, coded.shape[1] + 1)
    lacking = study.gaps is not None and name in study.gaps and study.gaps[name].to_numpy()
    return np.where(lacking, np.nan, values)


def _cells(values: Floats, weights: Floats, levels: tuple[str, ...]) -> list[str]:
    if not weights.any():
        return ["n/a"] * max(len(levels), 1)
    if levels:
        each = (weights * (values == k) for k in range(len(levels)))
        return [f"{np.count_nonzero(it):,} ({percent(it.sum() / weights.sum())})" for it in each]
    values, weights = values[weights > 0], weights[weights > 0]
    sd = float(np.sqrt(np.cov(values, aweights=weights))) if len(values) > 1 else None
    return [f"{number(float(np.average(values, weights=weights)))} ({number(sd)})"]


def _rows(
    record: Record, columns: list[np.ndarray], names: list[str]
) -> Iterator[tuple[str, list[str]]]:
    study, groups = record.tested, record.fit.model.design.strata.finest
    weights = (
        np.ones(len(study.Y)) if study.dependence.weights is None else study.dependence.weights
    )
    yield f"{record.row_noun.title()}s", [f"{it.sum():,}" for it in columns]
    once = columns
    if groups is not None and record.n_groups:
        firsts = (np.unique(np.where(it, groups.codes, -1), return_index=True)[1] for it in columns)
        once = [it & np.isin(np.arange(len(it)), k) for it, k in zip(columns, firsts, strict=True)]
        yield "Groups", [f"{it.sum():,}" for it in once]
    for name in names:
        values, levels = _values(study, name), study.coding.levels_of(name) or ()
        is_trait = groups is not None and groups.contain(study.coded(name)).all()
        counted = (it & ~np.isnan(values) for it in (once if is_trait else columns))
        cells = zip(*(_cells(values, weights * it, levels) for it in counted), strict=True)
        labels = [f"{name}: {level}" for level in levels] or [name]
        yield from zip(labels, map(list, cells), strict=True)


def table(record: Record, subsets: dict[str, np.ndarray], by: str | None = None) -> Facts:
    """Of all the rows, and of each subset. The factor `by` that makes them needs no rows."""
    columns = {"All": np.ones(len(record.tested.Y), bool)} | subsets
    study, coding = record.tested, record.tested.coding
    names = [it for it in (*study.predictors, *study.confounders) if it not in (by, *coding.axes)]
    listed = [
        it for it in names[:_MOST_PREDICTORS] if len(coding.levels_of(it) or ()) <= _MOST_LEVELS
    ]
    return {
        "columns": list(columns),
        "rows": list(_rows(record, list(columns.values()), listed)),
        "unlisted": listing(it for it in names if it not in listed),
    }


def _content(record: Record, facts: Facts) -> Facts:
    study = record.tested
    for name in [it for it in record.of_interest if it in study.predictors][:1]:
        if 0 < len(levels := study.coding.levels_of(name) or ()) <= _MOST_LEVELS:
            subsets = {f"{name}: {it}": _values(study, name) == k for k, it in enumerate(levels)}
            return table(record, subsets, name)
    return table(record, {})


SECTION = Section("sample", "Sample", is_shown=lambda record: record.has_fit, content=_content)
