"""The saved form of a model.

The names in `RECORDS`, the fields of those classes and the formulas by which they predict are the
format. To change one, raise `VERSION` and convert older files on reading.
"""

import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from metricsdr.core.errors import InputError
from metricsdr.data.predictors import Coding
from metricsdr.data.study import Study
from metricsdr.learners.gaussian import GaussianProcess
from metricsdr.learners.inputs import Inputs
from metricsdr.learners.ridge import Linear
from metricsdr.learners.splines import Splines
from metricsdr.learners.stack import Stack
from metricsdr.learners.trees import Forest
from metricsdr.regression import archive
from metricsdr.regression.conformal import Bounds, Calibration, Noise
from metricsdr.regression.coordinates import Axes
from metricsdr.regression.disclosure import Exposure
from metricsdr.regression.extent import Extent
from metricsdr.regression.part_coding import Layout, PartCoding
from metricsdr.spaces import charts

FORMAT, VERSION = "metricsdr model", 2

RECORDS: dict[str, type] = {
    "inputs": Inputs,
    "stack": Stack,
    "linear": Linear,
    "splines": Splines,
    "gaussian process": GaussianProcess,
    "forest": Forest,
    "axes": Axes,
    "extent": Extent,
    "parts": PartCoding,
    "layout": Layout,
    "calibration": Calibration,
    "noise": Noise,
    "scores": Bounds,
    "vectors": charts.VectorChart,
    "directions": charts.DirectionChart,
    "compositions": charts.CompositionChart,
    "distributions": charts.QuantileChart,
    "curves": charts.CurveChart,
    "networks": charts.NetworkChart,
    "covariances": charts.CovarianceChart,
}
_CODING = ("columns", "levels", "named", "absent", "shares")
# What a broken zip file raises, and then what records of the wrong form do.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, SyntaxError),
)


def require_savable(study: Study, groups_are_sites: bool = False) -> None:
    """Refuse, before any work, a study whose regressor could not be saved."""
    study.dependence.refuse_survey("A saved model")
    Exposure.of_study(study).refuse(groups_are_sites)


class Savable:
    """An estimator that is its `coding_`, its `weights_` and the attributes named in `_saved`."""

    _saved: ClassVar[tuple[str, ...]]
    random_state: Any
    coding_: Coding
    weights_: pd.Series
    exposure_: Exposure

    def save(self, path: str | PathLike[str], *, groups_are_sites: bool = False) -> None:
        """Write the model to one file of arrays and JSON, which `load` opens in any later release.

        Nothing in it describes fewer than five subjects. A model that cannot meet that, as with a
        level that only three subjects have, is refused.

        Parameters
        ----------
        path : str or path
            A file that is there already is replaced only if it is a saved model.
        groups_are_sites : bool
            Each of a fit's `groups` counts as one subject, unless this says that each row does.
        """
        check_is_fitted(self, "extent_")
        path, parameters = Path(path), self._saved_parameters()
        self.exposure_.refuse(groups_are_sites)
        if path.exists() and not _is_replaceable(path):
            raise InputError(
                f"{path} is there already, and is not a saved model. Give another name."
            )
        content = (
            {name: getattr(self, f"{name}_") for name in self._saved}
            | parameters
            | {
                "coding": {name: getattr(self.coding_, name) for name in _CODING},
                "feature_names": list(getattr(self, "feature_names_in_", [])),
                "random_state": self.random_state if isinstance(self.random_state, int) else None,
                "weights": self.weights_.to_dict(),
            }
        )
        try:
            archive.write(path, {"format": FORMAT, "version": VERSION}, content, RECORDS)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from error

    @classmethod
    def _restored(cls, content: dict[str, Any], exposure: Exposure) -> Self:
        model: Any = cls()
        model.set_params(**{name: content[name] for name in model.get_params()})
        fitted = {f"{name}_": content[name] for name in cls._saved} | {
            "coding_": Coding(**content["coding"]),
            "weights_": pd.Series(content["weights"], name="weight"),
            "n_features_in_": len(content["coding"]["columns"]) + len(content.get("parts", ())),
            "exposure_": exposure,
        }
        if content["feature_names"]:
            fitted["feature_names_in_"] = np.array(content["feature_names"], dtype=object)
        vars(model).update(fitted)
        try:
            model._try()
        except InputError as error:
            raise ValueError("its predictions are not valid") from error
        return model

    def _saved_parameters(self) -> dict[str, Any]:
        """Those besides `random_state`."""
        return {}

    def _try(self) -> None:
        """One prediction shows on loading, and not in use, whether the arrays fit together."""
        raise NotImplementedError


def _is_replaceable(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as file:
            return bool(archive.document(file, path)["format"] == FORMAT)
    except DAMAGE:
        return path.is_file() and path.stat().st_size == 0
