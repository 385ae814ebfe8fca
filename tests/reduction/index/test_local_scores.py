import numpy as np
import pytest

import metricsdr as ms
from metricsdr.reduction.index.local_scores import _Folds, with_local_scores
from metricsdr.reduction.index.response_scores import describe


def hidden(rng, u, kind):
    """An effect under far larger variation: a bump in smooth curves, or 6 of 600 columns."""
    if kind == "parts":
        return ms.Vectors(rng.normal(size=(len(u), 600)) + np.outer(u, np.arange(600) < 6))
    times, k = np.linspace(0, 1, 60), np.arange(1, 13)[:, None]
    curves = rng.normal(size=(len(u), 12)) @ (np.cos(np.pi * k * times) / k**0.5)
    return ms.Curves(curves + 0.4 * np.outer(u, np.exp(-(((times - 0.4) / 0.03) ** 2))))


@pytest.mark.parametrize("kind", ["parts", "minor axes"])
@pytest.mark.parametrize(("estimator", "p"), [(ms.MetricSDR, 6), (ms.SparseSDR, 100)])
def test_a_local_effect_has_its_direction(rng, kind, estimator, p):
    X, basis = rng.normal(size=(100, p)), 0.7 * (np.arange(p) < 2)
    fit = estimator().fit(X, hidden(rng, X @ basis, kind))
    assert fit.n_components_ == 1
    assert ms.subspace_distance(fit.components_, basis[None]) < 0.35


def added(Y, Z, related=None):
    description = describe(Y.geometry, np.arange(len(Y)))
    extended = with_local_scores(description, Y, Z, related)
    return extended.scores.shape[1] - description.scores.shape[1]


def test_noise_seldom_gains_a_score(rng):
    samples = ((ms.Vectors(rng.normal(size=(60, 80))), rng.normal(size=(60, 5))) for _ in range(30))
    assert sum(added(Y, Z) for Y, Z in samples) <= 3


def test_recognising_a_person_is_no_link(rng):
    person = np.arange(120) // 4
    Y, Z = rng.normal(size=(30, 40)), rng.normal(size=(30, 3))[person]
    visits = ms.Vectors(Y[person] + rng.normal(0, 0.2, (120, 40)))
    assert added(visits, Z) > 0
    assert added(visits, Z, person) == 0
    assert added(ms.Vectors(Y)[person], Z) == 0  # as in a resample


def test_sums_by_subtraction_are_those_of_each_folds_own_regression(rng):
    Z, view, units = rng.normal(size=(60, 4)), rng.normal(size=(60, 7)), np.arange(60) // 2
    known = np.c_[np.ones(60), Z[:, 0] + rng.normal(size=60)]
    folds = _Folds(Z, known, units)
    for k, products in enumerate(folds.products([1, 3], view)):
        train = folds.codes != k
        left = Z[train] - known[train] @ np.linalg.lstsq(known[train], Z[train])[0]
        naive = left[:, [1, 3]].T @ view[train] / np.linalg.norm(left, axis=0).max()
        np.testing.assert_allclose(products, naive, atol=1e-12)
