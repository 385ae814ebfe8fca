"""A new estimator needs one module, and gets a whole report. This is CONTRIBUTING.md's example."""

import numpy as np

import metricsdr as ms
from metricsdr.reduction.spectral import SurrogateReducer


class SurrogateSigns(SurrogateReducer):
    """OLS on whether each surrogate is above its median."""

    def _candidate(self, problem):
        surrogates = self._ensemble(problem)

        def matrix(Z):
            slopes = np.vstack(list(surrogates.map(lambda S: (np.median(S, axis=0) < S).T @ Z)))
            return slopes.T @ slopes

        return matrix


def test_a_toy_estimator_gets_a_saved_report(study, tmp_path):
    estimator = SurrogateSigns(1)
    analysis = ms.analyze(*study, method=estimator)
    assert "SurrogateSigns" in analysis.save(tmp_path).read_text("utf-8")
    assert analysis.not_computed == {}
    assert analysis.summary()["fit"]["method"] == "SurrogateSigns"
    assert analysis.model.table(standardised=True)["direction_1"].idxmax() == "dose"
    assert not hasattr(estimator, "components_")
