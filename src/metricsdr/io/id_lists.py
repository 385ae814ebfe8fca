"""Which of the lists in an array file holds the subjects' ids."""

import re
from collections.abc import Sequence

import numpy as np

from metricsdr.core.errors import Option, listing
from metricsdr.io.cells import folded, label
from metricsdr.io.source import Source

_SUBJECTS = re.compile(
    r"(?i)ids?|[sp]ids?|(sub|subj|subject|participant|patient|sample)s?_?(id|list|name)?s?"
)
_SOME_ID = re.compile(r"(?i:_ids?)$|[a-z]I[Dd]s?$")


def id_list(
    lists: dict[str, np.ndarray],
    shape: tuple[int, ...],
    id: str | None,
    subjects: Sequence[str] | None,
    source: Source,
) -> str | None:
    """The name of the list with the best claim to be the ids of data of this shape."""
    known = set(() if subjects is None else subjects)
    claims = {
        name: _claim(name, values, id, known, could_be_nodes=shape[1:] == (shape[0],) * 2)
        for name, values in lists.items()
        if len(values) == shape[0]
    }
    if not any(best := max(claims.values(), default=())):
        _refuse_other_lengths(lists, shape, id, known, source)
        return None
    first, *rivals = [name for name in claims if claims[name] == best]
    if any(list(map(label, lists[name])) != list(map(label, lists[first])) for name in rivals):
        raise source.error(
            f"Each of {listing([first, *rivals])} could hold its ids. Name one as the response's "
            f"id, as in ",
            Option("id", first),
            f" (to analyze, --response-id {first}).",
        )
    if not _is_named(first, id):
        source.note(f"Its ids were taken from the array {first}.")
    return first


def _claim(
    name: str, values: np.ndarray, id: str | None, known: set[str], could_be_nodes: bool
) -> tuple[bool, ...]:
    """The signs that a list holds ids, strongest first."""
    ids, is_text = set(map(label, values)), values.dtype.kind in "US"
    distinct, of_subjects = len(ids) == len(values), bool(_SUBJECTS.fullmatch(name))
    # Row numbers from 0 overlap with ids from 1, and say nothing by that.
    counted = not is_text and np.array_equal(values, np.arange(len(values)))
    shared = ids <= known if counted else len(ids & known) > min(len(ids), len(known)) / 2
    return (
        _is_named(name, id),
        distinct and shared and (is_text or of_subjects or not could_be_nodes),
        distinct and of_subjects,
        distinct and not could_be_nodes and bool(_SOME_ID.search(name)),
        distinct and not could_be_nodes and is_text,
        of_subjects,
    )


def _is_named(name: str, id: str | None) -> bool:
    return id is not None and folded(name) == folded(id)


def _refuse_other_lengths(
    lists: dict[str, np.ndarray],
    shape: tuple[int, ...],
    id: str | None,
    known: set[str],
    source: Source,
) -> None:
    for name, values in lists.items():
        if len(values) in shape:  # it may label the nodes or the times
            continue
        names_subjects = values.dtype.kind in "US" and not known.isdisjoint(map(label, values))
        if names_subjects or _is_named(name, id) or _SUBJECTS.fullmatch(name):
            raise source.error(
                f"The array {name} has {len(values)} ids for {shape[0]} subjects. Save one id for "
                "each, in the order of the data; or, if these are no ids, save the file without it."
            )
