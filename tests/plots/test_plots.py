import numpy as np
import pandas as pd
import pytest
from glmm_support import quick
from matplotlib import pyplot
from plot_support import DATA, NOT_MATHEMATICS, PLACES, rendered
from scipy import stats

import gibbous


@pytest.fixture(scope="module")
def fit():
    return quick("count ~ x + (1 | g) + icar(area, graph=W) + rw1(year) + gp(east, north)", DATA, "poisson")


def test_trace_has_a_line_for_each_chain(fit):
    path = rendered(fit.plot_trace(["x", f"g[{NOT_MATHEMATICS}]"])[0, 0])
    np.testing.assert_array_equal(np.concatenate([line.get_ydata() for line in path.lines]), fit["x"])


def test_forest_is_in_order_of_size(fit):
    np.testing.assert_allclose(
        rendered(fit.plot_forest("g")).lines[-1].get_xdata(), sorted(fit.effects("g")["mean"])
    )
    np.testing.assert_allclose(rendered(fit.plot_forest()).lines[-1].get_xdata(), fit.coef())


def test_band_covers_the_gaps(fit):
    assert list(rendered(fit.plot_time("rw1_year")).lines[0].get_xdata()) == list(range(2016, 2023))


def test_maps_join_by_id(fit):
    points = rendered(fit.plot_map("icar_area", PLACES, on="name")).collections[0]
    np.testing.assert_allclose(points.get_array(), fit.effects("icar_area").loc[PLACES["name"], "mean"])
    raster = rendered(fit.plot_map("gp_east_north", value="sd")).images[0].get_array()
    np.testing.assert_allclose(raster, fit.effects("gp_east_north")["sd"].unstack("east").sort_index())
    with pytest.raises(ValueError, match="lacks 'island'"):
        fit.plot_map("icar_area", PLACES[1:], on="name")
    with pytest.raises(ValueError, match="need shapes"):
        fit.plot_map("icar_area")


def test_polygons_are_coloured_by_their_values():
    geopandas = pytest.importorskip("geopandas")
    shapes = geopandas.GeoDataFrame(
        PLACES, geometry=geopandas.points_from_xy(PLACES["east"], PLACES["north"]).buffer(0.4)
    )
    ax = rendered(gibbous.plot_map(pd.Series([1.0, 2, 3, 4], index=list("abcd")), shapes, on="name"))
    assert ax.collections[0].get_array().tolist() == [4, 3, 2, 1]


def square(west, size):
    return [[west, 0], [west + size, 0], [west + size, size], [west, size], [west, 0]]


def test_geojson_is_drawn_with_its_holes_and_islands():
    hole = (np.array(square(1, 1)) + np.array([0, 1])).tolist()  # it runs the same way as the outer ring
    geometries = {
        "a": {"type": "Polygon", "coordinates": [square(0, 3), hole]},
        "b": {"type": "MultiPolygon", "coordinates": [[square(4, 1)], [square(6, 1)[::-1]]]},
        "c": {"type": "Polygon", "coordinates": [square(8, 1)]},
    }
    shapes = {"features": [{"properties": {"name": k}, "geometry": own} for k, own in geometries.items()]}
    values = pd.Series({"b": 3.0, "a": 2.0})
    ax = gibbous.plot_map(values, shapes, on="name", cmap="winter")
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3]
    places = ax.transData.transform([(0.5, 0.5), (1.5, 1.5), (4.5, 0.5), (6.5, 0.5), (8.5, 0.5)]).astype(int)
    blue, white, green, grey = [0, 0, 255], [255] * 3, [0, 255, 127], [204] * 3
    assert np.allclose([pixels[y, x] for x, y in places], [blue, white, green, green, grey], atol=1)

    with pytest.raises(ValueError, match=r"properties \['name'\] with on="):
        gibbous.plot_map(values, shapes)
    shapes["features"][2]["geometry"] = None
    with pytest.raises(ValueError, match="feature 2"):
        gibbous.plot_map(values, shapes, on="name")


def test_the_counties_have_outlines():
    counties, shapes = gibbous.datasets.nc_sids(), gibbous.datasets.nc_sids_shapes()
    ax = rendered(gibbous.plot_map(counties.set_index("county")["births"][::-1], shapes))
    assert ax.collections[0].get_array().tolist() == counties["births"].tolist()
    assert ax.get_aspect() == pytest.approx(1 / np.cos(np.radians(35.2)), rel=0.01)


@pytest.mark.parametrize(
    ("values", "options", "ends", "centre"),
    [
        ([0.5, 0.9, 1.2, 4], {}, (0.25, 4), 1),
        ([0.5, 0.9, 1.2, 4], {"limits": (0.5, 8)}, (0.5, 8), 1),
        ([1.5, 2, 3, 4], {"ratio": True}, (0.25, 4), 1),
        ([-1, 0, 1, 3], {}, (-3, 3), 0),
        ([-1, 0, 1, 3], {"limits": (-1, 2)}, (-1, 2), 0),
        ([0.5, 0.9, 1.2, 4], {"ratio": False}, (0.5, 4), None),
    ],
)
def test_colours_diverge_from_no_effect(values, options, ends, centre):
    ax = rendered(gibbous.plot_map(pd.Series(values, list("abcd")), PLACES, on="name", **options))
    dots = ax.collections[0]
    assert dots.get_clim() == pytest.approx(ends)
    if centre is None:
        assert dots.get_cmap().name == "viridis"
    else:
        assert dots.to_rgba(float(centre)) == pytest.approx(pyplot.get_cmap("RdBu_r")(0.5), abs=0.02)


