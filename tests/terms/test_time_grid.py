"""Times of every kind land on the grid that a user would draw."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from glmm_support import quick

import gibbous
from gibbous import terms
from gibbous.terms.time_grid import TimeGrid

SIZES = ["XS", "S", "M", "L", "XL", "XXL", "huge"]
#: Seven successive times of each kind.
SERIES = {
    "years": np.arange(2018, 2025),
    "float years": np.arange(2018.0, 2025),
    "fives": np.arange(-10, 25, 5),
    "tenths": np.arange(7) * 0.1,
    "decimal months": (1969 + np.arange(7) / 12).round(3),
    "nanoseconds": 1_700_000_000 * 10**9 + np.arange(7),
    "month starts": pd.date_range("2019-11-01", periods=7, freq="MS"),
    "month ends": pd.date_range("2019-11-30", periods=7, freq="ME"),
    "mid-months": pd.date_range("2019-11-01", periods=7, freq="MS") + pd.Timedelta("14D 12h"),
    "quarters": pd.date_range("2019-10-01", periods=7, freq="QS"),
    "year ends": pd.date_range("2019-12-31", periods=7, freq="YE"),
    "weeks": pd.date_range("2020-02-09", periods=7, freq="W"),
    "days into summer time": pd.date_range("2020-03-27", periods=7, freq="D", tz="Europe/Oslo"),
    "hours out of summer time": pd.date_range("2020-10-25", periods=7, freq="h", tz="Europe/Oslo"),
    "periods": pd.period_range("2019-11", periods=7, freq="M"),
    "categories": pd.Categorical(SIZES, SIZES, ordered=True),
}


@pytest.mark.parametrize("times", SERIES.values(), ids=SERIES)
def test_gaps_are_filled_and_the_grid_goes_on(times):
    grid = TimeGrid(times[[5, 1, 2, 2]], None, "t")
    assert grid.size == 5
    assert grid.locate(times).tolist() == [-1, 0, 1, 2, 3, 4, 5]
    if times.dtype.kind == "f":
        assert grid.labels.tolist() == pytest.approx(times[1:6].tolist(), abs=1e-3)
    else:
        assert grid.labels.tolist() == times[1:6].tolist()
    assert str(grid).startswith("5 times from")


@pytest.mark.parametrize("times", SERIES.values(), ids=SERIES)
def test_a_saved_fit_keeps_its_grid(times, tmp_path):
    data = pd.DataFrame({"y": [0, 1, 1, 0, 1, 0, 1], "t": times})
    fit = quick("y ~ rw1(t)", data[:5])
    fit.save(tmp_path / "fit")
    assert gibbous.load(tmp_path / "fit").predict(data).equals(fit.predict(data))


def test_other_containers_of_dates():
    dates = [datetime.date(2020, month, 1) for month in (1, 2, 5)]
    for column in (dates, pl.Series(dates), np.array(dates, "datetime64[D]"), pd.Categorical(dates)):
        assert TimeGrid(column, None, "t").locate(dates).tolist() == [0, 1, 4]


def test_the_step_is_the_greatest_common_divisor_unless_given():
    assert TimeGrid([0, 4, 10], None, "t").size == TimeGrid([0, 0.4, 1.0], None, "t").size == 6
    assert TimeGrid([0, 4, 10], 1, "t").labels.tolist() == list(range(11))
    assert TimeGrid([0, 0.5, 100.3], None, "t").step == pytest.approx(0.1)
    assert TimeGrid([0, 1], 0.25, "t").size == 5
    dates = pd.to_datetime(["2021-01-01", "2021-04-01"])
    assert [TimeGrid(dates, step, "t").size for step in (None, "MS", "D", pd.Timedelta("30D"))] == [
        2,
        4,
        91,
        4,
    ]


@pytest.mark.parametrize(
    ("times", "step", "message"),
    [
        ([1, np.nan, 3], None, "missing, but row 1"),
        ([1, np.inf, 3], None, "finite.*row 1"),
        ([0, 1, 10**12], None, "limit is 5,000,000"),
        ([-(2**63), 0, 2**63 - 1], None, "too long"),
        ([0, 1, np.pi, np.e, np.sqrt(50)], None, "regular grid"),
        ([0, 3, 4], 2, "lie on the grid.*row 1"),
        ([0, 3, 4], 0, "positive"),
        ([5, 5], None, "at least 2 times"),
        ([], None, "at least one row"),
        (SERIES["weeks"], "MS", "share a day of the month"),
        (SERIES["weeks"], 7, "such as '7D'"),
    ],
)
def test_bad_times(times, step, message):
    with pytest.raises(ValueError, match=message):
        terms.RW1(times, step)


def test_text_is_not_guessed_at():
    with pytest.raises(TypeError, match=r"'01/02/2020'.*pd.to_datetime"):
        terms.RW1(["01/02/2020", "02/02/2020"])


@pytest.mark.parametrize(
    ("fitted", "asked", "error"),
    [
        (SERIES["years"], [2020.5], ValueError),
        (SERIES["fives"], [7], ValueError),
        (SERIES["years"], [1e300], ValueError),
        (SERIES["month starts"], pd.to_datetime(["2020-01-15"]), ValueError),
        (SERIES["categories"], ["tiny"], ValueError),
        (SERIES["month starts"], [2020], TypeError),
        (SERIES["periods"], pd.period_range("2020", periods=1, freq="Y"), TypeError),
        (SERIES["weeks"], SERIES["days into summer time"], TypeError),
    ],
)
def test_new_times_must_lie_on_the_grid(fitted, asked, error):
    with pytest.raises(error, match="when"):
        TimeGrid(fitted, None, "when").locate(asked)
