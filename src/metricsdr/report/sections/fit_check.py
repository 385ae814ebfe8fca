"""Can it be trusted? First, what the tests assumed."""

from metricsdr.report.section import Section
from metricsdr.report.sections.methods import dependence

SECTION = Section(
    "fit_check", "Checks", content=lambda record, facts: {"allowance": dependence(record)}
)
