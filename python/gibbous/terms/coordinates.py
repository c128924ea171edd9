"""What a Gaussian process's coordinates mean: degrees or a plane, and whether new ones share their unit."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from gibbous.checks import Floats, as_flag, require_rows, warn_caller

EARTH_RADIUS_KM = 6371.0088
_LONGITUDE = {"lon", "long", "lng", "longitude", "lons", "longitudes", "longitud", "londd", "longdd"}
_LATITUDE = {"lat", "latitude", "lats", "latitudes", "latitud", "latdd"}


def _names(axis: str, words: set[str]) -> bool:
    """Whether a column's name holds one of the words, as "site_lon" and "decimalLongitude" do."""
    return any(word.lower() in words for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", axis))


def in_degrees(lonlat: Any, coords: Floats, axes: list[str], name: str) -> bool:
    """`lonlat`, checked. It may be None only if the columns are not named as degrees are."""
    if lonlat is not None:
        if as_flag(lonlat, "lonlat") and axes and _names(axes[0], _LATITUDE):
            raise ValueError(f"with lonlat, longitude comes first, but the columns of {name} are {axes}")
        return bool(lonlat)
    # A longer name counts only if its values could be degrees, and it is not a call such as scale(lon).
    suspects = [
        axis
        for axis, column in zip(axes, coords.T, strict=False)
        if axis.lower() in _LONGITUDE | _LATITUDE
        or ("(" not in axis and np.abs(column).max(initial=0) <= 360)
    ]
    if all(any(_names(axis, words) for axis in suspects) for words in (_LONGITUDE, _LATITUDE)):
        raise ValueError(
            f"the columns of {name}, {axes}, look like degrees, which are not distances; give lonlat=True "
            "(with two columns, longitude first) for distances on the globe in km, or lonlat=False to take "
            "the numbers as they are"
        )
    return False


def points_of(coords: Floats, lonlat: bool) -> Floats:
    """Points whose straight-line distances are the model's."""
    if not lonlat:
        return coords
    lon, lat = coords.T
    require_rows(np.abs(lon) <= 360, "longitudes (the first column)", "lie within 360 degrees", lon)
    require_rows(np.abs(lat) <= 90, "latitudes (the second column)", "lie within 90 degrees", lat)
    lon, lat = np.radians(np.where(np.abs(lat) == 90, 0, lon % 360)), np.radians(lat)
    directions = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return np.asarray(EARTH_RADIUS_KM * directions)


def warn_of_other_units(points: Floats, sites: Floats, name: str) -> None:
    """Warns if new `points` lie far from the fitted `sites`, or are a shrunken copy of their map."""
    low, high = sites.min(axis=0), sites.max(axis=0)

    def beyond(these: Floats) -> Floats:
        return np.asarray(np.linalg.norm(these - these.clip(low, high), axis=1) / np.linalg.norm(high - low))

    if (far := np.flatnonzero(beyond(points) > 1)).size:
        warn_caller(
            f"{len(far):,} of {len(points):,} points (first, row {far[0]}) lie far outside the extent on "
            f"which {name} was fitted, by up to {beyond(points).max():.3g} times its size; "
            "are they in the same units?"
        )
        return
    # Kilometres given for metres are not far from a map that starts near its origin: they crowd that corner.
    reach = np.abs(points).max(initial=0)
    crowded = 0 < 300 * reach < np.abs(sites).max() and np.ptp(points, axis=0).all()
    if crowded and (np.abs(sites).max(axis=1) <= 2 * reach).sum() < 2 and beyond(1000 * points).max() < 0.5:
        warn_caller(
            f"all {len(points):,} points lie within {reach:.3g} of the origin, a speck beside the extent on "
            f"which {name} was fitted; are they in the same units?"
        )
