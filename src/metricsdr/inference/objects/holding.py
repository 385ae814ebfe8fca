"""To hold an object fixed takes more than its leading axes.

Its parts and minor axes join them if they foretell the response or a tested predictor: the double
selection of Belloni, Chernozhukov and Hansen (2014). The choice has seen the response, so it never
serves in that object's own test.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import standard_scores
from metricsdr.data.object_columns import ObjectAxes, object_column, objects_of
from metricsdr.data.predictors import Coding, as_frame
from metricsdr.data.study import Study
from metricsdr.learners.wide import forward_selection
from metricsdr.model.constants import MAJOR_AXES, MOST_AXES
from metricsdr.model.mixed_model import Model
from metricsdr.model.outcome import varying_parts
from metricsdr.reduction.index.sparse_search import ROWS_PER_COLUMN
from metricsdr.spaces.vectors import Vectors


def whole_objects(model: Model) -> list[str]:
    """Those that the user has not cut to their axes, by `n_axes` or `linear`."""
    axes = {} if model.design.linear else model.study.coding.axes
    return [name for name in axes if not axes[name].asked]


@dataclass(frozen=True, eq=False)
class Holding:
    """`response` is by default the model's leading axes. Rare events count for fewer `subjects`."""

    model: Model
    response: Floats | None = None
    subjects: float = np.inf
    _made: dict[frozenset[str], Model] = field(default_factory=dict)

    def all_but(self, tested: Collection[str]) -> Model:
        """The model in which each object that is not tested has its chosen columns too."""
        names = frozenset(whole_objects(self.model)).difference(tested)
        if not names or not (names := names.intersection(self._columns)):
            return self.model
        if names not in self._made:
            study = recoded(self.model.study, {name: self._columns[name] for name in names})
            self._made[names] = self.model.with_design(study=study)
        return self._made[names]

    @cached_property
    def _columns(self) -> dict[str, Floats]:
        model, study, found = self.model, self.model.study, {}
        Y = model.outcome.coordinates[:, :MAJOR_AXES] if self.response is None else self.response
        for name in (names := whole_objects(model)):
            tested = study.X[:, ~study.is_confounder & (study.owners != name)]
            subjects = min(model.design.strata.replicates(study.coded(name)), self.subjects)
            room = (subjects - study.X.shape[1]) // (ROWS_PER_COLUMN * len(names))
            if (chosen := telling(study, name, np.c_[Y, tested], room)).size:
                found[name] = chosen
        return found


def holding(model: Model, tested: Collection[str] = ()) -> Model:
    """`Holding.all_but`, of which the choice and the fits are kept with the model's evidence."""
    if not whole_objects(model):
        return model
    return model.tested.setdefault((), Holding(model)).all_but(tested)


def telling(study: Study, name: str, targets: Floats, most: float) -> Floats:
    """The minor axes, parts and parts' ranks that tell of any target, beyond the confounders."""
    column = as_frame(study.table)[name]
    candidates = ObjectAxes.learn(column, MOST_AXES).apply(column)
    if (parts := objects_of(column).parts()) is not None:
        values = parts.values[:, varying_parts(parts.values)]
        normal_scores = ndtri((rankdata(values, axis=0) - 0.5) / len(values))
        candidates = np.c_[candidates, values, normal_scores]
    candidates = standard_scores(candidates)
    given = standard_scores(study.X[:, study.is_confounder | (study.owners == name)])
    each = list(standard_scores(targets).T[:, :, None])
    return candidates[:, forward_selection(given, candidates, each, most)]


def recoded(study: Study, more: dict[str, Floats]) -> Study:
    """The study in which these objects are vectors: their leading axes, and these columns."""
    table, columns = as_frame(study.table), dict[str, pd.Series]()
    for name, added in more.items():
        values = standard_scores(np.c_[study.coded(name), added])
        columns[name] = object_column(Vectors(values), table.index, values.shape[1])
    table, *others = (it.assign(**columns) for it in [table, *study.imputations])
    coding = Coding.learn(table)
    return replace(
        study, table=table, X=coding.apply(table), coding=coding, imputations=tuple(others)
    )
