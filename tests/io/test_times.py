"""Times and bins: what is read as it stands, and what is refused until it is declared."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metricsdr as ms


@pytest.fixture(params=["wide", "long"])
def curve(request, save):
    """The arguments that read one curve, whose values count its times in the file's order."""

    def curve(names):
        names = names.split("|")
        if request.param == "wide":
            values = ",".join(map(str, range(len(names))))
            return (save(f"id,{','.join(names)}\na,{values}\n"), "curve", "id"), {}
        rows = "".join(f"a,{name},{k}\n" for k, name in enumerate(names))
        return (save(f"id,t,v\n{rows}"), "curve", "id"), {"value": "v", "time": "t"}

    return curve


@pytest.mark.parametrize(
    ("names", "gaps"),
    [
        ("2021-07-31|2021-08-01|2021-08-15", [1, 14]),
        ("2021/07/31|2021/08/01|2021/08/15", [1, 14]),
        ("31/07/2021|01/08/2021|15/08/2021", [1, 14]),
        ("7/31/21|8/1/21|8/15/21", [1, 14]),
        ("7/31/21 6:00|8/1/21 6:00|8/1/21 18:00", [1, 0.5]),
        ("31.07.2021|1.8.2021|15.08.2021", [1, 14]),
        ("X2021.07.31|X2021.08.01|X2021.08.15", [1, 14]),
        ("31 Jul 2021|1 Aug 2021|15 Aug 2021", [1, 14]),
        ("20210731|20210801|20210815", [1, 14]),
        ("2021-01|2021-02|2021-03", [31, 28]),
        ("Jan 2021|Feb 2021|Mar 2021", [31, 28]),
        ("2021-03-14T00:00-05:00|2021-03-14T07:00-04:00|2021-03-15T05:00Z", [0.25, 0.75]),
        ("2021-03-14 03:30 UTC+02:00|2021-03-14 07:30 UTC+00:00", [0.25]),
        ("01-Jan-70|01-Jan-80", [3652]),
        ("9:00|9:30|12:00", [0.5, 2.5]),
        ("8:00 AM|12:00 PM|1:00 PM", [4, 1]),
        ("0:00|0:30|1:00|2:00|4:00|20:00", [0.5, 0.5, 1, 2, 16]),
        ("0:00|1:00|36:00", [1, 35]),
        ("15|30|45|100", [15, 15, 55]),
        ("100|200|300|400|2400", [100, 100, 100, 2000]),
        ("2019|2020|2022", [1, 2]),
        ("-2|0|0.5", [2, 0.5]),
        ("h00|h01|h12", [1, 11]),
        ("X0.25|X0.5|X2", [0.25, 1.5]),
        ("−300ms|0ms|+50ms", [300, 50]),
        ("day -7|day -2|day -1", [5, 1]),
        ("day-2|day0|day1", [2, 1]),
    ],
)
def test_clear_times_need_no_option(curve, names, gaps):
    arguments, options = curve(names)
    Y = ms.read_response(*arguments, **options)
    assert_allclose(np.diff(Y.times), gaps)
    assert_array_equal(Y.values[0], range(len(gaps) + 1))


@pytest.mark.parametrize(
    ("names", "follow", "answer", "gaps"),
    [
        ("d-7|d-3|d-1", "time_format", None, [4, 2]),
        ("day-1|day-2|day-7", "time_format", "day-{}", [1, 5]),
        ("ms-500|ms-200|ms-100", "time_format", None, [300, 100]),
        ("t.25|t.5|t.75", "time_format", None, [0.25, 0.25]),
        ("t.5|t.25|t.75", "time_format", "t.{}", [20, 50]),
        ("0800|0830|0900", "time_format", None, [0.5, 0.5]),
        ("0100|0200|0400", "time_format", "{}", [100, 200]),
        ("202011|202012|202101", "time_format", None, [30, 31]),
        ("2020.11|2020.12|2021.01", "time_format", None, [30, 31]),
        ("Dec-21|Jan-22|Feb-22", "time_format", None, [31, 31]),
        ("01/02/2024|01/03/2024", "date_order", None, [29]),
        ("01/02/24|01/03/24", "date_order", "mdy", [1]),
        ("22:00|23:30|01:00", "day_starts", None, [1.5, 1.5]),
        ("11:00 PM|12:00 AM|1:30 AM", "day_starts", None, [1, 1.5]),
    ],
)
def test_unclear_times_are_read_once_they_are_declared(
    curve, remedied, names, follow, answer, gaps
):
    arguments, options = curve(names)
    Y = remedied(ms.read_response, *arguments, follow=follow, answer=answer, **options)
    assert_allclose(np.diff(Y.times), gaps)
    assert_array_equal(Y.values[0], range(len(gaps) + 1))


