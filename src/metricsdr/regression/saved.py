"""The saved form of a MetricRegressor.

The names in `_RECORDS`, the fields of those classes and the formulas by which they predict are the
format. To change one, raise `VERSION` and convert older files on reading.
"""

import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from metricsdr.core.errors import InputError, listing
from metricsdr.data.predictors import Coding
from metricsdr.data.study import Study
from metricsdr.learners.choices import BUILT_IN, named_learners
from metricsdr.learners.gaussian import GaussianProcess
from metricsdr.learners.inputs import Inputs
from metricsdr.learners.ridge import Linear
from metricsdr.learners.splines import Splines
from metricsdr.learners.stack import Stack
from metricsdr.learners.trees import Forest
from metricsdr.regression import archive
from metricsdr.regression.conformal import Calibration, Noise, Scores
from metricsdr.regression.coordinates import Anchors, Axes
from metricsdr.regression.extent import Extent
from metricsdr.regression.stacked import MetricRegressor
from metricsdr.spaces import charts
from metricsdr.spaces.base import Response

FORMAT, VERSION = "metricsdr model", 1

_RECORDS: dict[str, type] = {
    "inputs": Inputs,
    "stack": Stack,
    "linear": Linear,
    "splines": Splines,
    "gaussian process": GaussianProcess,
    "forest": Forest,
    "axes": Axes,
    "extent": Extent,
    "calibration": Calibration,
    "noise": Noise,
    "scores": Scores,
    "vectors": charts.VectorChart,
    "directions": charts.DirectionChart,
    "compositions": charts.CompositionChart,
    "distributions": charts.QuantileChart,
    "curves": charts.CurveChart,
    "networks": charts.NetworkChart,
    "covariances": charts.CovarianceChart,
}
_FITTED = ("stack", "decoder", "calibration", "extent", "array_shape", "held_out_score")
_CODING = ("columns", "levels", "named", "absent", "shares")
# What a broken zip file raises, and then what records of the wrong form do.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, SyntaxError),
)


def require_savable(study: Study) -> None:
    """Refuse, before any work, a study whose model could not be saved."""
    _require_plain(study.coding, None if type(study.observed) in charts.CHARTS else study.observed)


def _require_plain(coding: Coding, kept: Response | None) -> None:
    remedy = "so the file would have to hold them whole. Fit the model where it is to predict."
    if kept is not None:
        raise InputError(
            f"A model of {type(kept).__name__} cannot be saved: it predicts from the training "
            f"subjects' own objects, {remedy}"
        )
    if coding.axes:
        raise InputError(
            f"A model with objects as predictors ({listing(coding.axes)}) cannot be saved: it "
            f"compares new objects with the training subjects' own, {remedy}"
        )


def save(model: MetricRegressor, path: str | PathLike[str]) -> None:
    check_is_fitted(model, "extent_")
    decoder, learners, path = model.decoder_, list(named_learners(model.learners)), Path(path)
    _require_plain(model.coding_, decoder.subjects if isinstance(decoder, Anchors) else None)
    if own := [name for name in learners if name not in BUILT_IN]:
        raise InputError(
            f"A model with your own learners ({listing(own)}) cannot be saved, since a saved model "
            "holds no code. Refit without them, or pickle it for use with these versions only."
        )
    if path.exists() and not _is_replaceable(path):
        raise InputError(f"{path} is there already, and is not a saved model. Give another name.")
    content = {name: getattr(model, f"{name}_") for name in _FITTED} | {
        "coding": {name: getattr(model.coding_, name) for name in _CODING},
        "feature_names": list(getattr(model, "feature_names_in_", [])),
        "learners": learners,
        "random_state": model.random_state if isinstance(model.random_state, int) else None,
        "weights": model.weights_.to_dict(),
    }
    try:
        archive.write(path, {"format": FORMAT, "version": VERSION}, content, _RECORDS)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error


def _is_replaceable(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as file:
            return bool(archive.document(file, path)["format"] == FORMAT)
    except _DAMAGE:
        return path.is_file() and path.stat().st_size == 0


def load(path: str | PathLike[str]) -> MetricRegressor:
    """Open a model that `MetricRegressor.save` wrote, in this or any earlier release.

    The file holds only arrays and JSON, so opening it runs no code.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    MetricRegressor
        Fitted. It gives the predictions and regions of the model that was saved.

    Examples
    --------
    >>> import tempfile
    >>> sample = ms.simulate("distribution-1", n=60)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ms.MetricRegressor("linear").fit(sample.X, sample.Y).save(f"{folder}/model.npz")
    ...     model = ms.load(f"{folder}/model.npz")
    >>> model.predict(sample.X[:3])
    Distributions(3 subjects, metric='w2')
    """
    if not (path := Path(path)).is_file():
        raise InputError(f"There is no file {path}. Give the path of a saved model.")
    try:
        with zipfile.ZipFile(path) as file:
            document = archive.document(file, path)
            if document["format"] != FORMAT:
                raise ValueError("it has another format")
            if document["version"] > VERSION:
                raise InputError(
                    f"{path} was saved by a newer release, in version {document['version']} of the "
                    f"format; this one reads up to version {VERSION}. Upgrade metricsdr."
                )
            return _tried(_model(archive.decoded(document["content"], file, _RECORDS)))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is not a saved model ({error}). Copy it again, or save the "
            "model afresh."
        ) from error


def _model(content: dict[str, Any]) -> MetricRegressor:
    model = MetricRegressor(content["learners"], random_state=content["random_state"])
    fitted = {f"{name}_": content[name] for name in _FITTED} | {
        "coding_": Coding(**content["coding"]),
        "weights_": pd.Series(content["weights"], name="weight"),
        "n_features_in_": len(content["coding"]["columns"]),
    }
    if content["feature_names"]:
        fitted["feature_names_in_"] = np.array(content["feature_names"], dtype=object)
    for name, value in fitted.items():
        setattr(model, name, value)
    return model


def _tried(model: MetricRegressor) -> MetricRegressor:
    """One prediction shows now, and not in use, whether the arrays fit together."""
    row = np.zeros((1, len(model.coding_.names))) + model.extent_.low
    coordinates = model.stack_.predict(row)
    model.calibration_.noise.sizes(row, coordinates)
    model.calibration_.ball.bound(0.5)
    model.extent_.outside(row)
    try:
        model.decoder_.objects(coordinates)
    except InputError as error:
        raise ValueError("its predictions are not valid objects") from error
    return model
