"""The summaries of the response, such as its mean or its diversity, as parts of the model."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError
from metricsdr.inference.effects.settings import readable
from metricsdr.model.mixed_model import Model
from metricsdr.spaces.completion import Completion
from metricsdr.spaces.parts import Parts


def summaries_of(model: Model, weights: Floats) -> Parts:
    """For the contrasts with these weights on the whitened rows."""
    curves = model.outcome.parts if model.outcome.completion else None
    if curves is None or curves.completion is None:
        return model.study.summaries
    rows = model.covariance.transposed(weights).T
    seen = np.all([curves.completion.supported(each) for each in rows], axis=0)
    if len(times := np.asarray(curves.positions)[seen]) < 2:
        raise InputError("The compared curves share no span of time. Compare other levels.")
    areas = np.trapezoid(np.eye(len(seen))[:, seen], times)[:, None] / [np.ptp(times), 1]
    ends = curves.labels[seen][[0, -1]]
    span = ends.astype(str) if isinstance(ends, pd.DatetimeIndex) else readable(tuple(ends))
    whole = model.study.summaries
    return replace(
        whole,
        values=curves.values @ areas,
        labels=whole.labels[:2],
        units=whole.units[:2],
        definition="The total is the area under the completed curve from {} to {}, where all the "
        "compared levels have data. Curves with gaps have no known peak.".format(*span),
        completion=cast(Any, _Integrated(curves.completion, areas)),
    )


@dataclass(frozen=True)
class _Integrated:
    """What a band asks of a completion, for weighted sums over its times."""

    completion: Completion
    areas: Floats

    def supported(self, weights: Floats) -> np.ndarray:
        return np.ones(self.areas.shape[1], bool)

    def residual_terms(self, weights: Floats, whitened: Floats) -> Floats:
        return self.completion.residual_terms(weights, whitened) @ self.areas
