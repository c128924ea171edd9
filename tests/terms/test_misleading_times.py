"""Times that are not the grid they seem are read rightly or refused, and ordinary gaps are not refused."""

import numpy as np
import pandas as pd
import pytest

import gibbous
from gibbous import terms

MONTHS = pd.date_range("2019-01-01", periods=48, freq="MS")
WEEKS = pd.date_range("2019-01-07", periods=110, freq="7D")
DAYS = pd.date_range("2023-01-02", periods=98)
WEEKDAYS = DAYS[DAYS.day_of_week < 5]
HOURS = pd.date_range("2023-03-20", "2023-11-05", freq="h", tz="Europe/Berlin")
MIDNIGHTS = HOURS[HOURS.hour == 0]


def coded(dates, pattern):
    return dates.strftime(pattern).astype(float if "." in pattern else np.int64)


def one_late(dates):
    return dates + pd.to_timedelta(1 * (np.arange(len(dates)) == 20), "D")


@pytest.mark.parametrize("make", [terms.RW1, terms.RW2, terms.AR1, terms.Seasonal])
@pytest.mark.parametrize(
    ("times", "code"),
    [
        ([201912, 202001], "YYYYMM"),
        (coded(MONTHS, "%Y%m").astype(float), "YYYYMM"),
        (coded(MONTHS[::3], "%Y%m"), "YYYYMM"),
        (coded(WEEKS, "%G%V"), "YYYYWW"),
        (10 * MONTHS.year + MONTHS.quarter, "YYYYQ"),
        (coded(WEEKS, "%Y%j"), "YYYYDDD"),
        (coded(DAYS, "%Y%m%d"), "YYYYMMDD"),
        (coded(MONTHS, "%Y%m%d"), "YYYYMMDD"),
        (coded(HOURS[:50], "%Y%m%d%H"), "YYYYMMDDHH"),
        (coded(MONTHS, "%Y.%m"), "YYYY.MM"),
        (coded(WEEKS, "%G.%V"), "YYYY.WW"),
        (MONTHS.year + MONTHS.quarter / 10, "YYYY.Q"),
    ],
)
def test_dates_written_as_numbers_are_refused(make, times, code):
    with pytest.raises(ValueError, match=f"written as {code} .*step=1"):
        make(times)


@pytest.mark.parametrize(
    "times",
    [
        np.arange(19_000, 19_400),
        np.arange(19_001, 19_400, 10),
        np.arange(201_890, 202_010),
        1_800_000_000 + 3600 * np.arange(50),
        [20190701, 20200701, 20230701],
        2019 + np.arange(12) / 4,
        2019 + np.array([0.25, 0.5, 1.25, 1.5, 2.25, 2.5, 3.25, 3.5]),
        (2019 + np.arange(30) / 12).round(2) // 0.01,
    ],
)
def test_plain_numbers_are_not_taken_for_dates(times):
    assert terms.RW1(times).labels[[0, -1]].tolist() == pytest.approx([times[0], times[-1]], rel=1e-12)


def test_a_given_step_settles_what_numbers_are():
    term = terms.RW1([201912, 202001], step=1)
    assert term.grid.locate([201950, 202002]).tolist() == [38, 90]


def test_codes_of_one_year_do_not_forecast_across_its_end():
    grid = terms.RW1(np.arange(201901, 201911)).grid
    assert grid.locate([201912]).tolist() == [11]
    with pytest.raises(ValueError, match="YYYYMM"):
        grid.locate([202001])


