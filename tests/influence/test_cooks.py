import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist
from sklearn.metrics import roc_auc_score

import metricsdr as ms
from metricsdr.geometry import embedding as mds
from metricsdr.geometry.embedding import Embedding
from tests.examples import KINDS, example

pytestmark = pytest.mark.filterwarnings("ignore:.*is not stable")


def scores(D, k):
    J = np.eye(len(D)) - 1 / len(D)
    values, vectors = np.linalg.eigh(-0.5 * J @ D**2 @ J)
    return vectors[:, -k:] * np.sqrt(np.maximum(values[-k:], 0))


def real_refits(X, D, k, groups=None, embed_again=True):
    groups = np.arange(len(X)) if groups is None else groups
    design, full = sm.add_constant(X), scores(D, k)
    beta = np.linalg.lstsq(design, full)[0]
    residuals = full - design @ beta
    S = residuals.T @ residuals / (len(X) - len(beta))
    values = []
    for group in pd.unique(groups):
        kept = groups != group
        new = full[kept]
        if embed_again:
            own, origin = scores(D[np.ix_(kept, kept)], k), new.mean(axis=0)
            new = own @ orthogonal_procrustes(own, new - origin)[0] + origin
        E = design @ (np.linalg.lstsq(design[kept], new)[0] - beta)
        values.append(np.trace(np.linalg.solve(S, E.T @ E)) / beta.size)
    return np.array(values)


def test_against_r(reference):
    Y = ms.Distributions(reference.samples)
    for embedding in ("fixed", "refit"):
        values = ms.cooks_distance(reference.X, Y, embedding=embedding, n_axes=1).values
        assert_allclose(values, reference.subjects[f"cook_{embedding}"], atol=1e-10, rtol=0)
    first = Embedding(Y.geometry).complete.scores(1)[:, 0] * Y.distances()[0].max()
    assert_allclose(first * np.sign(first[0]), reference.subjects["mds1"], atol=1e-10, rtol=0)


def test_a_case_worked_by_hand():
    values = ms.cooks_distance(np.arange(1, 7)[:, None], [0, 2, 3, 5, 6, 9]).values
    assert_allclose(values, [0.009483, 0.140941, 0.051202, 0.000044, 0.520135, 1.602586], atol=1e-6)


@pytest.mark.parametrize("as_matrix", [False, True])
@pytest.mark.parametrize("embedding", ["refit", "fixed"])
def test_a_scalar_response_is_classical(embedding, as_matrix):
    X, Y = example("scalar")
    fit = sm.OLS(Y.values[:, 0], sm.add_constant(X)).fit()
    classical = fit.get_influence()
    response = ms.DistanceMatrix(Y.distances()) if as_matrix else Y
    table = ms.cooks_distance(X, response, embedding=embedding).table()
    assert_allclose(table["cooks_distance"], classical.cooks_distance[0], atol=1e-12)
    assert_allclose(table["leverage"], classical.hat_matrix_diag)
    assert_allclose(table["residual"], abs(classical.resid_studentized_internal))
    assert list(table["flagged"]) == list(classical.cooks_distance[0] > 4 / 36)
    changes = -classical.dfbeta[:, 1:] * X.std(axis=0) / fit.fittedvalues.std()
    assert_allclose(table.filter(like="change_"), changes, atol=1e-12)


def hard_points(case, rng):
    points = rng.normal(size=(50, 6)) * [3, 2.5, 2, 1, 0.5, 0.2]
    if case == "close":
        axes = np.linalg.svd(points - points.mean(0), full_matrices=False)[0]
        points = axes * [1, 1 - 1e-4, 1 - 2e-4, 1 - 3e-4, 0.5, 0.2]
    elif case == "duplicates":
        points[25:] = points[:25]
    elif case == "outlier":
        points[7] *= 300
    elif case == "at the centre":
        points[0] = points[1:].mean(axis=0)
    elif case == "on an axis":
        points = np.vstack([points[:24], -points[:24], np.zeros((2, 6))])
        points[48:] = np.linalg.svd(points)[2][1] * [[1], [-1]]
    return points


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("form", ["euclidean", "matrix", "manhattan"])
@pytest.mark.parametrize(
    "case", ["plain", "close", "duplicates", "outlier", "at the centre", "on an axis"]
)
def test_fast_refits_equal_real_ones(case, form, k, rng):
    points = hard_points(case, rng)
    X = rng.normal(size=(50, 3)) + np.tanh(points[:, :3])
    Y = ms.DistanceMatrix(pdist(points)) if form == "matrix" else ms.Vectors(points, metric=form)
    expected = real_refits(X, Y.distances(), k)
    assert_allclose(ms.cooks_distance(X, Y, n_axes=k).values, expected, atol=1e-9, rtol=1e-9)
    fixed = ms.cooks_distance(X, Y, n_axes=k, embedding="fixed").values
    assert_allclose(fixed, real_refits(X, Y.distances(), k, embed_again=False), atol=1e-9)


