"""What changes in the object, with each predictor that matters most?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Rows, evenly
from metricsdr.core.citations import Citation
from metricsdr.inference.effects.parts import PartEffects
from metricsdr.model.constants import LEVEL
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.sections import estimates
from metricsdr.report.sections.along import unit
from metricsdr.report.sections.change_pictures import pictures
from metricsdr.report.sections.estimates import MOST_COMPARISONS, comparisons
from metricsdr.report.words import count, number, p_is, percent, sentence, series

_COLUMNS = ["comparison", "part", "effect", "lower", "upper", "adjusted", "qvalue"]
_PREVALENCES = "reference_prevalence", "prevalence"
_MOST_LISTED, _MOST_CLUSTERS = 10, 4


def _results(record: Record) -> list[PartEffects]:
    by_parts = record.part_effects, record.node_effects, record.block_effects
    return [result for each in by_parts for result in each.values()]


def _result_of(record: Record, change: Facts) -> PartEffects:
    key = change["predictor"], change["parts"]
    return next(each for each in _results(record) if (each.predictor, each.parts.plural) == key)


def _table(record: Record) -> pd.DataFrame:
    tables = []
    for result in _results(record):
        tables.append(estimates.rows_of(record, result))
        tables[-1].insert(7, "kind", result.parts.noun)
    return pd.concat(tables) if tables else pd.DataFrame(columns=_COLUMNS).rename_axis("predictor")


def _changes(record: Record) -> list[Facts]:
    """For each comparison, how many parts clearly change, and those that change most."""
    return [
        _change(result, k, comparison)
        for result in _results(record)
        for k, comparison in enumerate(comparisons(record, result))
    ]


def _change(result: PartEffects, k: int, comparison: str) -> Facts:
    found, effect, parts = result.found[k], result.effect[k], result.parts
    largest = np.flatnonzero(found)[np.argsort(-np.abs(effect[found]), kind="stable")]
    return {
        "predictor": result.predictor,
        "level": result.levels[k] if result.levels else None,
        "comparison": comparison,
        "parts": parts.plural,
        "n_parts": len(effect),
        "n_higher": (found & (result.direction[k] > 0)).sum(),
        "n_lower": (found & (result.direction[k] < 0)).sum(),
        "n_by_qvalue": (result.qvalues[k] <= LEVEL).sum(),
        "largest": _rows(result, k, largest[:_MOST_LISTED]),
        "connected_sets": _clear_sets(result.components, result, k),
        "clusters": _clear_sets(result.clusters, result, k),
    }


def _clear_sets(sets: pd.DataFrame | None, result: PartEffects, k: int) -> pd.DataFrame | None:
    """Those of one level, or those that all the levels share."""
    if sets is None:
        return None
    sets = sets[sets["level"] == result.levels[k]] if "level" in sets else sets
    return sets[sets["pvalue"] <= LEVEL].drop(columns="level", errors="ignore")


def _rows(result: PartEffects, k: int, chosen: Rows) -> list[Facts]:
    """Some parts of one comparison."""
    own = "effect", "lower", "upper", "adjusted", "se", "pointwise_lower", "pointwise_upper"
    columns = {name: getattr(result, name)[k] for name in own} | {"pvalue": result.pvalues[k]}
    labels = result.parts.labels[chosen].astype(object)
    return [
        {"part": f"{label:g}" if isinstance(label, float) else str(label)}
        | {name: values[j] for name, values in columns.items()}
        for j, label in zip(chosen, labels, strict=True)
    ]


def _level(result: PartEffects, change: Facts) -> int:
    return result.levels.index(change["level"]) if result.levels else 0


def _listed(record: Record, change: Facts) -> list[Facts]:
    """Parts evenly along their axis; or else the clearest, and of those the largest."""
    result = _result_of(record, change)
    k = _level(result, change)
    known = np.flatnonzero(result.se[k] > 0)
    if result.parts.positions is not None:
        return _rows(result, k, evenly(known, _MOST_LISTED + 1))
    doubts = np.where(result.found[k], 0, result.pvalues[k])[known]
    order = np.lexsort([-np.abs(result.effect[k, known]), doubts])
    return _rows(result, k, known[order[:_MOST_LISTED]])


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
        f"{row.get('direction', '')} at {row['where']} ({p_is(row['pvalue'])})".lstrip()
        for row in sets[:_MOST_CLUSTERS]
    )
    if (more := len(sets) - _MOST_CLUSTERS) > 0:
        places += f", with {count(more, 'smaller cluster')}"
    if "direction" in sets[0]:
        yield sentence(f"{start}, the {record.noun} are {places}.{_largest(record, change)}")
    else:
        yield f"The {record.noun} differ with {change['predictor']} {places}."
        yield _sentence(record, change)


def _sentence(record: Record, change: Facts) -> str:
    result = _result_of(record, change)
    start, parts, total = sentence(change["comparison"]), result.parts, change["n_parts"]
    if not change["largest"]:
        return (
            f"{start}, no single {parts.noun} changes clearly.{_why_none(record, result, change)}"
        )
    counts = [(change[f"n_{way}"], way) for way in ("higher", "lower") if change[f"n_{way}"]]
    first, way = counts[0]
    if total == 1:
        return f"{start}, {change['largest'][0]['part']} is clearly {way}."
    how_many = f"all {total:,}" if first == total else f"{first:,} of the {total:,}"
    if parts.positions is not None and parts.noun != "quantile":
        moves = f"the curve is clearly {way} at {how_many} {parts.plural}"
        moves += "".join(f" and {way} at {count:,}" for count, way in counts[1:])
    else:
        moves = f"{how_many} {parts.plural} {'is' if first == 1 else 'are'} clearly {way}"
        moves += "".join(f" and {count:,} {way}" for count, way in counts[1:])
    return f"{start}, {moves}.{_largest(record, change)}"


def _largest(record: Record, change: Facts) -> str:
    """The clearest parts are often the least noisy, and may change by a trifle.

    So along an axis, or if no part is clear, the rest of a clear cluster counts too.
    """
    result = _result_of(record, change)
    parts, k = result.parts, _level(result, change)
    counted, on_axis = result.found[k], parts.positions is not None
    if on_axis or not counted.any():
        counted = counted | (result.clustered[k] > 0) | (result.pvalues[k] <= LEVEL) & on_axis
    if parts.amounts is not None and not (counted := result.lower[k] * result.upper[k] > 0).any():
        return _largest_in_prevalence(result, k)
    largest = np.where(counted, np.abs(result.effect[k]), -1).argmax(0, keepdims=True)
    (top,), remarks = _rows(result, k, largest), ""
    if top["adjusted"] > LEVEL:
        remarks = ", which is not clear by itself"
    if parts.completion is not None and parts.positions is not None:
        (starts, ends), time = parts.completion.spans.T, parts.positions[largest]
        remarks += f"; {((starts <= time) & (time <= ends)).sum():,} curves span that time"
        digits = -int(np.floor(np.log10(np.diff(parts.positions).min())))  # the grid is our own
        top["part"] = (
            f"{time[0].round(digits):g}" if parts.labels.dtype.kind == "f" else top["part"]
        )
    return (
        f" The largest change is at {parts.place(top['part'])}: "
        f"{number(top['effect'])}{unit(record, parts)} "
        f"(95% band {number(top['lower'])} to {number(top['upper'])}){remarks}."
    )


def _largest_in_prevalence(result: PartEffects, k: int) -> str:
    """Where taxa are clear, but no fold change is."""
    j = np.where(result.found[k], np.abs(result.beside["prevalence_effect"][k]), -1).argmax()
    sides = [result.beside[it][k, j] for it in _PREVALENCES if it in result.beside]
    seen = f" ({' to '.join(map(percent, sides))})" * bool(sides)
    return f" The largest change is in the prevalence of {result.parts.labels[j]}{seen}."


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
        :MOST_COMPARISONS
    ]


def _of(predictor: str, facts: Facts, finest: bool = True) -> list[Facts]:
    """The comparisons on the response's usual parts, or else on the coarser ones."""
    by_parts: dict[str, list[Facts]] = {}
    for change in (change for change in facts["changes"] if change["predictor"] == predictor):
        by_parts.setdefault(change["parts"], []).append(change)
    kinds = list(by_parts.values())
    return [change for kind in (kinds[:1] if finest else kinds[1:]) for change in _leading(kind)]


