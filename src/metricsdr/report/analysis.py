"""A whole analysis in one call."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError
from metricsdr.core.seeds import spawn_seeds
from metricsdr.data.groups import group_codes
from metricsdr.data.predictors import take_rows
from metricsdr.data.study import Study
from metricsdr.inference.association import association_test
from metricsdr.inference.bootstrap import bootstrap
from metricsdr.inference.predictor_tests import predictor_tests
from metricsdr.inference.sensitivity import Sensitivity, sensitivity
from metricsdr.influence.comparison import without_influential
from metricsdr.influence.cooks import cooks_distance
from metricsdr.influence.masking import masked_groups
from metricsdr.plots import summaries
from metricsdr.plots.style import evenly
from metricsdr.reduction.adjusted import Adjusted
from metricsdr.reduction.base import Reducer
from metricsdr.reduction.fitting import grouped_fit
from metricsdr.reduction.methods import named_estimator
from metricsdr.reduction.residuals import regress_out
from metricsdr.regression.frechet import FrechetRegression
from metricsdr.report import OUTPUT_FILES
from metricsdr.report.files import csv_text, write_together
from metricsdr.report.page import page
from metricsdr.report.record import FITTED_AT, LEVEL, MOST_COMPARED, MOST_PICTURED, Record
from metricsdr.report.summary import summary
from metricsdr.report.text import plain_text
from metricsdr.spaces.base import Response
from metricsdr.spaces.networks import Networks

Part = TypeVar("Part")

_OTHER_METHODS = ("sa-ols", "sa-sir")
# A network's summaries take about k³ steps, so only so many networks get them.
_NETWORK_STEPS = 2e9
_FEWEST_NETWORKS = 40


class Analysis(Record):
    """What `analyze` returns."""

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
        write_together(folder, dict(zip(OUTPUT_FILES, contents, strict=True)))
        return folder / OUTPUT_FILES[0]

    def __repr__(self) -> str:
        return self.text()


def analyze(
    X: Any,
    Y: Any,
    *,
    method: str = "auto",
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

    dims: the number of directions; None lets the method choose.
    groups: a label for each row, where a person has several.
    confounders: columns of X to hold fixed.
    left_out, notes, settings: what the caller did to the data, for the report to state.
    """
    data = Study.of(X, Y)
    # A bad argument is the caller's fault, and must not pass for a limit of the data.
    units = group_codes(groups, data.ids, len(data.ids))[1]
    held = list(data.adjusted_for(confounders).confounders)
    spawn_seeds(random_state, 1)
    if n_jobs == 0:
        raise InputError("n_jobs is 0; give a number of workers, -1 for all cores, or None.")

    response, estimator = data.Y.stored(n_jobs), _estimator(method, dims, held, random_state)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # each is a note too
        model = (
            estimator.fit(X, response)
            if groups is None
            else grouped_fit(estimator, X, response, groups)
        )
        analysis = Analysis(
            title=title,
            Y=response,
            ids=data.ids,
            predictors=[column for column in data.coding.columns if column not in held],
            confounders=held,
            n_groups=None if groups is None else len(units),
            method=method.lower(),
            dims=dims,
            model=model,
            scores=np.asarray(model.transform(X)),
            left_out={str(id): str(reason) for id, reason in (left_out or {}).items()},
            settings=dict(settings or {}),
            random_state=random_state,
        )
        analysis.add_notes("data", [*notes, *response.notes])
        analysis.add_notes("fit", model.notes_)
        _complete(analysis, X, groups, n_jobs)
    return analysis


def _estimator(method: str, dims: int | None, held: list[str], random_state: Any) -> Reducer:
    estimator = named_estimator(method, "auto" if dims is None else dims)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=random_state)
    return Adjusted(estimator, held) if held else estimator


def _complete(record: Record, X: Any, groups: Any, n_jobs: int | None) -> None:
    Y, model, attempt = record.Y, record.model, partial(_attempt, record)
    drawing = {"groups": groups, "random_state": record.random_state, "n_jobs": n_jobs}
    testing = {"confounders": record.confounders or None, **drawing}
    record.association = attempt("association", _decisive, association_test, X, Y, **testing)
    record.tests = attempt("predictor_tests", _decisive, predictor_tests, X, Y, **testing)
    record.influence = influence = attempt("influence", cooks_distance, X, Y, groups=groups)
    if influence is not None:
        record.first_axis = attempt("first_axis", cooks_distance, X, Y, n_axes=1, groups=groups)
        record.masked = attempt("masking", masked_groups, X, Y, random_state=record.random_state)
    if record.status == "none":
        return
    record.intervals = attempt("intervals", bootstrap, model, X, Y, **drawing)
    if record.flagged_rows.any():
        record.comparison = attempt(
            "without_influential", without_influential, model, X, Y, influence=influence
        )
    record.sensitivity = attempt("sensitivity", _sensitivity, record, X, n_jobs)
    record.summaries = attempt("summaries", _summaries, record, X)
    record.fitted = attempt("fitted", _fitted, Y, record.scores, groups)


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


def _decisive(test: Callable[..., Any], X: Any, Y: Any, **options: Any) -> Any:
    """A test that cannot reject must not be reported as finding nothing."""
    result = test(X, Y, **options)
    if result.least_pvalue > LEVEL:
        raise InputError(
            f"There are so few subjects or groups that no p-value can be below "
            f"{result.least_pvalue:.2g}. A few sites belong among the confounders, not the groups."
        )
    return result


def _sensitivity(record: Record, X: Any, n_jobs: int | None) -> Sensitivity:
    d = record.model.n_components_
    estimators = {
        method: _estimator(method, d, record.confounders, record.random_state)
        for method in (record.method, *_OTHER_METHODS)
    }
    Y = record.Y
    if len(Y) > MOST_COMPARED:
        rows = _spread_over(record.scores[:, 0], MOST_COMPARED)
        note = (
            f"The fits use {len(rows):,} of the {len(Y):,} subjects, spread over direction 1. Δ is "
            "measured from the reported method's fit to those subjects."
        )
        record.add_notes("sensitivity", [note])
        X, Y = take_rows(X, rows), Y[rows]
    return sensitivity(X, Y, estimators=estimators, n_components=d, n_jobs=n_jobs)


def _spread_over(index: np.ndarray, most: int) -> np.ndarray:
    return np.sort(evenly(np.argsort(index, kind="stable"), most))


def _summaries(record: Record, X: Any) -> pd.DataFrame:
    """Without the confounders' linear effect, like the scores that they are set against."""
    Y, rows = record.Y, np.arange(len(record.Y))
    if isinstance(Y, Networks):
        most = max(int(_NETWORK_STEPS / len(Y.nodes) ** 3), _FEWEST_NETWORKS)
        rows = _spread_over(record.scores[:, 0], most)
    table = summaries(Y if len(rows) == len(Y) else Y[rows]).set_axis(rows).astype(float)
    if isinstance(record.model, Adjusted):
        confounders = Study.of(X, Y).X[rows][:, record.model.is_confounder_]
        table[:] = regress_out(table.to_numpy(), confounders)[1] + table.mean().to_numpy()
    return table


def _fitted(Y: Response, scores: np.ndarray, groups: Any) -> list[Response]:
    return [
        FrechetRegression(local=True)
        .fit(index[:, None], Y, groups)
        .predict(np.quantile(index, FITTED_AT)[:, None])
        for index in scores.T[:MOST_PICTURED]
    ]
