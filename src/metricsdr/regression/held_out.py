"""A study laid out for stacking, and what its held-out predictions show."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.data.study import Study
from metricsdr.learners.splits import Splits
from metricsdr.regression.base import explained_share, paired_distances
from metricsdr.regression.coordinates import Anchors, Axes, principal_coordinates
from metricsdr.spaces.base import Response


@dataclass(frozen=True, eq=False)
class OrderedStudy:
    """The rows in an order fixed by their values, so that a shuffled file gives the same fit."""

    order: Rows
    X: Floats
    Y: Response
    coordinates: Floats
    decoder: Axes | Anchors
    splits: Splits

    @classmethod
    def of(cls, study: Study) -> Self:
        order, splits = study.dependence.order(), Splits.of(study.dependence)
        Y = study.observed[order]
        return cls(order, study.X[order], Y, *principal_coordinates(Y), splits)

    @property
    def tested(self) -> Response:
        return self.Y[self.splits.tested]

    def objects(self, held_out: Floats) -> Response:
        """Held-out coordinates of the tested rows as objects."""
        fold = self.splits.fold_of_tested
        first, *others = (
            self.decoder.knowing(train).objects(held_out[fold == k])
            for k, (train, _) in enumerate(self.splits.folds)
        )
        return first.joined(others)

    def errors(self, predicted: Response) -> Floats:
        return paired_distances(predicted, self.tested)

    def score(self, errors: Floats) -> float:
        mean = self.decoder.objects(np.zeros((1, self.coordinates.shape[1])))
        return explained_share(errors, self.tested, mean, np.ones(len(errors)))
