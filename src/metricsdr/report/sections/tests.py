"""Do the predictors matter, together and each given the others?"""

from collections.abc import Iterator

from metricsdr.report.record import LEVEL, Record
from metricsdr.report.section import Facts, Section, has_directions
from metricsdr.report.words import count, series


def _facts(record: Record) -> Facts:
    association, tests = record.association, record.tests
    return {
        "association": association and {"pvalue": association.pvalue, "method": association.method},
        "predictor_tests": tests and tests.table().reset_index(),
    }


def clear_predictors(facts: Facts) -> list[str]:
    tests = [test for test in facts["predictor_tests"] or [] if test["adjusted"] <= LEVEL]
    return [test["predictor"] for test in sorted(tests, key=lambda test: -test["statistic"])]


def _details(facts: Facts) -> Iterator[str]:
    n_predictors, clear = len(facts["data"]["predictors"]), clear_predictors(facts)
    if not has_directions(facts):
        yield from _no_link(facts)
    elif facts["predictor_tests"] and n_predictors > 1:
        who = "These matter" if len(clear) > 1 else "One matters"
        given = f"once the others are known, allowing for {n_predictors} tests"
        yield (
            f"{who} {given}: {series(clear, 12)}." if clear else f"No predictor stands out {given}."
        )


def _no_link(facts: Facts) -> Iterator[str]:
    yield "No direction is reported, since the best one could be chance alone."
    size = facts["data"]["n_groups"] or facts["data"]["n_subjects"]
    unit = "group" if facts["data"]["n_groups"] else "subject"
    yield (
        f"This does not show that there is no link: {count(size, unit)} may be too few to see a "
        f"weak one, and the {facts['data']['metric']} metric may miss what changes."
    )
    if clear := clear_predictors(facts):
        yield (
            f"The separate tests do point to {series(clear)}. With the overall test negative, "
            "that is a lead to check on new data."
        )


SECTION = Section("tests", "Tests", facts=_facts, details=_details)
