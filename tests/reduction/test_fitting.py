import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import metricsdr as ms


@pytest.mark.parametrize("requested", [False, True])
def test_metadata_routing_changes_nothing(requested):
    sample, groups = ms.simulate("distribution-1", n=60), np.arange(60) // 2

    def results(model):
        pipeline = make_pipeline(StandardScaler(), model)
        fit = ms.grouped_fit(pipeline, sample.X, sample.Y, groups)
        held_out = ms.cross_val_predict(pipeline, sample.X, sample.Y, cv=3, groups=groups)
        return fit.predict(sample.X).values, held_out.values

    expected = results(model := ms.FrechetRegression())
    with config_context(enable_metadata_routing=True):
        assert_allclose(
            results(model.set_fit_request(groups=True) if requested else model), expected
        )
