"""The two forms in which distributions are kept, and the geometry that suits each."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.core.compiled import kernel
from metricsdr.core.threads import thread_each
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.features import L1Features, L2Features
from metricsdr.geometry.quantiles import Pieces, QuantileGeometry
from metricsdr.spaces.counts import rarefied

LEVELS = (np.arange(200) + 0.5) / 200  # equally likely, to estimate a density from

_FARTHEST = 9  # exp(−9²) is still a normal number in single precision; smaller ones are slow
_ROWS_AT_ONCE = 16  # about a megabyte of kernel terms, which stays in the cache
_MOST_LEVELS = 2000
_MOST_CDF_FLOATS = 1e8


class Grid(NamedTuple):
    """Step quantile functions that share their steps: sorted rows, and each step's probability."""

    values: Floats
    widths: Floats

    def take(self, rows: Rows) -> "Grid":
        return Grid(self.values[rows], self.widths)


def from_samples(samples: Floats | list[Floats], weights: list[Floats] | None) -> Grid | Pieces:
    if weights is None and (grid := of_one_size(samples)):
        return grid
    atoms = list(map(_atoms, samples, [None] * len(samples) if weights is None else weights))
    values = [value for value, _ in atoms]
    return from_masses([mass for _, mass in atoms], values, values)


