"""The candidate matrices against numbers computed elsewhere, and their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import fractional_matrix_power
from statsmodels.regression.dimred import SlicedAverageVarianceEstimation, SlicedInverseReg

import metricsdr as ms
from metricsdr.geometry.lanes import as_blocks
from metricsdr.reduction.methods import METHODS
from metricsdr.reduction.spectral import surrogates
from metricsdr.reduction.spectral.slicing import slice_means
from tests.examples import example


@pytest.mark.parametrize(
    ("column", "estimator", "metric", "tolerance"),
    [
        ("sa_ols", ms.SurrogateOLS(2), "w1", 0.003),
        ("kernel_ols", ms.SurrogateOLS(2, surrogate="kernel"), "w2", 1e-5),
        ("kernel_opg", ms.SurrogateOPG(2, surrogate="kernel"), "w2", 1e-5),
        # R's script averages M² where the paper averages M, which alone makes about 0.13.
        ("sa_sir", ms.SurrogateSIR(2, n_projections=5000), "w1", 0.15),
    ],
)
def test_against_r(reference, column, estimator, metric, tolerance):
    estimator.fit(reference.X, ms.Distributions(reference.samples, metric=metric))
    expected = reference.directions[[f"{column}_1", f"{column}_2"]].T
    assert ms.subspace_distance(estimator.components_, expected) < tolerance


@pytest.mark.filterwarnings("ignore:.*does not take any extra")
def test_classical_methods(rng):
    X = rng.normal(size=(203, 4)) @ rng.normal(size=(4, 4))
    y = X[:, 0] + X[:, 1] ** 2 + rng.normal(size=203)
    sir = SlicedInverseReg(y, X).fit(slice_n=40)
    save = SlicedAverageVarianceEstimation(y, X).fit(slice_n=40)
    for method, theirs in (("sir", sir), ("save", save)):
        ours = METHODS[method](2).fit(X, y).components_
        assert ms.subspace_distance(ours, theirs.params[:, :2].T) < 1e-9
    slopes = np.linalg.lstsq(np.column_stack([np.ones(203), X]), y)[0][1:]
    assert ms.subspace_distance(METHODS["ols"]().fit(X, y).components_, slopes) < 1e-10


def _slices(Z, s):
    return [Z[rows] for rows in np.array_split(np.argsort(s), 5)]


def _sir(Z, s):
    return sum(len(z) / len(Z) * np.outer(z.mean(0), z.mean(0)) for z in _slices(Z, s))


def _save(Z, s):
    return sum(len(z) / len(Z) * _square(np.eye(3) - np.cov(z.T)) for z in _slices(Z, s))


def _dr(Z, s):
    """Li & Wang's definition: the mean over pairs of slices of (2I − E[(z − z′)(z − z′)ᵀ])²."""
    total = 0
    for a in _slices(Z, s):
        for b in _slices(Z, s):
            gaps = (a[:, None] - b).reshape(-1, 3)
            total += len(gaps) / len(Z) ** 2 * _square(2 * np.eye(3) - gaps.T @ gaps / len(gaps))
    return total


def _square(A):
    return A @ A.T


def _hessian(Z, s):
    return Z.T * (s - s.mean()) @ Z / len(Z)


def _iht(Z, s):
    powers = [np.linalg.matrix_power(_hessian(Z, s), k) for k in range(3)]
    return _square(np.column_stack([G @ Z.T @ s / len(Z) for G in powers]))


NAIVE = {
    "ols": lambda Z, s: np.outer(Z.T @ s, Z.T @ s) / len(Z) ** 2,
    "sir": _sir,
    "save": _save,
    "dr": _dr,
    "phd": lambda Z, s: _square(_hessian(Z, s)),
    "iht": _iht,
}


def assert_candidate(model, X, Y, candidate):
    root = fractional_matrix_power(np.cov(X.T, ddof=0), -0.5)
    values, vectors = np.linalg.eigh(candidate((X - X.mean(0)) @ root))
    assert_allclose(model.fit(X, Y).eigenvalues_, values[::-1], rtol=1e-8)
    assert ms.subspace_distance(model.components_, root @ vectors[:, -1]) < 1e-8


@pytest.mark.parametrize("method", NAIVE)
@pytest.mark.parametrize("prefix", ["sa-", "kf-"])
def test_ensembles_against_a_loop(prefix, method):
    X, Y = example("vectors", n=43)
    S = D = Y.distances()
    if prefix == "kf-":
        S = np.exp(-(D**2) / (2 * np.mean(D[np.triu_indices(43, 1)] ** 2)))
    elif method == "iht":
        S = D / np.sqrt(D.var(axis=0).mean())
    model = METHODS[prefix + method](n_projections=None)
    assert_candidate(model, X, Y, lambda Z: np.mean([NAIVE[method](Z, s) for s in S], axis=0))


def test_pairwise_estimators():
    X, Y = example("vectors", n=43)
    D = Y.distances()
    assert_candidate(ms.WIRE(), X, Y, lambda Z: -Z.T @ D @ Z / 43**2)
    i, j = (side[np.argsort(D[np.triu_indices(43, 1)])[:91]] for side in np.triu_indices(43, 1))
    contour = ms.ContourRegression()
    assert_candidate(
        contour, X, Y, lambda Z: _square(2 * np.eye(3) - _square((Z[i] - Z[j]).T) / 91)
    )


def test_projections_approach_the_exact_limit():
    X, Y = example("samples")
    exact, sampled = (ms.SurrogateOLS(n_projections=N).fit(X, Y) for N in (None, 20_000))
    assert ms.subspace_distance(exact.components_, sampled.components_) < 0.005
    assert_allclose(sampled.eigenvalues_, exact.eigenvalues_, rtol=0.05)


@pytest.mark.parametrize("method", ["sa-sir", "kf-sir"])
def test_chunks_change_nothing(method, monkeypatch):
    X, Y = example("samples", n=150)
    whole = METHODS[method]().fit(X, Y)
    monkeypatch.setattr(surrogates, "_CHUNK_FLOATS", 1)
    assert_allclose(METHODS[method]().fit(X, Y).components_, whole.components_, rtol=1e-10)


@pytest.mark.parametrize("method", ["sa-ols", "sa-sir", "kf-ols"])
def test_landmarks_are_close_and_recorded(method):
    X, Y = example("vectors", n=surrogates.MOST_FOR_ALL_PAIRS + 1)
    model = METHODS[method]().fit(X, Y)
    assert "landmark" in model.notes_[0]
    assert ms.subspace_distance(model.components_, [1, 0, 0]) < 0.05


def test_ties_stay_in_one_slice():
    values = np.array([[0.3, 0.1 + 0.2, 0.3, 0.3, 0, 1, 2, 3]]).T
    counts, means = slice_means(values, as_blocks(values), 2)
    assert_allclose(counts, [[5, 3]])
    assert_allclose(means[0, :, 0], [0.24, 2])


def test_mave_refines_opg(rng):
    X = rng.normal(size=(200, 5))
    y = X[:, 0] / (0.5 + (X[:, 1] + 1.5) ** 2) + rng.normal(0, 0.1, 200)
    opg, mave = (METHODS[name](2).fit(X, y).components_ for name in ("opg", "mave"))
    assert ms.subspace_distance(opg, mave) > 1e-3
    assert ms.subspace_distance(mave, np.eye(5)[:2]) < 0.2
