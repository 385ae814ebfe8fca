"""Refusal of work that cannot fit, before anything is allocated."""

import psutil

from metricsdr.core.errors import InputError

_ALWAYS_FITS = 1e8


def require_memory(n_floats: float, what: str, way_out: str) -> None:
    needed = 8.0 * n_floats
    if needed > _ALWAYS_FITS and needed > (available := psutil.virtual_memory().available):
        raise InputError(
            f"{what} needs {needed / 1e9:,.1f} GB of memory and {available / 1e9:,.1f} GB is "
            f"available. {way_out}"
        )
