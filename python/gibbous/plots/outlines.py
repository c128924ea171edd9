"""Draws the polygons of a GeoJSON FeatureCollection, with matplotlib alone."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gibbous.checks import Floats, one_of


def is_geojson(shapes: Any) -> bool:
    return isinstance(shapes, Mapping) and "features" in shapes


def feature_ids(shapes: Mapping[str, Any], on: str | None) -> list[Any]:
    """Each feature's property `on`, or without that its own "id"."""
    features = shapes["features"]
    properties = [feature.get("properties") or {} for feature in features]
    names = list(dict.fromkeys(name for own in properties for name in own))
    if on is not None:
        one_of(on, "property for on=", names)
        return [own.get(on) for own in properties]
    if not features or any("id" not in feature for feature in features):
        raise ValueError(f"the features of shapes have no id; name one of their properties {names} with on=")
    return [feature["id"] for feature in features]


def draw_features(ax: Any, shapes: Mapping[str, Any], **style: Any) -> Any:
    """Adds one patch for each feature, and returns their collection."""
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path

    paths = [
        Path.make_compound_path(*(Path(ring, closed=True) for ring in _rings(feature, position)))
        for position, feature in enumerate(shapes["features"])
    ]
    patches = ax.add_collection(PathCollection(paths, **style))
    ax.autoscale_view()
    box = ax.dataLim
    in_degrees = max(-box.x0, box.x1) <= 360 and max(-box.y0, box.y1) <= 90
    ax.set_aspect(1 / np.cos(np.radians((box.y0 + box.y1) / 2)) if in_degrees else 1)
    return patches


def _rings(feature: Mapping[str, Any], position: int) -> list[Floats]:
    """Outer rings run anticlockwise and holes clockwise, which is how matplotlib tells them apart."""
    geometry = feature.get("geometry") or {}
    if (kind := geometry.get("type")) not in ("Polygon", "MultiPolygon"):
        raise ValueError(f"shapes must hold polygons, but feature {position} (counting from 0) has {kind}")
    rings = []
    for polygon in [geometry["coordinates"]] if kind == "Polygon" else geometry["coordinates"]:
        for number, points in enumerate(polygon):
            ring = np.asarray(points, dtype=float)[:, :2]
            x, y = (ring - ring[0]).T
            is_anticlockwise = x[:-1] @ y[1:] > x[1:] @ y[:-1]
            rings.append(ring if is_anticlockwise == (number == 0) else ring[::-1])
    return rings
