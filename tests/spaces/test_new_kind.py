"""A new kind of response is a constructor and a metric."""

import numpy as np

import metricsdr as ms
from metricsdr.geometry.features import L1Features


class LetterCounts(ms.metrics.Metric):
    name = "letter-count"

    def geometry(self, response):
        counts = [[word.count(letter) for letter in "abc"] for word in response.values]
        return L1Features(np.array(counts, dtype=float))


class Words(ms.Response):
    metrics = (LetterCounts(),)

    def __init__(self, data, *, metric=None, ids=None):
        super().__init__([word.lower() for word in data], metric=metric, ids=ids)


def test_a_new_kind_gets_a_saved_report(rng, tmp_path):
    X = rng.normal(size=(50, 2))
    Y = Words(["A" * rng.poisson(10 * np.exp(x / 2)) + "bc" * rng.poisson(2) for x in X[:, 0]])
    ms.analyze(X, Y).save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "the letter-count distance" in page
    assert "Principal coordinate 1" in page
