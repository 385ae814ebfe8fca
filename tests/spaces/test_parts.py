import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from tests.examples import KINDS, example


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_describes_itself(kind):
    Y = example(kind, n=12)[1].with_ids(list("abcdefghijkl"))
    assert callable(getattr(ms.plots, Y.picture))
    assert Y.summaries().index.equals(Y.ids)
    assert set(Y.summary_definitions) <= {*Y.summaries(), *Y.parts("summary").labels}
    assert (Y.parts() is not None) == Y.has_means
    for noun in Y.part_nouns:
        parts = Y.parts(noun)
        assert parts.values.shape == (12, parts.labels.nunique())
        np.testing.assert_allclose(Y[[3, 1]].parts(noun).values, parts.values[[3, 1]])


def test_quantiles_reach_the_tails_and_take_the_users_names():
    Y = ms.Distributions([np.arange(1, 101), np.arange(1, 201)])
    parts = Y.labelled(name="Delay", unit="min").parts()
    np.testing.assert_array_equal(parts.values, np.arange(1, 100) * [[1], [2]])
    assert (parts.unit, Y.parts().unit) == ("Delay (min)", "Value")


def test_edges_and_nodes_by_hand():
    A = np.array([[[0, 1, 2], [1, 0, 3], [2, 3, 0]]])
    Y = ms.Networks(A).labelled(nodes="abc")
    assert list(Y.parts().labels) == ["a – b", "a – c", "b – c"]
    assert Y.parts().values.tolist() == [[1, 2, 3]]
    assert Y.parts("node").values.tolist() == [[3, 4, 5]]
    assert len(ms.Networks(A, directed=True).parts().ends) == 6
    assert ms.Networks(A).parts().counted_from_zero
    with pytest.raises(ms.InputError, match="repeats a"):
        Y.labelled(nodes="aab")


def test_log_ratios_add_half_a_count_and_leave_unseen_taxa_level():
    ratios = ms.Compositions([[1, 4, 0, 0], [0, 13, 2, 0]]).parts().values
    np.testing.assert_allclose(ratios[:, 1] - ratios[:, 0], np.log([3, 27]))
    assert ratios[0, 3] == ratios[1, 3]


def test_dated_times_are_labelled_by_date():
    days = pd.date_range("2020-03-01", periods=3, freq="8h")
    assert list(ms.Curves([[0, 1, 2]], times=days).parts().labels) == list(days)


def test_a_response_from_a_geometry_has_its_distances():
    Y = example("samples", n=9)[1]
    bare = ms.DistanceMatrix.from_geometry(Y.geometry, ids=list("abcdefghi"))[[4, 2, 2]]
    np.testing.assert_allclose(bare.distances(), Y[[4, 2, 2]].distances())
    np.testing.assert_allclose(bare.with_metric(bare.metric).distances(), bare.distances())
    assert list(bare.ids) == list("ecc")
