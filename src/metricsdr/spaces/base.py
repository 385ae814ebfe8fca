"""What every kind of response shares: ids, a metric, subsets and distances."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.citations import Citation
from metricsdr.core.errors import InputError, Option, require_choice, require_count
from metricsdr.core.frames import as_pandas
from metricsdr.core.ids import checked_ids, index_ids, subject_name
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.embedding import Embedding
from metricsdr.geometry.stored import Stored
from metricsdr.spaces.completion import Completion
from metricsdr.spaces.layout import boxed, each_subject, plain
from metricsdr.spaces.parts import Parts, Summaries

_MOST_STORED = 6000
_MOST_LANDMARKS = 500


class Metric(ABC):
    """A distance between objects. It does its per-object work once, and hands back a geometry.

    A subclass gives `name` and `geometry(response)`.

    Attributes
    ----------
    name : str
        What `metric=` calls it.
    phrase : str
        How a sentence names it.
    citations : tuple of Citation
        Its sources, for the methods section of a report.
    slow : bool
        Whether it is too costly for `sensitivity` to try unless it is named.

    Examples
    --------
    >>> ms.metrics.Wasserstein(2).phrase
    'the 2-Wasserstein distance'
    """

    citations: tuple[Citation, ...] = ()
    slow = False  # whether it is too costly to try unless the user names it

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def geometry(self, response: Any) -> Geometry: ...

    @property
    def phrase(self) -> str:
        """How a sentence names the metric."""
        return f"the {self.name} distance"

    def fixed_on(self, response: Any) -> "Metric":
        """This metric with whatever it estimates from the data fixed, for subsets and means."""
        return self


class Response:
    """n objects, their ids and the metric between them.

    A new kind lists its `metrics`, default first, and its constructor checks the objects and hands
    them to this one. Everything else has a default that needs only distances.

    Parameters
    ----------
    data : sequence or dict
        An object for each subject.
    metric : str or Metric, optional
        One of `metrics`; by default the first.
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.

    Attributes
    ----------
    ids : pandas.Index or None
        The subjects' ids.
    metric : Metric
        The metric in use.
    noun : str
        What the objects are called, in the plural.
    picture : str
        The name of their usual function in `metricsdr.plots`.
    summary_definitions : dict
        A sentence for each of the `summaries` whose name does not explain it.
    notes : tuple of str
        Readings of the data that a report should state.

    Examples
    --------
    >>> Y = ms.Vectors([0, 3, 7], ids=["a", "b", "c"])
    >>> Y[[0, 2]]
    Vectors(2 subjects, metric='euclidean')
    """

    metrics: ClassVar[tuple[Metric, ...]] = ()
    other_metrics: ClassVar[tuple[Metric, ...]] = ()  # for other questions: tried only if named
    noun = "responses"
    picture = "distances"  # the name of a function in metricsdr.plots
    summary_definitions: ClassVar[dict[str, str]] = {}
    part_nouns: tuple[str, ...] = ()  # what `parts` offers, default first
    most_summarised = 10**9  # subjects whose summaries take no more than a few seconds
    name, unit, axis = "Value", "", ""  # see `labelled`
    scale = "{}"  # what has been made of the values, with {} for their name
    preparation: tuple[str, ...] = ()  # the same and any other steps, for a paper's methods
    size_noun = "values"  # what `sizes` counts
    _sizes: Rows | None = None
    ids: pd.Index | None
    positions: Rows  # each subject's row in the response that was first built
    numbered = False  # whether those rows were the default index of a pandas object
    metric: Metric
    geometry: Geometry
    notes: tuple[str, ...] = ()  # readings of the data that a report should state

    def __init__(self, data: Any, *, metric: Any = None, ids: Any = None) -> None:
        data = self._identify(data, ids)
        objects = data if isinstance(data, np.ndarray) else boxed(each_subject(data))
        self._store(objects, self.metrics[0] if metric is None else metric)

    @classmethod
    def _blank(cls, data: Any, ids: Any) -> Self:
        """The start of an alternative constructor, which goes on to call `_store`."""
        response = cls.__new__(cls)
        response._identify(data, ids)
        return response

    def _identify(self, data: Any, ids: Any) -> Any:
        """Record the subjects, and return the data in the types that the spaces read."""
        data = plain(data)
        if not hasattr(data, "__len__") or isinstance(data, str) or getattr(data, "ndim", 1) == 0:
            raise InputError(f"The response is {data!r}; give one object for each subject.")
        if len(data) == 0:
            raise InputError("The response is empty; give one object for each subject.")
        if ids is None:
            ids = list(data) if isinstance(data, dict) else index_ids(data)
        self.ids = None if ids is None else checked_ids(ids, len(data), "the response")
        self.positions = np.arange(len(data))
        self.numbered = ids is None and isinstance(data, pd.DataFrame | pd.Series)
        return data

    def _store(self, objects: Any, metric: Any) -> None:
        self._objects = objects
        self._rows: Rows | None = None
        self._measure(metric)

    def _measure(self, metric: Any) -> None:
        self.metric = self._resolve(metric).fixed_on(self)
        self.geometry = self.metric.geometry(self)

    def _resolve(self, metric: Any) -> Metric:
        for known in (choices := self.metrics + self.other_metrics):
            if isinstance(metric, type(known)):
                return metric
            if isinstance(metric, str) and metric.lower() == known.name:
                return known
        names = ", ".join(known.name for known in choices)
        raise InputError(f"{type(self).__name__} has no metric {metric!r}; choose from {names}.")

    def metrics_named(self, given: Any) -> tuple[Metric, ...]:
        """One or several of this kind's metrics, each given by name or as itself."""
        return tuple(map(self._resolve, given if pd.api.types.is_list_like(given) else [given]))

    @property
    def values(self) -> Any:
        """The objects, a subject to each index of the first axis. Do not write to them."""
        return self._objects if self._rows is None else self._objects[self._rows]

    def _stored_rows(self) -> Rows:
        return np.arange(len(self)) if self._rows is None else self._rows

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __len__(self) -> int:
        return len(self.positions)

    def subject(self, row: int) -> str:
        """How a message names this row."""
        return subject_name(self.ids, row)

    def distances(self, n_jobs: int | None = None) -> Floats:
        """The distance between each pair of subjects.

        Parameters
        ----------
        n_jobs : int, optional
            The number of workers, for metrics that go pair by pair.

        Returns
        -------
        ndarray of shape (n, n)

        Examples
        --------
        >>> ms.Vectors([0, 3]).distances()
        array([[0., 3.],
               [3., 0.]])
        """
        return self.geometry.matrix(n_jobs)

    def distances_to(self, other: Self) -> Floats:
        """The distances to another response's subjects, in this one's metric as it was fixed.

        Parameters
        ----------
        other : Response
            Objects of the same kind. Labelled parts are matched by label.

        Returns
        -------
        ndarray of shape (len(self), len(other))

        Examples
        --------
        >>> ms.Vectors([0, 3]).distances_to(ms.Vectors([7]))
        array([[7.],
               [4.]])
        """
        if type(other) is not type(self):
            raise InputError(f"Expected {type(self).__name__}, not {type(other).__name__}.")
        return self._beside(other).geometry.block(slice(len(self)), slice(len(self), None))

    def _beside(self, other: Self) -> Self:
        """These subjects and then the others, under this metric."""
        return self._concatenated([self, other]).with_metric(self.metric)

    def with_metric(self, metric: Any) -> Self:
        """The same objects under another metric.

        Parameters
        ----------
        metric : str or Metric
            A metric of this kind of response.

        Returns
        -------
        Response

        Examples
        --------
        >>> ms.Distributions([[0, 4], [0, 1, 5]]).with_metric("w2")
        Distributions(2 subjects, metric='w2')
        """
        other = copy(self)
        other._measure(metric)
        return other

    def with_ids(self, ids: Any) -> Self:
        """The same objects under other ids, or none. As in a resample, they may repeat.

        Parameters
        ----------
        ids : sequence or None
            An id for each subject.

        Returns
        -------
        Response

        Examples
        --------
        >>> list(ms.Vectors([0, 3]).with_ids(["a", "b"]).ids)
        ['a', 'b']
        """
        other = copy(self)
        other.ids = None if ids is None else pd.Index(as_pandas(ids)).to_flat_index()
        if other.ids is not None and len(other.ids) != len(self):
            raise InputError(f"There are {len(ids)} ids for {len(self)} subjects; give one each.")
        return other

    def identified_like(self, subjects: "Response") -> Self:
        """These objects as those of another response's subjects, with its ids and positions."""
        other = self.with_ids(subjects.ids)
        other.positions, other.numbered = subjects.positions, subjects.numbered
        return other

    def with_notes(self, notes: Sequence[str]) -> Self:
        """The same response, with these notes in place of its own."""
        other = copy(self)
        other.notes = tuple(notes)
        return other

    def labelled(
        self,
        *,
        name: str | None = None,
        unit: str | None = None,
        axis: str | None = None,
        nodes: Any = None,
        blocks: Any = None,
        positions: Any = None,
        ranges: Any = None,
    ) -> Self:
        """A copy with your own names and meanings, which its parts and pictures use.

        Parameters
        ----------
        name, unit : str, optional
            What was measured, and in what unit.
        axis : str, optional
            The label of the axis along which a curve runs.
        nodes : sequence or dict, optional
            For networks and covariance matrices: a name for each node, or new names by old name.
        blocks : sequence or dict, optional
            For networks: the larger structure that each node belongs to. `parts("block")` then has
            the total weight within and between them.
        positions : array or data frame of shape (nodes, 2 or 3), optional
            For networks: where to draw each node, seen from above. An index names the nodes.
        ranges : (low, high), or a list of such pairs, optional
            For distributions: `parts("summary")` then has the percentage of the values below, in
            and above each, such as the time in range. Both ends count as in, and may be infinite.

        Returns
        -------
        Response

        Examples
        --------
        >>> Y = ms.Distributions([[0, 4], [0, 1, 5]]).labelled(name="Delay", unit="min")
        >>> Y.parts().unit
        'Delay (min)'
        """
        other = copy(self)
        other.name, other.unit, other.axis = name or self.name, unit or self.unit, axis or self.axis
        if blocks is not None:
            other._name_blocks(blocks)
        if nodes is not None:
            other._name_nodes(nodes)
        if positions is not None:
            other._place_nodes(positions)
        if ranges is not None:
            other._declare_ranges(ranges)
        return other

    def _place_nodes(self, positions: Any) -> None:
        raise InputError(f"These {self.noun} are no networks. Leave out ", Option("positions"), ".")

    def _declare_ranges(self, ranges: Any) -> None:
        raise InputError(Option("ranges"), f" is for distributions, not {self.noun}. Leave it out.")

    def _name_nodes(self, nodes: Any) -> None:
        raise InputError(f"These {self.noun} have no nodes. Leave out ", Option("nodes"), ".")

    def _name_blocks(self, blocks: Any) -> None:
        raise InputError(f"These {self.noun} have no blocks. Leave out ", Option("blocks"), ".")

    def _prepared_from(self, original: "Response", step: str) -> Self:
        """This response as the result of one more step on the original."""
        other = self.labelled(name=original.name, unit=original.unit, axis=original.axis)
        other.notes, other.preparation = (*original.notes, step), (*original.preparation, step)
        return other.identified_like(original)

    @property
    def description(self) -> list[str]:
        """What a paper's methods should say of these objects."""
        if (sizes := self.sizes) is None:
            return list(self.preparation)
        spread = f"{sizes.min():,} to {sizes.max():,} {self.size_noun}, with a median of "
        size = (
            f"{spread}{np.median(sizes):,.0f}"
            if np.ptp(sizes)
            else f"{sizes[0]:,} {self.size_noun}"
        )
        return [*self.preparation, f"Each had {size}."]

    @property
    def value_label(self) -> str:
        """The name of what was measured, with its unit."""
        return self.scale.format(f"{self.name} ({self.unit})" if self.unit else self.name)

    def summaries(self) -> pd.DataFrame:
        """A few readable numbers for each subject. The default is two principal coordinates.

        Returns
        -------
        pandas.DataFrame
            A row for each subject.

        Examples
        --------
        >>> ms.Distributions([[0, 4], [0, 1, 5]]).summaries()[["Mean", "Median"]]
           Mean  Median
        0   2.0     2.0
        1   2.0     1.0
        """
        return pd.DataFrame(self._summaries(), index=self.ids)

    def _summaries(self) -> dict[str, Any]:
        landmarks = evenly(np.arange(len(self)), _MOST_LANDMARKS)
        scores = Embedding(self.geometry, landmarks).coordinates(2)
        return {f"Principal coordinate {k}": axis for k, axis in enumerate(scores.T, 1)}

    def _reported(self) -> Summaries:
        """The summaries on which effects are estimated: those that the field reports."""
        return {name: (values, "") for name, values in self._summaries().items()}

    def parts(self, noun: str | None = None) -> Parts | None:
        """The numbers that make up each object.

        They are the 99 percentiles of a distribution, the values of a curve, the edges of a
        network, the entries of a covariance matrix, the columns of a vector, and the centred log
        ratios of a composition.

        Parameters
        ----------
        noun : str, optional
            Other parts: "node" gives a network's strengths, and "share" a composition's shares.
            Every kind has "summary": a distribution's mean, standard deviation, quantiles and time
            in range; a curve's total and peak; diversity; a network's density and efficiency.

        Returns
        -------
        Parts or None
            None for objects that have only distances.

        Examples
        --------
        >>> Y = ms.Networks([[[0, 1, 2], [1, 0, 3], [2, 3, 0]]])
        >>> Y.parts().values, Y.parts("node").values
        (array([[1., 2., 3.]]), array([[3., 4., 5.]]))
        """
        if noun == "summary":
            reported, defined = self._reported(), self.summary_definitions
            columns, units = zip(*reported.values(), strict=True)
            labels, text = pd.Index(reported, name=noun), filter(None, map(defined.get, reported))
            sentences = dict.fromkeys(re.split(r"(?<=\.) ", " ".join(text)))
            values = np.column_stack(columns).astype(float)
            return Parts(values, labels, noun, "", definition=" ".join(sentences), units=units)
        if noun is not None:
            require_choice("parts", noun, (*self.part_nouns, "summary"))
        return self._parts(noun or self.part_nouns[0]) if self.part_nouns else None

    def _parts(self, noun: str) -> Parts:
        raise NotImplementedError

    def completed(self, columns: Floats) -> Completion | None:
        """Where objects were seen only in part, their parts given the columns of a design."""
        return None

    def filled_in(self, completion: Completion) -> Self:
        """These objects, as that completion of them has them."""
        return self._like(completion.values, metric=self.metric)

    @property
    def sizes(self) -> Rows | None:
        """The number of values, reads or points that each object rests on, where it is known."""
        return None if self._sizes is None else self._sizes[self._stored_rows()]

    def without_sizes(self) -> Self:
        """The same objects, taken as exact, so that no analysis subsamples them.

        Returns
        -------
        Response

        Examples
        --------
        >>> Y = ms.Distributions([[0, 4], [0, 1, 5]])
        >>> Y.sizes, Y.without_sizes().sizes
        (array([2, 3]), None)
        """
        other = copy(self)
        other._sizes = None
        return other

    def subsampled(self, sizes: Rows, rng: np.random.Generator) -> Self:
        """Each object as a smaller sample would have given it, drawn without replacement.

        Parameters
        ----------
        sizes : int or array-like of int
            The new sizes. A subject that has no more stays as it is.
        rng : numpy.random.Generator
            The source of the draws.

        Returns
        -------
        Response
            It has no `sizes`, so analyses do not subsample it again.

        Examples
        --------
        >>> Y = ms.Compositions([[30, 10], [5, 15]]).subsampled(20, np.random.default_rng(0))
        >>> Y.values.sum(axis=1)
        array([20., 20.])
        """
        if self.sizes is None:
            raise InputError(f"The sizes of these {self.noun} are unknown, so none can be cut.")
        require_count("sizes", np.min(sizes).item())
        return self._subsampled(np.minimum(sizes, self.sizes), rng).identified_like(self)

    def _subsampled(self, sizes: Rows, rng: np.random.Generator) -> Self:
        raise NotImplementedError

    def stored(self, n_jobs: int | None = None) -> Self:
        """The same response, ready for many fits: its distances are kept if they are few.

        Parameters
        ----------
        n_jobs : int, optional
            As for `distances`.

        Returns
        -------
        Response

        Examples
        --------
        >>> ms.Vectors([0, 3]).stored()
        Vectors(2 subjects, metric='euclidean')
        """
        if len(self) > _MOST_STORED or isinstance(self.geometry, Stored):
            return self
        other = copy(self)
        other.geometry = Stored(self.distances(n_jobs), rounding=self.geometry.rounding())
        return other

    @property
    def mean_metric(self) -> Metric:
        """The metric in which `means` are taken."""
        return self.metric

    @property
    def has_means(self) -> bool:
        """Whether `means` gives new objects, and not the best of the subjects."""
        return type(self).means is not Response.means

    def means(self, weights: Floats) -> Self:
        """Weighted Fréchet means, argmin_ω Σ_i w_i d²(Y_i, ω), in the metric `mean_metric`.

        A space without a formula for its mean gives the best of its own subjects.

        Parameters
        ----------
        weights : ndarray of shape (m, n)
            Each row sums to 1, and may have negative entries.

        Returns
        -------
        Response
            A mean for each row of weights.

        Examples
        --------
        >>> ms.Distributions([[0, 2], [4, 10]]).means(np.array([[0.5, 0.5]])).values
        array([[2., 6.]])
        """
        losses = np.empty(weights.shape)
        for strip in self.geometry.strips():
            losses[:, strip] = weights @ self.geometry.block(slice(None), strip) ** 2
        return self[losses.argmin(axis=1)]

    def _like(self, objects: Any, n: int | None = None, metric: Metric | None = None) -> Self:
        """New, valid objects of the same space, by default under the metric of its means."""
        other = copy(self)
        other.ids, other.positions = None, np.arange(len(objects) if n is None else n)
        other.numbered, other._sizes = False, None
        other._store(objects, metric or self.mean_metric)
        return other

    def joined(self, others: Sequence[Self]) -> Self:
        """These subjects and then the others, under the metric of the means.

        Parameters
        ----------
        others : sequence of Response
            Responses of the same kind.

        Returns
        -------
        Response

        Examples
        --------
        >>> ms.Vectors([0, 3]).joined([ms.Vectors([7])])
        Vectors(3 subjects, metric='euclidean')
        """
        parts = [self, *others]
        whole = self._concatenated(parts)
        if self.ids is not None and all(part.ids is not None for part in others):
            whole.ids = self.ids.append([part.ids for part in others])
        return whole

    def _concatenated(self, parts: list[Self]) -> Self:
        return self._like(np.concatenate([self._in_our_layout(part) for part in parts]))

    def _in_our_layout(self, other: Self) -> Any:
        return other.values

    def __getitem__(self, key: Any) -> Self:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]
        if not isinstance(key, slice) and np.asarray(key).dtype.kind in "OUM":
            raise InputError("Y[...] takes row numbers or a mask. By id, use Y[Y.ids.isin(ids)].")
        rows = np.atleast_1d(np.arange(len(self))[key])
        subset = copy(self)
        subset.ids = None if self.ids is None else self.ids[rows]
        subset.positions = self.positions[rows]
        subset._rows = self._stored_rows()[rows]
        subset.geometry = self.geometry.take(rows)
        return subset

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} subjects, metric={self.metric.name!r})"
