"""What networks and covariance matrices share: a square matrix a subject, on named nodes."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, as_floats
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.spaces.base import Response
from metricsdr.spaces.labels import subjects_like
from metricsdr.spaces.layout import each_subject, plain, reordered
from metricsdr.spaces.parts import Parts
from metricsdr.spaces.shortening import correlations, shorter_scan

_FEWEST_POINTS, _MOST_POINTS = 3, 10**9
_ROUNDING = 0.01  # of the trace: what printing the entries to two decimals can leave


class Matrices(Response):
    nodes: list[str]
    directed = False
    size_noun = "time points"

    def with_sizes(self, sizes: Any) -> Self:
        """The same matrices, with the number of time points that each was computed from.

        Analyses then allow for the greater noise, and the bias, of short scans.

        Parameters
        ----------
        sizes : int, sequence, dict or pandas.Series
            The number of independent time points. Labels are matched to the ids.

        Returns
        -------
        Covariances or Networks

        Examples
        --------
        >>> ms.Covariances([np.eye(2), [[2, 1], [1, 2]]]).with_sizes([60, 200]).sizes
        array([ 60, 200])
        """
        sizes = [sizes] * len(self) if np.isscalar(sizes) else plain(sizes)
        if len(sizes) != len(self):
            raise InputError(
                f"There are {len(sizes)} sizes for {len(self)} subjects; give one each."
            )
        sizes = each_subject(subjects_like(sizes, None, self.ids, "the sizes"))
        counts = np.rint(as_floats(sizes, "the sizes")).reshape(len(self))
        if (bad := ~((counts >= _FEWEST_POINTS) & (counts <= _MOST_POINTS))).any():
            raise InputError(
                f"The size of {self.subject(int(bad.argmax()))} is {counts[bad][0]:g}. Give its "
                f"number of time points, from {_FEWEST_POINTS} to {_MOST_POINTS:,}."
            )
        self._require_sample_covariances(counts)
        other = copy(self)
        other._sizes = np.zeros(len(self._objects), np.intp)
        other._sizes[self._stored_rows()] = counts
        return other

    def _require_sample_covariances(self, sizes: Floats) -> None:
        """Those of m points have no negative eigenvalue, and at most m − 1 positive ones."""
        values = np.linalg.eigvalsh(self._covariances())[:, ::-1]
        possible = (values > 0) & (np.arange(len(self.nodes)) < sizes[:, None] - 1)
        excess = np.abs(values * ~possible).sum(axis=1) > _ROUNDING * values.sum(axis=1)
        if excess.any() or self.directed:
            i = int(excess.argmax())
            raise InputError(
                f"The matrix of {self.subject(i)} is no covariance or correlation matrix of "
                f"{sizes[i]:g} time points. If the matrices were shrunk or thresholded, compute "
                "them from equally many time points, and give no sizes."
            )

    def _covariances(self) -> Floats:
        return self.values

    def _from_covariances(self, covariances: Floats) -> Floats:
        scaled = np.allclose(np.einsum("nii->ni", self.values), 1)
        return correlations(covariances) if scaled else covariances

    def _subsampled(self, sizes: Rows, rng: np.random.Generator) -> Self:
        by_name = np.argsort(self.nodes)
        covariances = self._covariances()[:, by_name[:, None], by_name]
        scans = zip(covariances, np.asarray(self.sizes), sizes.clip(_FEWEST_POINTS), strict=True)
        covariances[:, by_name[:, None], by_name] = [shorter_scan(*scan, rng) for scan in scans]
        return self._like(self._from_covariances(covariances), metric=self.metric)

    def _name_nodes(self, nodes: Any) -> None:
        if isinstance(nodes, Mapping):
            renamed = {str(old): new for old, new in nodes.items()}
            nodes = [renamed.get(node, node) for node in self.nodes]
        names = list(map(str, nodes))
        if len(names) != len(self.nodes):
            fault = f" has {len(names)} names for {len(self.nodes)} nodes. Give one for each."
            raise InputError(Option("nodes"), fault)
        if len(repeats := pd.Index(names)[pd.Index(names).duplicated()].unique()):
            fault = f" repeats {listing(repeats)}. Give each node a name of its own."
            raise InputError(Option("nodes"), fault)
        self.nodes = names

    @property
    def description(self) -> list[str]:
        return [f"Each had {len(self.nodes):,} nodes.", *super().description]

    def _entries(self, wanted: np.ndarray, noun: str, link: str) -> Parts:
        ends, nodes = np.argwhere(wanted), self.nodes
        labels = pd.Index([f"{nodes[a]} {link} {nodes[b]}" for a, b in ends.tolist()], name=noun)
        values = self.values.reshape(len(self), -1).take(np.flatnonzero(wanted), axis=1)
        return Parts(values, labels, noun, self.value_label, None, None, ends, nodes, self.directed)

    def _in_our_layout(self, other: Self) -> Any:
        if other.directed and not self.directed:
            raise InputError(
                "One response is directed and one is not; build both with ",
                Option("directed", True),
                ".",
            )
        if other.scale != self.scale:
            raise InputError(
                f"One response holds {self.value_label} and the other {other.value_label}. Put "
                "both on one scale with rescaled()."
            )
        return reordered(other.values, other.nodes, self.nodes)
