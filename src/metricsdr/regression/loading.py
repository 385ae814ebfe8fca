"""Opening a saved model, of any release."""

import zipfile
from os import PathLike
from pathlib import Path
from typing import Any

from metricsdr.core.errors import InputError
from metricsdr.regression import archive
from metricsdr.regression.classifier import MetricClassifier
from metricsdr.regression.disclosure import Exposure
from metricsdr.regression.hazards import HazardModel
from metricsdr.regression.saved import DAMAGE, FORMAT, RECORDS, VERSION
from metricsdr.regression.stacked import MetricRegressor

_OF_VERSION_1 = Exposure(
    "This model cannot be saved again: it comes from a file of release 0.2.0, which holds single "
    "subjects' values. Fit it afresh to get a file that holds none."
)


def load(path: str | PathLike[str]) -> Any:
    """Open a model that `save` wrote, in this or any earlier release.

    The file holds only arrays and JSON, so opening it runs no code.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    MetricRegressor, MetricClassifier or HazardModel
        Fitted. It gives the predictions of the model that was saved.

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
            content = archive.decoded(document["content"], file, RECORDS)
        exposure = _OF_VERSION_1 if document["version"] == 1 else Exposure()
        model: Any = MetricClassifier if "labels" in content else MetricRegressor
        model = HazardModel if "baseline" in content else model
        return model._restored(content, exposure)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is not a saved model ({error}). Copy it again, or save the "
            "model afresh."
        ) from error
