"""Stepwise choice of predictors for an index model: add leniently, then drop strictly."""

from dataclasses import dataclass, replace

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import standard_scores
from metricsdr.core.linear import unaliased
from metricsdr.core.whitening import whiten
from metricsdr.data.study import Study
from metricsdr.model.decorrelation import Decorrelation
from metricsdr.model.overall import is_associated
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.local_scores import related_rows, with_local_scores
from metricsdr.reduction.index.model import IndexModel
from metricsdr.reduction.index.newton import refined
from metricsdr.reduction.index.response_scores import describe
from metricsdr.reduction.index.search import forward_search, information_criterion
from metricsdr.reduction.index.sparse_evidence import Candidates, CandidateTests
from metricsdr.reduction.index.starts import moment_directions

ROWS_PER_COLUMN = 5  # tuned: the fewest with which an index model is fitted
_FALSE_PER_CHOICE = 0.03  # tuned: the most false choices expected, for each choice made
_FALSE_PER_STEP, _LOOSEST_LEVEL = 1.0, 0.05  # tuned: the same while adding, and a cap on its level
_JOINT_LEVEL = 0.02  # tuned: of the test that all the other predictors matter together
_ROWS_FOR_ALL = 10  # tuned: for each column, before a model of all predictors is considered
_STEPS, _TOLERANCE = 4, 2.0  # tuned: as in the search of MetricSDR, from a good start
_LOST_INDEX = 0.4  # tuned: an index goes if the predictors left correlate less than this with it


@dataclass(frozen=True)
class Choice:
    """Some terms and their index model. The terms `fixed` are in every model, and never tested."""

    candidates: Candidates
    scores: Floats
    fixed: tuple[int, ...] = ()
    terms: tuple[int, ...] = ()
    model: IndexModel | None = None

    @classmethod
    def empty(cls, study: Study, terms: Rows) -> "Choice":
        """No term but the confounders. `terms` numbers the terms of the study's columns from 0."""
        dependence, order = study.dependence, study.dependence.order
        if dependence.independent:  # a subject that a resample repeats is no further evidence
            order = order[np.sort(np.unique(study.Y.positions[order], return_index=True)[1])]
        X, scores = study.X[np.sort(order)], _scores(study, order)[order.argsort()]
        confounders = X[:, study.is_confounder]
        whitening = None if dependence.independent else Decorrelation.of(study, confounders, scores)
        fixed = tuple(np.unique(terms[study.is_confounder]).tolist())
        return cls(Candidates.of(X, terms, whitening), scores, fixed).refitted(())

    @property
    def columns(self) -> Rows:
        return self.candidates.columns([*self.fixed, *self.terms])

    @property
    def others(self) -> Rows:
        return np.setdiff1d(np.arange(self.candidates.count), [*self.fixed, *self.terms])

    @property
    def room(self) -> float:
        """How many more columns a model can take."""
        return len(self.scores) / ROWS_PER_COLUMN - len(self.columns)

    @cached_property
    def tests(self) -> CandidateTests:
        return CandidateTests(self.candidates, self.scores, self.columns, self.model)

    @property
    def bar(self) -> float:
        """The log p-value that one more term needs. The more are chosen, the easier it is."""
        return float(np.log(_FALSE_PER_CHOICE * (len(self.terms) + 1) / len(self.others)))

    def ranked(self) -> tuple[Rows, Floats]:
        """The other terms, strongest first, with their log p-values."""
        logs = self.tests.log_pvalues()[others := self.others]
        order = np.argsort(logs, kind="stable")
        return others[order], logs[order]

    def refitted(self, terms: tuple[int, ...], search: bool = False) -> "Choice":
        """The model of other terms: from these indices, or from a new search if that is better."""
        other = replace(self, terms=terms, model=None)
        X = self.candidates.X[:, other.columns]
        if not (X := X[:, X.any(axis=0)]).size:
            return other
        whitened = whiten(X, [], shrinkage=1e-9)  # two factors may share a contrast
        data = IndexData(whitened.Z, self.scores, whitened.root.T @ whitened.root)
        models = []
        if self.model is not None:
            overlap = data.Z.T @ (self.model.data.Z @ self.model.B) / len(X)
            B, correlations, _ = np.linalg.svd(overlap, full_matrices=False)
            B = B[:, : max((correlations > _LOST_INDEX).sum(), 1)]
            models.append(refined(IndexModel(data, B), _STEPS, _TOLERANCE))
        if search or not models:
            models += forward_search(data, moment_directions(data), None)
        return replace(other, model=min(models, key=information_criterion))


