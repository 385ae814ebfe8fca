"""A fit with and without its influential subjects."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from metricsdr.core.errors import InputError
from metricsdr.data.pairing import matched_response
from metricsdr.data.predictors import take_rows
from metricsdr.influence.cooks import cooks_distance
from metricsdr.influence.result import Influence
from metricsdr.reduction.base import Reducer
from metricsdr.reduction.subspaces import rotated_onto, subspace_distance


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Two fitted estimators, the ids that the second leaves out, and Δ between them."""

    full: Reducer
    reduced: Reducer
    left_out: list[Any]

    @property
    def delta(self) -> float:
        """On loadings times the full sample's standard deviations."""
        return subspace_distance(*self._loadings())

    def _loadings(self) -> list[np.ndarray]:
        return [fit.components_ * self.full.scale_ for fit in (self.full, self.reduced)]

    def table(self) -> pd.DataFrame:
        """Standardised loadings; those of the reduced fit are turned to face the full fit's."""
        full, reduced = self._loadings()
        table = self.full.table(standardised=True)
        without = rotated_onto(reduced, full).T
        return table.join(pd.DataFrame(without, table.index, table.columns + "_without"))

    def __repr__(self) -> str:
        return (
            f"Leaving out {len(self.left_out)} flagged moves the directions by Δ = "
            f"{self.delta:.3f}.\n{self.table().round(3)}"
        )


def without_influential(
    estimator: Reducer, X: Any, Y: Any, *, influence: Influence | None = None, groups: Any = None
) -> Comparison:
    """Fit on all subjects, and at the same dimension on those that `influence` does not flag.

    `influence` defaults to `cooks_distance(X, Y, groups=groups)`.
    """
    response = matched_response(X, Y)
    influence = influence or cooks_distance(X, response, groups=groups)
    if len(influence.unit_of_row) != len(response):
        raise InputError("influence was computed on other subjects. Pass the same X and Y to both.")
    kept = np.flatnonzero(~influence.flagged[influence.unit_of_row])
    full = clone(estimator).fit(X, response)
    reduced = full.at_dimension(full.n_components_)
    advice = f"Without the {len(influence.influential)} flagged, the fit cannot be compared"
    try:
        reduced.fit(take_rows(X, kept), response[kept])
    except InputError as error:
        raise InputError(f"{advice}. {error}") from error
    if lost := sorted(set(full.predictor_names_) - set(reduced.predictor_names_)):
        raise InputError(f"{advice}: no subject is left for {lost[0]}. Merge rare levels.")
    return Comparison(full, reduced, influence.influential)
