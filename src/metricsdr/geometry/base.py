"""The distance matrix as an operator. Statistics sees this, never a kind of object."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.core.memory import require_memory
from metricsdr.core.progress import progress
from metricsdr.core.threads import Result, thread_map

Pair = tuple[slice, slice]

TILE = 512
_TILES_WORTH_A_BAR = 200
_STRIP_FLOATS = 1 << 23


class Geometry(ABC):
    """A subclass gives `tile` and `take`, and inherits tiling, threads and streamed products."""

    n: int
    linear_time = False  # whether `multiply` needs no pairs
    thread_safe = True
    tile_size = TILE

    @abstractmethod
    def tile(self, rows: Rows, cols: Rows) -> Floats:
        """A small block, as a new array. On the diagonal, `rows is cols`."""

    @abstractmethod
    def take(self, rows: Rows) -> "Geometry":
        """The geometry of these subjects, repeats allowed, without redoing per-object work."""

    def rounding(self) -> float:
        """The size below which a distance may be nothing but rounding error."""
        return 0.0

    def coordinates(self) -> Floats | None:
        """Points whose Euclidean distances are D, where the geometry has them at hand."""
        return None

    def block(self, rows: Rows | slice, cols: Rows | slice) -> Floats:
        """D[rows][:, cols], as a new array."""
        everyone = np.arange(self.n)
        left, right = everyone[rows], everyone[cols]
        out = np.empty((len(left), len(right)))
        height = max(min(len(left), self.tile_size), 1)

        def fill(pair: Pair) -> None:
            out[pair] = self.tile(left[pair[0]], right[pair[1]])

        columns = spans(len(right), self.tile_size * min(self.tile_size // height, 8))
        list(self._map(fill, [(a, b) for a in spans(len(left), height) for b in columns]))
        return out

    def between(self, left: Rows, right: Rows) -> Floats:
        """The distance of each pair (left[k], right[k])."""
        runs = spans(len(left), 32)
        return np.concatenate([self.tile(left[run], right[run]).diagonal() for run in runs])

    def strips(self) -> list[slice]:
        """Runs of rows whose full width fits in little memory."""
        return spans(self.n, _STRIP_FLOATS // self.n)

    def multiply(self, V: Floats) -> Floats:
        """D @ V for V of shape (n, c), in O(nc) memory."""

        def products(pair: Pair) -> tuple[Floats, Floats | float]:
            a, b = pair
            tile = self.upper_tile(pair)
            return tile @ V[b], 0.0 if a == b else tile.T @ V[a]

        out = np.zeros(V.shape)
        pairs = upper_pairs(self.n, self.tile_size)
        for (a, b), (upper, lower) in zip(pairs, self._map(products, pairs), strict=True):
            out[a] += upper
            out[b] += lower
        return out

    def matrix(self, n_jobs: int | None = None) -> Floats:
        """All of D, as a new array. Only costly metrics have use for `n_jobs` workers."""
        if self.n <= self.tile_size // 2:
            return self.upper_tile((slice(0, self.n), slice(0, self.n)))
        out = empty_square(self.n)

        def fill(pair: Pair) -> None:
            out[pair] = tile = self.upper_tile(pair)
            out[pair[::-1]] = tile.T

        list(self._map(fill, self.matrix_tiles()))
        return out

    def matrix_tiles(self) -> list[Pair]:
        return upper_pairs(self.n, self.tile_size // 2)  # smaller, to transpose within the cache

    def upper_tile(self, pair: Pair) -> Floats:
        a, b = pair
        rows = np.arange(a.start, a.stop)
        return self.tile(rows, rows if a == b else np.arange(b.start, b.stop))

    def _map(self, function: Callable[[Pair], Result], pairs: list[Pair]) -> Iterator[Result]:
        results = thread_map(function, pairs) if self.thread_safe else map(function, pairs)
        long = len(pairs) >= _TILES_WORTH_A_BAR
        return progress(results, len(pairs), "Distances") if long else results


def upper_pairs(n: int, size: int) -> list[Pair]:
    """The tiles on and above the diagonal."""
    runs = spans(n, size)
    return [(a, b) for i, a in enumerate(runs) for b in runs[i:]]


def empty_square(n: int) -> Floats:
    require_memory(
        n * n,
        f"The distance matrix of {n:,} subjects",
        "Use a subset of them. MetricSDR, SurrogateOLS and SurrogateSIR do without the matrix.",
    )
    return np.empty((n, n))
