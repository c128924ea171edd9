"""Maps of values by area or by site."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, Ints, as_floats
from gibbous.labels import as_ids, match, shown
from gibbous.plots.canvas import axes, plain, pyplot
from gibbous.plots.cluster_colours import add_legend, item_colours
from gibbous.tables import Table


def plot_map(
    values: pd.Series[Any],
    shapes: Any = None,
    *,
    on: str | None = None,
    label: str | None = None,
    ax: Any = None,
) -> Any:
    """Colours a map by `values`, such as a column of `fit.predict(by=...)` or of `fit.effects(...)`.

    `shapes` is a GeoDataFrame or a frame of two coordinates. Its index, or its column `on`, is matched with
    the index of `values`. Without `shapes`, that index must hold the coordinates, as a GP's does.
    """
    if not isinstance(values, pd.Series):
        raise TypeError(f"values must be a pandas Series indexed by area, not {type(values).__name__}")
    numbers = as_floats(values, "values", finite=False)
    points: pd.DataFrame | None
    if shapes is None:
        points = values.index.to_frame(index=False)
        if points.shape[1] < 2 or any(dtype.kind not in "iuf" for dtype in points.dtypes):
            raise ValueError("areas need shapes=: a GeoDataFrame, or a frame of two coordinates")
    else:
        numbers, points = _join(numbers, values.index, shapes, on)
    style = _colours(numbers, str(values.name))
    ax = axes(ax, (7.0, 5.0))
    if points is None:
        grey = {"color": "0.9"} if np.isnan(numbers).any() else None
        shapes.plot(column=numbers, ax=ax, edgecolor="0.4", linewidth=0.3, missing_kwds=grey, **style)
        ax.set_axis_off()
    else:
        _draw_points(ax, *_coordinates(ax, points), numbers, style)
    scale = pyplot().cm.ScalarMappable(pyplot().Normalize(style["vmin"], style["vmax"]), style["cmap"])
    bar = ax.inset_axes((1.03, 0, 0.03, 1))
    ax.figure.colorbar(scale, cax=bar, label=plain(label or values.name or ""))
    return ax


def plot_clusters(
    codes: pd.Series[Any], names: pd.Index[Any], certainty: Floats, shapes: Any, on: str | None, ax: Any
) -> Any:
    """`codes` is indexed by area. A shape that is not among them is left white."""
    areas, points = _join(np.arange(len(codes), dtype=float), codes.index, shapes, on)
    colours = np.vstack([item_colours(codes.to_numpy(), certainty), np.ones(4)])
    colours = colours[np.nan_to_num(areas, nan=-1).astype(np.int64)]
    ax = axes(ax, (8.0, 5.0))
    if points is None:
        shapes.plot(color=colours, ax=ax, edgecolor="0.3", linewidth=0.3)
        ax.set_axis_off()
    else:
        _draw_dots(ax, *_coordinates(ax, points), colours, {})
    add_legend(ax, codes.to_numpy(), names)
    return ax


def _coordinates(ax: Any, points: pd.DataFrame) -> tuple[Floats, Floats]:
    """x and y, after which the axes are named."""
    ax.set(aspect="equal", xlabel=plain(points.columns[0]), ylabel=plain(points.columns[1]))
    x, y = (as_floats(points.iloc[:, k], "the coordinates") for k in (0, 1))
    return x, y


def _draw_dots(ax: Any, x: Floats, y: Floats, colours: Floats, style: dict[str, Any]) -> None:
    size = float(np.clip(15_000 / len(x), 1, 60))
    ax.scatter(x, y, size, colours, edgecolors="0.4", linewidths=0.3 * (size > 10), **style)


def _draw_points(ax: Any, x: Floats, y: Floats, numbers: Floats, style: dict[str, Any]) -> None:
    """As a raster if they fill over a third of a regular grid, else as dots."""
    across, up = _lattice(x), _lattice(y)
    if across and up and (across[0].max() + 1) * (up[0].max() + 1) < 3 * len(x):
        raster = np.full((up[0].max() + 1, across[0].max() + 1), np.nan)
        raster[up[0], across[0]] = numbers
        ax.imshow(raster, origin="lower", extent=(*across[1], *up[1]), interpolation="nearest", **style)
    else:
        _draw_dots(ax, x, y, numbers, style)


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
    table = Table(shapes, "shapes")
    known = as_ids(ids, "the index of the values")
    positions, _ = match(table.index if on is None else table[on], known, "shapes")
    if len(absent := np.setdiff1d(np.arange(len(known)), positions)):
        hint = "; name its column of IDs with on=" if on is None else ""
        raise ValueError(f"shapes lacks {shown(known[absent].tolist())}{hint}")
    joined = np.append(numbers, np.nan)[np.minimum(positions, len(known))]
    if hasattr(shapes, "total_bounds"):
        return joined, None
    columns = [column for column in table.columns if column != on]
    if len(columns) != 2:
        raise ValueError(f"shapes must be a GeoDataFrame or have two columns of coordinates, not {columns}")
    return joined, table.frame(columns)


def _colours(numbers: Floats, name: str) -> dict[str, Any]:
    """Probabilities of exceeding diverge from one half, and signed values from zero."""
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if name.startswith("prob_"):
        return {"cmap": "RdBu_r", "vmin": 0, "vmax": 1}
    if low < 0 < high:
        return {"cmap": "RdBu_r", "vmin": -max(-low, high), "vmax": max(-low, high)}
    return {"cmap": "viridis", "vmin": low, "vmax": high}
