"""A paragraph for a paper, with its references, the settings and the versions."""

import platform
from collections.abc import Iterator
from importlib.metadata import version

from metricsdr.core.citations import Citation
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.words import count, series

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


def dependence(record: Record) -> str:
    ties = {
        "groups": f"within each of {count(record.n_groups or 0, 'group')}",
        "dates": "at nearby dates",
        "places": "at nearby places",
    }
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
