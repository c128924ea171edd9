"""Smooths, by= and products as a formula writes them, from the fit to new rows."""

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick, survey
from numpy.testing import assert_allclose

from gibbous import terms

DATA = survey(200)
DATA["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(200) % 40 * 7, unit="D")

#: The term's name, its class, and the names of its effects' index.
SPELLINGS = {
    "s(x, k=6)": ("s_x", terms.Smooth, ["s_x"]),
    "s(day, cyclic=(0, 365.25))": ("s_day", terms.Smooth, ["s_day"]),
    "iid(g)": ("iid_g", terms.RandomIntercept, ["iid_g"]),
    "icar(area, graph=W, by=x)": ("icar_area_by_x", terms.Varying, ["icar_area_by_x"]),
    "rw1(year, by=kind)": ("rw1_year_by_kind", terms.Copies, ["kind", "year"]),
    "s(x, by=z > 2, name='f')": ("f", terms.Copies, ["z > 2", "x"]),
    "gp(east, north, by=C(year))": ("gp_east_north_by_year", terms.Copies, ["year", "east", "north"]),
    "icar(area, graph=W):rw1(year)": ("icar_area:rw1_year", terms.Product, ["area", "year"]),
    "bym2(area, graph=W):iid(year)": ("bym2_area:iid_year", terms.Product, ["area", "year"]),
    "gp(east, north):ar1(year)": ("gp_east_north:ar1_year", terms.Product, ["east", "north", "year"]),
    "s(x, k=5):s(z, k=4)": ("s_x:s_z", terms.Product, ["x", "z"]),
    "leroux(area, W):rw2(year, by=kind)": (
        "leroux_area:rw2_year_by_kind",
        terms.Copies,
        ["kind", "area", "year"],
    ),
}


@pytest.mark.filterwarnings("ignore::gibbous.ParetoWarning")
@pytest.mark.parametrize("text", SPELLINGS)
def test_each_spelling_fits_predicts_and_is_scored(text):
    name, kind, axes = SPELLINGS[text]
    fit = quick(f"count ~ {text}", DATA, "poisson")
    assert type(fit.terms[name]) is kind
    assert fit.effects(name).index.names == axes
    assert_allclose(fit.predict(DATA.iloc[::-1]).loc[DATA.index], fit.predict())
    new = DATA.head(4).assign(year=[2015, 2020, 2024, 2024], kind="new", x=3.0, east=1.5, g="new")
    assert np.isfinite(fit.predict(new, scale="link", by="year")).all(axis=None)
    assert -20 < fit.loo().pointwise["elpd"].mean() < fit.log_likelihood().mean()
    assert len(fit.sensitivity())


def test_a_smooth_leaves_its_line_to_a_fixed_effect():
    alone, beside = (
        quick(f"count ~ {right}", DATA, "poisson", n_iter=1500) for right in ("s(x)", "x + s(x)")
    )
    assert (alone.terms["s_x"].slope is None, beside.terms["s_x"].slope is None) == (False, True)
    first, second = (fit.predict(scale="link") for fit in (alone, beside))
    assert (np.abs(first["mean"] - second["mean"]) < 0.25 * first["sd"]).all()
    assert_allclose(alone.predict_draws(scale="link", exclude="beta").mean(axis=1), 0, atol=1e-9)


def test_far_beyond_its_rows_a_smooth_is_a_line_and_says_so():
    fit = quick("count ~ s(z)", DATA, "poisson")
    with pytest.warns(UserWarning, match=r"2 of 3 rows \(first, row 1\) lie outside the range on which s_z"):
        draws = fit.predict_draws({"z": [3.0, 4.0, 5.0]}, scale="link")
    assert_allclose(np.diff(draws, 2), 0, atol=1e-9)


def test_years_as_a_number_are_not_taken_for_levels_in_silence():
    with pytest.warns(UserWarning, match=r"by=C\(year\)"):
        quick("y ~ icar(area, graph=W, by=year)", DATA)


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("rw1(year):ar1(year):iid(g)", "not a product that can be fitted"),
        ("rsr(area, graph=W):rw1(year)", "no RSR"),
        ("rw1(year, by=x):iid(g, by=z)", "only one of its factors"),
        ("x:rw1(year)", "takes another column as by="),
        ("s(y)", "at least 3 distinct values"),
        ("s(kind)", "numbers or dates"),
        ("s(x, cyclic=True)", "two ends that meet"),
        ("s(x, z)", r"write gp\(a, b\)"),
        ("s(x, bs='cc')", r"cyclic=\(start, end\)"),
        ("te(x, z)", r"s\(a, k=8\):s\(b, k=8\)"),
        ("rw1(year, by=0 * x)", "0 in every row"),
        ("ar1(n, step=0.001):rw1(year, step=0.0002)", "too large to factorise: it has 720054001 effects"),
    ],
)
def test_what_cannot_be_fitted_is_refused(right, message):
    with pytest.raises((ValueError, TypeError), match=message):
        quick(f"y ~ {right}", DATA)


@pytest.mark.parametrize(
    ("right", "times", "texts"),
    [
        ("rw1(t)", DATA["year"], ["2017", "2023"]),
        ("s(t)", DATA["x"], ["0.25", "-1"]),
        ("ar1(t)", DATA["day"], ["2020-01-08", "2020-12-30"]),
        ("s(t)", DATA["day"], ["2020-01-09", "2020-10-31"]),
        ("rw1(t)", DATA["day"].dt.tz_localize("UTC"), ["2020-01-08 00:00Z", "2020-01-15 01:00+01:00"]),
        ("rw1(t)", DATA["day"].dt.to_period("M"), ["2020-03", "2021-01"]),
    ],
)
def test_new_times_may_be_text(right, times, texts):
    fit = quick(f"y ~ {right}", DATA.assign(t=times))
    read = pd.Series([pd.Series([text]).astype(times.dtype)[0] for text in texts])
    assert_allclose(fit.predict({"t": texts}), fit.predict({"t": read}))
    with pytest.raises((ValueError, TypeError), match="01/02/2020"):
        fit.predict({"t": ["01/02/2020"]})