def test_a_declared_night_does_not_depend_on_the_order_of_rows(save):
    path = save("id,t,v\na,0:00,0\na,23:00,23\nb,23:00,23\nb,0:00,0\n")
    for start, values in (("18:00", [23, 0]), ("0:00", [0, 23])):
        Y = ms.read_response(path, "curve", "id", value="v", time="t", day_starts=start)
        assert_array_equal(Y.values, [values] * 2)


def test_names_may_give_only_an_order(save, remedied):
    assert "evenly" in ms.read_response(save("id,pre,post\na,1,2\n"), "curve", "id").notes[0]
    path = save("id,baseline,wk1,wk4\na,1,2,3\n")
    Y = remedied(ms.read_response, path, "curve", "id", follow="time_format", answer="order")
    assert_array_equal(Y.times, [0, 1, 2])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("2021-02-28|2021-02-30", "no one clear form"),
        ("30 Dec|31 Dec|1 Jan", "no one clear form"),
        ("01-Jan-65|01-Jan-75", "century"),
    ],
)
def test_dates_that_must_be_rewritten(curve, names, message):
    arguments, options = curve(names)
    with pytest.raises(ms.InputError, match=message):
        ms.read_response(*arguments, **options)


@pytest.fixture(params=["wide", "long"])
def bins(request, save):
    """The arguments that read a histogram for each bin, with all its mass there."""

    def bins(names):
        names = names.split("|")
        table = pd.DataFrame(np.eye(len(names)), columns=names).rename_axis("id")
        if request.param == "wide":
            return (save(table.to_csv()), "distribution", "id"), {"bins": "header"}
        path = save(table.melt(ignore_index=False).to_csv())
        return (path, "distribution", "id"), {"bins": "variable", "value": "value"}

    return bins


@pytest.mark.parametrize(
    ("names", "ends"),
    [
        ("0|1|5", [1, 5, 9]),
        ("0-4|5-9|20-24|25-29", [5, 10, 25, 30]),
        ("0-5|5-10|20-25|40+", [5, 10, 25, 45]),
        ("0 to 4|5+", [5, 10]),
        ("[5,10)|[0,5)|[11,12)", [10, 5, 12]),
        ("0|1-4|5-9", [1, 5, 10]),
    ],
)
def test_clear_bins_need_no_option(bins, names, ends):
    arguments, options = bins(names)
    assert_allclose(ms.read_response(*arguments, **options).quantiles([1]).ravel(), ends)


@pytest.mark.parametrize(
    ("names", "follow", "answer", "ends"),
    [
        ("500|1k|5k|10k", "bin_edges", [500, 1e3, 5e3, 1e4, 2e4], [1e3, 5e3, 1e4, 2e4]),
        ("up to 10|up to 20", "bin_edges", [0, 10, 20], [10, 20]),
        ("X0.4|X5.9", "bin_edges", [0, 5, 10], [5, 10]),
        ("<1|1-4", "bin_edges", [0, 1, 5], [1, 5]),
        ("0-4|5-Sep", "bin_edges", [0, 5, 10], [5, 10]),
        ("2 days|3 weeks", "bin_edges", [2, 21, 28], [21, 28]),
        ("0-0.9|1-1.9", "bin_edges", [0, 1, 2], [1, 2]),
        ("age_0|age_5", "bin_format", None, [5, 10]),
    ],
)
def test_unclear_bins_are_read_once_they_are_declared(bins, remedied, names, follow, answer, ends):
    arguments, options = bins(names)
    Y = remedied(ms.read_response, *arguments, follow=follow, answer=answer, **options)
    assert_allclose(Y.quantiles([1]).ravel(), ends)


