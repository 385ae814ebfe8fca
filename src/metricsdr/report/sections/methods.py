"""A paragraph for a paper, with its references, the settings and the versions."""

import platform
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from math import isnan

from metricsdr.core.citations import Citation
from metricsdr.data import imputation
from metricsdr.model.constants import LEVEL
from metricsdr.model.pooling import D2, RUBIN
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.words import count, pvalue, series

_PACKAGES = ("metricsdr", "numpy", "scipy", "scikit-learn", "pandas", "numba", "matplotlib")


def opening(record: Record) -> Iterator[str | Citation]:
    """The data, and how they were taken. Each section then tells of its own steps."""
    study, metric = record.study, record.Y.metric
    sources = f" ({'; '.join(map(str, metric.citations))})" if metric.citations else ""
    yield (
        f"The {record.noun} of {count(len(record.Y), 'subject')} were compared by "
        f"{metric.phrase}{sources}, and related to {series(study.predictors, 30)}"
        f"{', holding fixed ' * bool(study.confounders)}{series(study.confounders, 30)}."
    )
    yield from metric.citations
    yield from record.Y.description
    yield dependence(record)
    yield from study.notes
    yield from _left_out(record)
    yield from _imputed(record)


def _left_out(record: Record) -> Iterator[str]:
    if reasons := Counter(record.request.left_out.values()):
        each = [f"{number:,} {reason}" for reason, number in reasons.most_common()]
        yield f"The analysis left out {count(reasons.total(), 'subject')} ({series(each, 5)})."
    if (p := record.request.left_out_pvalue) is not None:
        verdict = "differed" if p <= LEVEL else "did not clearly differ"
        yield "The responses of those who lacked a predictor " + (
            "could not be compared with the rest."
            if isnan(p)
            else f"{verdict} from the rest (p = {pvalue(p)}, by the overall test)."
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
