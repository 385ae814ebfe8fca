"""Geometries built from others."""

from collections.abc import Callable

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.geometry.base import Geometry


class PowerMean(Geometry):
    """(mean of dᵏ)^(1/k) over several distances; an infinite order gives their maximum."""

    def __init__(self, parts: list[Geometry], order: float) -> None:
        self.parts = parts
        self.order = order
        self.n = parts[0].n
        self.linear_time = order == 1 and all(part.linear_time for part in parts)

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        out = np.zeros((len(rows), len(cols)))
        for part in self.parts:
            if self.order == np.inf:
                np.maximum(out, part.tile(rows, cols), out=out)
            else:
                out += part.tile(rows, cols) ** self.order
        return out if self.order == np.inf else (out / len(self.parts)) ** (1 / self.order)

    def multiply(self, V: Floats) -> Floats:
        if not self.linear_time:
            return super().multiply(V)
        return sum((part.multiply(V) for part in self.parts), np.zeros(V.shape)) / len(self.parts)

    def take(self, rows: Rows) -> "PowerMean":
        return PowerMean([part.take(rows) for part in self.parts], self.order)

    def rounding(self) -> float:
        return max(part.rounding() for part in self.parts)


class Mapped(Geometry):
    """A function of another geometry's distances, entry by entry."""

    def __init__(self, inner: Geometry, function: Callable[[Floats], Floats]) -> None:
        self.inner = inner
        self.function = function
        self.n, self.thread_safe, self.tile_size = inner.n, inner.thread_safe, inner.tile_size

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        return self.function(self.inner.tile(rows, cols))

    def take(self, rows: Rows) -> "Mapped":
        return Mapped(self.inner.take(rows), self.function)

    def rounding(self) -> float:
        return self.inner.rounding()
