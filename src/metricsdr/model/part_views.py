"""The views of a response's parts: all of them, one, a few, a cluster, and taxa's presence."""

from collections.abc import Callable, Iterator

import numpy as np

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.columns import squared_lengths
from metricsdr.model import constants
from metricsdr.model.clusters import Exceedances, forming_level
from metricsdr.model.null import tail
from metricsdr.model.outcome import Outcome, part_runs, varying_parts
from metricsdr.model.scores import Scores, Sums
from metricsdr.model.shape import shape_axes
from metricsdr.spaces.parts import Parts

Transform = Callable[[Floats], Floats]


def part_views(
    outcome: Outcome, left: Transform, constant: Floats, tested: list[Scores]
) -> list[dict[str, Floats]]:
    """For each of the `tested`, each view in each draw. `left` gives any columns' residuals."""
    parts, columns = outcome.parts, outcome.part_columns
    if parts is None or columns is None or not len(varying := varying_parts(columns[0])):
        return [{} for _ in tested]
    values, presence = columns

    def runs(chosen: Rows) -> Iterator[tuple[Rows, Floats]]:
        return ((numbers, left(block)) for numbers, _, block in part_runs(values, chosen))

    sample = list(runs(evenly(varying, constants.MOST_SAMPLED_PARTS)))
    unshared = _without_shared_axes(np.hstack([block for _, block in sample]), constant)
    tallies = [_Tally(scores, parts) for scores in tested]
    is_whole = len(varying) <= constants.MOST_SAMPLED_PARTS
    for numbers, residuals in sample if is_whole else runs(varying):
        own = unshared(residuals)
        for tally in tallies:
            tally.add(numbers, residuals)
            tally.add_likelihoods("a few parts", own)
    for _, _, block in part_runs(presence):
        residuals = left(block)
        for tally in tallies:
            tally.add_likelihoods("presence", residuals)
    return [dict(tally.views()) for tally in tallies]


def _without_shared_axes(sample: Floats, constant: Floats) -> Transform:
    """What many parts share hides a change in a few, so divide by a ridge covariance."""
    sample = sample / (np.linalg.norm(sample, axis=0) + 1e-300)
    variances, axes, regressors = shape_axes(sample, constant, constants.MOST_AXES // 4)
    ridged = variances + variances[: constants.MAJOR_AXES + 1][-1]
    taken = axes * (1 - ridged[-1] / ridged)
    return lambda residuals: residuals - taken @ (regressors.T @ residuals)


class _Tally:
    """One term's statistics, gathered a run of parts at a time."""

    def __init__(self, scores: Scores, parts: Parts) -> None:
        self._scores, self._width = scores, scores.weights.shape[1]
        self._passing = Exceedances.of(parts, forming_level(parts), self._width)
        self._totals: list[Sums] = []
        self._largest: list[Floats] = []
        self._likelihoods: dict[str, list[Floats]] = {}

    def add(self, numbers: Rows, residuals: Floats) -> None:
        squares, signs, total = _chi_squares(self._scores, residuals)
        self._totals.append(total)
        self._largest.append(squares.max(axis=1))
        if self._passing:
            self._passing.add(numbers, squares, signs)

    def add_likelihoods(self, view: str, residuals: Floats) -> None:
        """The parts' likelihood ratios exp(χ²/2), whose sum is a soft maximum."""
        ratios = _chi_squares(self._scores, residuals)[0]
        ratios -= (largest := ratios.max(axis=1))[:, None]
        ratios *= 0.5
        logs = largest / 2 + np.log(np.exp(ratios, out=ratios).sum(axis=1))
        self._likelihoods.setdefault(view, []).append(logs)

    def views(self) -> Iterator[tuple[str, Floats]]:
        total = Sums(*(np.sum(each, axis=0) for each in zip(*self._totals, strict=True)))
        yield "all parts", self._scores.studentised(total)[:, 0]
        yield "one part", (largest := np.max(self._largest, axis=0)) / self._width
        for view, runs in self._likelihoods.items():
            yield view, _log_tails(np.logaddexp.reduce(runs, dtype=float))
        if self._passing:
            # Many draws have no cluster, and their largest parts put them in order.
            yield "cluster", _log_tails(np.maximum(self._passing.clusters()[0], largest))


def _log_tails(values: Floats) -> Floats:
    """−log p, by rank and then along a Pareto tail: masses and soft maxima are far from normal."""
    values, shares = values - values.min() + 1e-3, tail(values, values)
    if not (rare := shares <= constants.LEVEL).any():
        return -np.log(shares)
    excess = np.log(values / (start := values[~rare].max())).clip(0)
    steps = excess * np.log(2) / np.median(excess[rare])
    return steps - np.log(np.maximum(shares, tail(values, start)))


def _chi_squares(scores: Scores, residuals: Floats) -> tuple[Floats, Floats | None, Sums]:
    """Each column's score statistic in each draw; its sign, if it has one; and their total.

    The columns share one allowance for uneven noise, which each alone would show too poorly.
    """
    sums, z = scores.sums(residuals)
    if scores.sampled:  # a survey's contrasts are not part of its estimates: each column has a t
        total = sums.mixed(1 / (squared_lengths(residuals)[:, None] + 1e-20))
        squares = (scores.studentised(sums) * scores.weights.shape[1]).astype(z.dtype)
        return squares, None if scores.weights.shape[1] > 1 else np.sign(z) * squares**0.5, total
    precisions = 1 / (sums.energies.mean(axis=0) + 1e-20)
    total = sums.mixed(precisions[:, None])
    allowance = scores.studentised(total) * total.energies.mean() / (total.squares + 1e-30)
    if (width := scores.weights.shape[1]) > 1:
        return sums.squares * precisions * (width * allowance).astype(z.dtype), None, total
    z *= np.sqrt(precisions)
    z = _unskewed(z, np.sqrt(allowance), scores, scores.noise(residuals) * np.sqrt(precisions))
    return np.square(z, out=sums.squares), z, total


def _unskewed(z: Floats, scale: Floats, scores: Scores, noise: Floats) -> Floats:
    """scale·z, by Hall's (1992) cubic, with the skewness that the columns share.

    Where a more scattered arm is skewed, the largest of many t statistics is far larger than any
    permutation suggests.
    """
    cubes = np.vecdot(noise * noise, noise) / max(np.count_nonzero(squared_lengths(noise)), 1)
    cubes = cubes.astype(z.dtype)
    skewness = scores.weighted(cubes, 3)[:, None] * scale**3
    bend = scores.weighted(cubes, 1)[:, None] * scale / (2 * len(cubes)) - skewness / 6
    skewness, bend = skewness.clip(-1, 1), bend.clip(-1, 1)  # the expansion is for small ones
    result = z * (bend**2 * scale**3 / 3).astype(z.dtype)
    for coefficient in (bend * scale**2, scale):
        result += coefficient.astype(z.dtype)
        result *= z
    result += (skewness / 6).astype(z.dtype)
    return result
