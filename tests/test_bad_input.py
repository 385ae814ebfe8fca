"""Awkward input gives a finite answer or an InputError, and nothing else."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import metricsdr as ms
from metricsdr.reduction.methods import METHODS
from tests.examples import KINDS, example

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)

CELLS = st.sampled_from(
    [0, 0, 1, 1, 1, 2, 0.5, 3.25, -1, 1e-90, 1e90, 1e-300, 1e300, np.nan, np.inf]
)
TAME = st.sampled_from([0, 1, 2, 0.5, 1e-12, 1e12])


@st.composite
def nests(draw):
    """Lists of any depth up to three: rectangular, ragged or empty."""
    cells, depth = draw(st.sampled_from([CELLS, TAME, TAME])), draw(st.integers(0, 2))
    width = draw(st.integers(0, 3))
    least = draw(st.sampled_from([width, width, width, 0]))
    for _ in range(depth):
        cells = st.lists(cells, min_size=least, max_size=width)
    return draw(st.lists(cells, max_size=4))


CONTAINERS = {type(example(kind, 5)[1]) for kind in KINDS} - {ms.Objects}


@pytest.mark.parametrize("container", sorted(CONTAINERS, key=str))
@settings(quick, max_examples=150)
@given(data=nests(), symmetric=st.booleans())
def test_containers(container, data, symmetric):
    if symmetric:
        with suppress(ValueError), np.errstate(all="ignore"):
            data = np.array(data, dtype=float) @ np.array(data, dtype=float).mT
    for metric in container.metrics:
        with suppress(ms.InputError):
            D = container(data, metric=metric).distances()
            assert np.isfinite(D).all()
            assert_allclose(D, D.T)
            assert D.min() == 0


@st.composite
def problems(draw):
    """Barely enough subjects, with ties, duplicates, an outlier and extreme units."""
    rng, p = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(1, 4))
    n = p + draw(st.sampled_from([0, 1, 2, 3, 4, 8, 30]))
    X, Y = rng.normal(size=(n, p)), rng.normal(size=(n, draw(st.integers(1, 3))))
    Y += draw(st.sampled_from([0, 1, 1e9])) * X[:, :1]
    X, Y = (np.sign(a) if draw(st.booleans()) else a for a in (X, Y))
    if draw(st.booleans()):
        X[-1], Y[-1] = X[0], Y[0]
    X[0] *= draw(st.sampled_from([1, 1, 1e6]))
    Y[0] *= draw(st.sampled_from([1, 1, 1e9]))
    units = st.sampled_from([1, 1, 1e-80, 1e80])
    return X * draw(units), ms.Vectors(
        Y * draw(units), metric=draw(st.sampled_from(["euclidean", "manhattan"]))
    )


@pytest.mark.parametrize("method", METHODS)
@quick
@given(problem=problems(), d=st.sampled_from([1, 1, 2, "auto"]))
def test_estimators(method, problem, d):
    with suppress(ms.InputError):
        model = METHODS[method](n_components=d).fit(*problem)
        scores = model.transform(problem[0])
        variances = model.components_.any(axis=1)  # SparseSDR may choose nothing
        assert_allclose(scores.T @ scores / len(scores), np.diag(variances), atol=1e-6)
        assert 0 <= model.score(*problem) <= 1 + 1e-9


@settings(quick, max_examples=150)
@given(problem=problems())
def test_influence(problem):
    with suppress(ms.InputError):
        influence = ms.cooks_distance(*problem)
        defined = ~np.isnan(influence.values)
        assert defined.all() or "undefined" in repr(influence)
        assert np.isfinite(influence.table()[defined].to_numpy(float)).all()
    with suppress(ms.InputError):
        assert np.isfinite(ms.masked_groups(*problem).together).all()


@settings(quick, max_examples=100)
@given(problem=problems(), local=st.booleans())
def test_regression(problem, local):
    with suppress(ms.InputError):
        assert np.isfinite(ms.FrechetRegression(local).fit(*problem).score(*problem))


@quick
@given(problem=problems())
def test_inference(problem):
    with suppress(ms.InputError):
        assert 0 < ms.association_test(*problem, n_permutations=99).pvalue <= 1
    with suppress(ms.InputError):
        pvalues = np.asarray(ms.predictor_tests(*problem, n_permutations=99).pvalues)
        assert ((pvalues > 0) & (pvalues <= 1)).all()
    with suppress(ms.InputError):
        assert np.isfinite(ms.stability(ms.WIRE(), *problem, n_resamples=10).mean)
