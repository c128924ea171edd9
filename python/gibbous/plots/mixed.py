"""Plots of a mixed model's draws and effects. Each returns its axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats
from gibbous.plots.canvas import axes, plain, positions_of, pyplot, ratio_axis, ratio_ticks, text_of

_MOST_LABELS = 60
_MOST_MARKS = 500
_COLOURS = [*(f"C{k}" for k in range(10)), "black", "navy"]
MOST_CURVES = len(_COLOURS)


def trace(values: Floats, names: Sequence[str], lengths: Sequence[int]) -> Any:
    _, grid = pyplot().subplots(
        *(len(names), 2),
        figsize=(8, 0.5 + 1.2 * len(names)),
        width_ratios=(4, 1),
        sharey="row",
        squeeze=False,
        layout="constrained",
    )
    for (path, histogram), name, column in zip(grid, names, values.T, strict=True):
        edges = np.histogram_bin_edges(column, 30)
        for chain in np.split(column, np.cumsum(lengths)[:-1]):
            (line,) = path.plot(chain, linewidth=0.4, alpha=0.75)
            histogram.stairs(
                np.histogram(chain, edges)[0], edges, orientation="horizontal", color=line.get_color()
            )
        path.set_title(plain(name), loc="left", fontsize="medium")
        path.margins(x=0)
        path.spines[["top", "right"]].set_visible(False)
        histogram.set_axis_off()
    grid[-1, 0].set_xlabel("draw")
    return grid


def forest(table: pd.DataFrame, what: str, level: float, ax: Any, *, ratio: bool = False) -> Any:
    """Means, or the medians of ratios on a log scale. Past 60 rows, only evenly spaced ones are labelled."""
    if table.columns.nlevels > 1:
        table = pd.concat(_by_category(table)).swaplevel(0, -1)
    ax = axes(ax, (6.4, 1.0 + 0.2 * min(len(table) + 2, _MOST_LABELS)))
    positions, centre = np.arange(len(table)), "median" if ratio else "mean"
    crowded = len(table) > _MOST_LABELS
    ax.axvline(float(ratio), color="0.7", linewidth=0.8)
    ax.hlines(positions, table["lower"], table["upper"], color="C0", linewidth=0.8 if crowded else 1.5)
    ax.plot(table[centre], positions, "o", color="C0", markersize=2 if crowded else 4)
    labelled = positions[:: 1 + (len(table) - 1) // _MOST_LABELS or 1]
    ax.set_yticks(labelled, [text_of(label) for label in table.index[labelled]], fontsize="small")
    ax.set_ylim(len(table), -1)
    ax.set_xlabel(f"{plain(what)}\n{centre} and {100 * level:g}% interval")
    if ratio:
        ratio_axis(ax, "x")
    return ax


def _by_category(table: pd.DataFrame) -> dict[Any, Any]:
    return {category: table.xs(category, axis=1, level=1) for category in table.columns.unique(1)}


def curves(
    table: pd.DataFrame,
    xlabel: str,
    ylabel: str,
    level: float,
    ax: Any,
    *,
    null: float | None = None,
    rug: pd.Index[Any] | None = None,
) -> Any:
    """A line and a band along the last level of the index, or points and bars if that holds labels.

    Its other levels, and any categories, get a colour each. `null` is the value of no effect; at 1, medians
    are drawn on a log scale. `rug` marks where the data lie.
    """
    if table.columns.nlevels > 1:
        table = pd.concat(_by_category(table), names=[None])
    last = table.index.get_level_values(-1)
    keys = table.droplevel(-1).index if table.index.nlevels > 1 else pd.Index([""] * len(table))
    groups, names = pd.factorize(keys)
    if len(names) > MOST_CURVES:
        raise ValueError(
            f"{len(names):,} curves are too many for one plot; use plot_trends or plot_map, or fewer groups"
        )
    ax, centre = axes(ax, (7.0, 3.8)), "median" if null == 1 else "mean"
    codes, distinct = pd.factorize(last)
    places, is_line = positions_of(ax, pd.Index(distinct))
    is_line = is_line and len(distinct) > 2
    for k, name in enumerate(names):
        rows = np.flatnonzero(groups == k)
        rows = rows[np.argsort(places[codes[rows]], kind="stable")]
        x, own, colour = places[codes[rows]], table.iloc[rows], _COLOURS[k]
        if is_line:
            ax.fill_between(x, own["lower"], own["upper"], color=colour, alpha=0.22, linewidth=0)
        else:
            x = x + 0.6 * ((k + 0.5) / len(names) - 0.5) * (np.ptp(places) if len(places) == 2 else 1)
            ax.vlines(x, own["lower"], own["upper"], color=colour)
        ax.plot(x, own[centre], "-" if is_line else "o", color=colour, markersize=4, label=text_of(name))
    if null is not None:
        ax.axhline(null, color="0.7", linewidth=0.8, zorder=0)
    if is_line:
        ax.margins(x=0.01)
        if rug is not None:
            _rug(ax, rug, places)
    elif len(places) <= 2 * MOST_CURVES:
        half = 0.5 * (np.ptp(places) if len(places) == 2 else 1)
        ax.set(
            xlim=(places.min() - half, places.max() + half), **({"xticks": places} if len(places) < 3 else {})
        )
    ax.set(xlabel=plain(xlabel), ylabel=f"{plain(ylabel)}\n{centre} and {100 * level:g}% interval")
    if table.index.nlevels > 1:
        title = text_of(tuple(name for name in table.index.names[:-1] if name is not None))
        lines = ax.lines[-len(names) - (null is not None) :][: len(names)]
        ax.legend(
            lines, map(text_of, names), title=title, frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
        )
    if null == 1:
        ratio_axis(ax, "y")
    return ax


def _rug(ax: Any, values: pd.Index[Any], places: Floats) -> None:
    """Many values are thinned to evenly spaced ones in their order, so the rug keeps its density."""
    marks = (
        np.sort(positions_of(ax, values)[0])
        if values.dtype.kind in "iufM" or isinstance(values, pd.PeriodIndex)
        else places[:0]
    )
    marks = marks[(marks >= places.min()) & (marks <= places.max())]
    marks = np.unique(
        marks[np.linspace(0, len(marks) - 1, min(len(marks), _MOST_MARKS)).round().astype(np.int64)]
    )
    ax.vlines(marks, 0, 0.025, transform=ax.get_xaxis_transform(), color="0.2", linewidth=0.6, alpha=0.6)
    ax.margins(y=0.07)


def add_ratio_axis(ax: Any) -> None:
    """On the right of a plot of logarithms."""
    low, high = np.clip(ax.get_ylim(), -300, 300)
    twin = ax.secondary_yaxis(
        "right", functions=(lambda y: np.exp(np.clip(y, -300, 300)), lambda y: np.log(np.maximum(y, 1e-300)))
    )
    ratio_ticks(twin.yaxis, np.exp(low), np.exp(high))
    twin.set_ylabel("ratio")
