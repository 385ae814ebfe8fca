"""MetricSDR as the learners use it: quickly, and in every fold."""

from metricsdr.core.arrays import Floats
from metricsdr.data.study import Study
from metricsdr.reduction.base import LinearReducer
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.local_scores import related_rows
from metricsdr.reduction.index.metric_sdr import MetricSDR
from metricsdr.reduction.index.search import forward_search, information_criterion
from metricsdr.reduction.problem import Problem

_MOST_INDICES = 3  # more are slow to find, and the other learners do as well without them
_MOST_SEARCHED = 1000


class FewIndices(MetricSDR):
    """At most three directions, and no test of association: held-out error will judge them."""

    def _fit(self, study: Study) -> None:
        self._related = related_rows(study.dependence)
        LinearReducer._fit(self, study)

    def _search(self, problem: Problem, data: IndexData, linear: Floats, d: int | None) -> Floats:
        models = forward_search(data.thinned(_MOST_SEARCHED), linear, _MOST_INDICES)
        return min(models[:_MOST_INDICES], key=information_criterion).B
