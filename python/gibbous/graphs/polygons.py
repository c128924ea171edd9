"""Finds which polygons touch, with shapely."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import as_number, one_of, require_rows
from gibbous.graphs.edges import Links, require_sparse
from gibbous.labels import as_ids

#: The default tolerance, as a share of the largest coordinate: above rounding, and 1 cm at most on a map.
_ROUNDING = 1e-9


def links_of_polygons(shapes: Any, ids: Any, contiguity: str, tolerance: float | None) -> Links:
    one_of(contiguity, "contiguity", ("queen", "rook"))
    if tolerance is not None and as_number(tolerance, "tolerance") < 0:
        raise ValueError(f"tolerance must not be negative, but is {tolerance}")
    try:
        import shapely
    except ImportError as error:
        raise ImportError("Graph.from_polygons needs shapely: pip install 'gibbous[polygons]'") from error

    polygons, names = _read(shapely, shapes, ids)
    bounds = shapely.bounds(polygons)
    gap = _ROUNDING * np.abs(bounds).max() if tolerance is None else float(tolerance)
    boxes = shapely.box(*(bounds + gap * np.array([-1, -1, 1, 1])).T)
    tree, found, count = shapely.STRtree(polygons), [], 0
    for first in range(0, len(boxes), 256):  # in pieces, to refuse a heap of overlapping shapes early
        source, target = tree.query(boxes[first : first + 256])
        require_sparse(len(boxes), count := count + len(source))
        found.append(np.stack([source + first, target])[:, source + first < target])
    source, target = np.hstack(found)

    shapely.prepare(polygons)
    near = shapely.dwithin(polygons[source], polygons[target], gap)
    source, target = source[near], target[near]
    if contiguity == "rook":
        # Where two only meet at a corner, what lies within the tolerance of both is a speck of that size.
        grown = shapely.buffer(polygons, gap, quad_segs=2) if gap else polygons
        shared = shapely.intersection(polygons[source], grown[target])
        near = shapely.length(shared) > 20 * gap
        source, target = source[near], target[near]
    return Links(len(polygons), names, source.astype(np.int64), target.astype(np.int64), np.ones(len(source)))


def _read(shapely: Any, shapes: Any, ids: Any) -> tuple[Any, pd.Index[Any] | None]:
    """Valid copies of the polygons, and their IDs."""
    if isinstance(shapes, Mapping) and "features" in shapes:  # GeoJSON
        features = shapes["features"]
        shapes = pd.DataFrame([feature.get("properties") or {} for feature in features])
        shapes["geometry"] = [feature.get("geometry") for feature in features]
    elif isinstance(shapes, Mapping):
        shapes = pd.Series(shapes)
    if isinstance(shapes, pd.DataFrame):
        if isinstance(ids, str):
            ids = shapes[one_of(ids, "column for ids", shapes.columns)]
        shapes = getattr(shapes, "geometry", None)
    if not pd.api.types.is_list_like(shapes):
        raise TypeError(
            "shapes must be a GeoDataFrame, a GeoJSON FeatureCollection as a dict, or a list or dict of "
            "polygons; read a file with geopandas.read_file or json.load"
        )
    if isinstance(shapes, pd.Series):
        if isinstance(ids, pd.Series) and not ids.index.equals(shapes.index):
            raise ValueError("ids has another index than shapes; align the two, or give ids as a list")
        if ids is None and not shapes.index.equals(pd.RangeIndex(len(shapes))):
            ids = shapes.index

    polygons = np.fromiter(
        (shapely.geometry.shape(shape) if isinstance(shape, Mapping) else shape for shape in shapes), object
    )
    if len(polygons) == 0:
        raise ValueError("shapes must have at least one polygon")
    rule = "hold polygons that are not missing or empty"
    require_rows(shapely.is_geometry(polygons), "shapes", rule)
    require_rows((shapely.get_dimensions(polygons) == 2) & ~shapely.is_empty(polygons), "shapes", rule)
    names = None if ids is None else as_ids(ids, "ids (dissolve an area's polygons into one first)")
    if names is not None and len(names) != len(polygons):
        raise ValueError(f"ids has {len(names):,} entries, but there are {len(polygons):,} shapes")
    return shapely.make_valid(polygons), names
