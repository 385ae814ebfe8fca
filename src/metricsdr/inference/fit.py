"""The one fitted model, of which every result is a method."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.caching import cached_property
from metricsdr.core.threads import single_blas
from metricsdr.data.predictors import Coding, as_frame
from metricsdr.inference.association import AssociationTest, association_test_in
from metricsdr.inference.effects.contrasts import MOST_NUMBERS, Contrasts, contrasts_in
from metricsdr.inference.effects.fit_check import FitCheck, check_fit_in
from metricsdr.inference.effects.fitted import FittedObjects, fitted_objects_in
from metricsdr.inference.effects.parts import PartEffects, part_effects_in
from metricsdr.inference.effects.settings import Focus
from metricsdr.inference.effects.shares import Effects, effects_in
from metricsdr.inference.outcomes.fit import OutcomeFit
from metricsdr.inference.predictor_tests import PredictorTests, predictor_tests_in
from metricsdr.influence.cooks import cooks_distance_in
from metricsdr.influence.result import Influence
from metricsdr.model.constants import N_DRAWS
from metricsdr.model.declaring import declared_study
from metricsdr.model.mixed_model import Model
from metricsdr.model.pooling import averaged
from metricsdr.spaces.outcomes import Events, as_numbers


class Fit:
    """What `fit` returns. Each result is computed when it is first asked for.

    Parameters
    ----------
    model : Model
        Its terms, covariance and draws, which `fit` makes.

    Attributes
    ----------
    formula : str
        The model, with all that was added to the terms that you wrote.

    Examples
    --------
    >>> X = pd.DataFrame({"arm": ["a", "b"] * 20, "age": np.arange(40)})
    >>> ms.fit(X, np.random.default_rng(0).normal(size=40)).formula
    'arm + s(age) + products'
    """

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def formula(self) -> str:
        return self.model.design.phrase

    @single_blas()
    def association_test(self) -> AssociationTest:
        """Test that Y is independent of all the terms, given any confounders.

        It looks for trends, curves and interactions, in the mean and in the scatter. For up to 512
        independent subjects with nothing held fixed, the test is exact.
        """
        return association_test_in(self.model)

    @cached_property
    def _tests(self) -> PredictorTests:
        return predictor_tests_in(self.model)

    @single_blas()
    def predictor_tests(self) -> PredictorTests:
        """Test each term given the others, a factor as a whole: in the mean, and in the scatter.

        With `linear=True` the statistic is the pseudo-F of the marginal PERMANOVA.
        """
        return self._tests

    @cached_property
    def _effects(self) -> Effects:
        return effects_in(self.model, self._tests)

    @single_blas()
    def effects(self) -> Effects:
        """Split the explained share of the squared distances among the terms.

        A term's share is its gain in R², averaged over the orders in which the terms may enter, and
        net of chance. With `linear=True` nothing is taken off, and `unique` is the R² of vegan's
        ``adonis2(by = "margin")``.
        """
        return self._effects

    def part_effects(
        self,
        predictor: str | int,
        *,
        parts: str | None = None,
        values: Any = None,
        by: str | int | None = None,
        threshold: float | None = None,
    ) -> PartEffects:
        """One predictor's effect on every part of the response, averaged over the other predictors.

        For a number, it is the change from the 10th to the 90th percentile along the fitted curve,
        or with `linear=True` the slope. For a factor, it is each level's difference from the first.

        Parameters
        ----------
        predictor : str or int
            A column of X; "between(x)" for its effect between groups; or columns joined by colons,
            such as "genotype:sex", for their interaction. That is the change in one's effect for
            each level, or each unit, of the other. An interaction that the model lacks is added.
        parts : str, optional
            As in `Response.parts`, such as "node" or "block" for a network.
        values : sequence, optional
            Two values of the predictor to compare, or some levels, the reference first.
        by : str or int, optional
            A factor of X, such as the cohort: the effects in each of its levels, with a test that
            they differ. Its interaction with the predictor is added.
        threshold : float, optional
            The size of t past which neighbouring parts form clusters. By default it is that of
            p = 0.05, or for edges 3.1.
        """
        return part_effects_in(Focus.of(self.model, predictor), parts, values, threshold, by)

    def fitted_objects(
        self, predictor: str | int, values: Any = None, *, parts: str | None = None
    ) -> FittedObjects:
        """The mean response if every subject had these values of a predictor, and kept its others.

        The subjects keep their dates and places too, so the band is for the mean over those.

        Parameters
        ----------
        predictor, parts
            As in `part_effects`, whose effects are the differences between these means. Taxa
            have their mean shares here, and "taxon" gives centred log ratios.
        values : sequence, optional
            By default the predictor's levels, or its 10th, 50th and 90th percentiles.
        """
        return fitted_objects_in(Focus.of(self.model, predictor), parts, values)

    @single_blas()
    def contrasts(self, factor: str | int) -> Contrasts:
        """Compare each pair of a factor's levels, in location and in dispersion.

        Each level keeps its own dispersion in the test of location, so a small, scattered level
        does not pass for a shifted one.

        Parameters
        ----------
        factor : str or int
            A column of X that holds labels, or at most twelve different numbers. Unless there is a
            formula, those numbers are then fitted as a factor.
        """
        focus, study = Focus.of(self.model, factor), self.model.study
        numbers = np.unique(study.coded(name := focus.columns[0]))
        if (
            self.model.design.formula is None
            and 2 < len(numbers) <= MOST_NUMBERS
            and name not in study.coding.axes
        ):
            labels = [np.format_float_positional(x, trim="-") for x in numbers]

            def labelled(table: pd.DataFrame) -> pd.DataFrame:
                codes = np.searchsorted(numbers, table[name].to_numpy(float))
                return table.assign(**{name: pd.Categorical.from_codes(codes, pd.Index(labels))})

            table, *others = map(labelled, [as_frame(study.table), *study.imputations])
            coding = Coding.learn(table)
            study = replace(
                study, table=table, X=coding.apply(table), coding=coding, imputations=tuple(others)
            )
            focus = Focus.of(self.model.with_design(study=study), factor)
        return contrasts_in(focus)

    @single_blas()
    def check_fit(self) -> FitCheck:
        """Look at the residuals against each predictor, and along dates or places."""
        return check_fit_in(self.model)

    def cooks_distance(self, *, embedding: str = "refit", n_axes: int | str = "auto") -> Influence:
        """How far deleting each subject moves the regression of the MDS scores on the terms.

        A group's rows are deleted together. The cut-off is fitted to the values themselves, so it
        keeps its rate among neighbouring days and places.

        Parameters
        ----------
        embedding : {"refit", "fixed"}
            Whether to embed the responses again without each subject.
        n_axes : int or "auto"
            "auto" keeps the few axes that hold most of the variation; 1 is Soale's statistic.
        """
        studies = (each.design.study_of_terms for each in self.model.imputed)
        return averaged([cooks_distance_in(study, embedding, n_axes) for study in studies])

    def __repr__(self) -> str:
        study = self.model.study
        groups = (
            f"{len(labels):,} of {name}" for name, (_, labels) in study.dependence.groupings.items()
        )
        size = ", ".join([f"{len(study.X):,} rows", *groups])
        size += f", with {survey.description}" if (survey := study.dependence.survey) else ""
        title = f"{study.Y.noun} ~ {self.formula}\n{size}; metric {study.Y.metric.name}"
        return f"{title}\n{self.effects()}"


def fit(
    X: Any,
    Y: Any,
    formula: str | None = None,
    *,
    linear: bool = False,
    metrics: Any = (),
    confounders: Any = None,
    groups: Any = None,
    dates: Any = None,
    coordinates: Any = None,
    sample_weight: Any = None,
    strata: Any = None,
    missing: str = "raise",
    n_permutations: int = N_DRAWS,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Fit:
    """Fit one additive mixed model, and ask it for tests, shares, effects and checks.

    Parameters
    ----------
    X : array or data frame
        A row of predictors for each subject.
    Y : Response or array
        The objects; an array holds numbers or vectors. `Labels` and `Survival` give an
        `OutcomeFit`, a logistic or Cox model.
    formula : str, optional
        The terms, as in R and lme4, such as ``"arm * visit + log(dose) + (1 | site/person)"``. By
        default, every column of X. It is never run as Python.
    linear : bool
        True fits the terms just as they are written, as lme4 and PERMANOVA do. By default each
        number may also bend, and a predictor that varies within groups is judged within them.
    metrics : list of str or Metric
        More metrics of Y's kind in which the tests look, such as "jaccard". The p-values allow for
        the choice. Shares and effects keep Y's own metric.
    confounders : list of str or int, optional
        Columns of X to hold fixed, and not to test.
    groups : array-like or data frame, optional
        The person that each row belongs to; or several such columns, nested or crossed.
    dates : array-like or False, optional
        A date or a number of days for each row. By default the ids, if all of them are dates; False
        says that they do not tie the rows together.
    coordinates : array or data frame of shape (n, 2), optional
        Each row's place. Columns named longitude and latitude are degrees on the sphere.
    sample_weight, strata : array-like, optional
        A survey's weights and strata. `groups` are then its sampling units, within their strata.
        For a subgroup, give the other rows a weight of 0.
    missing : {"raise", "impute"}
        "impute" draws each missing predictor 20 times, from the other predictors and the response,
        and pools every result. Whether a value is missing may depend on those, but not on itself.
    n_permutations : int
        How many permutations or sign flips to draw.
    random_state : int, Generator or None
    n_jobs : int, optional
        Workers for distances that are computed pair by pair. It changes no result.

    Returns
    -------
    Fit

    References
    ----------
    Wood, S. N. & Fasiolo, M. (2017). A generalized Fellner-Schall method for smoothing parameter
    optimization. Biometrics 73, 1071–1081.

    Westfall, P. H. & Young, S. S. (1993). Resampling-based multiple testing. Wiley.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"person": np.arange(120) // 4, "dose": rng.normal(size=120)})
    >>> noise = rng.normal(size=(30, 2))[X.person] + rng.normal(size=(120, 2))
    >>> Y = np.outer(X.dose, [0, 1]) + noise
    >>> fit = ms.fit(X, Y, "dose + (1 | person)")
    >>> fit.predictor_tests().table().query("adjusted < 0.05").index.tolist()
    ['dose']
    >>> fit.part_effects("dose").found
    array([[False,  True]])
    """
    ties = {"groups": groups, "dates": dates, "coordinates": coordinates}
    ties |= {"sample_weight": sample_weight, "strata": strata}
    study, terms = declared_study(
        X, as_numbers(Y), formula, confounders=confounders, missing=missing, **ties
    )
    study = study.stored(n_jobs) if n_jobs and study.Y.metric.slow else study
    model = Model.of(study, terms, linear, n_permutations, random_state, metrics)
    return OutcomeFit(model, Y) if isinstance(Y, Events) else Fit(model)  # type: ignore[return-value]
