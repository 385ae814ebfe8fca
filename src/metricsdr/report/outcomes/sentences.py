"""The finding, its cautions and the methods, in words."""

from collections.abc import Iterator
from importlib.metadata import version

from metricsdr.model.bands import CITATION
from metricsdr.model.constants import LEVEL
from metricsdr.report.outcomes.record import OutcomeRecord
from metricsdr.report.sections.methods import dependence
from metricsdr.report.words import count, pvalue, series

_EVENTS_PER_COLUMN = 5  # with fewer, Wald's intervals often fail (Vittinghoff and McCulloch 2007)


def model_name(record: OutcomeRecord) -> str:
    return "Cox regression" if record.fit.is_cox else "logistic regression"


def headline(record: OutcomeRecord) -> str:
    what = f"{'hazard' if record.fit.is_cox else 'chance'} of {record.fit.Y.event_name}"
    if record.association is None:
        return f"The {what} was not tested against the predictors."
    p = f"p = {pvalue(record.association.pvalue)}"
    if record.status == "none":
        return f"There is no clear sign that the {what} varies with the predictors ({p})."
    return f"The {what} varies with the predictors ({p})."


def details(record: OutcomeRecord) -> Iterator[str]:
    yield f"{record.fit.Y.events.sum():,.0f} of the {len(record.Y):,} had the event."
    if record.tests and record.status != "none":
        clear = record.tests.rows.query(f"adjusted <= {LEVEL}").sort_values("statistic")[::-1]
        verb = "matters" if len(clear) < 2 else "matter"
        yield f"Given the others, {series(clear.index) or 'no one predictor'} clearly {verb}."
    for name, result in record.part_effects.items():
        if found := int(result.found.sum()):
            total = f"{len(result.parts.labels):,} {result.parts.plural}"
            yield f"{name} differs {result.contrast}, at {found:,} of its {total}."
        elif result.is_located:
            yield f"{name} differs {result.contrast}, in a cluster of its {result.parts.plural}."
    if record.held_out:
        unweighted = " That is of the sample, without the survey's weights."
        yield str(record.held_out) + unweighted * bool(record.study.dependence.survey)


def cautions(record: OutcomeRecord) -> Iterator[str]:
    if record.ratios and len(record.ratios.rows):
        yield from record.ratios.notes
        if record.fit.events_per_column < _EVENTS_PER_COLUMN:
            yield (
                f"There are fewer than {_EVENTS_PER_COLUMN} events for each coefficient, so the "
                "ratios may be exaggerated and their intervals unsure. Trust the tests first."
            )
    if record.fit_check and len(drifting := record.fit_check.rows.query(f"adjusted <= {LEVEL}")):
        yield (
            f"The hazards are not proportional for {series(drifting.index)}, so such a ratio is an "
            "average over the follow-up. Censor at an earlier time to see how it changes."
        )
    if record.influence and (ids := record.influence.influential):
        yield (
            f"Deleting {'any one of ' * (len(ids) > 1)}{series(map(str, ids))} moves a ratio by "
            "more than its standard error. Check those records; influence.csv names the ratio."
        )


def methods(record: OutcomeRecord) -> Iterator[str]:
    fit, ties = record.fit, ", with Efron's method for ties" * record.fit.is_cox
    yield (
        f"In {count(len(record.Y), 'subject')}, {fit.Y.event_name} was related to "
        f"{fit.formula} by {model_name(record)}{ties}."
    )
    survey = record.study.dependence.survey
    yield f"It allowed for {survey.description}." if survey else dependence(record)
    errors = "cluster-robust errors" if fit.is_clustered else "Wald's intervals"
    yield (
        f"The ratios have {errors}. An interval that excluded 1 where the score test did not "
        "reject was replaced by the test-based one (Miettinen 1976)."
    )
    if record.study.coding.axes:
        yield (
            "Where an object was held fixed, it was taken as its leading principal coordinates, "
            "and any parts or minor axes that double selection chose (Belloni et al. 2014)."
        )
    if record.fit_check:
        yield "Proportional hazards were tested against ranked time (Grambsch & Therneau 1994)."
    if record.association:
        yield (
            "Each predictor had a score test, of the null model's residuals against its own, given "
            f"the other predictors (Shah & Peters 2020), by {record.association.method}. The "
            "p-values were adjusted by step-down (Westfall & Young 1993)."
        )
    if record.part_effects:
        yield "Objects' parts have simultaneous 95% bands, from the largest robust t statistic."
    if held_out := record.held_out:
        yield (
            f"The {held_out.measure} is not that model's. It is that of a stack of linear, smooth "
            f"and tree models of the predictors and all their parts, on {held_out.n_folds} "
            "held-out folds."
        )
    yield f"The analysis used metricsdr {version('metricsdr')} and statsmodels."


def references(record: OutcomeRecord) -> list[str]:
    shah = (
        "Shah, R. D. & Peters, J. (2020). The hardness of conditional independence testing and the "
        "generalised covariance measure. Annals of Statistics 48, 1514–1538."
    )
    return [shah, CITATION.text] * bool(record.association)
