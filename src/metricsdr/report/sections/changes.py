"""What changes in the object, with each predictor that matters most?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from metricsdr.core.citations import Citation
from metricsdr.inference.effects.fitted import FittedObjects
from metricsdr.inference.effects.parts import PartEffects
from metricsdr.inference.effects.settings import readable
from metricsdr.model.constants import LEVEL
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.sections.along import leads, place, unit
from metricsdr.report.sections.change_pictures import pictures
from metricsdr.report.words import count, number, pvalue, series

_COLUMNS = ["comparison", "part", "effect", "lower", "upper", "adjusted", "qvalue"]
_MOST_LISTED, _MOST_LEVELS = 10, 4


def _results(record: Record) -> list[PartEffects]:
    by_parts = record.part_effects, record.node_effects, record.block_effects
    return [result for each in by_parts for result in each.values()]


def _result_of(record: Record, change: Facts) -> PartEffects:
    key = change["predictor"], change["parts"]
    return next(each for each in _results(record) if (each.predictor, each.parts.plural) == key)


def _comparisons(result: PartEffects) -> list[str]:
    return [
        f"as {result.predictor} goes from {readable(result.compared)[0]} to {level}"
        if result.compared and not isinstance(result.compared[0], str)
        else f"in {result.predictor} {level} against {result.compared[0]}"
        if result.compared
        else f"in {level}, {result.contrast}"
        if ":" in result.predictor
        else f"along {level} of {result.predictor}"
        for level in result.levels
    ] or [result.contrast]


def _table_of(result: PartEffects) -> pd.DataFrame:
    table = result.table().drop(columns="level", errors="ignore").rename_axis("part").reset_index()
    table.insert(0, "comparison", np.repeat(_comparisons(result), len(result.parts.labels)))
    table.insert(7, "kind", result.parts.noun)
    return table


def _table(record: Record) -> pd.DataFrame:
    results = _results(record)
    if not results:
        return pd.DataFrame(columns=_COLUMNS).rename_axis("predictor")
    tables, names = map(_table_of, results), [result.predictor for result in results]
    table = pd.concat(tables, keys=names).droplevel(1)
    return table.rename_axis("predictor")


def _changes(record: Record) -> list[Facts]:
    """For each comparison, how many parts clearly change, and those that change most."""
    return [
        _change(result, k, comparison)
        for result in _results(record)
        for k, comparison in enumerate(_comparisons(result))
    ]


def _change(result: PartEffects, k: int, comparison: str) -> Facts:
    found, effect, parts = result.found[k], result.effect[k], result.parts
    largest = np.flatnonzero(found)[np.argsort(-np.abs(effect[found]), kind="stable")]
    largest = largest[:_MOST_LISTED]
    columns = {name: getattr(result, name)[k, largest] for name in _COLUMNS[2:6]}
    return {
        "predictor": result.predictor,
        "level": result.levels[k] if result.levels else None,
        "comparison": comparison,
        "parts": parts.plural,
        "n_parts": len(effect),
        "n_higher": (found & (result.direction[k] > 0)).sum(),
        "n_lower": (found & (result.direction[k] < 0)).sum(),
        "n_by_qvalue": (result.qvalues[k] <= LEVEL).sum(),
        "largest": pd.DataFrame({"part": _names(parts.labels[largest]), **columns}),
        "connected_sets": _clear_sets(result.components, result, k),
        "clusters": _clear_sets(result.clusters, result, k),
    }


def _clear_sets(sets: pd.DataFrame | None, result: PartEffects, k: int) -> pd.DataFrame | None:
    """Those of one level, or those that all the levels share."""
    if sets is None:
        return None
    sets = sets[sets["level"] == result.levels[k]] if "level" in sets else sets
    return sets[sets["pvalue"] <= LEVEL].drop(columns="level", errors="ignore")


def _names(labels: pd.Index) -> list[str]:
    return [f"{label:g}" if isinstance(label, float) else label for label in labels.astype(object)]


def _sentences(record: Record, changes: list[Facts]) -> list[str]:
    """Clusters come first, and those that all the levels share are told once."""
    sentences = (each for change in changes for each in _with_clusters(record, change))
    return list(dict.fromkeys(sentences))


def _with_clusters(record: Record, change: Facts) -> Iterator[str]:
    sets, start = change["clusters"] or [], change["comparison"]
    # Which quantiles are clear says more than a cluster, which nearly always spans them.
    if not sets or (change["largest"] and _result_of(record, change).parts.rising):
        yield _sentence(record, change)
        return
    places = series(
        f"{row.get('direction', '')} at {row['where']} (p = {pvalue(row['pvalue'])})".lstrip()
        for row in sets[:_MOST_LEVELS]
    )
    if (more := len(sets) - _MOST_LEVELS) > 0:
        places += f", with {count(more, 'smaller cluster')}"
    if "direction" in sets[0]:
        peak = _largest(record, change) if change["largest"] else ""
        yield f"{start[0].upper()}{start[1:]}, the {record.noun} are {places}.{peak}"
    else:
        yield f"The {record.noun} differ with {change['predictor']} {places}."
        yield _sentence(record, change)


def _sentence(record: Record, change: Facts) -> str:
    result = _result_of(record, change)
    start, parts, total = change["comparison"], result.parts, change["n_parts"]
    start = start[0].upper() + start[1:]
    if not change["largest"]:
        return (
            f"{start}, no single {parts.noun} changes clearly.{_why_none(record, result, change)}"
        )
    counts = [(change[f"n_{way}"], way) for way in ("higher", "lower") if change[f"n_{way}"]]
    first, way = counts[0]
    how_many = f"all {total:,}" if first == total else f"{first:,} of the {total:,}"
    if parts.positions is not None and parts.noun != "quantile":
        moves = f"the curve is clearly {way} at {how_many} {parts.plural}"
        moves += "".join(f" and {way} at {count:,}" for count, way in counts[1:])
    else:
        moves = f"{how_many} {parts.plural} {'is' if first == 1 else 'are'} clearly {way}"
        moves += "".join(f" and {count:,} {way}" for count, way in counts[1:])
    return f"{start}, {moves}.{_largest(record, change)}"


def _largest(record: Record, change: Facts) -> str:
    parts, top = _result_of(record, change).parts, change["largest"][0]
    return (
        f" The largest clear change is at {place(record, parts, top['part'])}: "
        f"{number(top['effect'])}{unit(record, parts)} "
        f"({number(top['lower'])} to {number(top['upper'])})."
    )


def _why_none(record: Record, result: PartEffects, change: Facts) -> str:
    """So that no clear part does not seem to contradict the predictor's test."""
    name = change["predictor"]
    if passed := change["n_by_qvalue"]:
        return f" A looser bar, a false discovery rate of 5%, is passed by {passed:,} of them."
    if name not in record.clear_terms or result.is_located:
        return ""
    if record.ranking.loc[name, "link"] == "trend":
        return f" Its test pools all the {change['parts']}, and so sees more."
    return " Its test found a curve or an interaction, which this comparison need not show."


