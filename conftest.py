import numpy as np
import pandas as pd
import pytest

import metricsdr as ms


@pytest.fixture(autouse=True)
def _names_in_docstring_examples(doctest_namespace):
    doctest_namespace.update(ms=ms, np=np, pd=pd)
