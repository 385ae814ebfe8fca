"""The finding, its cautions and the methods, in words."""

from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from metricsdr.core.citations import Citation
from metricsdr.inference.objects.holding import whole_objects
from metricsdr.model.bands import CITATION
from metricsdr.model.constants import LEVEL
from metricsdr.report.outcomes.record import OutcomeRecord
from metricsdr.report.sections.methods import dependence
from metricsdr.report.words import count, p_is, series

_EVENTS_PER_COLUMN = 5  # with fewer, Wald's intervals often fail (Vittinghoff and McCulloch 2007)
_RESIDUALS = Citation(
    "Shah & Peters 2020",
    "Shah, R. D. & Peters, J. (2020). The hardness of conditional independence testing and the "
    "generalised covariance measure. Annals of Statistics 48, 1514–1538.",
)
_TEST_BASED = Citation(
    "Miettinen 1976",
    "Miettinen, O. S. (1976). Estimability and estimation in case-referent studies. American "
    "Journal of Epidemiology 103, 226–235.",
)
_SELECTION = Citation(
    "Belloni et al. 2014",
    "Belloni, A., Chernozhukov, V. & Hansen, C. (2014). Inference on treatment effects after "
    "selection among high-dimensional controls. Review of Economic Studies 81, 608–650.",
)
_DRIFT = Citation(
    "Grambsch & Therneau 1994",
    "Grambsch, P. M. & Therneau, T. M. (1994). Proportional hazards tests and diagnostics based on "
    "weighted residuals. Biometrika 81, 515–526.",
)


def model_name(record: OutcomeRecord) -> str:
    return "Cox regression" if record.fit.is_cox else "logistic regression"


def headline(record: OutcomeRecord) -> str:
    what = f"{'hazard' if record.fit.is_cox else 'chance'} of {record.fit.Y.event_name}"
    if record.association is None:
        return f"The {what} was not tested against the predictors."
    p = p_is(record.association.pvalue)
    if record.status == "none":
        return f"There is no clear sign that the {what} varies with the predictors ({p})."
    return f"The {what} varies with the predictors ({p})."


def details(record: OutcomeRecord) -> Iterator[str]:
    Y = record.fit.Y
    events = f"{Y.events.sum():,.0f} of the {len(Y):,} had the event"
    if record.fit.is_cox:
        yield f"{events}. The median time to it or to censoring was {np.median(Y.times):,.4g}."
    else:
        yield f"{events}, {Y.event_name}."
    if record.tests and record.status != "none":
        clear = record.tests.rows.query(f"adjusted <= {LEVEL}").sort_values("statistic")[::-1]
        verb = "matters" if len(clear) < 2 else "matter"
        yield f"Given the others, {series(clear.index) or 'no one predictor'} clearly {verb}."
    for name, result in record.part_effects.items():
        if record.tests and record.tests.rows["adjusted"].get(name, 0) > LEVEL:
            continue
        if found := int(result.found.sum()):
            total = f"{len(result.parts.labels):,} {result.parts.plural}"
            yield f"{name} differs {result.contrast}, at {found:,} of its {total}."
        elif result.is_located:
            yield f"{name} differs {result.contrast}, in a cluster of its {result.parts.plural}."
    if record.held_out:
        unweighted = " That is of the sample, without the survey's weights."
        yield str(record.held_out) + unweighted * bool(record.study.dependence.survey)
        if groups := record.fit.fixed_groups:
            yield f"Those intervals are for new levels of {series(groups)}, and rest on very few."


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


def methods(record: OutcomeRecord) -> Iterator[str | Citation]:
    fit, ties = record.fit, ", with Efron's method for ties" * record.fit.is_cox
    yield (
        f"In {record.size}, {fit.Y.event_name} was related to {fit.formula} by "
        f"{model_name(record)}{ties}."
    )
    if left_out := len(record.request.left_out):
        yield f"The analysis left out {count(left_out, record.row_noun)}, as listed above."
    if survey := record.study.dependence.survey:
        yield f"It allowed for {survey.description}."
    elif fit.fixed_groups and not fit.is_clustered:
        yield f"Given {series(fit.fixed_groups)}, as a factor, rows were taken to be independent."
    else:
        yield dependence(record)
    errors = "cluster-robust errors" if fit.is_clustered else "Wald's intervals"
    yield (
        f"The ratios have {errors}. An interval that excluded 1 where the score test of that ratio "
        f"did not reject was replaced by the test-based one ({_TEST_BASED})."
    )
    yield _TEST_BASED
    if whole_objects(fit.model):
        yield (
            "Where an object was held fixed, it was taken as its leading principal coordinates, "
            f"and any parts or minor axes that double selection chose ({_SELECTION})."
        )
        yield _SELECTION
    if record.fit_check:
        yield from (f"Proportional hazards were tested against ranked time ({_DRIFT}).", _DRIFT)
    if record.association:
        yield (
            "Each predictor had a score test, of the null model's residuals against its own, given "
            f"the other predictors ({_RESIDUALS}), by {record.association.method}."
            + " For a plain predictor, its tail was the χ² law's."
            * (not fit.is_clustered)
        )
        yield from (f"The p-values were adjusted by step-down ({CITATION}).", CITATION, _RESIDUALS)
    if record.summary_ratios:
        yield "Each summary of an object had a model of its own, in which it replaced the object."
    if record.part_effects:
        yield "Objects' parts have simultaneous 95% bands, from the largest robust t statistic."
    if held_out := record.held_out:
        yield (
            f"The {held_out.measure} is not that model's. It is that of a stack of linear, smooth "
            f"and tree models of the predictors and all their parts, on {held_out.n_folds} "
            "held-out folds."
        )
    yield f"The analysis used metricsdr {version('metricsdr')} and statsmodels."
