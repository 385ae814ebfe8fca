"""One fit's data, and the scaling and signs that every set of directions is given."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.caching import cached_property
from metricsdr.core.errors import InputError
from metricsdr.core.whitening import Whitened, whiten
from metricsdr.geometry.base import TILE, Geometry
from metricsdr.geometry.order import canonical_order
from metricsdr.spaces.base import Response

NO_VARIATION = 1e-8  # in the full sample's standard deviations


@dataclass
class Problem:
    """Whitened predictors, the response, and the notes on any approximation that a fit makes."""

    whitened: Whitened
    response: Response
    notes: list[str] = field(default_factory=list)
    rows: Rows | slice = field(default_factory=lambda: slice(None))  # of the fit, in a resample

    @property
    def Z(self) -> Floats:
        return self.whitened.Z

    @cached_property
    def geometry(self) -> Geometry:
        """A small matrix is a single tile, so it is kept and not computed for each product."""
        small = len(self.response) <= TILE // 2
        return (self.response.stored() if small else self.response).geometry

    @cached_property
    def order(self) -> Rows:
        return canonical_order(self.Z, self.geometry)

    def sample(self, size: int) -> Rows:
        """Up to `size` subjects, evenly spread over the canonical order."""
        return evenly(self.order, size)


def as_components(whitened: Whitened, directions: Floats) -> Floats:
    """Gram-Schmidt on the scores, then the sign rule."""
    triangle = np.linalg.qr(whitened.Z @ directions, mode="r") / np.sqrt(len(whitened.Z))
    loadings = (whitened.root @ directions @ np.linalg.inv(triangle)).T
    return loadings * signs(loadings)[:, None] / whitened.scale


def signs(standardised_loadings: Floats) -> Floats:
    """The sign rule: each row's largest loading is positive, the first of them if they tie."""
    sizes = np.abs(standardised_loadings)
    largest = (sizes >= (1 - 1e-9) * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    return np.copysign(1, standardised_loadings[np.arange(len(sizes)), largest])


def whiten_resample(X: Floats, shrinkage: Any, d: int) -> tuple[Whitened, np.ndarray]:
    """X whitened within the span that it has, and which columns have a unique loading there."""
    varies, names = np.ptp(X, axis=0) > NO_VARIATION, [""] * X.shape[1]
    if varies.all():
        with suppress(InputError):
            return whiten(X, names, shrinkage), varies
    if varies.sum() >= d:
        part = whiten(X[:, varies], names, shrinkage or NO_VARIATION**2)
        root, scale = np.zeros((len(names), part.Z.shape[1])), np.ones(len(names))
        root[varies], scale[varies], known = part.root, part.scale, varies.copy()
        if not shrinkage:
            known[varies] = (np.linalg.qr(part.root).Q ** 2).sum(axis=1) > 1 - NO_VARIATION
        if known.sum() >= d:
            return Whitened(part.Z, X.mean(axis=0), scale, root), known
    raise InputError(
        f"Its {len(np.unique(X, axis=0))} distinct rows leave the predictors constant or collinear."
    )
