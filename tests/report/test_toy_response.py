"""A new kind of response needs one module, and gets a whole report."""

from dataclasses import dataclass

import numpy as np

import metricsdr as ms
from metricsdr.core.citations import Citation
from metricsdr.geometry.features import L1Features


@dataclass(frozen=True)
class Endpoints(ms.metrics.Metric):
    name = "endpoints"
    citations = (Citation("Toy 2000", "Toy, A. (2000). A made-up reference."),)

    def geometry(self, response):
        return L1Features(response.values)


class Intervals(ms.Response):
    metrics = (Endpoints(),)
    noun = "intervals"

    def _summaries(self):
        return {"Width": np.ptp(self.values, axis=1)}


def test_a_toy_kind_of_response_gets_a_saved_report(rng, tmp_path):
    X = rng.normal(size=(40, 2))
    Y = Intervals(np.exp(X[:, :1] / 2) * [-1, 1] + rng.normal(0, 0.1, (40, 1)))
    analysis = ms.analyze(X, Y, method="sa-ols", dims=1)
    page = analysis.save(tmp_path).read_text("utf-8")
    assert analysis.not_computed == {}
    for words in ("The intervals vary", "the endpoints distance", "A made-up reference", "Width:"):
        assert words in page
