import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import metricsdr as ms
from metricsdr.core.threads import alongside


def test_steps_side_by_side_give_what_they_do_in_turn():
    sample, summaries = ms.simulate("distribution-1", n=80, p=4), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            summaries.append(ms.analyze(sample.X, sample.Y, skip=["prediction"]).summary())
    for key in ("finding", "notes", "not_computed"):
        assert summaries[0][key] == summaries[1][key]
    for key in ("predictor_tests", "loadings"):
        pd.testing.assert_frame_equal(*(pd.json_normalize(each[key]) for each in summaries))


def test_a_fault_on_the_other_thread_is_raised():
    with threadpool_limits(2), pytest.raises(ZeroDivisionError), alongside(lambda: 1 / 0):
        pass


@pytest.mark.parametrize(("effect", "names"), [(0, ["dose"]), (12, ["t0", "dose"])])
def test_idle_traits_of_a_few_persons_do_not_take_the_direction(effect, names):
    rng, person = np.random.default_rng(0), np.arange(120) // 8
    X = pd.DataFrame(rng.normal(size=(15, 4))[person]).add_prefix("t")
    X["dose"] = rng.normal(size=120)
    Y = 4 * rng.normal(size=(15, 5))[person] + rng.normal(size=(120, 5))
    Y[:, 0] += X["dose"] + effect * X["t0"]
    analysis = ms.analyze(X, Y, groups=person, skip=["prediction"])
    assert list(analysis.loadings.names) == names
    assert not analysis.not_computed
