"""Plots of smooths, products and copies show the numbers that the tables hold."""

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick
from numpy.testing import assert_allclose
from plot_support import DATA, NOT_MATHEMATICS, PLACES, rendered

import gibbous


def fitted(right):
    return quick(f"count ~ {right}", DATA, "poisson")


@pytest.mark.parametrize(
    ("right", "last"),
    [
        ("s(x, name='f')", {}),
        ("s(x, by=z, name='f')", {"z": 1}),
        ("s(x, by=kind, name='f')", {"kind": "w"}),
        ("s(x, k=5, name='f'):iid(kind)", {"kind": "w"}),
    ],
)
def test_a_smooths_curve_is_its_prediction(right, last):
    fit = fitted(right)
    ax = rendered(fit.plot_smooth("f"))
    x, y = [line for line in ax.lines if len(line.get_xdata()) > 100][-1].get_data()
    expected = fit.predict(pd.DataFrame({"x": x, **last}), scale="link", exclude="beta")
    assert_allclose(y, expected["mean"], atol=1e-10)
    assert ax.get_xlabel() == "x"
    assert_allclose([mark[0, 0] for mark in ax.collections[-1].get_segments()], np.sort(DATA["x"]))


def test_two_smooths_make_a_surface():
    fit = fitted("s(x, k=5):s(z, k=4)")
    ax = rendered(fit.plot_smooth("s_x:s_z"))
    corner = fit.predict({"x": [DATA["x"].max()], "z": [DATA["z"].min()]}, scale="link", exclude="beta")
    assert ax.collections[0].get_array()[0, -1] == pytest.approx(corner["mean"].item())
    assert len(fitted("s(x, k=5):s(z, k=4, by=kind)").plot_smooth("s_x:s_z_by_kind", exponentiate=True)) == 3


def test_many_smooths_are_drawn_without_bands():
    ax = rendered(fitted("s(x, k=4, by=C(n))").plot_smooth("s_x_by_n"))
    assert [len(own.get_segments()) for own in ax.collections] == [DATA["n"].nunique()]


@pytest.mark.parametrize("right", ["icar(area, W):rw1(year, name='f')", "ar1(year):bym2(area, W, name='f')"])
def test_a_product_has_a_map_for_each_time_and_a_trend_for_each_area(right):
    fit = fitted(right)
    means = fit.effects("f")["mean"].unstack("year")
    maps = fit.plot_map("f", PLACES, on="name")
    assert [ax.get_title() for ax in maps] == [str(year) for year in range(2016, 2023)]
    assert len({ax.collections[0].get_clim() for ax in maps}) == 1
    assert_allclose(maps[2].collections[0].get_array(), means.loc[PLACES["name"], 2018])
    ax = rendered(fit.plot_trends("f", "b"))
    assert_allclose([line[:, 1] for line in ax.collections[0].get_segments()], means)
    assert_allclose(ax.lines[0].get_ydata(), means.loc["b"])
    assert ax.get_xlabel() == rendered(fit.plot_time("f")).get_xlabel() == "year"


def test_the_time_axis_is_named_for_its_own_column():
    assert fitted("iid(I((x > 0) & (z > 2))):rw1(year, name='f')").plot_time("f").get_xlabel() == "year"


def test_sites_by_time_and_level():
    fit = fitted("gp(east, north):ar1(year, by=z > 2, name='f')")
    assert len(fit.plot_map("f")) == 14
    assert rendered(fit.plot_trends("f", exponentiate=True)).get_yscale() == "log"


def test_trends_of_predictions():
    fit = fitted("(1 | g) + rw1(year, by=g)")
    table = fit.predict(by=["g", "year"])
    ax = rendered(gibbous.plot_trends(table, [NOT_MATHEMATICS, "q"], label=NOT_MATHEMATICS))
    assert_allclose(np.vstack(ax.collections[0].get_segments())[:, 1], table["mean"])
    for call, message in [
        (lambda: gibbous.plot_trends(table, "zz"), "zz"),
        (lambda: gibbous.plot_trends(fit.predict()), "indexed by area and then time"),
        (lambda: fit.plot_trends("g"), "not a time by something else"),
        (lambda: fit.plot_smooth("rw1_year_by_g"), "holds no smooth"),
        (lambda: fit.effects("g", part="structured"), "only a bym2 term"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_bym2s_parts_add_up_on_the_map():
    fit = fitted("bym2(area, graph=W)")
    whole, *parts = (
        fit.plot_map("bym2_area", PLACES, on="name", part=part).collections[0].get_array()
        for part in (None, "structured", "unstructured")
    )
    assert_allclose(whole, sum(parts), atol=1e-12)
