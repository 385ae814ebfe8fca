"""A whole analysis in one call: the order of its steps."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import clone

from metricsdr.core.arrays import evenly
from metricsdr.core.errors import InputError, Option
from metricsdr.core.seeds import spawn_seeds
from metricsdr.data.study import Study
from metricsdr.inference.association import association_test_in
from metricsdr.inference.bootstrap import bootstrap_in
from metricsdr.inference.predictor_tests import predictor_tests_in
from metricsdr.inference.sensitivity import Sensitivity, sensitivity
from metricsdr.influence.comparison import without_influential
from metricsdr.influence.cooks import cooks_distance_in
from metricsdr.influence.masking import masked_groups_in
from metricsdr.io.results import OUTPUT_FILES, csv_text, write_together
from metricsdr.reduction.adjusted import Adjusted
from metricsdr.reduction.base import Reducer
from metricsdr.reduction.fitting import fitted, require_estimator
from metricsdr.reduction.methods import named_estimator
from metricsdr.reduction.residuals import regress_out
from metricsdr.regression.frechet import FrechetRegression
from metricsdr.report.page import page
from metricsdr.report.record import FITTED_AT, LEVEL, MOST_COMPARED, MOST_PICTURED, Record
from metricsdr.report.summary import summary
from metricsdr.report.text import plain_text
from metricsdr.spaces.base import Response

Part = TypeVar("Part")

_OTHER_METHODS = ("sa-ols", "sa-sir")


class Analysis(Record):
    """What `analyze` returns.

    Attributes
    ----------
    model : estimator
        The fitted dimension reduction.
    association, tests, intervals, influence, first_axis, masked, comparison, sensitivity
        The result of each part, or None.
    not_computed : dict
        The reason for each part that could not be computed.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=40, p=5)
    >>> ms.analyze(sample.X, sample.Y, method="sa-ols").summary()["data"]["n_subjects"]
    40
    """

    def summary(self) -> dict[str, Any]:
        """The contents of summary.json."""
        return summary(self)

    def text(self) -> str:
        """The finding, the directions, the most influential subjects and who was left out."""
        return plain_text(self.summary())

    def save(self, out_dir: str | PathLike[str]) -> Path:
        """Write the five output files, all or none, and return the path of the page."""
        facts, folder = self.summary(), Path(out_dir)
        tables = self.model.table(), self.scores_table(), self.influence_table()
        as_json = json.dumps(facts, indent=2, allow_nan=False) + "\n"
        contents = page(self, facts), as_json, *map(csv_text, tables)
        write_together(folder, dict(zip(OUTPUT_FILES, contents, strict=False)))
        return folder / OUTPUT_FILES[0]

    def __repr__(self) -> str:
        return self.text()


def analyze(
    X: Any,
    Y: Any,
    *,
    method: Any = "auto",
    dims: int | None = None,
    groups: Any = None,
    confounders: Any = None,
    left_out: Mapping[Any, str] | None = None,
    notes: Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
    title: str = "Analysis report",
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Analysis:
    """Fit, test, and diagnose. Data that cannot be fitted raise; any other part explains itself.

    Parameters
    ----------
    X, Y
        The predictors and the response.
    method : str or estimator
        A short name, such as "sa-ols", or an estimator, which is copied.
    dims : int, optional
        The number of directions; by default the method chooses.
    groups, confounders : optional
        The person that each row belongs to, and the columns of X to hold fixed.
    left_out, notes, settings, title : optional
        What the caller did to the data, for the report to state.
    random_state, n_jobs : optional
        The seed, and the workers for resampling.

    Returns
    -------
    Analysis

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=40, p=5)
    >>> ms.analyze(sample.X, sample.Y, method="sa-ols").status
    'found'
    """
    # A bad argument is the caller's fault, and must not pass for a limit of the data.
    study = Study.of(X, Y, confounders=confounders, groups=groups)
    spawn_seeds(random_state, 1)
    if n_jobs == 0:
        raise InputError(Option("n_jobs"), " is 0; give a number of workers, or -1 for all cores.")

    estimator, study = _estimator(method, dims, study, random_state), study.stored(n_jobs)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # each is a note too
        model = fitted(estimator, study.table, study.Y, study.dependence.keywords())
        analysis = Analysis(
            title=title,
            study=study,
            method=method.lower() if isinstance(method, str) else type(method).__name__,
            dims=dims,
            model=model,
            scores=np.asarray(model.transform(study.table)),
            left_out={str(id): str(reason) for id, reason in (left_out or {}).items()},
            settings=dict(settings or {}),
            random_state=random_state,
        )
        analysis.add_notes("data", [*notes, *study.Y.notes])
        analysis.add_notes("fit", model.notes_)
        _complete(analysis, n_jobs)
    return analysis


def _estimator(method: Any, dims: int | None, study: Study, random_state: Any) -> Reducer:
    if isinstance(method, str):
        estimator = named_estimator(method, "auto" if dims is None else dims)
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=random_state)
    else:
        require_estimator(method)
        estimator = clone(method) if dims is None else method.at_dimension(dims)
    return Adjusted(estimator, list(study.confounders)) if study.confounders else estimator


def _complete(record: Record, n_jobs: int | None) -> None:
    study, model, attempt = record.study, record.model, partial(_attempt, record)
    drawing = {"random_state": record.random_state, "n_jobs": n_jobs}
    record.association = attempt("association", _decisive, association_test_in, study, **drawing)
    record.tests = attempt("predictor_tests", _decisive, predictor_tests_in, study, **drawing)
    record.influence = influence = attempt("influence", cooks_distance_in, study)
    if influence is not None:
        record.first_axis = attempt("first_axis", cooks_distance_in, study, n_axes=1)
        record.masked = attempt("masking", masked_groups_in, study, "auto", record.random_state)
    if record.status == "none":
        return
    record.intervals = attempt("intervals", bootstrap_in, study, model, **drawing)
    if record.flagged_rows.any():
        compare = partial(without_influential, model, study.table, study.Y, influence=influence)
        record.comparison = attempt("without_influential", compare)
    record.sensitivity = attempt("sensitivity", _sensitivity, record, n_jobs)
    record.summaries = attempt("summaries", _summaries, record)
    record.fitted = attempt("fitted", _fitted, study, record.scores)


def _attempt(
    record: Record, name: str, compute: Callable[..., Part], *args: Any, **options: Any
) -> Part | None:
    """One part, with its notes kept; or None, with the reason kept."""
    try:
        part = compute(*args, **options)
    except InputError as error:
        record.not_computed[name] = str(error)
        return None
    if not isinstance(part, pd.DataFrame):
        record.add_notes(name, getattr(part, "notes", ()))
    return part


def _decisive(test: Callable[..., Any], study: Study, **options: Any) -> Any:
    """A test that cannot reject must not be reported as finding nothing."""
    result = test(study, **options)
    if result.least_pvalue > LEVEL:
        raise InputError(
            f"There are so few subjects or groups that no p-value can be below "
            f"{result.least_pvalue:.2g}. A few sites belong among the confounders, not the groups."
        )
    return result


def _sensitivity(record: Record, n_jobs: int | None) -> Sensitivity:
    d, study = record.model.n_components_, record.study
    others = {name: _estimator(name, d, study, record.random_state) for name in _OTHER_METHODS}
    if len(study.Y) > MOST_COMPARED:
        note = (
            f"The fits use {MOST_COMPARED:,} of the {len(study.Y):,} subjects, spread over "
            "direction 1. Δ is measured from the reported method's fit to those subjects."
        )
        record.add_notes("sensitivity", [note])
        study = study.take(_spread_over(record.scores[:, 0], MOST_COMPARED))
    estimators = {record.method: record.model} | others
    return sensitivity(study.table, study.Y, estimators=estimators, n_components=d, n_jobs=n_jobs)


def _spread_over(index: np.ndarray, most: int) -> np.ndarray:
    return np.sort(evenly(np.argsort(index, kind="stable"), most))


def _summaries(record: Record) -> pd.DataFrame:
    """Without the confounders' linear effect, like the scores that they are set against."""
    study, Y = record.study, record.Y
    rows = _spread_over(record.scores[:, 0], Y.most_summarised)
    table = (Y if len(rows) == len(Y) else Y[rows]).summaries().set_axis(rows).astype(float)
    if study.confounders:
        confounders = study.X[rows][:, study.is_confounder]
        table[:] = regress_out(table.to_numpy(), confounders)[1] + table.mean().to_numpy()
    return table


def _fitted(study: Study, scores: np.ndarray) -> list[Response]:
    return [
        FrechetRegression(local=True)
        .fit(index[:, None], study.Y, study.dependence.groups)
        .predict(np.quantile(index, FITTED_AT)[:, None])
        for index in scores.T[:MOST_PICTURED]
    ]