def test_overlapping_bins_are_refused(bins):
    arguments, options = bins("[0,5)|[3,9)")
    with pytest.raises(ms.InputError, match="overlap"):
        ms.read_response(*arguments, **options)


def test_a_bin_without_a_row_is_empty_unless_each_subject_has_its_own(save):
    options = {"bins": "b", "value": "n"}
    Y = ms.read_response(save("id,b,n\na,0,1\nb,5,2\n"), "distribution", "id", **options)
    assert_allclose(Y.quantiles([0.2, 1]), [[1, 5], [6, 10]])
    path = save("id,b,n\na,0,1\na,4,0\nb,0,1\nb,7,0\n")
    assert_allclose(
        ms.read_response(path, "distribution", "id", **options).quantiles(1), [[4], [7]]
    )


def daily(path, **options):
    return ms.read_response(path, "curve", "id", value="v", time="t", **options)


@pytest.fixture
def clock_readings():
    """Hourly over the nights when Berlin's clocks change. Each value is the hour on the clock."""
    starts = pd.to_datetime(["2024-03-29 09:00", "2024-10-25 15:00"]).tz_localize("Europe/Berlin")
    spring, autumn = (pd.date_range(start, periods=96, freq="h") for start in starts)
    stamps = spring.append(autumn)
    return pd.DataFrame({"id": np.repeat(["a", "b"], 96), "t": stamps, "v": stamps.hour})


def test_timestamps_fold_into_the_local_day(save, tmp_path, remedied, clock_readings):
    rows = clock_readings
    rows.to_parquet(tmp_path / "zoned.parquet")
    offsets = save(rows.to_csv(index=False), "offsets.csv")
    naive = save(rows.assign(t=rows.t.dt.tz_localize(None)).to_csv(index=False), "naive.csv")
    utc = save(rows.assign(t=rows.t.dt.tz_convert("UTC")).to_csv(index=False), "utc.csv")
    profiles = [daily(it, day_starts="0:00") for it in (tmp_path / "zoned.parquet", offsets, naive)]
    for Y in (*profiles, remedied(daily, utc, follow="time_zone", day_starts="0:00")):
        assert_array_equal([Y.times, *Y.values], [range(24)] * 3)
    night = daily(offsets, day_starts="18:00")
    assert_array_equal([night.times, night.values[0]], [range(18, 42), np.arange(18, 42) % 24])
    assert_allclose(np.diff(daily(offsets, from_start=True).times), 1 / 24, rtol=1e-4)


def test_drifting_readings_share_a_grid_and_a_gap_costs_only_its_own_day(save):
    starts = pd.to_datetime(["2024-01-01 00:02", "2024-01-02 00:11", "2024-02-07 00:06"])
    stamps = np.concatenate([pd.date_range(it, periods=96, freq="15min") for it in starts])
    rows = pd.DataFrame(
        {"id": np.repeat(list("aab"), 96), "t": stamps, "v": np.repeat([1.0, 3, 5], 96)}
    )
    rows.loc[0, "v"] = np.nan
    Y = daily(save(rows.to_csv(index=False)), day_starts="0:00", drop_missing=True)
    assert_allclose(Y.times, np.arange(96) / 4 + 0.1)
    assert_array_equal(Y.values, [[3] + [2] * 95, [5] * 96])


def test_a_header_of_timestamps_folds_too(save):
    header = ",".join(f"2024-01-{day} {hour}:00" for day in (13, 14) for hour in (10, 20))
    Y = ms.read_response(save(f"id,{header}\na,1,2,3,6\n"), "curve", "id", day_starts="0:00")
    assert (Y.times.tolist(), Y.values.tolist()) == ([10, 20], [[2, 4]])


def test_wear_that_starts_at_different_hours_is_compared_hour_by_hour(remedied):
    folder = Path(__file__).with_name("cases") / "fitbit-daily-profile"
    options = {"value": "StepTotal", "time": "ActivityHour", "follow": "day_starts"}
    Y = remedied(ms.read_response, folder / "hourlySteps.csv", "curve", "Id", **options)
    rows = pd.read_csv(folder / "hourlySteps.csv")
    hours = pd.to_datetime(rows["ActivityHour"], format="%m/%d/%Y %I:%M:%S %p").dt.hour
    assert_allclose(Y.values, rows.pivot_table("StepTotal", "Id", hours))
