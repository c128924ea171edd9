import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from gibbous import datasets, tulpa_gibbs
from gibbous.checks import as_floats, as_positions
from gibbous.tables import Table


@pytest.mark.parametrize(
    "values",
    [
        [1, 0, 1],
        np.array([True, False, True]),
        np.array([1, 9, 0, 9, 1], np.float32)[::2],
        pd.array([1, 0, 1], "Int64"),
        pd.Series([1, 0, 1], index=[2, 2, 0], dtype="category"),
        pl.Series([1, 0, 1]),
        np.array([[1], [0], [1]]),
    ],
)
def test_every_numeric_type_gives_the_same_floats(values):
    np.testing.assert_array_equal(as_floats(values, "y"), np.array([1.0, 0.0, 1.0]), strict=True)


@pytest.mark.parametrize(
    "values",
    [[1, None], pd.array([True, None], "boolean"), pl.Series([1, None]), np.ma.array([1, 2], mask=[0, 1])],
)
def test_every_kind_of_missing_value_is_found(values):
    with pytest.raises(ValueError, match=r"x must be finite.*row 1 "):
        as_floats(values, "x")


@pytest.mark.parametrize("values", [["1", "."], pd.Series(["<1"]), [1j], None, [[1], [1, 2]], {1: 2}])
def test_other_things_are_not_numbers(values):
    with pytest.raises(TypeError, match="x must be an array of numbers"):
        as_floats(values, "x")


def fit_arrays(family, y, trials=None, offset=None):
    return tulpa_gibbs(y, trials, np.ones((len(y), 1)), None, 0, family, offset=offset)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("poisson", [1, 2.5]), r"whole numbers, but row 1 .* 2\.5"),
        (("poisson", [-1, 2]), "negative, but row 0"),
        (("poisson", [1, np.nan]), "missing, but row 1"),
        (("binomial", [1, 7], [5, 5]), "not exceed n_trials, but row 1"),
        (("binomial", [1, 2]), "0 or 1"),
        (("binomial", [1, 2], [3]), "trials has length 1"),
        (("poisson", [1, 2], [3, 3]), "offset"),
        (("poisson", [0, 2], None, [-np.inf, -np.inf]), "exposure is 0.*row 1"),
        (("poisson", []), "at least one row"),
        (("binomal", [1]), "Did you mean 'binomial'"),
    ],
)
def test_impossible_responses(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit_arrays(*arguments)


def test_positions_are_one_based():
    assert as_positions([1, 3.0], "group", 3).tolist() == [0, 2]
    with pytest.raises(ValueError, match="1-based"):
        as_positions([1, 0], "group", 3)
    with pytest.raises(ValueError, match="from 1 to 3, but row 1"):
        as_positions([1, 4], "group", 3)


def test_pandas_and_polars_read_alike():
    columns = {
        "whole": [1, 2],
        "gap": [1, None],
        "flag": [True, False],
        "some text": ["a", None],
        "day": [datetime.date(2020, 1, 1), datetime.date(2020, 2, 1)],
    }
    nullable = pd.DataFrame(columns, index=[5, 5]).convert_dtypes()
    first, second = (Table(data).frame(columns) for data in (nullable, pl.DataFrame(columns)))
    pd.testing.assert_frame_equal(first.drop(columns="day"), second.drop(columns="day"))
    assert (first["day"] == second["day"]).all()
    assert [dtype.kind for dtype in first.dtypes] == ["i", "f", "b", "O", "M"]


def test_table_errors():
    with pytest.raises(ValueError, match="Did you mean 'deaths'"):
        Table(datasets.nc_sids())["death"]
    with pytest.raises(ValueError, match=r"'sex'.*row 3"):
        Table(datasets.penguins()).complete("sex")
    with pytest.raises(TypeError, match="lazy"):
        Table(pl.LazyFrame({"a": [1]}))


def test_the_thirty_mile_graph_leaves_two_islands():
    counties = set(datasets.nc_sids()["county"])
    assert set(datasets.nc_sids_edges().to_numpy().ravel()) == counties
    assert counties - set(datasets.nc_sids_edges("30mi").to_numpy().ravel()) == {"Dare", "Hyde"}
