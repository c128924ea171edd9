"""Degrees are never taken for distances unasked, and new points in another unit are noticed."""

import numpy as np
import pandas as pd
import pytest

import gibbous
from gibbous import terms

DEGREES = np.array([[79.9, 60], [-79.9, 60], [78, 61], [-78, 59]])


@pytest.mark.parametrize(
    "make", [terms.GP, terms.multiscale_gp, gibbous.spatial_gp, gibbous.spatial_multiscale]
)
@pytest.mark.parametrize(
    "names",
    [
        "lon lat",
        "Longitude Latitude",
        "LONG LAT",
        "lat lng",
        "site_lon site_lat",
        "decimalLongitude decimalLatitude",
    ],
)
def test_columns_named_as_degrees_need_lonlat(make, names):
    coords = pd.DataFrame(DEGREES, columns=names.split())
    with pytest.raises(ValueError, match=r"lonlat=True.*lonlat=False"):
        make(coords)
    make(coords, lonlat=False)


def test_a_formula_needs_lonlat_too():
    data = {"lon": DEGREES[:, 0], "lat": DEGREES[:, 1], "y": [1, 0, 0, 1]}
    with pytest.raises(ValueError, match="lonlat=True"):
        gibbous.glmm("y ~ gp(lon, lat)", data)


@pytest.mark.parametrize(
    ("names", "unit"), [("x y", 1), ("along lateral", 1), ("lon_m lat_m", 1e5), ("scale(lon) scale(lat)", 1)]
)
def test_other_columns_are_a_plane(names, unit):
    assert not terms.GP(pd.DataFrame(unit * DEGREES, columns=names.split())).lonlat


def test_latitude_may_not_come_first():
    with pytest.raises(ValueError, match="longitude comes first"):
        terms.GP(pd.DataFrame(DEGREES, columns=["site_lat", "site_lon"]), lonlat=True)


@pytest.mark.parametrize("origin", [0, 5e3, 5e6])
@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_points_in_another_unit_get_a_warning(origin, factor):
    rng = np.random.default_rng(0)
    sites, new = origin + rng.uniform(0, 1e5, (2, 30, 2))
    term = terms.GP(sites)
    draws = term.draw_prior(2, rng)
    term.predictor(draws, new)
    with pytest.warns(UserWarning, match="same units"):
        term.predictor(draws, factor * new)
