import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import metricsdr as ms
from metricsdr.reduction.index import constants
from tests.examples import KINDS, example

may_be_noise = pytest.mark.filterwarnings("ignore:There is no evidence")


def error(model, basis):
    return ms.subspace_distance(model.components_, basis)


def noisy(rng, *columns, sd=0.3):
    Y = np.column_stack(columns)
    return Y + sd * rng.standard_normal(Y.shape)


@may_be_noise
@parametrize_with_checks([ms.MetricSDR()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("design", ["distribution-4", "network-2", "functional-2", "functional-4"])
def test_it_finds_the_dimension_and_beats_sa_sir(design):
    sample = ms.simulate(design, 500, 10, 0)
    model = ms.MetricSDR().fit(sample.X, sample.Y)
    rival = ms.SurrogateSIR(len(sample.basis)).fit(sample.X, sample.Y)
    assert model.associated_
    assert model.n_components_ == model.dimension_scores_.argmin() + 1 == len(sample.basis)
    assert error(model, sample.basis) < error(rival, sample.basis) / 2


def test_four_directions_come_in_order_of_importance(rng):
    X = rng.standard_normal((500, 7))
    model = ms.MetricSDR().fit(X, noisy(rng, *(X[:, :4] * [3, 2, 1.4, 1]).T))
    assert np.abs(model.components_).argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert (np.diff(model.explained_) < 0).all()
    assert 0.8 < model.explained_.sum() < 1


def test_explained_falls_with_noise_and_stays_below_r_squared(rng):
    X, sds = rng.standard_normal((1000, 3)), np.array([0.1, 0.5, 2])
    shares = [ms.MetricSDR(1).fit(X, noisy(rng, X[:, 0], sd=sd)).explained_[0] for sd in sds]
    assert 0.9 < shares[0] > shares[1] > shares[2] > 0.1
    assert (shares < 1 / (1 + sds**2)).all()


def test_too_few_directions_gives_the_most_important_even_if_symmetric(rng):
    X = rng.standard_normal((400, 5))
    model = ms.MetricSDR(1).fit(X, noisy(rng, 3 * X[:, 0] ** 2, X[:, 1], X[:, 2]))
    assert error(model, np.eye(5)[:1]) < 0.3
    assert "More directions matter" in model.notes_[0]


def test_more_directions_than_the_model_can_hold_are_filled_in_and_noted(rng):
    X = rng.standard_normal((150, 8))
    model = ms.MetricSDR(8).fit(X, noisy(rng, X[:, 0]))
    assert np.cov(model.transform(X).T, bias=True) == pytest.approx(np.eye(8), abs=1e-9)
    assert "linear estimates" in model.notes_[0]
    assert len(model.explained_) == 8


def test_independence_is_reported(rng):
    with pytest.warns(UserWarning, match="no evidence"):
        model = ms.MetricSDR().fit(rng.standard_normal((200, 5)), rng.standard_normal((200, 2)))
    assert not model.associated_
    assert model.n_components_ == 1


def test_binary_skewed_and_correlated_predictors_with_gross_outliers(rng):
    X = rng.standard_normal((300, 6)) + rng.standard_normal((300, 1))
    X[:, 0], X[:, 1] = X[:, 0] > 0, np.exp(X[:, 1] / 2)
    basis = np.array([[1, -1, 0.5, 0.5, -0.5, 0.2]])
    Y = noisy(rng, X @ basis[0], np.sin(X @ basis[0]), sd=0.2)
    Y[:15] += 1e6 * rng.standard_normal((15, 2))
    assert error(ms.MetricSDR().fit(X, Y), basis) < 0.1


@may_be_noise
@pytest.mark.parametrize("kind", KINDS)
def test_row_order_and_units_do_not_matter(kind, rng):
    X, Y = example(kind, n=120)
    X, rows = np.asarray(X), rng.permutation(120)
    units = 10.0 ** rng.integers(-5, 5, X.shape[1])
    Y, D = Y.without_sizes(), Y.distances()
    for same, other in [(Y, Y[rows]), map(ms.DistanceMatrix, [D, D[np.ix_(rows, rows)] * 3.7e-9])]:
        changed = ms.MetricSDR().fit(X[rows] * units, other).components_ * units
        assert changed == pytest.approx(ms.MetricSDR().fit(X, same).components_, abs=1e-6)


@pytest.mark.parametrize("cuts", [[0], [-1, 0, 1], [1.3]])
def test_tied_responses_in_any_order_and_unit(cuts, rng):
    X, rows = rng.standard_normal((200, 4)), rng.permutation(200)
    y = np.digitize(noisy(rng, X[:, 0])[:, 0], cuts)
    model = ms.MetricSDR().fit(X, y)
    assert error(model, np.eye(4)[:1]) < 1.2 * error(ms.SurrogateOLS().fit(X, y), np.eye(4)[:1])
    changed = ms.MetricSDR().fit(X[rows], 0.1 * y[rows] + 0.7)
    assert changed.components_ == pytest.approx(model.components_, abs=1e-6)


@may_be_noise
@pytest.mark.parametrize("odd", range(0, 400, 57))
def test_a_response_that_differs_in_one_subject_gives_finite_directions(odd, rng):
    X = rng.standard_normal((400, 3))
    assert np.isfinite(ms.MetricSDR().fit(X, np.arange(400) == odd).components_).all()


def test_a_noiseless_response(rng):
    X = rng.standard_normal((200, 4))
    assert error(ms.MetricSDR().fit(X, X @ [1, 2, 0, 0]), [[1, 2, 0, 0]]) < 0.005


def test_a_factorial_design(rng):
    X = np.tile(np.indices((2, 2, 2)).reshape(3, -1).T, (15, 1))
    assert error(ms.MetricSDR().fit(X, noisy(rng, X[:, 0])), np.eye(3)[:1]) < 0.35


def test_large_samples_are_searched_in_part_and_fitted_whole(monkeypatch):
    monkeypatch.setattr(constants, "LOCAL_LEVELS", (0, 0))  # the search alone is at issue
    sample = ms.simulate("distribution-3", 800, 6, 0)
    whole = ms.MetricSDR().fit(sample.X, sample.Y)
    monkeypatch.setattr(constants, "MOST_SEARCHED", 200)
    part = ms.MetricSDR().fit(sample.X, sample.Y)
    assert error(part, whole.components_) < error(whole, sample.basis) / 3
    assert "200 of the 800" in part.notes_[0]
    assert not whole.notes_


def test_a_precise_fit_is_not_shrunk_towards_a_poor_linear_one(rng):
    """One noise term is shared by all columns, and swamps them unless it is subtracted."""
    X = rng.standard_normal((200, 8))
    Y = noisy(rng, X[:, 0], -X[:, 0], *np.zeros((4, 200)), sd=0.5) + rng.normal(0, 1.5, (200, 1))
    assert error(ms.MetricSDR(1).fit(X, Y), np.eye(8)[:1]) < 0.15


def test_a_rare_level_does_not_come_before_what_explains_more(rng):
    X = rng.standard_normal((2100, 4))
    X[:, 3] = np.arange(2100) < 10
    model = ms.MetricSDR(2).fit(X, noisy(rng, 0.6 * X[:, 0], 6 * X[:, 3], sd=1))
    assert np.abs(model.components_ * model.scale_).argmax(axis=1).tolist() == [0, 3]
    assert model.explained_[0] > 2 * model.explained_[1]


@pytest.mark.parametrize("d", [1, 2])
def test_the_dimension_is_right_with_two_subjects_a_predictor(d, rng):
    for _ in range(3):
        X = rng.standard_normal((200, 100))
        centres = X[:, :1] + X[:, 1:2] + rng.normal(0, 0.5, (200, 1))
        spreads = 2 + (d - 1) * 0.5 * X[:, 2:3]
        Y = ms.Distributions(centres + spreads * rng.normal(size=(200, 50)))
        assert ms.MetricSDR().fit(X, Y).n_components_ == d


def test_a_strong_link_is_seen_with_two_subjects_a_predictor(rng):
    for _ in range(5):
        X = rng.standard_normal((60, 30))
        centres = X[:, :1] + X[:, 1:2] + rng.normal(0, 0.5, (60, 1))
        assert (
            ms.MetricSDR().fit(X, ms.Distributions(centres + rng.normal(size=(60, 30)))).associated_
        )


def test_one_of_several_directions_is_the_one_that_the_metric_sees_most(data_dir):
    """Minor axes tell working days almost surely, yet growth and warmth move the rentals more."""
    days = pd.read_csv(data_dir / "bike_sharing/days.csv", index_col="date")
    X = days[["yr", "holiday", "workingday", "weathersit", "temp", "hum", "windspeed"]]
    counts = pd.read_csv(data_dir / "bike_sharing/hourly_counts.csv", index_col="date")
    fits = (
        ms.MetricSDR(1).fit(X[rows].to_numpy(float), ms.Curves(counts[rows].to_numpy()))
        for rows in (slice(None), slice(0, None, 2), slice(1, None, 2))
    )
    loadings = np.array([fit.table(standardised=True).to_numpy().ravel() for fit in fits])
    assert (loadings[:, 2] > 0.2).all()
    assert np.ptp(loadings, axis=0).max() < 0.2
