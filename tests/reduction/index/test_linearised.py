import pickle

import numpy as np
import pytest

import metricsdr as ms
from metricsdr.core.linear import nearest_orthonormal
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.model import IndexModel
from metricsdr.reduction.index.newton import GaussNewton, refined


def test_influence_against_fits_without_each_subject(rng):
    Z = rng.standard_normal((150, 5))
    scores = np.column_stack([Z[:, 0], np.sin(Z[:, 1])]) + 0.3 * rng.standard_normal((150, 2))

    def fit(rows, start):
        return refined(IndexModel(IndexData(Z[rows], scores[rows], np.eye(5)), start), 20, 1e-6)

    whole = fit(np.arange(150), np.eye(5)[:, :2])
    others = [fit(np.arange(150) != i, whole.B).B for i in range(30)]
    naive = np.array([whole.B - B @ nearest_orthonormal(B.T @ whole.B) for B in others])
    assert np.linalg.norm(GaussNewton(whole).influence()[:30] - naive) < 0.3 * np.linalg.norm(naive)


@pytest.mark.parametrize("design", ["distribution-1", "distribution-3", "functional-2"])
def test_refits_vary_as_much_as_fits_to_new_samples(design, rng):
    samples = [ms.simulate(design, 200, 6, seed) for seed in range(10)]
    errors, moves = [], []
    for sample in samples:
        fit = ms.MetricSDR(len(sample.basis)).fit(sample.X, sample.Y)
        refit = fit.refitter(sample.X, sample.Y)
        errors.append(ms.subspace_distance(fit.components_, sample.basis))
        draws = rng.integers(200, size=(5, 200))
        moves += [ms.subspace_distance(fit.components_, refit(rows)) for rows in draws]
    assert np.mean(moves) == pytest.approx(np.mean(errors), rel=0.3)


@pytest.mark.parametrize("d", [1, 2, 7])
def test_a_refit_to_all_rows_is_the_fit_at_any_dimension(d, rng):
    X = rng.standard_normal((300, 7)) * np.arange(1, 8)
    Y = ms.Vectors(X[:, :2] * [3, 1] + 0.5 * rng.standard_normal((300, 2)))
    fit = ms.MetricSDR(d).fit(X, Y)
    loadings = pickle.loads(pickle.dumps(fit.refitter(X, Y)))(rng.permutation(300))
    assert np.atleast_2d(np.cov(loadings @ X.T, bias=True)) == pytest.approx(np.eye(d), abs=1e-9)
    assert ms.subspace_distance(loadings, fit.components_) < 0.02


def test_intervals_do_not_depend_on_row_order(rng):
    sample, rows = ms.simulate("distribution-3", 120, 5, 0), rng.permutation(120)
    first, second = (
        ms.bootstrap(ms.MetricSDR(2), sample.X[order], sample.Y[order], n_resamples=20)
        for order in (np.arange(120), rows)
    )
    assert first.lower == pytest.approx(second.lower, abs=1e-6)


def test_a_pickled_fit_holds_no_subjects_and_refits_alike():
    sample = ms.simulate("distribution-1", n=400, p=4)
    fit, rows = ms.MetricSDR().fit(sample.X, sample.Y), np.arange(400) // 2
    stored = pickle.dumps(fit)
    assert len(stored) < 8 * len(rows)
    first, second = (it.refitter(sample.X, sample.Y)(rows) for it in (fit, pickle.loads(stored)))
    np.testing.assert_allclose(first, second)


def test_wiggles_that_many_loadings_fit_do_not_make_them_look_precise(rng):
    covered = []
    for _ in range(4):
        X = rng.normal(size=(600, 90))
        amounts = np.exp(X[:, :1] @ rng.normal(size=(1, 50)) / 4 + rng.normal(size=(600, 50)))
        Y = ms.Compositions(amounts / amounts.sum(axis=1, keepdims=True))
        refit = ms.MetricSDR(1).fit(X, Y).refitter(X, Y)
        idle = np.array([refit(rng.integers(600, size=600))[0, 1:] for _ in range(30)])
        covered.append(np.abs(idle.mean(axis=0)) < 2 * idle.std(axis=0))
    assert np.mean(covered) > 0.9
