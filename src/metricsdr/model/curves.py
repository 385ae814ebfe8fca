"""What the model adds to the written terms: curves, products, cycles and steps."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import is_graded
from metricsdr.model import constants
from metricsdr.model.terms import Columns, Term
from metricsdr.model.variables import Table

_CYCLES = {"day": 1, "week": 7, "year": 365.25}


def can_bend(term: Term) -> bool:
    return term.width == 1 and len(term.uses) == 1 and bool(is_graded(term.values)[0])


def curve(term: Term, table: Table, size: int) -> Term:
    """The principal components of the term's shapes, beyond its line. Their variances sum to 1."""
    knots, counts = np.unique(term.values.round(9), return_counts=True)
    levels = (counts.cumsum() - counts / 2) / counts.sum()
    waves = np.arange(1.0, size + 1)
    shapes = Term.of(
        term.name, term.uses, partial(_shapes, term.columns, knots, levels, waves), table
    )
    weights = np.diag(np.r_[1, 1, 1 / 2, 1 / 4, 1 / waves])
    slopes = term.values.T @ shapes.values / len(term.values)
    shapes = shapes.combined(np.vstack([weights, -slopes @ weights]), term)
    variances, vectors = np.linalg.eigh(shapes.values.T @ shapes.values / len(term.values))
    kept = np.flatnonzero(variances > 1e-9)[::-1][:size]
    shapes = shapes.combined(vectors[:, kept] / np.sqrt(variances[kept].sum() + 1e-300))
    return replace(shapes, name=f"s({term.name})", penalised=True, is_between=term.is_between)


def _shapes(columns: Columns, knots: Floats, levels: Floats, waves: Floats, table: Table) -> Floats:
    """The square; powers of the normal score; and Brownian motion in the rank, as its cosines."""
    x = columns(table).clip(knots[0], knots[-1])
    level = np.interp(x, knots, levels)
    score = ndtri(level)
    return np.hstack([x * x, score, score**2, score**3 - 3 * score, np.cos(np.pi * level * waves)])


def products(terms: list[Term], written: list[Term], table: Table) -> list[Term]:
    """One term of the products of two predictors' columns, but for those that are written."""
    owners = [term for term in terms for _ in range(term.width)][: constants.MOST_IN_PRODUCTS]
    pairs = [
        (a, b)
        for a, b in combinations(range(len(owners)), 2)
        if not owners[a].uses & owners[b].uses
        and not any(owners[a].uses | owners[b].uses <= term.uses for term in written)
    ]
    if not pairs:
        return []
    uses = frozenset().union(*(term.uses for term in owners))
    columns = partial(_products, [term.columns for term in dict.fromkeys(owners)], np.array(pairs))
    term = Term.of("products", uses, columns, table)
    names = np.array([[owners[a].name, owners[b].name] for a, b in pairs], dtype=object)
    return [
        replace(
            term.combined(np.eye(len(pairs)) / np.sqrt(len(pairs))), owners=names, penalised=True
        )
    ]


def _products(terms: list[Columns], pairs: np.ndarray, table: Table) -> Floats:
    values = np.hstack([columns(table) for columns in terms])
    return values[:, pairs[:, 0]] * values[:, pairs[:, 1]]


def cycles(days: Floats) -> list[Term]:
    """Harmonics of the day, week and year, where the dates pass through one more than once."""
    terms, harmonics = [], np.arange(1, constants.HARMONICS + 1)
    for name, period in _CYCLES.items():
        waves = np.exp(2j * np.pi * np.outer(days - days.min(), harmonics) / period) / harmonics
        values = np.hstack([waves.real, waves.imag])
        values = (values - values.mean(axis=0))[:, values.std(axis=0) > 1e-6]
        if values.size and np.ptp(days) > period > 2 * np.diff(np.unique(days)).min():
            term = Term.fixed(f"cycle({name})", values)
            scale = values.std(axis=0) / np.linalg.norm(values.std(axis=0))
            terms.append(replace(term.combined(np.diag(scale)), penalised=True))
    return terms


def best_step(term: Term, basis: Floats, residuals: Floats, table: Table) -> Term:
    """The step in the term that explains most of what the orthonormal basis leaves."""
    order = np.argsort(term.values[:, 0], kind="stable")
    x, sums = term.values[order, 0], np.hstack([residuals, basis])[order].cumsum(axis=0)[:-1] ** 2
    explained, fitted = (side.sum(axis=1) for side in np.split(sums, [residuals.shape[1]], axis=1))
    lengths = np.arange(1, len(x)) - fitted
    gains = explained / np.where((np.diff(x) > 1e-9) & (lengths > 1e-6), lengths, np.inf)
    threshold = x[gains.argmax() :][:2].mean()
    step = Term.of(term.name, term.uses, partial(_step, term.columns, threshold), table)
    return replace(step, name=f"step({term.name})", is_between=term.is_between)


def _step(columns: Columns, threshold: float, table: Table) -> Floats:
    return 1.0 * (columns(table) > threshold)
