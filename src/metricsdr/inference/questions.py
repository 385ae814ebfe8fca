"""One question to a fit, in one call. To ask several, fit once."""

from typing import Any

from metricsdr.inference.association import AssociationTest
from metricsdr.inference.effects.contrasts import Contrasts
from metricsdr.inference.effects.fit_check import FitCheck
from metricsdr.inference.effects.fitted import FittedObjects
from metricsdr.inference.effects.parts import PartEffects
from metricsdr.inference.effects.shares import Effects
from metricsdr.inference.fit import fit
from metricsdr.inference.predictor_tests import PredictorTests
from metricsdr.influence.result import Influence


def association_test(X: Any, Y: Any, **options: Any) -> AssociationTest:
    """Do the predictors matter at all? It is `Fit.association_test`.

    Parameters
    ----------
    X, Y, **options
        As in `fit`.

    Returns
    -------
    AssociationTest

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=100)
    >>> ms.association_test(sample.X, sample.Y).pvalue < 0.001
    True
    """
    return fit(X, Y, **options).association_test()


def predictor_tests(X: Any, Y: Any, **options: Any) -> PredictorTests:
    """Which predictors matter, given the others? It is `Fit.predictor_tests`.

    Parameters
    ----------
    X, Y, **options
        As in `fit`.

    Returns
    -------
    PredictorTests

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.normal(size=(200, 3)), columns=["a", "b", "c"])
    >>> tests = ms.predictor_tests(X, X.a + X.b**2 + rng.normal(size=200))
    >>> tests.table().query("adjusted < 0.05")["link"].to_dict()
    {'a': 'trend', 'b': 'curve'}
    """
    return fit(X, Y, **options).predictor_tests()


def effects(X: Any, Y: Any, **options: Any) -> Effects:
    """How much of the variation does each predictor explain? It is `Fit.effects`.

    Parameters
    ----------
    X, Y, **options
        As in `fit`.

    Returns
    -------
    Effects

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["a", "b", "c"])
    >>> result = ms.effects(X, 2 * X.a + X.b**2 + 2 * rng.normal(size=2000))
    >>> result.table()["share"].round(1).to_dict()
    {'a': 0.4, 'b': 0.2, 'c': 0.0}
    """
    return fit(X, Y, **options).effects()


def part_effects(
    X: Any,
    Y: Any,
    predictor: str | int,
    *,
    parts: str | None = None,
    values: Any = None,
    by: str | int | None = None,
    threshold: float | None = None,
    **options: Any,
) -> PartEffects:
    """What does a predictor do to each part of the response? It is `Fit.part_effects`.

    Parameters
    ----------
    predictor, parts, values, by, threshold
        As in `Fit.part_effects`.
    X, Y, **options
        As in `fit`.

    Returns
    -------
    PartEffects

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"dose": rng.normal(size=200)})
    >>> Y = ms.Curves(np.outer(X.dose, [0, 0, 1, 2]) + rng.normal(size=(200, 4)))
    >>> ms.part_effects(X, Y, "dose", linear=True).found
    array([[False, False,  True,  True]])
    """
    return fit(X, Y, **options).part_effects(
        predictor, parts=parts, values=values, by=by, threshold=threshold
    )


def fitted_objects(
    X: Any,
    Y: Any,
    predictor: str | int,
    values: Any = None,
    *,
    parts: str | None = None,
    **options: Any,
) -> FittedObjects:
    """What is the mean response at chosen values of a predictor? It is `Fit.fitted_objects`.

    Parameters
    ----------
    predictor, values, parts
        As in `Fit.fitted_objects`.
    X, Y, **options
        As in `fit`.

    Returns
    -------
    FittedObjects

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"dose": rng.uniform(-2, 2, 300)})
    >>> Y = ms.Curves(np.outer(X.dose**2, [1, 3]) + 0.3 * rng.normal(size=(300, 2)))
    >>> ms.fitted_objects(X, Y, "dose", [-1, 1]).fitted.round()
    array([[1., 3.],
           [1., 3.]])
    """
    return fit(X, Y, **options).fitted_objects(predictor, values, parts=parts)


def contrasts(X: Any, Y: Any, factor: str | int, **options: Any) -> Contrasts:
    """Which levels of a factor differ, in location or in dispersion? It is `Fit.contrasts`.

    Parameters
    ----------
    factor
        As in `Fit.contrasts`.
    X, Y, **options
        As in `fit`.

    Returns
    -------
    Contrasts

    Examples
    --------
    >>> X = pd.DataFrame({"site": np.repeat(["a", "b"], 40)})
    >>> noise = np.random.default_rng(0).normal(size=(80, 5))
    >>> pair = ms.contrasts(X, noise * np.repeat([1, 3], 40)[:, None], "site").table().iloc[0]
    >>> bool(pair["pvalue"] < 0.05), bool(pair["dispersion_pvalue"] < 0.05)
    (False, True)
    """
    return fit(X, Y, **options).contrasts(factor)


def check_fit(X: Any, Y: Any, **options: Any) -> FitCheck:
    """Does the model leave a pattern in its residuals? It is `Fit.check_fit`.

    Parameters
    ----------
    X, Y, **options
        As in `fit`.

    Returns
    -------
    FitCheck

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
    >>> check = ms.check_fit(X, X.a + X.b**2 + rng.normal(size=200), linear=True)
    >>> check.table().query("adjusted < 0.05").index.tolist()
    ['b']
    """
    return fit(X, Y, **options).check_fit()


def cooks_distance(
    X: Any, Y: Any, *, embedding: str = "refit", n_axes: int | str = "auto", **options: Any
) -> Influence:
    """Which subjects drive the regression? It is `Fit.cooks_distance`.

    Parameters
    ----------
    embedding, n_axes
        As in `Fit.cooks_distance`.
    X, Y, **options
        As in `fit`. Confounders are in the regression like the others.

    Returns
    -------
    Influence

    References
    ----------
    Soale, A.-N. (2025). Detecting influential observations in single-index Fréchet regression.
    Technometrics 67, 311–322.

    Examples
    --------
    >>> ms.cooks_distance(np.arange(1.0, 7)[:, None], [0, 2, 3, 5, 6, 9]).values.round(2)
    array([0.01, 0.14, 0.05, 0.  , 0.52, 1.6 ])
    """
    return fit(X, Y, **options).cooks_distance(embedding=embedding, n_axes=n_axes)
