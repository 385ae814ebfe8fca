"""The steps of an analysis that need more than one call, each cut to a size that keeps it quick."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.errors import InputError, Option
from metricsdr.data.study import Study
from metricsdr.geometry.embedding import Embedding
from metricsdr.inference.association import AssociationTest
from metricsdr.inference.bootstrap import Bootstrap, bootstrap_in
from metricsdr.inference.effects.fitted import FittedObjects
from metricsdr.inference.effects.settings import crossed_columns
from metricsdr.inference.effects.shares import Effects
from metricsdr.inference.fit import Fit
from metricsdr.inference.screening.screen import Screen, screen
from metricsdr.inference.screening.tails import from_cauchy, to_cauchy
from metricsdr.inference.selection import principal_components, restricted, testable
from metricsdr.inference.sensitivity import Sensitivity, sensitivity
from metricsdr.model.constants import LEVEL
from metricsdr.model.mixed_model import Model
from metricsdr.reduction.adjusted import adjusted
from metricsdr.reduction.methods import named_estimator
from metricsdr.reduction.residuals import regress_out
from metricsdr.regression.comparison import HeldOutComparison, held_out_comparison
from metricsdr.report.record import Record
from metricsdr.spaces.base import Response

MOST_COMPARED = 2000  # in the sensitivity table, where each metric costs a distance matrix
MOST_RETESTED_WITHOUT = 100  # subjects: a finding that rests on more does not rest on a few
MOST_PICTURED = 3  # directions
NOT_FOR_SURVEYS = "prediction", "masking", "without_influential"
TRAITS_HELD = (
    "The directions hold fixed the traits of whole groups that are not shown to matter ({}), which "
    "could fit the groups' own differences by chance."
)
ONE_TABLE = (
    "The directions describe one of the completed tables, and have no intervals. Imputed values "
    "have seen the response, so the held-out R² and a saved model use only complete subjects."
)
TOO_MANY_TO_SUMMARISE = (
    "The summaries of so many large objects are slow, so their effects were left out. In Python, "
    "part_effects(..., parts='summary') gives them."
)

_MOST_TESTED_TOGETHER = 300  # predictors, each of which has draws of its own
_MOST_DESCRIBED = 10  # of those that a screen finds
_OTHER_METHODS = ("sa-ols", "sa-sir")
_MOST_SUMMARISED = 5000  # more would only darken a scatter plot
_MOST_EMBEDDED, _LANDMARKS, _AXES = 2000, 300, 50
_BINS, _FEWEST_IN_A_BIN = 10, 5


def decisive(test: Callable[..., Any], record: Record) -> Any:
    """A test that cannot reject must not be reported as finding nothing."""
    result = test()
    if result.least_pvalue <= LEVEL:
        return result
    fault = f"that no p-value can be below {result.least_pvalue:.2g}."
    if record.n_groups is None:
        raise InputError(f"There are so few independent subjects {fault} More are needed.")
    raise InputError(
        f"There are so few groups {fault} A few sites belong in ",
        *(Option("confounders"), ", not in ", Option("groups"), "."),
    )


def screened(record: Record) -> Screen:
    study, n_jobs = record.study, record.request.n_jobs
    ties = study.dependence.keywords()
    return screen(study.table, study.observed, confounders=study.confounders, n_jobs=n_jobs, **ties)


def overall_with_screen(record: Record) -> AssociationTest:
    """The model's test sees what many predictors share, and the screen what one does alone."""
    study, fit, method = record.study, record.fit, "{}"
    if len(study.predictors) > _MOST_TESTED_TOGETHER:
        fit = _refitted(record, principal_components(study))
        method = f"{{}} for {len(fit.model.study.predictors)} principal components"
    test = fit.association_test()
    if record.screen is None:
        return test
    simes = record.screen.qvalues.min()
    return replace(
        test,
        pvalue=float(from_cauchy(to_cauchy(np.array([test.pvalue, simes])).mean())),
        least_pvalue=min(test.least_pvalue, simes) if simes <= LEVEL else test.least_pvalue,
        method=f"{method.format(test.method)}, combined with Simes's test of the screen",
    )


