"""The model's working covariance, for estimators that have a mean of their own."""

from dataclasses import dataclass
from typing import Self

from metricsdr.core.arrays import Floats
from metricsdr.core.resampling import Units
from metricsdr.data.study import Study
from metricsdr.model.design import Design
from metricsdr.model.estimation import Components
from metricsdr.model.scores import Randomisation
from metricsdr.model.strata import Strata
from metricsdr.model.terms import Term


@dataclass(frozen=True, eq=False)
class Decorrelation:
    """Called on columns, it gives nearly uncorrelated rows, whose independent `units` it knows."""

    fit: Components
    scheme: Randomisation

    @classmethod
    def of(cls, study: Study, columns: Floats, response: Floats) -> Self:
        """Of what a regression on the columns leaves of the response."""
        design = Design(study, strata := Strata(study.dependence), linear=True)
        terms = [Term.fixed("mean", columns)] if 0 < 2 * columns.shape[1] < len(columns) else []
        units = study.dependence.units
        scheme = strata.spectral if strata.fields else Randomisation(units)
        return cls(
            Components.fit(
                design, dict.fromkeys(terms, 0.0), design.effects, response - response.mean(axis=0)
            ),
            scheme,
        )

    @property
    def units(self) -> Units:
        return self.scheme.units

    def __call__(self, columns: Floats) -> Floats:
        return self.scheme.rows(self.fit.covariance.whiten(columns))
