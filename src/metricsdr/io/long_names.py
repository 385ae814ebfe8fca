"""Subjects' ids inside longer names, as sub-01 is in sub-01_dwi."""

import re
from collections.abc import Iterator, Mapping, Sequence

from metricsdr.io.source import Source

# The number after one of these counts something other than subjects, as in BIDS names.
_COUNTERS = {"ses", "session", "run", "acq", "echo", "visit", "rep"}


def names_by_id(
    stems: Mapping[str, str], subjects: Sequence[str] | None, source: Source
) -> dict[str, str]:
    """The names, in order, by their ids. `stems` gives the part of each name to search."""
    ids = _subjects(list(stems.values()), set(() if subjects is None else subjects), source)
    names: dict[str, str] = {}
    for name, id in zip(stems, ids, strict=True):
        if names.setdefault(id, name) != name:
            raise source.error(f"Both {names[id]} and {name} are of {id}. Keep one.")
    return names


def _subjects(stems: list[str], known: set[str], source: Source) -> list[str]:
    """Each stem, or the known id in it. Ids stand at the same place in every name."""
    places: dict[int | str, dict[str, str]] = {}
    for stem in stems:
        for place, id in () if stem in known else _ids_inside(stem, known):
            places.setdefault(place, {}).setdefault(stem, id)
    merit = {place: (place == "sub", len(set(ids.values()))) for place, ids in places.items()}
    most = max(merit.values(), default=None)
    best, *rivals = [places[place] for place in places if merit[place] == most] or [{}]
    for rival in rivals:
        if unclear := [stem for stem in stems if best.get(stem) != rival.get(stem)]:
            raise source.error(
                f"It is unclear which part of names such as {unclear[0]} is the subject's id. "
                "Name each by its id alone."
            )
    return [best.get(stem, stem) for stem in stems]


def _ids_inside(stem: str, known: set[str]) -> Iterator[tuple[int | str, str]]:
    """Each known id in a name, with its place both as a count of words and as the word before."""
    words, reached = list(re.finditer(r"[^\W_]+", stem)), 0
    for k, word in enumerate(words):
        before = words[k - 1][0].lower() if k else ""
        ends = [last.end() for last in words[k:] if stem[word.start() : last.end()] in known]
        if ends and ends[-1] > reached and before not in _COUNTERS:  # not the 1 in sub-1
            reached = ends[-1]
            yield from ((place, stem[word.start() : reached]) for place in (k, before))
