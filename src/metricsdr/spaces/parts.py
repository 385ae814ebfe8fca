"""The parts of a response: the readable numbers on which effects are shown."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import isotonic_regression

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.caching import cached_property
from metricsdr.spaces.completion import Completion

_PLURALS = {"taxon": "taxa", "entry": "entries", "block": "pairs of blocks", "summary": "summaries"}

Summaries = dict[str, tuple[Floats, str]]  # by name, each subject's value and the unit


@dataclass(frozen=True, eq=False)
class Sites:
    """The sensors, regions or cells of a map. Its parts run through the times of each in turn."""

    names: list[str]
    pairs: Rows  # of neighbours
    coordinates: Floats | None
    times: Floats | None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.names), 1 if self.times is None else len(self.times)

    @property
    def neighbours(self) -> Rows:
        """The pairs of parts at neighbouring sites and one time, or one site and the next time."""
        numbers = np.arange(np.prod(self.shape)).reshape(self.shape)
        return np.vstack([numbers[self.pairs].mT.reshape(-1, 2), successive(numbers)])


@dataclass(frozen=True, eq=False, repr=False)
class Parts:
    """The q parts of each of n objects, such as quantiles, times, edges or taxa.

    Attributes
    ----------
    values : ndarray of shape (n, q)
        In the response's own units, or log ratios for compositions. Do not write to them.
    labels : pandas.Index
        The name of each part. Times that were dates are dates here.
    noun : str
        What one part is called: "quantile", "time", "edge", "node", "taxon", "entry" or "column".
    unit : str
        The label of the values.
    positions : ndarray of shape (q,) or None
        Where each part lies, if the parts lie on an ordered axis.
    axis : str or None
        The label of that axis.
    ends : ndarray of shape (q, 2) or None
        For edges and entries, the places in `nodes` of the two ends.
    nodes : list of str or None
        The names of the nodes or variables.
    directed : bool
        Whether an edge runs from its first end to its second.
    rising : bool
        Whether no part can be below the one before it, as with quantiles.
    definition : str
        A sentence for a paper's methods, where the parts are not the values as measured.
    completion : Completion or None
        In a fit to incomplete curves, the model that filled in the values.
    amounts : ndarray of shape (n, q) or None
        For parts of a whole, the counts or shares, in which 0 is an absence.
    sites : Sites or None
        For maps, the sites with their neighbours, and any times.
    coordinates : ndarray or None
        For edges, where each of the `nodes` lies, if that was given.
    units : tuple of str
        For summaries, the unit of each.

    Examples
    --------
    >>> parts = ms.Curves([[0, 4, 0], [1, 1, 2]], times=[10, 11, 14]).parts()
    >>> parts
    Parts(2 subjects, 3 times)
    >>> parts.positions
    array([10., 11., 14.])
    """

    values: Floats
    labels: pd.Index
    noun: str
    unit: str
    positions: Floats | None = None
    axis: str | None = None
    ends: Rows | None = None
    nodes: list[str] | None = None
    directed: bool = False
    rising: bool = False
    definition: str = ""
    completion: Completion | None = None
    amounts: Floats | None = None
    sites: Sites | None = None
    coordinates: Floats | None = None
    units: tuple[str, ...] = ()

    @property
    def plural(self) -> str:
        """What several parts are called."""
        return _PLURALS.get(self.noun, f"{self.noun}s")

    @property
    def counted_from_zero(self) -> bool:
        """Whether the nodes have only their positions for names. Atlases and R count from 1."""
        return self.nodes is not None and are_positions(self.nodes)

    @cached_property
    def junctions(self) -> sparse.csr_array | None:
        """For each part, the places where it meets its neighbours: for an edge, its two nodes."""
        numbers = np.arange(len(self.labels))
        if self.ends is not None:
            parts, places = numbers.repeat(2), self.ends.ravel()
        elif self.sites or self.positions is not None:
            parts = (self.sites.neighbours if self.sites else successive(numbers)).ravel()
            places = np.arange(len(parts)) // 2
        else:
            return None
        shape = len(numbers), places.max(initial=0) + 1
        return sparse.csr_array((np.ones(len(parts), bool), (parts, places)), shape)

    def place(self, where: str) -> str:
        """Such as "124 ms" along the axis "Time (ms)", "hour 7" or "edge A – B"."""
        on_axis = self.positions is not None or self.sites
        name, unit = axis_and_unit(self.axis if on_axis and self.axis else self.noun)
        name = self.noun if self.rising else name[0].lower() + name[1:]
        return f"{where} {unit}" if unit else f"{name} {where.removeprefix(f'{name.title()} ')}"

    def widest(self, most: int) -> Rows:
        """The parts that differ most between the subjects, widest range first."""
        return np.argsort(-np.ptp(self.values, axis=0), kind="stable")[:most]

    def tightened(
        self, centre: Floats, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Rows of estimates with their band, less what no object could be."""
        if not self.rising:
            return centre, lower, upper
        centre = np.array([isotonic_regression(row).x for row in centre])
        lower = np.maximum.accumulate(lower, axis=1)
        upper = np.minimum.accumulate(upper[:, ::-1], axis=1)[:, ::-1]
        return centre, np.minimum(lower, centre), np.maximum(upper, centre)

    def __repr__(self) -> str:
        return f"Parts({len(self.values)} subjects, {len(self.labels)} {self.plural})"


def axis_and_unit(label: str) -> tuple[str, str]:
    """Of a label such as "Time (ms)"."""
    name, _, unit = label.partition(" (")
    return name, unit.removesuffix(")")


def are_positions(names: list[str]) -> bool:
    return names == list(map(str, range(len(names))))


def successive(numbers: Rows, axis: int = -1) -> Rows:
    """The pairs of entries that follow one another along an axis."""
    along = np.moveaxis(numbers, axis, -1)
    return np.column_stack([along[..., :-1].ravel(), along[..., 1:].ravel()])
