"""How far the directions move under another metric or method."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
from scipy.linalg import subspace_angles

from metricsdr.reduction.base import Reducer
from metricsdr.reduction.subspaces import subspace_distance
from metricsdr.report.record import MOST_COMPARED, Record
from metricsdr.report.section import Facts, Section, has_directions
from metricsdr.report.words import count, method_name, series

# Of the largest Δ. For one direction the two limits are the same.
_LARGE_MOVE = 0.5
_LARGE_ANGLE = 30


def _sensitivity(record: Record) -> list[dict[str, Any]] | None:
    """Δ from the reported fit to each of the others."""
    if record.sensitivity is None:
        return None
    fits = {tuple(label.split(", ", 1)): fit for label, fit in record.sensitivity.fits.items()}
    own = fits.pop((record.method, record.Y.metric.name), record.model)
    reference = own if len(record.Y) > MOST_COMPARED else record.model
    return [
        {"method": method, "metric": metric, **move(reference, fit)}
        for (method, metric), fit in fits.items()
    ]


def move(model: Reducer, other: Reducer) -> dict[str, float]:
    """Δ between two fits, and the degrees from the first direction to the other's subspace."""
    ours, theirs = (fit.components_ * model.scale_ for fit in (model, other))
    return {
        "delta": subspace_distance(ours, theirs),
        "first_direction_angle": np.degrees(subspace_angles(ours[:1].T, theirs.T)[0]),
    }


def is_large(fit: Facts, facts: Facts) -> bool:
    return fit["delta"] > _LARGE_MOVE * (facts["fit"]["largest_delta"] or 1)


def first_holds(fits: list[Facts]) -> str:
    angle = max(fit["first_direction_angle"] for fit in fits)
    return f" Direction 1 holds, to within {ceil(angle)}°." if angle < _LARGE_ANGLE else ""


def _cautions(facts: Facts) -> Iterator[str]:
    fits = facts["sensitivity"] or []
    if far := [fit for fit in fits if is_large(fit, facts)]:
        names = series((f"{method_name(fit['method'])} under {fit['metric']}" for fit in far), 4)
        yield (
            f"The result is quite different in {len(far)} of {count(len(fits), 'fit')} with "
            f"another metric or method: {names}.{first_holds(fits)}"
        )


SECTION = Section(
    "sensitivity",
    "Sensitivity",
    has_directions,
    lambda record: {"sensitivity": _sensitivity(record)},
    cautions=_cautions,
)
