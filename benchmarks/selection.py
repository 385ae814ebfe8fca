"""SparseSDR on simulated and real data: its choices, its accuracy, and the tests that follow.

Run: python -m benchmarks.selection {held_out,development,paper,dense,nulls,real} [samples] [seed]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import MultiTaskLassoCV

import metricsdr as ms
from benchmarks import own_designs, real_data, sparse_designs, studies
from benchmarks.accuracy import PRINTED, paper_samples
from benchmarks.markdown import markdown
from metricsdr.data.predictors import Coding
from metricsdr.geometry.embedding import Embedding

SIZES = (200, 1000, 5000)


def lasso(X, Y):
    """Standardised coefficients for the five leading principal coordinates, by five-fold CV.

    The path of penalties is glmnet's for p > n, which is quicker than scikit-learn's own.
    """
    scores = Embedding(Y.geometry).coordinates(5)
    model = MultiTaskLassoCV(eps=0.01, cv=5)
    return model.fit((X - X.mean(axis=0)) / X.std(axis=0), scores / scores.std()).coef_


def delta(components, basis):
    """A fit that chose nothing is as far from the truth as one of its dimension can be."""
    if not np.any(components):
        return np.sqrt(2 * len(basis))
    return ms.subspace_distance(components, basis)


def compared(sample):
    """SparseSDR chooses its own dimension. The two rivals are told it."""
    X, Y, d, active = sample.X, sample.Y.stored(), len(sample.basis), sample.basis.any(axis=0)
    fit, oracle = ms.SparseSDR().fit(X, Y), ms.MetricSDR(d).fit(X[:, active], Y)
    _, singular, rows = np.linalg.svd(lasso(X, Y), full_matrices=False)
    chosen, leading = fit.get_support(), rows[:d][singular[:d] > 1e-9 * singular[0]]
    return {
        "active": active.sum(),
        "found": (chosen & active).sum(),
        "false": (chosen & ~active).sum(),
        "right d": fit.n_components_ == d and fit.associated_,
        "Δ": delta(fit.components_, sample.basis),
        "lasso": delta(leading / X.std(axis=0), sample.basis),
        "true predictors": delta(oracle.components_, sample.basis[:, active]),
    }


def _sparse(names, samples, seed):
    table = pd.DataFrame(
        {"design": name, "p": p, **compared(sparse_designs.simulate(name, p, [seed, repeat]))}
        for name in names
        for p in SIZES
        for repeat in range(samples)
    )
    cells = table.groupby(["design", "p"], sort=False).mean()
    print(markdown(cells.reset_index()))
    print(f"\n{len(table)} samples; found {table['found'].sum() / table['active'].sum():.3f}")
    print(f"False choices {table['false'].sum() / table[['found', 'false']].sum().sum():.3f}")
    for rival in ("lasso", "true predictors"):
        print(f"Geometric mean of Δ / Δ of {rival}: {gmean(cells['Δ'] / cells[rival]):.3f}")


def held_out(samples, seed):
    _sparse(sparse_designs.HELD_OUT, samples, seed)


def development(samples, seed):
    _sparse(sparse_designs.DEVELOPMENT, samples, seed)


def _given_dimension(estimator, sample):
    return delta(estimator(len(sample.basis)).fit(sample.X, sample.Y).components_, sample.basis)


def paper(samples, seed):
    table = PRINTED.to_frame()
    table["Δ"] = [
        np.mean([_given_dimension(ms.SparseSDR, s) for s in paper_samples(*cell, samples, seed)])
        for cell in PRINTED.index
    ]
    table["gain"] = table["printed"] / table["Δ"].clip(lower=0.01)
    print(markdown(table.reset_index()), f"\n\nGeometric mean gain {gmean(table['gain']):.2f}")


def dense(samples, seed):
    """The held-out designs with dense directions, in all of which n is at least 10p."""
    table = pd.DataFrame(
        (name, *(_given_dimension(method, sample) for method in (ms.SparseSDR, ms.MetricSDR)))
        for number, name in enumerate(own_designs.HELD_OUT)
        for sample in (own_designs.simulate(name, [seed, number, k]) for k in range(samples))
    ).set_axis(["design", "SparseSDR", "MetricSDR"], axis=1)
    means = table.groupby("design", sort=False).mean()
    print(markdown(means.reset_index()))
    print(f"\nGeometric mean ratio {gmean(means['SparseSDR'] / means['MetricSDR']):.3f}")


def _tested(X, Y, active, **keywords):
    """What the tests after selection reject, among true nulls and among active predictors."""
    half = ms.split_selection(X, Y, **keywords)
    tests = ms.predictor_tests(half.X, half.Y, n_permutations=199, **half.keywords).table()
    null, found = ~tests.index.isin(active), tests["adjusted"] <= 0.05
    return {
        "nulls tested": null.sum(),
        "nulls rejected": (tests["pvalue"][null] <= 0.05).sum(),
        "any false, adjusted": found[null].any(),
        "active": len(active),
        "active found": found[~null].sum(),
    }


def _without_association(X, Y, **keywords):
    chosen = ms.SparseSDR().fit(X, Y, **keywords).selected_
    return {"chose any": bool(chosen), **_tested(X, Y, [], **keywords)}


def _print_totals(rows):
    table = pd.DataFrame(rows).assign(samples=1).groupby("study", sort=False).sum()
    print(markdown(table.astype(int).reset_index()))


def _dependent(rng, p=300, n=200):
    """Responses and predictors that are unrelated, but tied by person, day or place."""
    person, sites = np.arange(n) // 5, rng.random((n, 2))
    people = rng.normal(size=(n // 5, p + 1))[person] + 0.5 * rng.normal(size=(n, p + 1))
    yield "people", people, {"groups": person}
    yield "days", studies.series(rng, n, p + 1, 0.8), {"dates": np.arange(n)}
    yield "places", studies.fields(rng, sites, p + 1, 0.15), {"coordinates": sites}


def nulls(samples, seed):
    rows, rng = [], np.random.default_rng(seed)
    for repeat in range(samples):
        for number, name in enumerate(sparse_designs.HELD_OUT):
            sample = sparse_designs.simulate(name, SIZES[(number + repeat) % 3], [seed, repeat])
            X, Y = sample.X, sample.Y.stored()
            rows.append({"study": "independence", **_without_association(np.roll(X, 1, 0), Y)})
            active = [f"x{j}" for j in np.flatnonzero(sample.basis.any(axis=0))]
            rows.append({"study": "sparse truth", **_tested(X, Y, active)})
        for name, Z, keywords in (study for _ in range(3) for study in _dependent(rng)):
            Y = studies.samples(rng, Z[:, 0])
            rows.append({"study": name, **_without_association(Z[:, 1:], Y, **keywords)})
    _print_totals(rows)


def real(samples, seed, p=500):
    """Real responses and their own predictors, beside 500 that cannot matter.

    Those are copies of the real columns, each shuffled, so they are as skewed and as discrete.
    """
    rows, rng = [], np.random.default_rng(seed)
    for name in ("Texas", "mortality", "stroke", "throat microbiome"):
        table, Y = real_data.DATA_SETS[name]()
        own, Y = Coding.learn(table).apply(table), Y.with_ids(None).stored()
        for _ in range(samples):
            noise = rng.permuted(own[:, np.arange(p) % own.shape[1]], axis=0)
            chosen = ms.SparseSDR().fit(X := np.hstack([own, noise]), Y).get_support()
            rival = lasso(X, Y).any(axis=0)
            counts = {
                f"{method}: {kind}": support[columns].sum()
                for method, support in [("SparseSDR", chosen), ("lasso", rival)]
                for kind, columns in [("own", slice(-p)), ("shuffled", slice(-p, None))]
            }
            rows.append({"study": name, **counts, **_without_association(noise, Y)})
    _print_totals(rows)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "There is no evidence")
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    parts = {part.__name__: part for part in (held_out, development, paper, dense, nulls, real)}
    given = [int(argument) for argument in sys.argv[2:]]
    parts[sys.argv[1]](*given, *[10, 2029][len(given) :])
