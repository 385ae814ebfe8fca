"""The order of an analysis's steps, which run in two lanes."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from metricsdr.core.errors import InputError, listing
from metricsdr.core.progress import status
from metricsdr.core.threads import alongside
from metricsdr.inference.selection import restricted
from metricsdr.influence.comparison import without_influential_in
from metricsdr.influence.cooks import cooks_distance_in
from metricsdr.influence.masking import masked_groups_in
from metricsdr.reduction.adjusted import adjusted
from metricsdr.reduction.fitting import Loadings, fit_to_population, scores_of
from metricsdr.report import steps
from metricsdr.report.outcomes.record import OutcomeRecord
from metricsdr.report.record import Record
from metricsdr.report.words import STEPS


def of_objects(record: Record, estimator: Any) -> None:
    # The model's questions and the directions are alike in cost, and nearly independent.
    concurrent = record.study.Y.geometry.thread_safe and not record.is_screened
    concurrent &= _has_a_seed(record)
    with alongside(partial(_test_overall, record), concurrent):
        _reduce(record, estimator)
        _find_influential(record)
    if record.association and hasattr(record.model, "associated_"):
        record.model.associated_ = record.status == "found"  # its own had the default seed
    with alongside(partial(_question_further, record), concurrent):
        if record.has_directions:
            _examine_directions(record)


def of_outcome(record: OutcomeRecord) -> None:
    with alongside(partial(_question_outcome, record), _has_a_seed(record)):
        seed = record.request.random_state
        record.held_out = _run(record, "prediction", record.fit.held_out, seed)


def _has_a_seed(record: Record) -> bool:
    """A generator must serve the steps in order."""
    return isinstance(record.request.random_state, int | None)


def _question_outcome(record: OutcomeRecord) -> None:
    run, fit, study = partial(_run, record), record.fit, record.study
    record.association = run("association", fit.association_test)
    record.tests = run("predictor_tests", fit.predictor_tests)
    record.ratios = run("effects", fit.effects)
    for name in fit.objects:
        if not (objects := study.coding.axes[name].response).part_nouns:
            continue
        if result := run("part_effects", fit.part_effects, name):
            record.part_effects[name] = result
        if len(objects) > objects.most_summarised:
            record.add_notes("summaries", [steps.TOO_MANY_TO_SUMMARISE])
        elif result := run("summaries", fit.summary_ratios, name):
            record.summary_ratios[name] = result
    record.fit_check = run("fit_check", fit.check_fit) if fit.is_cox else None
    record.influence = run("influence", fit.cooks_distance)


def _reduce(record: Record, estimator: Any) -> None:
    study = record.study
    if not record.is_screened and steps.group_traits(study):
        _test_terms(record)
        if idle := steps.idle_traits(record):
            study = replace(study, confounders=(*study.confounders, *idle))
            record.add_notes("fit", [steps.TRAITS_HELD.format(listing(idle))])
    with status(STEPS["fit"]):
        record.model = fit_to_population(adjusted(estimator, study), study)
    record.add_notes("fit", getattr(record.model, "notes_", ()))
    record.scores = scores_of(record.model, study.table)
    with suppress(InputError):  # its scores are not linear in X
        record.loadings = Loadings.of(record.model, study)


def _test_overall(record: Record) -> None:
    run, fit = partial(_run, record), record.fit
    overall = fit.association_test
    if record.is_screened:
        record.screen = run("screen", steps.screened, record)
        overall = partial(steps.overall_with_screen, record)
    record.association = run("association", steps.decisive, overall, record)
    if record.is_screened:
        record.fit = run("selection", steps.fit_to_findings, record) or fit


def _test_terms(record: Record) -> None:
    record.tests = _run(
        record, "predictor_tests", steps.decisive, record.fit.predictor_tests, record
    )


def _measure_changes(record: Record) -> None:
    fit, study, shown = record.fit, record.tested, record.focus + record.interactions
    if not shown:
        return

    def each(step: str, compute: Callable[..., Any], names: Iterable[str], **options: Any) -> Any:
        results = {name: _run(record, step, compute, name, **options) for name in names}
        return {name: result for name, result in results.items() if result}

    def effects_on(noun: str) -> Any:
        return each(
            "part_effects", fit.part_effects, shown * (noun in study.Y.part_nouns), parts=noun
        )

    wanted = dict.fromkeys([*record.focus, *record.findings, *record.scattered])
    factors = [name for name in wanted if name in study.predictors and study.coding.levels_of(name)]
    record.contrasts = each("contrasts", fit.contrasts, factors)
    if len(study.Y) > study.Y.most_summarised:
        record.add_notes("summaries", [steps.TOO_MANY_TO_SUMMARISE])
    elif "part_effects" not in record.request.skip:
        record.summary_effects = each("summaries", fit.part_effects, shown, parts="summary")
    if study.Y.part_nouns:
        record.part_effects = each("part_effects", fit.part_effects, shown)
        record.node_effects, record.block_effects = effects_on("node"), effects_on("block")
    if study.Y.part_nouns and not record.node_effects:  # which say more than a few fitted edges
        told = [name for name in record.focus if name in (record.focus[0], *record.findings)]
        columns = [name for name in told if name not in study.coding.axes]
        record.fitted = each("fitted", fit.fitted_objects, columns)
    record.fitted |= each("fitted", partial(steps.courses, record), record.interactions)


def _find_influential(record: Record) -> None:
    run = partial(_run, record)
    if record.chose_among_many and record.model.selected_:
        study = restricted(record.study, record.model.selected_)
        cooks: Callable[..., Any] = partial(cooks_distance_in, study)
    elif record.has_fit:
        study, cooks = record.fit.model.design.study_of_terms, record.fit.cooks_distance
    else:
        return
    record.influence = run("influence", cooks)
    if record.influence:
        record.first_axis = run("first_axis", cooks, n_axes=1)
        record.masked = run("masking", masked_groups_in, study, "auto", record.request.random_state)


def _question_further(record: Record) -> None:
    if record.has_fit:
        _test_terms(record)
        record.effects = _run(record, "effects", record.fit.effects)
    _measure_changes(record)
    if record.status != "none" and record.has_fit:
        record.fit_check = _run(record, "fit_check", record.fit.check_fit)
    few = record.outlying and 0 < record.outlying.flagged.sum() <= steps.MOST_RETESTED_WITHOUT
    if few and record.status == "found" and record.effects and not record.is_screened:
        record.retest = _run(record, "retest", steps.retest, record)


def _examine_directions(record: Record) -> None:
    run, study, model = partial(_run, record), record.study, record.model
    if study.gaps is not None:
        record.add_notes("fit", [steps.ONE_TABLE])
    record.prediction = run("prediction", steps.prediction, record)
    record.direction_shares = run("along", steps.direction_shares, record)
    record.fifths = run("along", steps.fifths, record) or []
    record.summaries = run("summaries", steps.summaries, record)
    if record.request.sensitivity:
        record.sensitivity = run("sensitivity", steps.other_fits, record)
    if record.loadings is None:
        return
    if not record.chose_among_many and study.gaps is None:  # resamples would allow for neither
        record.intervals = run("intervals", steps.intervals, record)
    influence = record.outlying if record.flagged_rows.any() else record.influence
    if influence and influence.influential and len(record.loadings.names) > record.scores.shape[1]:
        record.comparison = run(
            "without_influential", without_influential_in, study, model, influence
        )


def _run(record: Record, step: str, compute: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """One step's result, with its notes kept; or None, if it is skipped or fails."""
    if step in record.request.skip:
        return None
    if (
        step in steps.NOT_FOR_SURVEYS
        and record.study.dependence.survey
        and record.model is not None
    ):
        return record.add_notes(
            step, ["This cannot allow for a survey's design, and was left out."]
        )
    with status(STEPS[step]):
        result = record.attempt(step, partial(compute, *args, **options))
    if not isinstance(result, pd.DataFrame):  # which may have a column of that name
        record.add_notes(step, getattr(result, "notes", ()))
    return result
