from datetime import date

import numpy as np
import pandas as pd
import pytest

from metricsdr import InputError
from metricsdr.core.dates import date_days


@pytest.mark.parametrize(
    "labels",
    [
        ["1970-01-31", None, "1970-02-02", "1970-01-31"],
        ["31/01/1970", None, "02/02/1970", "31/01/1970"],
        ["31-Jan-70", None, "02-Feb-70", "31-Jan-70"],
        pd.Categorical(["Jan 31, 1970", None, "Feb 2, 1970", "Jan 31, 1970"]),
        [date(1970, 1, 31), None, date(1970, 2, 2), date(1970, 1, 31)],
        pd.PeriodIndex(["1970-01-31", None, "1970-02-02", "1970-01-31"], freq="D"),
    ],
)
def test_dates_in_any_form(labels):
    np.testing.assert_array_equal(date_days(labels), [30, np.nan, 32, 30])


@pytest.mark.parametrize(
    "labels",
    [
        [1, 2],
        ["2020", "2021"],
        ["20210331"],
        ["2020.12"],
        ["1001-01"],
        ["sub-01"],
        ["May"],
        ["now"],
        ["2021-01-01", "x"],
        [],
    ],
)
def test_other_labels_are_no_dates(labels):
    assert date_days(labels) is None


def test_an_ambiguous_day_and_month_are_refused():
    with pytest.raises(InputError, match="day or the month"):
        date_days(["01/02/2021", "01/03/2021"])