DOUBTFUL = {
    "a month's date a day late": (one_late(MONTHS), 12),
    "a week's date a day late": (one_late(WEEKS), 52),
    "every other day, one late": (one_late(DAYS[::2]), 5),
    "first working days": (pd.date_range("2019-01-01", periods=48, freq="BMS"), 12),
    "twice a month": (pd.date_range("2019-01-01", periods=48, freq="SMS"), 24),
    "months as daily periods": (MONTHS.to_period("D"), 12),
    "months as day numbers": ((MONTHS - MONTHS[0]).days, 12),
    "months as YYMM": (coded(MONTHS, "%y%m"), 12),
    "weekdays": (WEEKDAYS, 5),
    "three weeks of weekdays": (WEEKDAYS[:15], 5),
    "weekdays less holidays": (WEEKDAYS.delete([8, 31, 50]), 5),
    "working months": (WEEKDAYS, 20),
    "weekdays as periods": (WEEKDAYS.to_period("D"), 5),
    "weekdays as day numbers": (WEEKDAYS.day_of_year, 5),
    "no Sundays": (DAYS[DAYS.day_of_week < 6], 6),
    "opening hours": (HOURS[(HOURS.hour >= 6) & (HOURS.hour < 22)], 16),
    "school months": (MONTHS[~MONTHS.month.isin([7, 8])], 10),
    "local midnights in UTC": (MIDNIGHTS.tz_convert("UTC"), 7),
    "the same without a zone": (MIDNIGHTS.tz_convert(None), 7),
    "quarters, with a period in months": (MONTHS[::3], 12),
    "every third hour, with a period in hours": (np.arange(0, 24, 3), 24),
    "every other category": (pd.Categorical(list("ace"), list("abcdef"), ordered=True), 6),
}


@pytest.mark.parametrize(("times", "period"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_season_is_not_laid_on_a_doubtful_step(times, period):
    with pytest.raises(ValueError, match=r"in doubt.*in steps of .*step="):
        terms.Seasonal(times, period)
    with pytest.raises(ValueError, match="in doubt"):
        gibbous.temporal_multiscale(times, seasonal=period)


SIX_HOURLY = HOURS[HOURS.hour % 6 == 0]
SUMMERS = MONTHS[MONTHS.month.isin([6, 7, 8])]
#: The times, the period, the step, and what must decide the season.
SOUND = {
    "hours through both changes of the clocks": (HOURS, 24, None, HOURS.hour),
    "hours of the week": (HOURS, 168, "h", 24 * HOURS.day_of_week + HOURS.hour),
    "four times a day": (SIX_HOURLY, 4, None, SIX_HOURLY.hour // 6),
    "local midnights": (MIDNIGHTS, 7, None, MIDNIGHTS.day_of_week),
    "weekdays in a week of seven": (WEEKDAYS, 7, None, WEEKDAYS.day_of_week),
    "weekdays in a week of five": (WEEKDAYS, 5, "B", WEEKDAYS.day_of_week),
    "summers only": (SUMMERS, 12, None, SUMMERS.month - 6),
    "quarters": (MONTHS[::3], 4, None, MONTHS[::3].quarter - 1),
    "quarters in a year of months": (MONTHS[::3], 12, "MS", MONTHS[::3].month - 1),
    "few numbers, with their step": ([0, 7, 30, 31], 12, 1, [0, 7, 6, 7]),
}


@pytest.mark.parametrize(("times", "period", "step", "season"), SOUND.values(), ids=SOUND)
def test_seasons_follow_the_calendar_and_the_local_clock(times, period, step, season):
    draws = np.arange(-1.0, period)[None]  # a scale, then each season's own number
    term = terms.Seasonal(times, period, step)
    new = times.tz_convert("Asia/Tokyo") if getattr(times, "tz", None) else times
    for predictor in (term.predictor(draws), term.predictor(draws, new)):
        assert predictor(slice(None))[0].tolist() == list(season)


def test_times_missing_at_random_leave_the_step_sure():
    rng = np.random.default_rng(0)
    for share in (0.05, 0.15, 0.25):
        for _ in range(30):
            assert terms.Seasonal(np.flatnonzero(rng.random(72) > share), 12).grid.step == 1


def test_a_trend_takes_the_evener_of_clock_and_elapsed_time():
    for times in (HOURS, SIX_HOURLY, HOURS[::6], MIDNIGHTS):
        grid = terms.RW1(times).grid
        assert grid.positions.tolist() == list(range(len(times)))
        assert grid.labels.tolist() == times.tolist()
    assert terms.RW1(SIX_HOURLY[:8]).grid.locate(SIX_HOURLY[400:401]).tolist() == [400]


def test_working_days_go_on_over_the_weekend():
    grid = terms.AR1(WEEKDAYS[:10], step="B").grid
    assert grid.labels.tolist() == WEEKDAYS[:10].tolist()
    assert grid.locate(WEEKDAYS[10:11]).tolist() == [10]
    assert str(grid).endswith("steps of 1 weekday")
    with pytest.raises(ValueError, match="Monday to Friday"):
        grid.locate(DAYS[5:6])
