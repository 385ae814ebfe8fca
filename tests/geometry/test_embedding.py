import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import metricsdr as ms
from metricsdr.geometry.embedding import Embedding


@pytest.mark.parametrize("landmarks", [None, np.arange(0, 40, 3)])
@pytest.mark.parametrize("stored", [False, True])
def test_new_points_keep_their_distances(landmarks, stored, rng):
    points, new = rng.normal(5, 100, (40, 3)), rng.normal(0, 300, (6, 3))
    Y = ms.Vectors(points)
    embedding = Embedding((Y.stored() if stored else Y).geometry, landmarks)
    placed = embedding.place(cdist(new, points if landmarks is None else points[landmarks]), 10)
    assert placed.shape == (6, 3)
    assert_allclose(cdist(placed, embedding.coordinates(10)), cdist(new, points))