def test_an_object_that_is_the_first_axis_by_itself(rng):
    X, points = rng.normal(size=(20, 2)), np.column_stack([np.eye(20)[3], np.zeros(20)])
    classical = sm.OLS(points[:, 0], sm.add_constant(X)).fit().get_influence().cooks_distance[0]
    assert_allclose(ms.cooks_distance(X, points).values, classical, atol=1e-12)
    assert_allclose(
        ms.cooks_distance(X, ms.DistanceMatrix(pdist(points))).values, classical, atol=1e-7
    )


@pytest.mark.parametrize("n", [36, 130])
@pytest.mark.parametrize("embedding", ["refit", "fixed"])
def test_groups_are_deleted_together(embedding, n, rng):
    (X, Y), person = example("samples", n), rng.integers(n // 3, size=n)
    influence = ms.cooks_distance(X, Y, n_axes=2, groups=person, embedding=embedding)
    assert list(influence.ids) == list(pd.unique(person))
    expected = real_refits(X, Y.distances(), 2, person, embedding == "refit")
    assert_allclose(influence.values, expected, atol=1e-9)


@pytest.mark.parametrize("n_axes", [1, "auto"])
def test_a_partial_spectrum_is_accurate_and_recorded(n_axes, monkeypatch):
    sample = ms.simulate("distribution-4", 1500, 5)
    influence = ms.cooks_distance(sample.X, sample.Y, n_axes=n_axes)
    assert "series" in influence.notes[0]
    monkeypatch.setattr(mds, "_ALWAYS_COMPLETE", 1500)
    exact = ms.cooks_distance(sample.X, sample.Y, n_axes=n_axes).values
    assert_allclose(influence.values, exact, atol=1e-6 * exact.max(), rtol=0)


@pytest.mark.parametrize("kind", KINDS)
def test_row_order_and_units_of_x(kind, rng):
    (X, Y), rows = example(kind), rng.permutation(40)
    moved = ms.cooks_distance(X[rows] @ rng.normal(size=(3, 3)), Y[rows]).values
    assert_allclose(moved, ms.cooks_distance(X, Y).values[rows], rtol=1e-6)


def test_leverage_one_is_undefined_and_spares_the_others():
    X, Y = example("samples")
    X[:, 2] = np.arange(40) == 5
    influence = ms.cooks_distance(X, Y, n_axes=1)
    assert np.isnan(influence.values[5])
    assert "undefined for 5" in influence.notes[0]
    assert 5 not in influence.influential
    assert_allclose(np.delete(influence.values, 5), np.delete(real_refits(X, Y.distances(), 1), 5))


@pytest.mark.parametrize("ratio", [1, 0.8])
def test_comparable_axes_are_taken_together(ratio, rng):
    X = rng.normal(size=(200, 4))
    points = np.column_stack([X[:, :2] + rng.normal(0, 0.3, (200, 2)), rng.normal(size=200)])
    axes = np.linalg.qr(points - points.mean(0))[0]
    Y = ms.Vectors(axes * [1, ratio**0.5, 0.01])
    influence = ms.cooks_distance(X, Y)
    assert influence.n_axes == 2
    assert influence.flagged.mean() < 0.15
    with pytest.warns(UserWarning, match="first axis is not stable"):
        assert ms.cooks_distance(X, Y, n_axes=1).flagged.mean() > 0.3


def test_a_flat_spectrum_holds_the_embedding_fixed(rng):
    influence = ms.cooks_distance(rng.normal(size=(100, 3)), rng.normal(size=(100, 60)))
    assert influence.embedding == "fixed"
    assert "stayed fixed" in influence.notes[0]


@pytest.mark.parametrize(("shift", "spread"), [(3, 1), (0, 3)])
def test_planted_outliers_rank_first(shift, spread, rng):
    X, planted = rng.normal(size=(150, 4)), np.arange(150) < 5
    noise = rng.normal(size=(150, 100)) + rng.normal(0, 0.3, (150, 1))
    samples = X[:, :1] + np.where(planted[:, None], shift + spread * noise, noise)
    assert roc_auc_score(planted, ms.cooks_distance(X, ms.Distributions(samples)).values) > 0.95


def test_the_cutoff_holds_its_rate(rng):
    rates = []
    for _ in range(30):
        X = rng.normal(size=(200, 4))
        influence = ms.cooks_distance(X, X[:, :2] + rng.standard_t(8, (200, 2)))
        rates.append([np.mean(influence.values > influence.cutoff(a)) / a for a in (0.01, 0.05)])
    assert_allclose(np.log2(np.mean(rates, axis=0)), 0, atol=1)


@pytest.mark.parametrize(
    ("n", "options", "message"),
    [
        (5, {}, "at least 6 subjects"),
        (40, {"n_axes": 2}, "has 1 axes"),
        (40, {"n_axes": 0}, "n_axes is 0"),
        (40, {"embedding": "once"}, "refit, fixed"),
    ],
)
def test_bad_input(n, options, message):
    with pytest.raises(ms.InputError, match=message):
        ms.cooks_distance(*example("scalar", n), **options)


def test_an_exact_fit_is_refused(rng):
    X = rng.normal(size=(20, 2))
    with pytest.raises(ms.InputError, match="exactly"):
        ms.cooks_distance(X, X @ [1, 2])


def test_texas(data_dir):
    counties = pd.read_csv(data_dir / "texas_covid/counties.csv", index_col="fips")
    rates = pd.read_csv(data_dir / "texas_covid/rates_7day_per100k.csv", index_col="fips")
    X, Y = ms.align(counties.iloc[:, 2:10], ms.Distributions(rates))
    assert counties.loc[ms.cooks_distance(X, Y, n_axes=1).influential[0], "county"] == "Loving"


def test_bike_sharing(data_dir):
    days = pd.read_csv(data_dir / "bike_sharing/days.csv", index_col="date")
    counts = pd.read_csv(data_dir / "bike_sharing/hourly_counts.csv", index_col="date")
    columns = ["yr", "holiday", "workingday", "weathersit", "temp", "hum", "windspeed"]
    X, Y = ms.align(days[columns], ms.Curves(counts))
    assert ms.cooks_distance(X, Y, n_axes=1).influential[0] == "2012-11-22"


def test_flights():
    X, Y = ms.datasets.flights()
    assert (
        ms.SurrogateOLS().fit(X, Y).table(standardised=True)["direction_1"].idxmax() == "humidity"
    )
    assert ms.cooks_distance(X, Y, n_axes=1).influential[0] == "2013-06-07"


def test_one_axis_with_a_minority_of_the_variation_is_not_enough(rng):
    X, Y = rng.normal(size=(70, 2)), rng.normal(size=(70, 12)) * np.r_[3, np.linspace(1.3, 0.8, 11)]
    X[0], Y[0, 1:3] = 2, 5
    influence = ms.cooks_distance(X, Y)
    assert influence.n_axes > 1
    assert influence.values.argmax() == 0


def test_like_rows_raise_the_threshold_for_their_groups(rng):
    person = np.arange(400) // 4
    X, y = rng.normal(size=(100, 2))[person], rng.normal(size=100)[person] + rng.normal(0, 0.1, 400)
    assert ms.cooks_distance(X, y, groups=person).flagged.mean() < 0.12  # 0.3 with no design effect


def test_landmarks_stand_in_for_very_many_subjects(rng, monkeypatch):
    X = rng.normal(size=(900, 2))
    Y = ms.Distributions(X[:, :1] + rng.normal(size=(900, 1)) + rng.normal(size=(900, 20)))
    exact = ms.cooks_distance(X, Y)
    monkeypatch.setattr("metricsdr.data.study.MOST_EMBEDDED", 800)
    approximate = ms.cooks_distance(X, Y)
    assert "landmarks" in approximate.notes[0]
    assert_allclose(approximate.values, exact.values, atol=0.02 * exact.values.max())
