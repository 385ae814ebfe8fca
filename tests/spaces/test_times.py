import numpy as np
import pandas as pd
import pytest

import metricsdr as ms


def curves(header, **options):
    labels = header.split(",")
    return ms.Curves(pd.DataFrame([np.arange(len(labels))], columns=labels), **options)


@pytest.mark.parametrize(
    ("header", "elapsed"),
    [
        ("2021-01-30,2021-02-01,2021-02-11", [0, 2, 12]),
        ("2021/01/02,2021/01/03,2021/01/09", [0, 1, 7]),
        ("2020-12,2021-01,2021-03", [0, 31, 90]),
        ("30.01.2021,01.02.2021,11.02.2021", [0, 2, 12]),
        ("1/30/21,2/1/21,2/11/21", [0, 2, 12]),
        ("30 Jan 2021,1 Feb 2021,11 Feb 2021", [0, 2, 12]),
        ("0:00,6:00,36:00", [0, 0.25, 1.5]),
        ("-7,-3,0.5", [0, 4, 7.5]),
        ("15,30,45,100", [0, 15, 30, 85]),
        ("h08,h09,h10", [0, 1, 2]),
        ("Jan,Feb,Mar", [0, 1, 2]),
    ],
)
def test_labels_with_one_reading(header, elapsed):
    Y = curves(header)
    assert list(Y.times - Y.times[0]) == elapsed
    assert list(Y.values[0]) == list(range(len(elapsed)))


@pytest.mark.parametrize(
    "header",
    [
        "d-7,d-3,d-1",
        "t.25,t.5,t.75",
        "2020.11,2020.12,2021.01",
        "202011,202012,202101",
        "ms-500,ms0,ms500",
        "day1,day10,day2",
        "22:00,23:00,0:00",
        "01/02/2021,01/03/2021,01/04/2021",
        "age,0,1",
    ],
)
def test_labels_with_several_readings_need_times(header):
    with pytest.raises(ms.InputError, match=header.split(",")[0]):
        curves(header)
    assert list(curves(header, times=[-7, -3, -1]).times) == [-7, -3, -1]


def test_a_long_table_s_dates_may_be_text():
    table = pd.DataFrame({"id": 1, "time": ["2021-03-05", "2021-03-01"], "value": [1, 2]})
    Y = ms.Curves.from_long(table)
    assert (Y.dated, np.ptp(Y.times), list(Y.values[0])) == (True, 4, [2, 1])
