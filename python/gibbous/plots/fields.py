"""Plots of effects with two labels: a trend for each area, and a smooth surface."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import as_flag, one_of
from gibbous.plots.canvas import axes, grid, plain, positions_of, ratio_axis, text_of
from gibbous.plots.colour_scales import add_colour_bar, colour_scale
from gibbous.plots.mixed import curves

_MOST_SURFACES = 12


def plot_trends(
    table: pd.DataFrame,
    highlight: Any = None,
    *,
    label: str = "",
    level: float = 0.95,
    ratio: bool = False,
    ax: Any = None,
) -> Any:
    """A thin line for each area, from a table such as `fit.predict(by=["area", "year"])`.

    The last level of its index is the time. `highlight` lists up to 12 areas to draw in colour, with their
    intervals, whose `level` the axis states. `ratio` draws medians on a log scale, and otherwise it is means.
    """
    if not isinstance(table, pd.DataFrame) or table.index.nlevels < 2 or table.columns.nlevels > 1:
        raise ValueError("trends need a table indexed by area and then time, as from predict(by=[...])")
    centre = one_of("median" if as_flag(ratio, "ratio") else "mean", "column", table.columns)
    names: Any
    distinct: Any
    areas, names = table.droplevel(-1).index.factorize()
    times, distinct = table.index.get_level_values(-1).factorize(sort=True)
    chosen = [] if highlight is None else list(highlight) if _is_many(highlight) else [highlight]
    wanted = [names.get_loc(one_of(name, "label to highlight", names.tolist())) for name in chosen]
    ax, time = axes(ax, (7.0, 3.8)), str(table.index.names[-1] or "time")
    places = positions_of(ax, distinct)[0]
    order = np.lexsort((times, areas))
    points = np.column_stack([places[times], table[centre]])[order]
    from matplotlib.collections import LineCollection

    lines = np.split(points, np.flatnonzero(np.diff(areas[order])) + 1)
    faint = float(np.clip(4 / np.sqrt(len(lines)), 0.05, 0.8))
    ax.add_collection(LineCollection(lines, colors="0.35", linewidths=0.6, alpha=faint, zorder=0.5))
    ax.autoscale_view()
    ax.margins(x=0.01)
    if wanted:
        curves(table[np.isin(areas, wanted)], time, label, level, ax, null=1 if ratio else None)
    else:
        ax.set(xlabel=plain(time), ylabel=f"{plain(label)}\n{centre}".strip())
        if ratio:
            ratio_axis(ax, "y")
    return ax


def _is_many(labels: Any) -> bool:
    """A tuple is one label with several levels."""
    return pd.api.types.is_list_like(labels) and not isinstance(labels, tuple)


def surfaces(values: pd.Series[Any], label: str, ratio: bool, rows: list[pd.Index[Any]], ax: Any) -> Any:
    """The last two levels of the index are a full grid. Any before them get a panel each, and then `ax` and
    the result are lists. `rows` holds the data's two columns, which are dotted in."""
    outer = list(range(values.index.nlevels - 2))
    tables = (
        dict(iter(values.groupby(level=outer if outer[1:] else 0, sort=False))) if outer else {"": values}
    )
    if len(tables) > _MOST_SURFACES:
        raise ValueError(
            f"{len(tables):,} surfaces are too many for one figure; predict on a grid of your own"
        )
    panels = (
        [axes(ax, (6.4, 4.6))] if not outer else grid(len(tables), (3.6, 3.0)) if ax is None else list(ax)
    )
    scale = colour_scale(values.to_numpy(), "", None, None, ratio)
    every = 1 + len(rows[0]) // 2000
    for panel, (title, own) in zip(panels, tables.items(), strict=True):
        x, y = (own.index.unique(level) for level in (-2, -1))
        panel.pcolormesh(x, y, own.to_numpy().reshape(len(x), -1).T, cmap=scale.cmap, norm=scale.norm)
        if not outer:
            panel.plot(*(column[::every] for column in rows), ".", color="0.1", markersize=1.5, alpha=0.4)
        panel.set(xlabel=plain(x.name), ylabel=plain(y.name), title=text_of(title))
    add_colour_bar(scale, values.to_numpy(), plain(label), panels)
    return panels if outer else panels[0]
