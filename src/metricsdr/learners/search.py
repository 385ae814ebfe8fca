"""Metropolis steps that add, drop and change the terms of a Bayesian linear model.

The coefficients are integrated out. Each output has noise of variance 1, and each coefficient a
normal prior whose variance is one of a few `levels`, the lowest of which switches it off. The
posterior of each output is updated by rank one, as in Tipping & Faul (2003).
"""

from typing import NamedTuple

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.compiled import kernel
from metricsdr.learners.terms import (
    ABSENT,
    KNOT,
    LINE,
    MOST_FACTORS,
    SHAPE,
    STEP,
    WIDTH,
    evaluate,
)

# Cumulative shares of the steps. The rest move a knot and a width a little.
_ADD, _DROP, _REPLACE = 0.25, 0.5, 0.7
_BRANCH = 0.35  # of the additions: these multiply a present term by a new factor, as a tree does
_ODDS_OF_ANOTHER = 0.8
_FEWEST_ROWS = 4.0  # that a curved term must rest on
N_DRAWS = 7


class State(NamedTuple):
    """The first `size[0]` slots are in use. `basis` holds their values, as `_standardised`."""

    size: np.ndarray  # (1,)
    terms: Floats  # (slots, factors, 4)
    basis: Floats  # (slots, n)
    level: np.ndarray  # (outputs, slots)
    mean: Floats  # (outputs, slots)
    covariance: Floats  # (outputs, slots, slots)


@kernel(fastmath=True, error_model="numpy")
def walk(
    state: State,
    columns: Floats,
    roots: Floats,
    subjects: Rows,
    fewest: int,
    outputs: Floats,
    levels: Floats,
    chances: Floats,
    fresh: Floats,
    draws: Floats,
) -> None:
    """A step for each row of uniform `draws` and each of the `fresh` terms from the prior."""
    size, terms, basis, level, mean, covariance = state
    (k, slots), n = mean.shape, basis.shape[1]
    term, values, overlaps = np.empty((MOST_FACTORS, 4)), np.empty(n), np.empty(slots)
    weights, pulls, fits = np.empty((k, len(levels))), np.empty((k, slots)), np.empty((k, 2))
    for step in range(len(draws)):
        m, draw = size[0], draws[step]
        adding = m == 0 or draw[0] < _ADD
        if adding and m == slots:
            continue
        old = int(draw[1] * m)
        bar = np.log(draw[2]) - (np.log(_ODDS_OF_ANOTHER) if adding else 0.0)
        if not adding:
            for c in range(k):
                precision = 1 / covariance[c, old, old]
                unexplained = max(precision - 1 / levels[level[c, old]], 0.0)
                bar += _evidence(
                    unexplained, mean[c, old] * precision, levels, chances[c], weights[c]
                )
            if draw[0] < _DROP:
                if bar + np.log(_ODDS_OF_ANOTHER) < 0:
                    _drop(state, old)
                continue
        _propose(term, terms[old], fresh[step], draw, adding, m)
        if not _standardised(term, columns, roots, values):
            continue
        for j in range(m):
            overlaps[j] = _dot(basis[j], values, n)
        for c in range(k):
            for j in range(m):
                pulls[c, j] = _dot(covariance[c, j], overlaps, m)
            unexplained = n - _dot(pulls[c], overlaps, m)
            product = _dot(outputs[c], values, n) - _dot(mean[c], overlaps, m)
            if not adding:
                share = pulls[c, old] / covariance[c, old, old]
                unexplained += share * pulls[c, old]
                product += share * mean[c, old]
            fits[c, 0], fits[c, 1] = max(unexplained, 0.0), product
            bar -= _evidence(fits[c, 0], product, levels, chances[c], weights[c])
        if bar < 0 and (_is_straight(term) or _is_shared(values, subjects, fewest)):
            if not adding:
                _drop(state, old)
                overlaps[old] = overlaps[m - 1]
            _add(state, term, values, overlaps, fits, levels, weights, draw[6])


