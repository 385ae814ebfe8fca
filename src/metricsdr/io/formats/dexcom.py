"""Dexcom Clarity's export, in which alerts and calibrations share the readings' column."""

import pandas as pd

from metricsdr.io.cells import find, labels
from metricsdr.io.source import Source

_EVENT = "Event Type"


def tidied(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Only the estimated glucose values, unless the user has chosen events."""
    has_glucose = _EVENT in frame and any(name.startswith("Glucose Value") for name in frame)
    if not has_glucose or find(source.where, _EVENT) is not None:
        return frame
    source.note(f"Only the glucose readings were read, whose {_EVENT} is EGV.")
    return frame[labels(frame[_EVENT]) == "EGV"]
