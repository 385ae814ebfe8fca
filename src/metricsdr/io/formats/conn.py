"""The CONN toolbox's resultsROI files, whose targets may include more regions than its sources."""

import numpy as np

from metricsdr.io.source import Source


def square(arrays: dict[str, np.ndarray], source: Source) -> dict[str, np.ndarray]:
    """Z among the regions that are both sources and targets. Other files stay as they are."""
    if not {"Z", "names", "names2"} <= set(arrays) or source.member not in (None, "Z"):
        return arrays
    names, targets = arrays["names"], list(arrays["names2"])
    if not set(names) <= set(targets):
        raise source.error("Some of its sources are no targets, so Z has no square part.")
    if extra := len(targets) - len(names):
        source.note(f"{extra} regions that are only targets were left out.")
    return {"Z": arrays["Z"][:, list(map(targets.index, names))], "names": names}