def _told(record: Record, name: str, facts: Facts, finest: bool = True) -> list[str]:
    """Of a finding's comparisons, those that change some part; or else that none does."""
    changes = _of(name, facts, finest) if name in record.findings else []
    located = [change for change in changes if change["largest"] or change["clusters"]]
    if located or not changes or not finest:
        return _sentences(record, located)
    best = max(changes, key=lambda change: change["n_by_qvalue"])
    speaks_for_all = len(changes) > 1 and not best["n_by_qvalue"]
    return _sentences(record, [best | {"comparison": f"with {name}"} if speaks_for_all else best])


def _primary(record: Record) -> list[str]:
    """Those that were named; or the first predictor, with its first interaction."""
    return list(dict.fromkeys([*record.request.focus, *record.of_interest[:2]]))


def _details(record: Record, facts: Facts) -> Iterator[str]:
    lead = record.lead if record.lead in record.findings else record.focus[0]
    if lead in record.findings:
        is_told = record.status != "none" and lead in record.clear_terms + record.clear_predictors
        if record.request.focus and not is_told:
            test = p_is(record.own_pvalue(lead))
            yield f"You named {lead} beforehand, and its own test has {test}."
        yield from _told(record, lead, facts)[:1]
        rows = [it for it in facts["summary_effects"] if it["predictor"] == lead]
        clear = [it for it in rows if it["adjusted"] <= LEVEL]
        order = list(dict.fromkeys(it["summary"] for it in rows)).index
        clear.sort(key=lambda it: (order(it["summary"]), it["pvalue"]))
        yield from map(estimates.in_words, clear[:1])
    if record.status == "found" and not (record.request.focus or record.request.formula):
        return  # being first in the table is then no reason to be on the first screen
    for name in (name for name in _primary(record) if name not in record.findings):
        for rows in list(estimates.by_comparison(name, facts).values())[-1:]:
            verdict = f"No clear effect of {name} was found. " * (name not in record.clear_terms)
            yield verdict + estimates.in_words(rows[0])


