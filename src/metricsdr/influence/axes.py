"""How many MDS axes Cook's distance looks at."""

import numpy as np

from metricsdr.core.errors import InputError, require_count
from metricsdr.geometry.embedding import Spectrum

_MOST_AUTOMATIC = 6
_FEWEST_WITHOUT_GAP = 3
_ENOUGH = 0.8  # of the variation: fewer axes would miss the subjects that are odd in the rest
_MAJOR, _MINOR = 1e-2, 1e-4  # shares of the first eigenvalue
_GAP = 0.6  # cut only where the next eigenvalue is at most this share of the last one kept


def choose_axes(spectrum: Spectrum, n_axes: int | str, residual_freedom: int) -> tuple[int, bool]:
    """The number of axes, and whether an eigengap follows them.

    Without a gap, a deletion rotates kept axes into dropped ones, and clean rows look influential.
    """
    values = np.append(np.maximum(spectrum.values, 0), 0)
    real = int((values > 1e-12 * values[0]).sum())
    gaps = values[1:] <= _GAP * values[:-1]
    if n_axes != "auto":
        k = require_count("n_axes", n_axes)
        if k > min(real, residual_freedom):
            raise InputError(
                f"n_axes is {k}, but the response has {real} axes and the regression has "
                f"{residual_freedom} degrees of freedom. Lower it, or use n_axes='auto'."
            )
        return k, bool(gaps[k - 1])
    most = max(min(_carrying_variation(spectrum), residual_freedom // 3), 1)
    shares = values.cumsum() / spectrum.diagonal.sum()
    if len(cuts := np.flatnonzero(gaps[:most] & (shares[:most] >= _ENOUGH))):
        return int(cuts[-1]) + 1, True
    return min(most, max(int((shares < _ENOUGH).sum()) + 1, _FEWEST_WITHOUT_GAP)), False


def _carrying_variation(spectrum: Spectrum) -> int:
    """The major axes, and minor ones on which a few subjects stand out. Others only add noise."""
    shares = spectrum.values[:_MOST_AUTOMATIC] / spectrum.values[0]
    n = len(spectrum.vectors)
    kurtosis = n * (spectrum.vectors[:, :_MOST_AUTOMATIC] ** 4).sum(axis=0)
    heavy_tailed = kurtosis > 3 + 5 * np.sqrt(24 / n)
    return int(np.flatnonzero((shares >= _MAJOR) | (shares >= _MINOR) & heavy_tailed)[-1]) + 1