def of_one_size(samples: Floats | list[Floats]) -> Grid | None:
    """The sorted samples, unless they are empty or differ in size."""
    m = len(samples[0])
    if m == 0 or (isinstance(samples, list) and set(map(len, samples)) != {m}):
        return None
    out = np.empty((len(samples), m))

    def fill(rows: slice) -> None:
        out[rows] = samples[rows]
        out[rows].sort(axis=1)

    thread_each(fill, spans(len(samples), (1 << 18) // m))
    return Grid(out, np.full(m, 1 / m))


def _atoms(sample: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The distinct values with any mass, and their masses."""
    if weights is None:
        values, counts = np.unique(sample, return_counts=True)
        return values, counts.astype(float)
    values, positions = np.unique(sample[weights > 0], return_inverse=True)
    return values, np.bincount(positions, weights[weights > 0]).astype(float)


def from_masses(masses: list[Floats], low: list[Floats], high: list[Floats]) -> Pieces:
    """Each subject's mass k is spread evenly over low[k]..high[k]."""
    sizes = np.array([len(mass) for mass in masses])
    levels = np.concatenate([(total := mass.cumsum()) / total[-1] for mass in masses])
    lows = np.concatenate(low)
    highs = lows if high is low else np.concatenate(high)
    return Pieces(sizes.cumsum() - sizes, sizes.cumsum(), levels, lows, highs)


def joined(parts: list[Grid | Pieces]) -> Grid | Pieces:
    grids = [part for part in parts if isinstance(part, Grid)]
    if len(grids) == len(parts) and all(np.array_equal(g.widths, grids[0].widths) for g in grids):
        return Grid(np.concatenate([grid.values for grid in grids]), grids[0].widths)
    subjects = [subject for part in parts for subject in _each(as_pieces(part))]
    levels, low, high = map(list, zip(*subjects, strict=True))
    return from_masses([np.diff(level, prepend=0) for level in levels], low, high)


def subsampled(
    functions: Grid | Pieces, totals: Rows, sizes: Rows, rng: np.random.Generator
) -> Grid | Pieces:
    """Subject i's pieces hold totals[i] draws, of which it keeps sizes[i]."""
    pieces, masses, lows, highs = as_pieces(functions), [], [], []
    for (levels, low, high), total, size in zip(_each(pieces), totals, sizes, strict=True):
        counts = rarefied(np.diff(np.rint(levels * total), prepend=0), size, rng)
        masses.append(counts[counts > 0])
        lows.append(low[counts > 0])
        highs.append(high[counts > 0])
    if pieces.are_steps and np.ptp(sizes) == 0 and sizes.sum() <= 2 * sum(map(len, masses)):
        # Samples of one size have a geometry that works in linear time.
        return from_samples(list(map(np.repeat, lows, (m.astype(int) for m in masses))), None)
    return from_masses(masses, lows, lows if pieces.are_steps else highs)


def as_pieces(functions: Grid | Pieces) -> Pieces:
    if isinstance(functions, Pieces):
        return functions
    values = list(functions.values)
    return from_masses([functions.widths] * len(values), values, values)


def _each(pieces: Pieces) -> list[tuple[Floats, Floats, Floats]]:
    runs = map(slice, pieces.starts, pieces.stops)
    return [(pieces.levels[run], pieces.low[run], pieces.high[run]) for run in runs]


def as_grid(functions: Grid | Pieces) -> Grid:
    """Exact for steps that end at no more than 2,000 levels; else sampled at that many."""
    if isinstance(functions, Grid):
        return functions
    edges = np.unique(np.concatenate([[0.0], *(levels for levels, _, _ in _each(functions))]))
    if len(edges) > _MOST_LEVELS or not functions.are_steps:
        edges = np.linspace(0, 1, _MOST_LEVELS + 1)
    return Grid(evaluate(functions, (edges[:-1] + edges[1:]) / 2), np.diff(edges))


def rising(values: Floats, widths: Floats, bounds: tuple[float, float]) -> Grid:
    """The quantile functions within the bounds that lie nearest to these rows."""
    out = values.copy()
    for row in np.flatnonzero((np.diff(values) < 0).any(axis=1)):
        out[row] = isotonic_regression(values[row], weights=widths).x
    return Grid(out.clip(*bounds), widths)


def ends(functions: Grid | Pieces) -> tuple[Floats, Floats]:
    """Each subject's least and greatest value."""
    if isinstance(functions, Grid):
        return functions.values[:, 0], functions.values[:, -1]
    return functions.low[functions.starts], functions.high[functions.stops - 1]


def evaluate(functions: Grid | Pieces, at: Floats) -> Floats:
    """F⁻¹(u) = inf {y: F(y) ≥ u}, with a row for each subject."""
    if isinstance(functions, Grid):
        return functions.values[:, np.searchsorted(functions.widths.cumsum()[:-1], at - 1e-12)]
    out = np.empty((len(functions.starts), len(at)))
    for row, (levels, low, high) in zip(out, _each(functions), strict=True):
        k = np.searchsorted(levels, at)
        row[:] = high[k] - (high - low)[k] * (levels[k] - at) / np.diff(levels, prepend=0)[k]
    return out


def moments(functions: Grid | Pieces) -> tuple[Floats, Floats]:
    """Each subject's mean and variance."""
    if isinstance(functions, Grid):
        means = functions.values @ functions.widths
        return means, (functions.values - means[:, None]) ** 2 @ functions.widths
    means, variances = np.empty((2, len(functions.starts)))
    for i, (levels, low, high) in enumerate(_each(functions)):
        masses, centres = np.diff(levels, prepend=0), (low + high) / 2
        means[i] = masses @ centres
        variances[i] = masses @ ((centres - means[i]) ** 2 + (high - low) ** 2 / 12)
    return means, variances


def mass_beyond(functions: Grid | Pieces, bound: float, side: int) -> Floats:
    """Each subject's probability strictly above the bound; with a `side` of −1, strictly below."""
    if isinstance(functions, Grid):
        return (side * (functions.values - bound) > 0) @ functions.widths
    out = np.empty(len(functions.starts))
    for i, (levels, low, high) in enumerate(_each(functions)):
        past = (high - bound if side > 0 else bound - low).clip(0)
        shares = np.divide(past, np.maximum(high - low, past), out=past.copy(), where=past > 0)
        out[i] = np.diff(levels, prepend=0) @ shares
    return out


def density(quantiles: Floats, at: Floats) -> Floats:
    """A Gaussian kernel estimate from rising, equally likely values, up to a factor.

    Each row of `quantiles` may have its own row of evenly spaced points.
    """
    low, first, third, high = np.quantile(quantiles, [0, 0.25, 0.75, 1], axis=-1, keepdims=True)
    deviation, step = quantiles.std(axis=-1, keepdims=True), at[..., 1:2] - at[..., :1]
    spread = np.where(third > first, np.minimum(deviation, (third - first) / 1.34), deviation)
    width = np.maximum(0.3 * spread, step)
    width = np.where(width > 0, width * 2**0.5, 1)
    places, values = (((it - low) / width).astype(np.float32) for it in (at, quantiles))
    terms = -np.square((places[..., None] - values[..., None, :]).clip(-_FARTHEST, _FARTHEST))
    heights = np.exp(terms, out=terms).sum(axis=-1).astype(float)
    return heights * ((at >= low - step) & (at <= high + step))


def modes(quantiles: Floats) -> Floats:
    at = np.linspace(quantiles[:, 1], quantiles[:, -2], 100, axis=1)
    runs = spans(len(at), _ROWS_AT_ONCE)
    peaks = [density(quantiles[run], at[run]).argmax(axis=1) for run in runs]
    return at[np.arange(len(at)), np.concatenate(peaks)]


def wasserstein_geometry(functions: Grid | Pieces, order: float) -> Geometry:
    if isinstance(functions, Grid) and order in (1, 2):
        features = L1Features if order == 1 else L2Features
        values, scales = functions.values, functions.widths ** (1 / order)
        if np.ptp(scales) == 0:
            return features(values, float(scales[0]))
        return features((values - values[0]) * scales)
    pieces = as_pieces(functions)
    if order == 1 and pieces.are_steps and (cdfs := _cdf_features(pieces)) is not None:
        return L1Features(cdfs)
    return QuantileGeometry(pieces, order)


def _cdf_features(pieces: Pieces) -> Floats | None:
    """W1 is also ∫|F − G|: an L1 distance on the pooled support, worth it when that is small."""
    n = len(pieces.starts)
    most = min(20 * np.mean(pieces.stops - pieces.starts), _MOST_CDF_FLOATS / n)
    support = np.unique(pieces.low)
    if not 1 < len(support) <= most:
        return None
    features, gaps = np.empty((n, len(support) - 1)), np.diff(support)

    def fill(rows: slice) -> None:
        starts = pieces.starts[rows]
        _weigh_cdfs(starts, pieces.levels, pieces.low, support, gaps, features[rows])

    thread_each(fill, spans(n, (1 << 20) // len(support)))
    return features


@kernel()
def _weigh_cdfs(
    starts: Rows, levels: Floats, values: Floats, support: Floats, gaps: Floats, out: Floats
) -> None:
    """out[i, k] = F_i(support[k]) · gaps[k]."""
    for i in range(len(starts)):
        piece, level = starts[i], 0.0
        for k in range(len(gaps)):
            while level < 1.0 and values[piece] <= support[k]:
                level, piece = levels[piece], piece + 1
            out[i, k] = level * gaps[k]
