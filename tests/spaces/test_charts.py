import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

import metricsdr as ms
from metricsdr.regression.base import paired_distances
from metricsdr.spaces.charts import chart_of
from tests.examples import EVERY_METRIC, example

CHARTED = [(kind, metric) for kind, metric in EVERY_METRIC if chart_of(example(kind, n=5)[1])]
CURVED = ("geodesic", "bures", "affine-invariant")


@pytest.mark.parametrize(("kind", "metric"), CHARTED)
def test_averages_in_a_chart_are_frechet_means(kind, metric, rng):
    Y = example(kind, n=12)[1].with_metric(metric)
    chart, weights = chart_of(Y), rng.dirichlet(np.ones(12), 3)
    vectors, distances = chart.vectors(Y), Y.joined([]).distances()
    # Histograms are sampled at 2,000 levels.
    tolerance = 0.1 if Y.metric.name in CURVED else 1e-5 if kind == "histograms" else 1e-7
    assert_allclose(squareform(pdist(vectors)), distances, atol=tolerance * distances.max())
    ours, theirs = chart.objects(weights @ vectors), Y.means(weights)
    assert (type(ours), ours.metric) == (type(theirs), theirs.metric)
    assert paired_distances(ours, theirs).max() < tolerance * distances.mean()


def test_a_chart_keeps_names_and_dates():
    days = np.array(["2020-01-01", "2020-01-03"], dtype="datetime64[D]")
    curves = ms.Curves([[0, 1], [2, 2]], times=days).labelled(name="Flow", unit="l")
    networks = example("networks", n=3)[1].labelled(nodes=list("abcdefg"))
    for Y in curves, networks:
        chart = chart_of(Y)
        back = chart.objects(chart.vectors(Y)).parts()
        assert back.labels.equals(Y.parts().labels)
        assert back.unit == Y.parts().unit


@pytest.mark.parametrize(
    ("Y", "support"),
    [
        (ms.Distributions([[0.1, 0.5], [0.2, 0.9]]), (0, 1)),
        (ms.Distributions([[0.1, 5], [0.2, 9]]), (0, np.inf)),
        (ms.Distributions([[-1, 5], [0.2, 9]]), (-np.inf, np.inf)),
        (ms.Distributions.from_histograms([[1, 2], [2, 1]], [-3, 0, 7]), (-3, 7)),
    ],
)
def test_the_support_that_distributions_show(Y, support):
    assert Y.support == support
