"""A paragraph for a paper, with its references, the settings and the versions."""

import platform
from importlib.metadata import version

from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section

_PACKAGES = ("metricsdr", "numpy", "scipy", "scikit-learn", "pandas", "numba", "matplotlib")


def _facts(record: Record) -> Facts:
    return {
        "settings": record.settings,
        "random_state": record.random_state,
        "versions": {"python": platform.python_version(), **{p: version(p) for p in _PACKAGES}},
    }


SECTION = Section(
    "methods",
    "Methods",
    facts=_facts,
    citations=lambda record: (*record.Y.metric.citations, *record.model.citations),
)
