"""A whole analysis in one call: its arguments, and what can be done with its result."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from metricsdr.core.errors import InputError, Option
from metricsdr.core.jobs import require_workers
from metricsdr.core.progress import status
from metricsdr.core.seeds import spawn_seeds
from metricsdr.inference.effects.settings import crossed_columns
from metricsdr.inference.fit import Fit
from metricsdr.inference.outcomes.fit import OutcomeFit
from metricsdr.inference.selection import are_many, need_a_screen
from metricsdr.io.results import require_ours, write_together
from metricsdr.model.declaring import declared_study
from metricsdr.model.mixed_model import Model
from metricsdr.reduction.base import dimension_parameters
from metricsdr.reduction.fitting import (
    fitted,
    require_estimator,
)
from metricsdr.reduction.methods import named_estimator
from metricsdr.regression.classifier import MetricClassifier
from metricsdr.regression.hazards import HazardModel
from metricsdr.regression.saved import require_savable
from metricsdr.regression.stacked import MetricRegressor
from metricsdr.report import sequence
from metricsdr.report.contents import contents
from metricsdr.report.naming import require_among, subject_labels, with_references
from metricsdr.report.outcomes import contents as outcome_report
from metricsdr.report.outcomes.record import OutcomeRecord
from metricsdr.report.record import Record, Request
from metricsdr.report.summary import summary
from metricsdr.report.text import plain_text
from metricsdr.report.words import OPTIONAL_STEPS, STEPS
from metricsdr.spaces.base import Response
from metricsdr.spaces.outcomes import Events, as_labels, as_numbers
from metricsdr.spaces.vectors import Vectors


class Analysis(Record):
    """What `analyze` returns. A result is None, or empty, if its step was not run.

    Attributes
    ----------
    status : str
        "found", "none" or "untested", by the overall test.
    fit : Fit
        The one model behind the tests, shares and effects.
    screen : Screen
        Where the predictors are too many to fit; `fit` then has those that it found.
    model : estimator
        The fitted dimension reduction.
    association, tests, effects, fit_check, prediction, intervals
        The overall test, the tests and shares of each predictor, the check of the fit, the
        held-out R² and the intervals of the loadings.
    part_effects, summary_effects, node_effects, block_effects, fitted, contrasts : dict
        By predictor: its effect on each part, summary, node and pair of blocks, the fitted objects,
        and its pairs of levels.
    influence, first_axis, masked, comparison, retest, sensitivity
        Cook's distance, the same on one axis, subjects that mask one another, the fit and the
        shares without those beyond the cut-off, and the fits under other metrics and methods.
    not_computed : dict
        The reason for each step that failed.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=40, p=5)
    >>> analysis = ms.analyze(sample.X, sample.Y, method="sa-ols", skip=["prediction"])
    >>> analysis.summary()["data"]["n_subjects"]
    40
    """

    def summary(self) -> dict[str, Any]:
        """The contents of summary.json."""
        return summary(self)

    def text(self) -> str:
        """The finding and the main tables, for a terminal."""
        return plain_text(self, self.summary())

    def save(self, out_dir: str | PathLike[str]) -> Path:
        """Write the page, the summary and the tables, all or none.

        Parameters
        ----------
        out_dir : path
            The folder. An earlier report there is replaced; any other file in the way is refused.

        Returns
        -------
        Path
            The page.
        """
        require_ours(folder := Path(out_dir))
        with status("The report"):
            write_together(folder, self._contents())
        return folder / "report.html"

    def _contents(self) -> dict[str, str | bytes]:
        return contents(self)

    def save_model(self, path: str | PathLike[str], *, groups_are_sites: bool = False) -> Path:
        """Fit a `MetricRegressor` to all the columns of X, and save it for `load`.

        Parameters
        ----------
        path : path
        groups_are_sites : bool
            As in `MetricRegressor.save`.

        Returns
        -------
        Path
        """
        require_savable(study := self.study.complete_cases, groups_are_sites)
        with status("The model"):
            estimator = MetricRegressor(random_state=self.request.random_state)
            model = fitted(estimator, study.table, study.observed, study.dependence.keywords())
            model.save(path, groups_are_sites=groups_are_sites)
        return Path(path)

    def __repr__(self) -> str:
        return self.text()


class OutcomeAnalysis(OutcomeRecord, Analysis):
    """What `analyze` returns for labels and survival times.

    It has `status`, `fit`, `association`, `tests`, `ratios`, `part_effects`, `held_out`,
    `fit_check` and `influence`, and the methods of `Analysis`. A saved model is a
    `MetricClassifier`, or for survival times a `HazardModel`.
    """

    def summary(self) -> dict[str, Any]:
        return outcome_report.summary(self)

    def text(self) -> str:
        return outcome_report.text(self)

    def _contents(self) -> dict[str, str | bytes]:
        return outcome_report.contents(self)

    def save_model(self, path: str | PathLike[str], *, groups_are_sites: bool = False) -> Path:
        Y, groups = self.fit.Y, self.study.dependence.groups
        self.study.dependence.refuse_survey("A saved model")
        with status("The model"):
            kind: Any = HazardModel if self.fit.is_cox else MetricClassifier
            y = Y if self.fit.is_cox else np.asarray(Y)
            model = kind(random_state=self.request.random_state).fit(self.study.table, y, groups)
            model.save(path, groups_are_sites=groups_are_sites)
        return Path(path)


def analyze(
    X: Any,
    Y: Any,
    *,
    confounders: Any = None,
    groups: Any = None,
    dates: Any = None,
    coordinates: Any = None,
    sample_weight: Any = None,
    strata: Any = None,
    missing: str = "raise",
    linear: bool = False,
    metrics: Any = (),
    formula: str | None = None,
    reference: Mapping[str, Any] | None = None,
    focus: Iterable[str] = (),
    method: Any = "auto",
    dims: int | None = None,
    skip: Iterable[str] = (),
    sensitivity: bool = False,
    title: str = "Analysis report",
    labels: Any = None,
    name: str | None = None,
    unit: str | None = None,
    axis: str | None = None,
    nodes: Any = None,
    blocks: Any = None,
    positions: Any = None,
    ranges: Any = None,
    left_out: Mapping[Any, str] | None = None,
    left_out_pvalue: float | None = None,
    notes: Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
    spell: Callable[[Option], str] = str,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Analysis:
    """Test for a link, measure it, show what changes, and check the result.

    Bad arguments, and data that cannot be fitted, raise `InputError`. If any other step fails, the
    result says why and has the rest.

    Parameters
    ----------
    X, Y, formula, linear, metrics, confounders, groups, dates, coordinates, missing
        As in `fit`. X may be `Predictors`. A Y of only 0 and 1 is taken as `Labels`.
    sample_weight, strata
        A survey's design, as in `fit`.
    reference : dict, optional
        For a factor, the level that the others are compared with.
    focus : list of str
        The predictors whose effects are shown. By default, those that matter most, and the first.
    method : str or estimator
        A short name, such as "sa-ols", or an estimator, which is copied. "auto" is `MetricSDR`, or
        `SparseSDR` where the predictors are many.
    dims : int, optional
        The number of directions; by default the method chooses.
    skip : list of str
        Steps to leave out, of "association", "predictor_tests", "effects", "contrasts",
        "part_effects", "fitted", "fit_check", "prediction", "intervals", "summaries", "along",
        "influence", "first_axis", "masking", "without_influential", "retest" and "figures".
    sensitivity : bool
        Whether to refit under other metrics and methods, which can take long.
    title : str
    labels : Series, dict or list, optional
        What the page calls each subject, such as the name of a county.
    name, unit, axis, nodes, blocks, positions, ranges : optional
        What was measured, its unit, the axis of curves, the nodes' names, blocks and positions,
        and the ranges for time in range; see `Response.labelled`.
    left_out, notes, settings : optional
        For the report to state: the reason for each id that you removed, any sentences, and a
        dictionary of your own settings.
    left_out_pvalue : float, optional
        Of your test that those who lack a predictor have other responses than the rest.
    spell : callable
        How a sentence spells an option; the command line gives its own.
    random_state : int, Generator or None
    n_jobs : int, optional
        Worker processes. It changes no result.

    Returns
    -------
    Analysis

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.normal(size=(40, 2)), columns=["dose", "age"])
    >>> Y = ms.Distributions(rng.normal(X[["dose"]], size=(40, 30)))
    >>> print(ms.analyze(X, Y, name="glucose", skip=["prediction"]).text())
    The distributions of glucose vary with the predictors (p ...), most of all with dose.
    ...
    """
    # A bad argument is the caller's fault, and must not pass for a limit of the data.
    spawn_seeds(random_state, 1)
    require_workers(n_jobs)
    meanings = {"name": name, "unit": unit, "axis": axis, "nodes": nodes, "blocks": blocks}
    meanings |= {"positions": positions, "ranges": ranges}
    if any(given is not None for given in meanings.values()):
        Y = (Y if isinstance(Y, Response) else Vectors(Y)).labelled(**meanings)
    ties = {"groups": groups, "dates": dates, "coordinates": coordinates}
    ties |= {"sample_weight": sample_weight, "strata": strata}
    with status(STEPS["data"]):
        X = with_references(X, reference)
        study, terms = declared_study(
            X, as_numbers(Y), formula, confounders=confounders, missing=missing, **ties
        )
    if study.gaps is not None and formula is None and need_a_screen(study):
        raise InputError(
            "The predictors are too many to impute. Choose some in a ", Option("formula"), "."
        )
    if formula is None and (are_many(study) or need_a_screen(study)):
        study.dependence.refuse_survey("The search among so many predictors")
    events = Y if isinstance(Y, Events) else None
    if events is None and (formula is not None or not need_a_screen(study)):
        events = as_labels(study.observed)
    with status("The distances"):
        study = study.stored(n_jobs) if events is None else study
    fit = Fit(Model.of(study, terms, linear, random_state=random_state, metrics=metrics))
    is_auto = isinstance(method, str) and method.lower() == "auto"
    if events is None and formula is None and is_auto and are_many(study):
        method = "sparse"
    estimator = _estimator(method, dims, random_state)
    request = Request(
        title=title,
        method=method.lower() if isinstance(method, str) else type(method).__name__,
        dimension_chosen="auto" in dimension_parameters(estimator).values(),
        linear=linear,
        formula=formula,
        focus=_focus(focus, fit),
        skip=require_among("skip", skip, OPTIONAL_STEPS),
        sensitivity=sensitivity,
        labels=subject_labels(labels, study),
        left_out={str(id): str(reason) for id, reason in (left_out or {}).items()},
        left_out_pvalue=left_out_pvalue,
        settings=dict(settings or {}),
        spell=spell,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # each is a note too
        if events is not None:
            return _of_outcome(request, OutcomeFit(fit.model, events), notes)
        analysis = Analysis(request, study, fit, None, None, study.X[:, :0])
        analysis.add_notes("data", [*notes, *study.observed.notes, *fit.model.notes])
        sequence.of_objects(analysis, estimator)
    return analysis


def _of_outcome(request: Request, fit: OutcomeFit, notes: Iterable[str]) -> OutcomeAnalysis:
    idle = {"method": request.method != "auto", "dims": not request.dimension_chosen}
    idle |= {"focus": bool(request.focus), "sensitivity": request.sensitivity}
    for name in filter(idle.get, idle):
        raise InputError(Option(name), f" has no meaning for {fit.Y.noun}. Leave it out.")
    study = replace(fit.model.study, observed=fit.Y)
    record = OutcomeAnalysis(request, study, fit, None, None, study.X[:, :0])
    record.add_notes("data", [*notes, *fit.Y.notes, *fit.notes])
    sequence.of_outcome(record)
    return record


def _focus(given: Any, fit: Fit) -> tuple[str, ...]:
    """Predictors, terms and interactions."""
    names, model = [given] if isinstance(given, str) else list(given or ()), fit.model
    if not names:  # the terms of very many predictors are slow to make
        return ()
    crossed = [str(name) for name in names if crossed_columns(model, name)]
    single = [name for name, term in model.design.tested.items() if len(term.uses) == 1]
    return require_among(
        "focus", names, list(dict.fromkeys([*model.study.predictors, *single, *crossed]))
    )


def _estimator(method: Any, dims: int | None, random_state: Any) -> Any:
    if not isinstance(method, str):
        require_estimator(method)
        estimator = clone(method, safe=False)
        if dims is not None:
            estimator.set_params(**dict.fromkeys(dimension_parameters(estimator), dims))
        return estimator
    estimator = named_estimator(method, "auto" if dims is None else dims)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=random_state)
    return estimator
