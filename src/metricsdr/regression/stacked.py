"""MetricRegressor: a stack of learners on the response's principal coordinates."""

from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, listing
from metricsdr.core.threads import single_blas
from metricsdr.data.object_columns import asked_axes
from metricsdr.data.study import Study
from metricsdr.learners.choices import BUILT_IN, LEARNERS, named_learners
from metricsdr.learners.splits import Splits
from metricsdr.learners.stack import Stacking
from metricsdr.reduction.few_indices import FewIndices
from metricsdr.regression.base import ObjectRegressor, explained_share, named
from metricsdr.regression.conformal import Bounds, Calibration, Noise, band_scores
from metricsdr.regression.coordinates import principal_coordinates
from metricsdr.regression.disclosure import Exposure
from metricsdr.regression.extent import warn_of_outside
from metricsdr.regression.held_out import Misses
from metricsdr.regression.part_coding import PartCoding, object_names
from metricsdr.regression.region import Region
from metricsdr.regression.saved import Savable
from metricsdr.spaces.base import Metric, Response


class MetricRegressor(Savable, ObjectRegressor):
    """Predict objects of any kind, with regions. It has nothing to tune.

    Linear, index, smooth and tree models each predict the response's principal coordinates. They
    are averaged with the weights that do best on held-out subjects, and the result is turned into
    the nearest valid object.

    Parameters
    ----------
    learners : sequence of str or scikit-learn regressors
        By default all of "linear", "transformed linear", "splines", "index", "Gaussian process",
        "random forest" and "extra trees". A regressor of your own is fitted to each leading
        coordinate, on the coded and standardised predictors. Where X holds objects, three more
        learners see all their parts.
    random_state : int, optional
        The seed of the trees and of the search for splines.

    Attributes
    ----------
    held_out_score_ : float
        The Fréchet R² of the subjects, each predicted by fits and weights from the other folds.
        Those folds' mean scores 0.
    weights_ : pandas.Series
        The weight of each learner, and of the plain mean. They sum to 1.
    mean_metric_ : Metric
        The metric in which means, scores and radii are taken.

    References
    ----------
    Breiman, L. (1996). Stacked regressions. Machine Learning, 24, 49-64.

    Vovk, V. (2015). Cross-conformal predictors. Annals of Mathematics and Artificial Intelligence,
    74, 9-28.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=60, p=5)
    >>> model = ms.MetricRegressor().fit(sample.X, sample.Y)
    >>> model.held_out_score_ > 0.8
    True
    >>> model.predict(sample.X[:3])
    Distributions(3 subjects, metric='w2')
    """

    _saved = ("stack", "decoder", "calibration", "extent", "array_shape", "held_out_score")

    def __init__(self, learners: Any = LEARNERS, *, random_state: Any = 0) -> None:
        self.learners = learners
        self.random_state = random_state

    def _fit(self, study: Study) -> None:
        order, splits = study.dependence.order, Splits.of(study.dependence)
        # In this order, a shuffled file gives the same fit.
        X, Y, tested = study.X[order], study.observed[order], splits.tested
        columns = {name: study.table[name].iloc[order] for name in object_names(study.table)}
        self.parts_ = {
            name: PartCoding.learn(column, splits.subjects)
            for name, column in columns.items()
            if not asked_axes(column)
        }
        wide = self._with_parts(X, columns)
        n_parts = wide.shape[1] - X.shape[1]
        stacking = Stacking.of(self.learners, FewIndices(), self.random_state, splits, n_parts)
        C, decoder = principal_coordinates(Y, splits.subjects)
        with single_blas():  # the matrices are small, and threads would only wait for each other
            self.stack_, self.weights_, held_out = stacking.fit(wide, C, splits)
            spanned = np.vstack([self.stack_.offset, *self.stack_.loadings])
            self.decoder_ = decoder.spanning(spanned)
            misses = Misses.of(Y, decoder, held_out, splits.training_means(C), splits)
            noise, sizes = Noise.fit(X[tested], held_out, misses.distances, splits, stacking.seed)
        self.held_out_score_ = explained_share(misses.distances, misses.from_mean)
        whose = study.dependence.units.codes[order[tested]], splits.subjects[tested]
        band = (None, None) if misses.parts is None else band_scores(misses.parts, sizes, *whose)
        self.calibration_ = Calibration(noise, Bounds.of(misses.distances / sizes, *whose), *band)
        self.exposure_ = Exposure.of_study(study, order[tested])

    @property
    def mean_metric_(self) -> Metric:
        return self.decoder_.objects(self.stack_.offset[None]).metric

    def _with_parts(self, coded: Floats, table: Any) -> Floats:
        if not self.coding_.axes:
            return coded
        return np.hstack([coded, *(it.apply(table[name]) for name, it in self.parts_.items())])

    def _objects(self, X: Floats) -> Response:
        return self.decoder_.objects(self.stack_.predict(X))

    def predict_region(self, X: Any, level: float = 0.9) -> Region:
        """A ball and a band for each row, which are wider where the noise is greater.

        The level is an average over new subjects who are like those of the fit: new people under
        `groups`, and other periods or regions under `dates` or `coordinates`.

        Parameters
        ----------
        X : array or data frame
            With the columns of the fit.
        level : float
            The share of new objects that the regions are to contain.

        Returns
        -------
        Region
            With `.centre`, `.radius`, `.lower`, `.upper`, `.outside` and `.contains(Y)`.
        """
        coded, ids = self._coded(X)
        calibration = self.calibration_
        calibration.require_level(level)
        outside = warn_of_outside(self.extent_.outside(coded), ids)
        coordinates = self.stack_.predict(coded)
        centre = named(self.decoder_.objects(coordinates), ids)
        sizes = calibration.noise.sizes(coded[:, : len(self.coding_.names)], coordinates)
        ball = centre, sizes * calibration.ball.bound(level), float(level), outside, ids
        parts = centre.parts(self.decoder_.part_noun)
        if parts is None or calibration.band is None or calibration.widths is None:
            return Region(*ball)
        half = np.outer(sizes * calibration.band.bound(level), calibration.widths)
        lower, upper = (
            pd.DataFrame(side.clip(*self.decoder_.bounds), ids, parts.labels)
            for side in parts.tightened(parts.values, parts.values - half, parts.values + half)[1:]
        )
        return Region(*ball, lower, upper, self.decoder_.part_noun)

    def _saved_parameters(self) -> dict[str, Any]:
        learners = list(named_learners(self.learners))
        if own := [name for name in learners if name not in BUILT_IN]:
            raise InputError(
                f"A model with your own learners ({listing(own)}) cannot be saved, since a saved "
                "model holds no code. Refit without them, or pickle it for these versions only."
            )
        return {"learners": learners}

    def _try(self) -> None:
        row = np.zeros((1, len(self.coding_.names))) + self.extent_.low
        coordinates = self.stack_.predict(row)
        self.calibration_.noise.sizes(row, coordinates)
        self.calibration_.ball.bound(0.5)
        self.extent_.outside(row)
        self.decoder_.objects(coordinates)
