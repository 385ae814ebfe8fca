"""Do the subjects who lack a predictor differ from the rest?"""

from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError
from metricsdr.inference.fit import fit
from metricsdr.model.constants import LEVEL
from metricsdr.spaces.base import Response


def left_out_pvalue(Y: Response, lacking: np.ndarray, **options: Any) -> float:
    """Of the overall test, with that for the only predictor; NaN if it could not reject."""
    try:
        test = fit(pd.DataFrame({"left out": lacking}), Y, **options).association_test()
    except InputError:
        return np.nan
    return test.pvalue if test.least_pvalue <= LEVEL else np.nan