@kernel(fastmath=True)
def _dot(a: Floats, b: Floats, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += a[i] * b[i]
    return total


@kernel()
def _copy(source: Floats, target: Floats) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@kernel(error_model="numpy")
def _evidence(
    unexplained: float, product: float, levels: Floats, chances: Floats, weights: Floats
) -> float:
    """The log Bayes factor of a term for one output. `weights` gets each level's posterior."""
    top = product * product / (2 * (unexplained + 1 / levels[-1]))
    total = 0.0
    for j in range(len(levels)):
        gain = product * product / (2 * (unexplained + 1 / levels[j]))
        weights[j] = chances[j] * np.exp(gain - top) / np.sqrt(1 + unexplained * levels[j])
        total += weights[j]
    for j in range(len(levels)):
        weights[j] /= total
    return top + np.log(total)


@kernel(error_model="numpy")
def _propose(term: Floats, old: Floats, fresh: Floats, draw: Floats, adding: bool, m: int) -> None:
    anew = adding and (m == 0 or draw[0] > _BRANCH * _ADD)
    for f in range(MOST_FACTORS):
        _copy(fresh[f] if anew else old[f], term[f])
    if anew:
        return
    f = int(draw[3] * MOST_FACTORS)
    if adding:
        term[int(draw[4] * MOST_FACTORS), WIDTH] *= 1 if draw[5] < 0.5 else -1
        _copy(fresh[0], term[f])
    elif draw[0] < _REPLACE:
        if draw[4] < 0.4 and term[f, SHAPE] != ABSENT and fresh[0, SHAPE] != STEP:
            term[f, SHAPE], term[f, WIDTH] = fresh[0, SHAPE], fresh[0, WIDTH]
        else:
            _copy(fresh[f], term[f])
    else:
        for _ in range(MOST_FACTORS):
            if term[f, SHAPE] == ABSENT:
                f = (f + 1) % MOST_FACTORS
        reach = np.exp(-4 * (draw[0] - _REPLACE) / (1 - _REPLACE))
        term[f, KNOT] += reach * (2 * draw[4] - 1)
        term[f, WIDTH] *= np.exp(reach * (2 * draw[5] - 1))
        if not 0.02 < abs(term[f, WIDTH]) < 5 or abs(term[f, KNOT]) > max(3, abs(old[f, KNOT])):
            _copy(old[f], term[f])


@kernel(fastmath=True, error_model="numpy")
def _standardised(term: Floats, columns: Floats, roots: Floats, values: Floats) -> bool:
    """The term centred, times the roots of the rows' weights, and with a mean square of 1.

    False if it is constant, or rests on so few rows that it could run wild on others.
    """
    evaluate(term, columns, values)
    n, total, second, fourth = len(values), 0.0, 0.0, 0.0
    for i in range(n):
        total += values[i] * roots[i] ** 2
    for i in range(n):
        values[i] = (values[i] - total / n) * roots[i]
        second += values[i] ** 2
        fourth += values[i] ** 4
    if second < 1e-8 * n or (second**2 < _FEWEST_ROWS * fourth and not _is_straight(term)):
        return False
    scale = np.sqrt(n / second)
    for i in range(n):
        values[i] *= scale
    return True


@kernel()
def _is_straight(term: Floats) -> bool:
    return term[0, SHAPE] + term[1, SHAPE] + term[2, SHAPE] == LINE


@kernel()
def _is_shared(values: Floats, subjects: Rows, fewest: int) -> bool:
    """Whether the rows where a standardised term is larger than usual have `fewest` subjects."""
    seen = [subjects[0]][:0]
    for i in range(len(values)):
        if abs(values[i]) > 1 - 1e-9 and subjects[i] not in seen:
            seen.append(subjects[i])
            if len(seen) == fewest:
                return True
    return False


@kernel(fastmath=True, error_model="numpy")
def _drop(state: State, slot: int) -> None:
    """The last term moves into its place."""
    size, terms, basis, level, mean, covariance = state
    last = size[0] - 1
    for c in range(len(mean)):
        S = covariance[c]
        for i in range(last + 1):
            if i != slot:
                share = S[slot, i] / S[slot, slot]
                mean[c, i] -= share * mean[c, slot]
                row, source = S[i], S[slot]
                for j in range(last + 1):
                    row[j] -= share * source[j]
        for i in range(last):
            S[i, slot] = S[slot, i] = S[last, i if i != slot else last]
        mean[c, slot], level[c, slot] = mean[c, last], level[c, last]
    for f in range(MOST_FACTORS):
        _copy(terms[last, f], terms[slot, f])
    _copy(basis[last], basis[slot])
    size[0] = last


@kernel(fastmath=True, error_model="numpy")
def _add(
    state: State,
    term: Floats,
    values: Floats,
    overlaps: Floats,
    fits: Floats,
    levels: Floats,
    weights: Floats,
    draw: float,
) -> None:
    size, terms, basis, level, mean, covariance = state
    m = size[0]
    for c in range(len(mean)):
        S, chosen = covariance[c], 0
        left = draw = draw * 97 % 1  # another uniform number from the later digits
        while left > weights[c, chosen] and chosen < len(levels) - 1:
            left -= weights[c, chosen]
            chosen += 1
        variance = 1 / (fits[c, 0] + 1 / levels[chosen])
        pull = S[m]
        for i in range(m):
            pull[i] = _dot(S[i], overlaps, m)
        for i in range(m):
            row, share = S[i], variance * pull[i]
            for j in range(m):
                row[j] += share * pull[j]
            mean[c, i] -= share * fits[c, 1]
        for i in range(m):
            S[i, m] = S[m, i] = -variance * pull[i]
        S[m, m], mean[c, m], level[c, m] = variance, variance * fits[c, 1], chosen
    for f in range(MOST_FACTORS):
        _copy(term[f], terms[m, f])
    _copy(values, basis[m])
    size[0] = m + 1
