"""A diagnosis or a time to an event, as the outcome of a logistic or a Cox model."""

from typing import Any, Self

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.core.frames import as_pandas
from metricsdr.spaces.base import Response
from metricsdr.spaces.vectors import Euclidean, Rowwise, Vectors


class Events(Rowwise):
    """Whether each subject had an event, in the last column."""

    metrics = (Euclidean(),)
    name = "the event"

    @property
    def events(self) -> Floats:
        return self.values[:, -1]

    @property
    def event_name(self) -> str:
        return self.name if self.name == Events.name else f"the event ({self.name})"

    def as_in(self, numbers: Response) -> Self:
        """Of the subjects that a study kept of `as_numbers`."""
        return self._like(numbers.values).identified_like(numbers).with_notes(numbers.notes)


class Labels(Events):
    """One of two classes for each subject, such as a diagnosis. `fit` gives odds ratios.

    Parameters
    ----------
    y : array-like of shape (n,)
        Numbers, truth values or text.
    event : optional
        The class whose odds are modelled, against all others. By default the second of two, as in
        R: 1, True, the later category, or the later in the alphabet.
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.

    Examples
    --------
    >>> ms.Labels(["case", "control", "case"], event="case").events
    array([1., 0., 1.])
    """

    noun, name = "labels", "the label"

    def __init__(self, y: Any, *, event: Any = None, ids: Any = None) -> None:
        column = _column(y, "y")
        self._identify(column if _is_keyed(y) else [*column], ids)
        if (missing := column.isna().to_numpy()).any():
            who = self.subject(int(missing.argmax()))
            raise InputError(f"The label of {who} is missing. Leave that subject out.")
        classes = list(pd.Categorical(column).remove_unused_categories().categories)
        if not isinstance(column.dtype, pd.CategoricalDtype):  # else CRC would precede control
            classes.sort(key=lambda it: (1, it.casefold()) if isinstance(it, str) else (0, it))
        classes = [int(it) if isinstance(it, float) and it.is_integer() else it for it in classes]
        if len(classes) < 2 or (event is None and len(classes) > 2):
            raise InputError(
                f"A logistic model needs two classes, and the labels are {listing(classes)}. Keep "
                "the subjects of two, or set one against the rest: with event= in Python, or in a "
                "file by reading each as 0 or 1 with ",
                Option("tokens"),
                ".",
            )
        if event is not None and event not in classes:
            raise InputError(f"No label is {event!r}. Choose the event from {listing(classes)}.")
        event = classes[-1] if event is None else event
        others = [it for it in classes if it != event]
        self.classes = (f"not {event}", str(event)) if others[1:] else (others[0], event)
        self.name = column.name if isinstance(column.name, str) else self.name
        self.columns = [self.name]
        self._store((column == event).to_numpy(float)[:, None], self.metrics[0])

    @property
    def event_name(self) -> str:
        return f"{self.name} being {self.classes[1]}"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.classes, dtype=dtype)[self.events.astype(int)]


class Survival(Events):
    """A time to an event for each subject, which may be censored. `fit` gives hazard ratios.

    Parameters
    ----------
    time : array-like of shape (n,)
        From the start of follow-up to the event, or to the last time without it.
    event : array-like of shape (n,)
        1 or True if the event happened then, and 0 or False if the time is censored.
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.

    Examples
    --------
    >>> ms.Survival([5, 8, 12], [1, 0, 1]).times
    array([ 5.,  8., 12.])
    """

    noun = "survival times"

    def __init__(self, time: Any, event: Any, *, ids: Any = None) -> None:
        times, events = _column(time, "time"), _column(event, "event")
        indexes = [it.index for it, given in ((times, time), (events, event)) if _is_keyed(given)]
        if len(times) != len(events) or (indexes and not indexes[0].equals(indexes[-1])):
            raise InputError(
                f"The {len(times)} times and the {len(events)} events are not of the same subjects "
                "in the same order. Take both from one table."
            )
        table = pd.DataFrame({"time": times.array, "event": events.array}, *indexes[:1])
        values = self._table(table, ids)
        self.numbered = self.numbered and bool(indexes)
        for k, wrong, remedy in (
            (1, ~np.isin(values[:, 1], (0, 1)), "Give the times, then 1 or 0 (censored)"),
            (0, values[:, 0] < 0, "Count from the start of follow-up"),
        ):
            if wrong.any():
                who, value = self.subject(row := int(wrong.argmax())), values[row, k]
                raise InputError(f"The {self.columns[k]} of {who} is {value:g}. {remedy}.")
        self.name = events.name if isinstance(events.name, str) else self.name
        self._store(values, self.metrics[0])

    @property
    def times(self) -> Floats:
        return self.values[:, 0]


def as_numbers(Y: Any) -> Any:
    """Events as plain vectors, with which a study checks and orders its rows. Any other Y as is."""
    return Vectors(Y.values).identified_like(Y).with_notes(Y.notes) if isinstance(Y, Events) else Y


def as_labels(Y: Response) -> Labels | None:
    """A response of only 0 and 1, as the labels that it is."""
    if type(Y) is not Vectors or Y.values.shape[1] > 1 or set(Y.values[:, 0]) != {0, 1}:
        return None
    name = Y.name if Y.name != Vectors.name else None if Y.columns == ["0"] else Y.columns[0]
    return Labels(pd.Series(Y.values[:, 0], name=name)).identified_like(Y).with_notes(Y.notes)


def _column(data: Any, what: str) -> pd.Series:
    data = as_pandas(data)
    if not isinstance(data, dict) and np.shape(data)[1:] == (1,):
        data = data.iloc[:, 0] if isinstance(data, pd.DataFrame) else np.ravel(data)
    if not isinstance(data, dict) and np.ndim(data) != 1:
        raise InputError(f"{what} has shape {np.shape(data)}. Give one value for each subject.")
    return pd.Series(data)


def _is_keyed(data: Any) -> bool:
    return isinstance(data, dict | pd.Series | pd.DataFrame)
