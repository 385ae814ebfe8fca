"""A paragraph for a paper, with its references, the settings and the versions."""

import platform
import re
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from math import isnan

import numpy as np

from metricsdr.core.citations import Citation
from metricsdr.data import imputation
from metricsdr.model.constants import LEVEL
from metricsdr.model.pooling import D2, RUBIN
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.words import count, p_is, series

_PACKAGES = ("metricsdr", "numpy", "scipy", "scikit-learn", "pandas", "numba", "matplotlib")
_NOTATION = {
    r"\bs\(": "s() is a penalised spline",
    r"\bbetween\(": "between() is a predictor's mean in each group",
    r"\bcycle\(": "cycle() is a periodic effect",
    r"\bproducts\b": "products are shrunken interactions of pairs of predictors",
    r" \| ": "a bar marks random effects",
    r"\bfield\(": "field() is a random effect that neighbours share",
}


def opening(record: Record) -> Iterator[str | Citation]:
    """The data, and how they were taken. Each section then tells of its own steps."""
    study, metric = record.study, record.Y.metric
    sources = f" ({'; '.join(map(str, metric.citations))})" if metric.citations else ""
    yield (
        f"The {record.noun} of {record.size} were compared by "
        f"{metric.phrase}{sources}, and related to {series(study.predictors, 30)}"
        f"{', holding fixed ' * bool(study.confounders)}{series(study.confounders, 30)}."
    )
    yield from metric.citations
    notes = [note for note, step in record.notes.items() if step == "data"]
    yield from dict.fromkeys([*record.Y.description, *notes])
    yield from _left_out(record)
    yield from _design(record)
    yield from _imputed(record)
    yield from _model(record)
    yield dependence(record)


def _design(record: Record) -> Iterator[str]:
    """The groups' sizes, what changes within them, and the sizes of the compared levels."""
    study, groups = record.tested, record.fit.model.design.strata.finest
    for name, (codes, _) in study.dependence.groupings.items():
        ends = " to ".join(dict.fromkeys(f"{it:,}" for it in np.sort(np.bincount(codes))[[0, -1]]))
        yield f"Each {name} had {ends} rows."
    if groups is not None and not record.is_screened:
        between = [it for it in study.predictors if groups.contain(study.coded(it)).all()]
        within = [it for it in study.predictors if it not in between]
        kinds = {"varied within": within, "differed only between": between}
        told = (f"{series(names, 30)} {how} groups" for how, names in kinds.items() if names)
        yield f"Of the predictors, {', and '.join(told)}."
    for name in record.focus:
        if name in study.predictors and (levels := study.coding.levels_of(name)):
            numbers = study.coded(name) @ np.arange(1, len(levels))
            sizes = []
            for k, level in enumerate(levels):
                size = count(int((own := numbers == k).sum()), record.row_noun)
                if groups is not None:
                    size += f" from {count(len(np.unique(groups.codes[own])), 'group')}"
                sizes.append(f"{level} ({size})")
            yield f"The levels of {name} were {series(sizes, 12)}."


def _model(record: Record) -> Iterator[str]:
    if record.tests or record.effects or record.part_effects:
        formula = record.fit.formula
        yield (
            f"The model was {record.Y.noun} ~ {formula}, an additive mixed model."
            " Its variance components were fitted by restricted maximum likelihood."
        )
        if meanings := [text for sign, text in _NOTATION.items() if re.search(sign, formula)]:
            yield f"In that formula, {series(meanings)}."


def _left_out(record: Record) -> Iterator[str]:
    if reasons := Counter(record.request.left_out.values()):
        each = [f"{number:,} {reason}" for reason, number in reasons.most_common()]
        total = count(reasons.total(), record.row_noun)
        yield f"The analysis left out {total} ({series(each, 5)})."
    else:
        yield f"No {record.row_noun} that was given to the analysis was left out."
    if (p := record.request.left_out_pvalue) is not None:
        verdict = "differed" if p <= LEVEL else "did not clearly differ"
        yield "The responses of those who lacked a predictor " + (
            "could not be compared with the rest."
            if isnan(p)
            else f"{verdict} from the rest ({p_is(p)}, by the overall test)."
        )


def _imputed(record: Record) -> Iterator[str | Citation]:
    if (gaps := record.study.gaps) is not None:
        columns = [f"{name} ({number:,})" for name, number in gaps.sum().items()]
        yield (
            f"Missing values of {series(columns, 30)} were imputed {imputation.N_IMPUTATIONS} "
            "times from the other predictors and the response's leading coordinates, by chained "
            f"equations with local residual draws ({imputation.CITATION}). Estimates were pooled "
            f"by Rubin's rules ({RUBIN}), and test statistics by the D2 rule ({D2})."
        )
        yield from (imputation.CITATION, RUBIN, D2)


def dependence(record: Record) -> str:
    ties = {
        "groups": f"within each of {count(record.n_groups or 0, 'group')}",
        "dates": "at nearby dates",
        "places": "at nearby places",
    }
    if survey := record.study.dependence.survey:
        return (
            f"Estimates, tests and intervals allowed for {survey.description}. Any directions "
            "were fitted to a systematic resample in proportion to the weights."
        )
    if kinds := record.study.dependence.kinds:
        return (
            f"Tests and intervals allowed for correlation {series(ties[kind] for kind in kinds)}."
        )
    return "Subjects were taken to be independent."


def _versions(record: Record) -> Facts:
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


SECTION = Section(
    "methods",
    "Methods",
    facts={
        "settings": lambda record: record.request.settings,
        "random_state": lambda record: record.request.random_state,
        "versions": _versions,
    },
    methods=lambda record, facts: [f"The analysis used metricsdr {version('metricsdr')}."],
)
