"""Harrell's concordance of held-out risks with survival times."""

from functools import partial
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.core.errors import InputError
from metricsdr.learners.stack import seed_of
from metricsdr.model.constants import FLOATS_AT_ONCE
from metricsdr.regression.discrimination import HeldOutAUC, held_out_in
from metricsdr.regression.hazards import HazardModel, by_earliness
from metricsdr.spaces.outcomes import Survival


def held_out_concordance(table: Any, Y: Survival, groups: Any, random_state: Any) -> HeldOutAUC:
    data, Y = by_earliness(table, Y, groups), Y.with_ids(None)
    Y.numbered, seed = False, seed_of(random_state)

    def predict(table: Any, new: Any, rows: Rows, groups: Rows | None) -> Floats:
        model = HazardModel(random_state=seed)
        return model.fit(table, Y[rows], groups).predict(new)[:, None]

    judge = partial(concordance, Y)
    return held_out_in(data, predict, judge, ["hazard ratio"], "concordance", 0.95)


def concordance(Y: Survival, ratios: Floats, fold: Rows) -> tuple[float, Floats]:
    """The share of comparable pairs within folds that are in order, and each row's influence."""
    times, died, risks = Y.times, Y.events > 0, ratios[:, 0]
    in_order, pairs = np.zeros((2, len(Y)))
    for k in np.unique(fold):
        rows, cases = np.flatnonzero(fold == k), np.flatnonzero((fold == k) & died)
        for run in spans(len(cases), max(FLOATS_AT_ONCE // len(rows), 1)):
            own = cases[run, None]
            outlived = (times[rows] > times[own]) | ((times[rows] == times[own]) & ~died[rows])
            right = outlived * (1 + np.sign(risks[own] - risks[rows])) / 2
            for totals, counts in (in_order, right), (pairs, outlived):
                totals[cases[run]] += counts.sum(axis=1)
                totals[rows] += counts.sum(axis=0)
    if not pairs.any():
        raise InputError("No held-out subject outlived another's event. Add more subjects.")
    share = float(in_order.sum() / pairs.sum())
    return share, (in_order - share * pairs) / (pairs.sum() / 2)
