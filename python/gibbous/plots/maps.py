"""Maps of values by area or by site."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, Ints, as_floats, one_of
from gibbous.labels import as_ids, match, shown
from gibbous.plots.canvas import axes, grid, plain, pyplot, text_of
from gibbous.plots.cluster_colours import add_legend, item_colours
from gibbous.plots.colour_scales import add_colour_bar, colour_scale
from gibbous.plots.outlines import draw_features, feature_ids, is_geojson
from gibbous.tables import Table

_MOST_FACETS = 36


def plot_map(
    values: pd.Series[Any] | pd.DataFrame,
    shapes: Any = None,
    *,
    on: str | None = None,
    label: str | None = None,
    cmap: Any = None,
    limits: tuple[float, float] | None = None,
    ratio: bool | None = None,
    facet: Any = None,
    ax: Any = None,
) -> Any:
    """Colours a map by `values`, such as a column of `fit.predict(by=...)` or of `fit.effects(...)`.

    Values of both signs diverge from 0, and a column whose name starts with `prob_` from one half.

    Args:
        values: indexed by area; or, without `shapes`, by two coordinates, as a GP's effects are.
        shapes: a GeoDataFrame, a GeoJSON FeatureCollection as a dict, or a frame of two coordinates. Points
            that fill a grid are drawn as a raster.
        on: the column or property of `shapes` that holds the areas' IDs; by default its index, or each
            feature's "id".
        label: of the colour bar.
        cmap: a matplotlib colour map, or its name.
        limits: the values at the two ends of the scale. They leave its centre where it is, and an arrow marks
            an end that some value lies beyond.
        ratio: whether to centre the colours at 1, on a log scale. By default, positive values with over a
            twentieth of them on each side of 1 are taken for ratios.
        facet: a level of the index, or a list, for a map at each label. A data frame has one for each column.
            Up to 36 share a colour scale, and `ax` and the result are then lists of axes.
    """
    layers = _layers(values, facet)
    name = str(values.name) if isinstance(values, pd.Series) and values.name is not None else ""
    placed = [_place(layer, shapes, on) for layer in layers.values()]
    everything = np.concatenate([as_floats(layer, "values", finite=False) for layer in layers.values()])
    scale = colour_scale(everything, name, cmap, limits, ratio)
    is_single = facet is None and isinstance(values, pd.Series)
    panels = [axes(ax, (7.0, 5.0))] if is_single else _panels(len(layers), ax)
    style = {"cmap": scale.cmap, "norm": scale.norm}
    for panel, title, (numbers, points) in zip(panels, layers, placed, strict=True):
        if points is None:
            _fill_shapes(panel, shapes, numbers, style)
        else:
            _draw_points(panel, *_coordinates(panel, points), numbers, style, len(panels))
        if not is_single:
            panel.set_title(text_of(title), fontsize="medium")
            if panel.get_subplotspec() is not None:
                panel.label_outer()
    add_colour_bar(scale, everything, plain(name if label is None else label), panels)
    return panels[0] if is_single else panels


def _fill_shapes(ax: Any, shapes: Any, numbers: Floats, style: dict[str, Any]) -> None:
    """A shape without a value is grey."""
    style = style | {"edgecolor": "0.4", "linewidth": 0.3 if len(numbers) < 1000 else 0}
    if is_geojson(shapes):
        style["cmap"] = pyplot().get_cmap(style["cmap"]).with_extremes(bad="0.8")
        draw_features(ax, shapes, array=numbers, **style)
    else:
        grey = {"color": "0.8"} if np.isnan(numbers).any() else None
        shapes.plot(column=numbers, ax=ax, missing_kwds=grey, **style)
    ax.set_axis_off()


def _layers(values: Any, facet: Any) -> dict[Any, pd.Series[Any]]:
    """The values of each map, by its title."""
    if isinstance(values, pd.DataFrame) and facet is None:
        layers = dict(values.items())
    elif not isinstance(values, pd.Series):
        raise TypeError(f"values must be a pandas Series indexed by area, not {type(values).__name__}")
    elif facet is None:
        layers = {None: values}
    else:
        for name in facet if isinstance(facet, list) else [facet]:
            one_of(name, "level of the values' index", values.index.names if values.index.nlevels > 1 else [])
        layers = {key: own.droplevel(facet) for key, own in values.groupby(level=facet, observed=True)}
    if not 1 <= len(layers) <= _MOST_FACETS:
        raise ValueError(f"a figure holds 1 to {_MOST_FACETS} maps, not {len(layers):,}; select some")
    return layers


def _panels(count: int, ax: Any) -> list[Any]:
    if ax is None:
        return grid(count, (3.4, 3.0), 3 if count <= 9 else 4 if count <= 16 else 6)
    if len(given := list(np.ravel(ax))) != count:
        raise ValueError(f"ax must hold axes for each of the {count} maps, but has {len(given)}")
    return given


def _place(values: pd.Series[Any], shapes: Any, on: str | None) -> tuple[Floats, pd.DataFrame | None]:
    """The numbers to draw and their coordinates, or None for geometries."""
    numbers = as_floats(values, "values", finite=False)
    if shapes is not None:
        if values.index.nlevels > 1:
            raise ValueError(f"the values' index has the levels {values.index.names}; name one with facet=")
        return _join(numbers, values.index, shapes, on)
    points = values.index.to_frame(index=False)
    if points.shape[1] < 2 or any(dtype.kind not in "iuf" for dtype in points.dtypes):
        raise ValueError(
            "areas need shapes=: a GeoDataFrame, GeoJSON as a dict, or a frame of two coordinates"
        )
    return numbers, points


def plot_clusters(
    codes: pd.Series[Any], names: pd.Index[Any], certainty: Floats, shapes: Any, on: str | None, ax: Any
) -> Any:
    """`codes` is indexed by area. A shape that is not among them is left white."""
    areas, points = _join(np.arange(len(codes), dtype=float), codes.index, shapes, on)
    colours = np.vstack([item_colours(codes.to_numpy(), certainty), np.ones(4)])
    colours = colours[np.nan_to_num(areas, nan=-1).astype(np.int64)]
    ax = axes(ax, (8.0, 5.0))
    if points is None:
        if is_geojson(shapes):
            draw_features(ax, shapes, facecolor=colours, edgecolor="0.3", linewidth=0.3)
        else:
            shapes.plot(color=colours, ax=ax, edgecolor="0.3", linewidth=0.3)
        ax.set_axis_off()
    else:
        _draw_dots(ax, *_coordinates(ax, points), colours, {})
    add_legend(ax, codes.to_numpy(), names)
    return ax


def _coordinates(ax: Any, points: pd.DataFrame) -> tuple[Floats, Floats]:
    """x and y, after which the axes are named."""
    ax.set(aspect="equal", xlabel=plain(points.columns[0]), ylabel=plain(points.columns[1]))
    ax.ticklabel_format(style="plain", useOffset=False)
    ax.locator_params(nbins=5)
    x, y = (as_floats(points.iloc[:, k], "the coordinates") for k in (0, 1))
    return x, y


def _draw_dots(
    ax: Any, x: Floats, y: Floats, colours: Floats, style: dict[str, Any], n_maps: int = 1
) -> None:
    size = float(np.clip(15_000 / len(x) / min(n_maps, 4), 1, 60))
    ax.scatter(x, y, size, colours, edgecolors="0.4", linewidths=0.3 * (size > 10), **style)


def _draw_points(ax: Any, x: Floats, y: Floats, numbers: Floats, style: dict[str, Any], n_maps: int) -> None:
    """As a raster if they fill over a third of a regular grid, else as dots."""
    across, up = _lattice(x), _lattice(y)
    if across and up and (across[0].max() + 1) * (up[0].max() + 1) < 3 * len(x):
        raster = np.full((up[0].max() + 1, across[0].max() + 1), np.nan)
        raster[up[0], across[0]] = numbers
        ax.imshow(raster, origin="lower", extent=(*across[1], *up[1]), interpolation="nearest", **style)
    else:
        _draw_dots(ax, x, y, numbers, style, n_maps)


def _lattice(values: Floats) -> tuple[Ints, tuple[float, float]] | None:
    """Each value's cell and the cells' outer edges, if the values are evenly spaced but for gaps."""
    distinct = np.unique(values)
    if len(distinct) < 2:
        return None
    step = np.diff(distinct).min()
    cells = (values - distinct[0]) / step
    if cells.max() > 3 * len(values) or np.abs(cells - cells.round()).max() > 0.05:
        return None
    return cells.round().astype(np.int64), (distinct[0] - step / 2, distinct[-1] + step / 2)


def _join(
    numbers: Floats, ids: pd.Index[Any], shapes: Any, on: str | None
) -> tuple[Floats, pd.DataFrame | None]:
    """Each shape's value, NaN if it has none; and the coordinates, unless the shapes are geometries."""
    is_drawn = is_geojson(shapes) or hasattr(shapes, "total_bounds")
    table = Table(pd.DataFrame(index=feature_ids(shapes, on)) if is_geojson(shapes) else shapes, "shapes")
    known = as_ids(ids, "the index of the values")
    positions, _ = match(table.index if on is None or is_geojson(shapes) else table[on], known, "shapes")
    if len(absent := np.setdiff1d(np.arange(len(known)), positions)):
        hint = "; name its column of IDs with on=" if on is None else ""
        raise ValueError(f"shapes lacks {shown(known[absent].tolist())}{hint}")
    joined = np.append(numbers, np.nan)[np.minimum(positions, len(known))]
    if is_drawn:
        return joined, None
    columns = [column for column in table.columns if column != on]
    if len(columns) != 2:
        raise ValueError(f"shapes must be a GeoDataFrame or have two columns of coordinates, not {columns}")
    return joined, table.frame(columns)