def _scores(study: Study, order: Rows) -> Floats:
    Z, related = standard_scores(study.X[order]), related_rows(study.dependence)
    related = None if related is None else related[order]
    description = describe(study.Y.geometry, order)
    return with_local_scores(description, study.Y[order], Z, related, many=True).scores


def grown(choice: Choice) -> Choice:
    """Add terms while any has more evidence than chance gives the best of them.

    The bar is low because a predictor often stands out only once its companions are in the model.
    """
    while len(choice.others) and choice.room > 0 and (new := _next_terms(choice)):
        choice = choice.refitted((*choice.terms, *new), search=True)
    return choice


def _next_terms(choice: Choice) -> list[int]:
    terms, logs = choice.ranked()
    fits = choice.candidates.widths[terms] < choice.room + len(choice.scores) / ROWS_PER_COLUMN
    terms, logs = terms[fits], logs[fits]
    if not len(terms):
        return []
    at_once = 1 + len(choice.terms) // 3
    if (clear := logs[:at_once] < choice.bar).any():
        return terms[:at_once][clear].tolist()
    single = logs[0] + np.log(len(terms))
    pair, double = choice.tests.best_pair(terms)
    if min(single, double) >= np.log(min(_FALSE_PER_STEP, _LOOSEST_LEVEL * len(terms))):
        return []
    return pair if double < single else [int(terms[0])]


def pruned(choice: Choice) -> Choice:
    """Drop terms, weakest first, until each passes the bar given all the rest."""
    while True:
        start = choice
        trials = {term: _without(start, term) for term in start.terms}
        for term, (margin, smaller) in sorted(trials.items(), key=lambda trial: trial[1][0]):
            if margin <= 0 and choice is not start:
                margin, smaller = _without(choice, term)
            if margin <= 0:
                choice = smaller
        if choice is start:
            return choice


def _without(choice: Choice, term: int) -> tuple[float, Choice]:
    """By how much the term passes the bar, and the model that lacks it."""
    smaller = choice.refitted(tuple(other for other in choice.terms if other != term))
    return smaller.bar - float(smaller.tests.log_pvalues([term])[0]), smaller


def is_dense(choice: Choice, study: Study) -> bool:
    """Whether subjects are plentiful, and the terms left out matter when taken together.

    Where most terms are chosen, the rest probably matter too, and it takes less evidence.
    """
    n, p = choice.candidates.X.shape
    if n < _ROWS_FOR_ALL * p or not len(choice.others):
        return False
    if choice.model is None:  # this test also sees a symmetric link spread over many predictors
        X = study.X[:, unaliased(study.X, np.arange(p))]
        keywords = study.dependence.keywords()
        return X.size > 0 and is_associated(Study.of(X, study.Y, **keywords), _JOINT_LEVEL)
    odds = max(len(choice.terms) / len(choice.others), 1)
    if choice.tests.joint_log_pvalue() < np.log(_JOINT_LEVEL * odds**2):
        return True
    return study.dependence.independent and _lacks_an_index(choice, choice.model)


def _lacks_an_index(choice: Choice, model: IndexModel) -> bool:
    """A search among all the terms at once can find an index of which no one term gives a sign."""
    whole = choice.refitted((*choice.terms, *choice.others.tolist()), search=True).model
    assert whole is not None
    larger = whole.B.shape[1] > model.B.shape[1]
    return larger and information_criterion(whole) < information_criterion(model)


def at_least(choice: Choice, count: int) -> Choice:
    """The choice, filled up with the next strongest terms until it has `count` columns."""
    while len(unaliased(choice.candidates.X, choice.columns)) < count and len(choice.others):
        choice = choice.refitted((*choice.terms, int(choice.ranked()[0][0])))
    return choice
