import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import spearmanr
from sklearn.utils.estimator_checks import parametrize_with_checks

import metricsdr as ms
from metricsdr.reduction import nonlinear
from tests.examples import example

pytestmark = pytest.mark.filterwarnings("ignore:There is no evidence")


@pytest.fixture
def learners(monkeypatch):
    """Fewer of them, which is quicker."""

    def use(*names):
        monkeypatch.setattr(nonlinear, "_MEAN_LEARNERS", names)
        monkeypatch.setattr(nonlinear, "_SPREAD_LEARNERS", names)

    return use


@parametrize_with_checks([ms.NonlinearSDR()])
def test_scikit_learn_checks(estimator, check, learners):
    learners("linear")
    check(estimator)


def test_one_predictor_behind_several_coordinates_of_a_skewed_response(rng, learners):
    learners("splines")
    X = np.exp(rng.normal(size=(400, 4)))
    truth = np.log(X[:, 0]) * np.tanh(X[:, 1])
    level = np.exp(truth + rng.normal(0, 0.2, 400))
    fit = ms.NonlinearSDR().fit(X[:200], np.c_[level, np.sqrt(level)][:200])
    assert fit.n_components_ == 1
    assert abs(spearmanr(fit.transform(X[200:])[:, 0], truth[200:]).statistic) > 0.98
    assert not hasattr(fit, "components_")


def test_a_predictor_of_the_spread_alone_is_found_and_drawn(rng, learners):
    learners("Gaussian process")
    X = pd.DataFrame(rng.normal(size=(250, 3)), columns=["mean", "spread", "idle"])
    X["site"] = rng.choice(["a", "b", "c"], 250)
    y = 3 * np.cos(X["mean"]) + 0.3 * np.exp(np.tanh(2 * X["spread"])) * rng.normal(size=250)
    fit = ms.NonlinearSDR().fit(X, y)
    assert_allclose(np.cov(fit.transform(X).T, bias=True), np.eye(2), atol=1e-9)
    profiles = fit.profiles(X)
    ranges = pd.DataFrame({k: np.ptp(v.mean(axis=0), axis=0) for k, (_, v) in profiles.items()})
    assert list(ranges.idxmax(axis=1)) == ["mean", "spread"]
    varied = fit.transform(X[:1].assign(site="c"))
    assert_allclose(fit.profiles(X[:1])["site"][1][:, 2], varied, atol=1e-9)
    panels = fit.plot(X).child_axes
    assert len(panels) == 8
    assert {panel.get_xlabel() for panel in panels[4:6]} == {"mean", "spread"}
    plt.close("all")


def test_useless_predictors_support_nothing(rng, learners):
    learners("linear", "extra trees")
    with pytest.warns(UserWarning, match="no evidence"):
        fit = ms.NonlinearSDR().fit(rng.normal(size=(60, 4)), example("samples", n=60, seed=1)[1])
    assert (fit.n_supported_, fit.n_components_, fit.associated_) == (0, 1, False)


def test_objects_on_both_sides_in_any_order_of_rows(rng, learners):
    learners("linear")
    (X, curves), distances = example("curves", n=80), example("matrix", n=80)[1]
    predictors, rows = (
        ms.Predictors(pd.DataFrame({"idle": X[:, 1]}), curve=curves),
        rng.permutation(60),
    )
    scores = ms.NonlinearSDR(1).fit(predictors[:60], distances[:60]).transform(predictors[60:])
    assert abs(np.corrcoef(scores[:, 0], X[60:, 0])[0, 1]) > 0.95
    shuffled = ms.NonlinearSDR(1).fit(predictors.iloc[rows], distances[rows])
    assert_allclose(shuffled.transform(predictors[60:]), scores, atol=1e-6)