def fit_to_findings(record: Record) -> Fit | None:
    """Of the predictors in focus and those that the screen found, to all the subjects."""
    study, asked = record.study, [name for term in record.request.focus for name in term.split(":")]
    names = [name for name in [*record.request.focus, *asked] if name in study.predictors]
    names += record.screened_predictors[: min(_MOST_DESCRIBED, len(study.X) // 10 + 1)]
    if not names or not (names := testable(study, list(dict.fromkeys(names)))):
        return None
    return _refitted(record, restricted(study, names).stored(record.request.n_jobs))


def _refitted(record: Record, study: Study) -> Fit:
    model, seed = record.fit.model, record.request.random_state
    design, metrics = model.design, model.measured.metrics
    return Fit(Model.of(study, design.formula, design.linear, random_state=seed, metrics=metrics))


def courses(record: Record, interaction: str) -> FittedObjects | None:
    """The fitted cells of two predictors. The one that is likelier to be a time comes second."""
    model, summaries = record.fit.model, record.summary_effects.get(interaction)
    columns, groups = crossed_columns(model, interaction), model.design.strata.finest
    parts = record.part_effects.get(interaction)
    if len(columns) > 2 or not (summaries or parts):
        return None

    def is_a_time(column: str) -> tuple[bool, bool]:
        changes_within = groups is not None and not groups.contain(model.study.coded(column)).all()
        return changes_within, not model.study.coding.levels_of(column)

    only_parts = not summaries or (parts and parts.found.any() and not summaries.found.any())
    name = ":".join(sorted(columns, key=is_a_time))
    return record.fit.fitted_objects(name, parts=None if only_parts else "summary")


def group_traits(study: Study) -> list[str]:
    """The predictors that are constant within the groups, if others vary there."""
    if study.dependence.groups is None or study.dependence.survey:
        return []
    groups = study.dependence.units
    traits = [name for name in study.predictors if groups.contain(study.coded(name)).all()]
    return traits if len(traits) < len(study.predictors) else []


def idle_traits(record: Record) -> list[str]:
    """Those of them that are in no clear term, if any term is clear."""
    if not (traits := group_traits(record.study)) or record.tests is None:
        return []
    terms = record.fit.model.design.tested.values()
    clear = [term for term, p in zip(terms, record.tests.adjusted, strict=True) if p <= LEVEL]
    return [name for name in traits if clear and not any(name in term.uses for term in clear)]


def intervals(record: Record) -> Bootstrap:
    return bootstrap_in(record.fit.model, record.model, **record.request.drawing)


def prediction(record: Record) -> HeldOutComparison:
    return held_out_comparison(record.study.complete_cases, record.model)


def retest(record: Record) -> Effects:
    return _refitted(record, record.study.take(np.flatnonzero(~record.flagged_rows))).effects()


def other_fits(record: Record) -> Sensitivity:
    if record.loadings is None:
        raise InputError("It compares loadings, and this method has none. Use a linear one.")
    study, d = record.study, record.scores.shape[1]
    estimators = {record.request.method: record.model}
    for name in _OTHER_METHODS:
        estimators.setdefault(name, adjusted(named_estimator(name, d), study))
    if len(record.Y) > MOST_COMPARED:
        note = (
            f"The fits use {MOST_COMPARED:,} of the {len(record.Y):,} subjects, spread over "
            "direction 1. Δ is measured from the reported method's fit to those subjects."
        )
        record.add_notes("sensitivity", [note])
        study = study.take(_spread(record, MOST_COMPARED))
    options = {"n_components": d, "n_jobs": record.request.n_jobs, **study.dependence.keywords()}
    return sensitivity(study.table, study.observed, estimators=estimators, **options)


def summaries(record: Record) -> pd.DataFrame:
    """Without the confounders' linear effect, like the scores that they are set against."""
    rows = _spread(record, min(record.Y.most_summarised, _MOST_SUMMARISED))
    table = record.Y[rows].summaries().set_axis(rows).astype(float)
    if record.study.confounders:
        table[:] = _less_confounders(record, table.to_numpy(), rows) + table.mean().to_numpy()
    return table


def direction_shares(record: Record) -> list[float]:
    """Of the variation between subjects, roughly how much each score accounts for by itself."""
    rows = _spread(record, _MOST_EMBEDDED)
    landmarks = evenly(np.arange(len(rows)), _LANDMARKS)
    geometry = record.study.Y[rows].geometry
    points = _less_confounders(record, Embedding(geometry, landmarks).coordinates(_AXES), rows)
    # The axes hold only part of a noisy response's variation.
    total = (geometry.block(slice(None), landmarks) ** 2).mean() / 2
    kept = min(points.var(axis=0).sum() / total, 1)
    return [kept * binned_share(index, points) for index in record.scores[rows].T]


def fifths(record: Record) -> list[Response]:
    """For each direction, the mean objects in the lowest, middle and highest fifth of its scores.

    Only of objects whose parts lie in order, and so can be drawn as lines.
    """
    if (parts := record.Y[:1].parts()) is None or parts.positions is None:
        return []
    rows = _spread(record, _MOST_SUMMARISED)
    means, Y = [], record.Y[rows]
    for index in record.scores[rows].T[:MOST_PICTURED]:
        cuts = np.quantile(index, [[0, 0.4, 0.8], [0.2, 0.6, 1]], method="inverted_cdf")
        within = (index >= cuts[0, :, None]) & (index <= cuts[1, :, None])
        means.append(Y.means(within / within.sum(axis=1, keepdims=True)))
    return means


def binned_share(index: Floats, values: Floats) -> float:
    """The adjusted R² of the means in equal bins of the index, which sees a link of any shape."""
    count = int(np.clip(len(index) // _FEWEST_IN_A_BIN, 2, _BINS))
    bins = np.searchsorted(np.quantile(index, np.arange(1, count) / count), index)
    if len(levels := np.unique(index)) <= count:
        bins = np.searchsorted(levels, index)
    means = pd.DataFrame(values).groupby(bins).transform("mean").to_numpy()
    within = ((values - means) ** 2).sum() / max(len(index) - len(np.unique(bins)), 1)
    return float(1 - within / (values.var(axis=0, ddof=1).sum() or np.inf))


def _spread(record: Record, most: int) -> Rows:
    rows = record.study.dependence.representative()
    return np.sort(evenly(rows[np.argsort(record.scores[rows, 0], kind="stable")], most))


def _less_confounders(record: Record, values: Floats, rows: Rows) -> Floats:
    return regress_out(values, record.study.X[rows][:, record.study.is_confounder])[1]