def _printed(record: Record, facts: Facts) -> Iterator[str]:
    for name in record.focus + record.interactions:
        yield from (
            it for it in _told(record, name, facts) if it not in facts["finding"]["details"]
        )
    for name in dict.fromkeys([record.lead, *_primary(record)]):
        yield from estimates.printed(name, facts)


def _content(record: Record, facts: Facts) -> Facts:
    blocks = {}
    for name in dict.fromkeys([record.lead, *record.focus, *record.interactions]):
        finest, tables = _of(name, facts), estimates.by_comparison(name, facts)
        summarised = {row["summary"] for rows in tables.values() for row in rows}
        listed = ((it, _listed(record, it)) for it in finest + _of(name, facts, finest=False))
        blocks[name] = {
            "predictor": name,
            "is_finding": name in record.findings,
            "sentences": _told(record, name, facts),
            "more": _told(record, name, facts, finest=False),
            "pictures": list(pictures(record, name, finest)),
            "estimates": tables,
            "lists": [(it, rows) for it, rows in listed if {r["part"] for r in rows} - summarised],
        }
    content: Facts = {"blocks": list(blocks.values())}
    if record.findings or record.status == "none" or record.request.focus:
        content["best"] = next(iter(content["blocks"][0]["pictures"]), None)
    return content


def _methods(record: Record, facts: Facts) -> Iterator[str | Citation]:
    summaries = list(record.summary_effects.values())[:1]
    results = _results(record)
    for result in (results or summaries)[:1]:
        yield result.method
        yield from result.citations
    if coarser := list(dict.fromkeys(result.parts.plural for result in results))[1:]:
        yield f"The total weights of the {series(coarser)} were analysed likewise."
    for result in summaries if results else ():
        yield f"The summaries were analysed likewise. {result.parts.definition}".strip()


SECTION = Section(
    "changes",
    "What changes",
    is_shown=lambda record: bool(record.focus),
    facts={
        "changes": _changes,
        "summary_effects": lambda record: estimates.table(record).reset_index(),
    },
    tables={"part_effects.csv": _table, "summary_effects.csv": estimates.table},
    details=_details,
    printed=_printed,
    content=_content,
    methods=_methods,
)