def _leading(changes: list[Facts]) -> list[Facts]:
    """Of a factor's comparisons, those with the most parts changed."""
    return sorted(changes, key=lambda change: -change["n_higher"] - change["n_lower"])[
        :_MOST_LEVELS
    ]


def _of(predictor: str, facts: Facts, finest: bool = True) -> list[Facts]:
    """The comparisons on the response's usual parts, or else on the coarser ones."""
    by_parts: dict[str, list[Facts]] = {}
    for change in (change for change in facts["changes"] if change["predictor"] == predictor):
        by_parts.setdefault(change["parts"], []).append(change)
    kinds = list(by_parts.values())
    return [change for kind in (kinds[:1] if finest else kinds[1:]) for change in _leading(kind)]


def _is_confirmed(record: Record) -> bool:
    """Where no predictor is clear, the one shown was picked by the data, and its band flatters."""
    return bool(record.request.focus or record.clear_terms) or len(record.ranking) < 2


def _details(record: Record, facts: Facts) -> Iterator[str]:
    if not leads(record) and _is_confirmed(record):
        yield from _sentences(record, _of(record.focus[0], facts))[:1]


def _printed(record: Record, facts: Facts) -> Iterator[str]:
    names = record.focus + record.interactions if _is_confirmed(record) else []
    sentences = (each for name in names for each in _sentences(record, _of(name, facts)))
    yield from (each for each in sentences if each not in facts["finding"]["details"])


def _content(record: Record, facts: Facts) -> Facts:
    blocks = []
    for predictor in record.focus + record.interactions:
        finest, coarser = _of(predictor, facts), _of(predictor, facts, finest=False)
        changes = finest + coarser
        blocks.append(
            {
                "predictor": predictor,
                "sentences": _sentences(record, finest),
                "more": _sentences(record, coarser),
                "pictures": list(pictures(record, predictor, finest)),
                "lists": [
                    each for each in changes if _result_of(record, each).parts.positions is None
                ],
            }
        )
    confirmed = _is_confirmed(record)
    best = next(iter(blocks[0]["pictures"]), None) if confirmed else None
    return {"blocks": blocks, "best": best, "confirmed": confirmed}


def _methods(record: Record, facts: Facts) -> Iterator[str | Citation]:
    results: list[PartEffects | FittedObjects] = [*_results(record), *record.fitted.values()]
    for result in results[:1]:
        yield result.method
        yield from result.citations
    if coarser := list(dict.fromkeys(result.parts.plural for result in results))[1:]:
        yield f"The total weights of the {series(coarser)} were analysed likewise."


SECTION = Section(
    "changes",
    "What changes",
    is_shown=lambda record: bool(record.focus),
    facts={"changes": _changes},
    tables={"part_effects.csv": _table},
    details=_details,
    printed=_printed,
    content=_content,
    methods=_methods,
)