def test_facets_share_one_scale():
    index = pd.MultiIndex.from_product([list("abcd"), [NOT_MATHEMATICS, "later"]], names=["area", "when"])
    values = pd.Series(np.arange(2.0, 10), index)
    for given, options in [(values, {"facet": "when"}), (values.unstack(), {})]:
        first, second = gibbous.plot_map(given, PLACES, on="name", cmap="magma", **options)
        assert rendered(second).collections[0].get_array().compressed().tolist() == [9, 7, 5, 3]
        assert (first.collections[0].get_clim(), second.get_title()) == ((2, 9), "later")
        assert first.collections[0].get_cmap().name == "magma"
    with pytest.raises(ValueError, match="name one with facet="):
        gibbous.plot_map(values, PLACES, on="name")
    with pytest.raises(ValueError, match="be positive to be drawn as ratios"):
        gibbous.plot_map(values - 5, PLACES, on="name", facet="when", ratio=True)


def test_time_has_labelled_axes_a_rug_and_a_ratio_scale(fit):
    ax = rendered(fit.plot_time("rw1_year"))
    assert (ax.get_xlabel(), ax.child_axes[0].get_ylabel()) == ("year", "ratio")
    np.testing.assert_allclose(ax.child_axes[0].get_ylim(), np.exp(ax.get_ylim()))
    assert [mark[0, 0] for mark in ax.collections[-1].get_segments()] == [2016, 2017, 2018, 2019, 2022]
    ax = rendered(fit.plot_time("rw1_year", exponentiate=True))
    assert ax.get_yscale() == "log"
    np.testing.assert_allclose(ax.lines[0].get_ydata(), np.exp(fit.effect_draws("rw1_year")).median())
    with pytest.raises(ValueError, match="no single axis"):
        fit.plot_time("gp_east_north")


def test_curves_and_contrasts_show_their_tables(fit):
    ax = rendered(fit.plot_curve("x", [1, -1, 0], by="g", reference=0, ratio=True))
    table = fit.curve("x", [-1, 0, 1], by="g", reference=0, ratio=True)
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines[:8]], table["median"].unstack())
    assert len(ax.get_legend().texts) == 8
    np.testing.assert_allclose(rendered(fit.plot_curve("g")).lines[0].get_ydata(), fit.curve("g")["mean"])
    ax = rendered(fit.plot_contrast("g", NOT_MATHEMATICS, "q", by="year"))
    np.testing.assert_allclose(
        ax.lines[-1].get_xdata(), fit.contrast("g", NOT_MATHEMATICS, "q", by="year")["mean"]
    )


def test_one_figure_holds_all_checks(fit):
    check = fit.check(["x", "g"], alpha=0.05)
    panels = check.plot()
    assert [ax.get_title("left").split(" (")[0] for ax in panels] == [
        "quantile residuals",
        *check.table.index,
    ]
    assert rendered(panels[0]).figure is panels[-1].figure


def test_a_rootogram_has_bins_of_one_width():
    counts = np.random.default_rng(0).negative_binomial(2, 0.01, 2000)
    bars = rendered(quick("y ~ 1", {"y": counts}, "neg_binomial_2").plot_predictive_check()).patches
    centres, heights = np.array([(bar.get_center()[0], bar.get_height()) for bar in bars]).T
    width = centres[1] - centres[0]
    np.testing.assert_allclose(np.diff(centres[:-1]), width)
    assert (
        heights[:-1].tolist()
        == np.bincount((counts // width).astype(int), minlength=99)[: len(bars) - 1].tolist()
    )
    assert heights.sum() == 2000


def test_a_right_model_with_many_effects_is_calibrated():
    rng = np.random.default_rng(0)
    g = np.arange(3000) // 4
    fit = quick("y ~ (1 | g)", {"g": g, "y": rng.logistic(size=3000) < rng.normal(size=750)[g]}, n_iter=300)
    chances, shares = rendered(fit.plot_predictive_check()).lines[-1].get_data()
    assert np.ptp(chances) > 0.5
    np.testing.assert_allclose(shares, chances, atol=0.03)


@pytest.mark.parametrize("family", ["gaussian", "gamma"])
def test_densities_are_kernel_estimates(family):
    y = np.random.default_rng(0).gamma(9, size=500)
    points, density = rendered(quick("y ~ 1", {"y": y}, family).plot_predictive_check()).lines[0].get_data()
    y, points = (np.log(y), np.log(points)) if family == "gamma" else (y, points)
    expected = stats.gaussian_kde(y, 0.9 * min(1, stats.iqr(y) / 1.34 / y.std()) * 500**-0.2)(points)
    np.testing.assert_allclose(density, expected, atol=0.01 * expected.max())


def test_predictive_check_counts_every_row(fit):
    assert sum(bar.get_height() for bar in rendered(fit.plot_predictive_check()).patches) == len(DATA)
