"""The sections of the report, in the order of the page."""

from metricsdr.report.sections import (
    data,
    directions,
    influence,
    methods,
    pictures,
    sensitivity,
    tests,
)

SECTIONS = [
    module.SECTION
    for module in (tests, directions, pictures, influence, sensitivity, data, methods)
]
