"""Which predictors matter?"""

from collections.abc import Iterator

from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.words import series


def _details(record: Record, facts: Facts) -> Iterator[str]:
    n_predictors, clear = len(record.tested.predictors), record.clear_terms
    if record.status == "none":
        if clear:
            yield (
                f"The separate tests do point to {series(clear)}. With the overall test negative, "
                "that is a lead to check on new data."
            )
    elif record.tests and n_predictors > 1:
        who = "These matter" if len(clear) > 1 else "One matters"
        given = f"once the others are known, allowing for {n_predictors} tests"
        yield (
            f"{who} {given}: {series(clear, 12)}." if clear else f"No predictor stands out {given}."
        )


SECTION = Section(
    "predictors",
    "Predictors",
    facts={
        "predictor_tests": lambda record: record.tests and record.tests.table().reset_index(),
        "effects": lambda record: None,
    },
    details=_details,
)
