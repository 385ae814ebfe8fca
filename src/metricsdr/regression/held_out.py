"""How far the held-out predictions, as valid objects, lie from their subjects."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.learners.splits import Splits
from metricsdr.regression.base import paired_distances
from metricsdr.regression.coordinates import Anchors, Axes
from metricsdr.regression.region import part_values
from metricsdr.spaces.base import Response


@dataclass(frozen=True, eq=False)
class Misses:
    """Each tested row's distances to its prediction and the others' mean; its parts' errors."""

    distances: Floats
    from_mean: Floats
    parts: Floats | None

    @classmethod
    def of(
        cls, Y: Response, decoder: Axes | Anchors, held_out: Floats, means: Floats, splits: Splits
    ) -> Self:
        distances, from_mean, parts = [], [], []
        for k, (train, test) in enumerate(splits.folds):
            known = decoder.knowing(train)
            predicted, mean = map(known.objects, (held_out[splits.fold_of_tested == k], means[[k]]))
            distances.append(paired_distances(predicted, truth := Y[test]))
            from_mean.append(paired_distances(mean, truth))
            if both := part_values(predicted, truth, decoder.part_noun):
                parts.append(both[1] - both[0])
        return cls(np.hstack(distances), np.hstack(from_mean), np.vstack(parts) if parts else None)
