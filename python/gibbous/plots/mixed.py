"""Plots of a mixed model's draws and effects. Each returns its axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats
from gibbous.plots.canvas import axes, plain, pyplot

_MOST_LABELS = 60
_MOST_BINS = 25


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


def _text(label: Any) -> str:
    return plain(", ".join(map(str, label)) if isinstance(label, tuple) else label)


def forest(table: pd.DataFrame, what: str, level: float, ax: Any) -> Any:
    """Past 60 rows, only evenly spaced ones are labelled."""
    ax = axes(ax, (6.4, 1.0 + 0.2 * min(len(table) + 2, _MOST_LABELS)))
    positions = np.arange(len(table))
    crowded = len(table) > _MOST_LABELS
    ax.axvline(0, color="0.7", linewidth=0.8)
    ax.hlines(positions, table["lower"], table["upper"], color="C0", linewidth=0.8 if crowded else 1.5)
    ax.plot(table["mean"], positions, "o", color="C0", markersize=2 if crowded else 4)
    labelled = positions[:: 1 + (len(table) - 1) // _MOST_LABELS or 1]
    ax.set_yticks(labelled, [_text(label) for label in table.index[labelled]], fontsize="small")
    ax.set_ylim(len(table), -1)
    ax.set_xlabel(f"{plain(what)}: mean and {100 * level:g}% interval")
    return ax


def band(table: pd.DataFrame, what: str, level: float, ax: Any = None) -> Any:
    """`table` has a mean, a lower and an upper end for each time in its index."""
    if isinstance(table.index, pd.MultiIndex):
        raise ValueError(f"{what} has no single axis to lie on; use plot_forest or plot_map")
    ax = axes(ax, (7.5, 3.5))
    times: Any = table.index.to_timestamp() if isinstance(table.index, pd.PeriodIndex) else table.index
    if times.dtype.kind not in "iufM":
        times = np.arange(len(table))
        labelled = times[:: 1 + len(times) // 13]
        ax.set_xticks(labelled, [_text(label) for label in table.index[labelled]])
    elif times.dtype.kind != "M":
        ax.locator_params(axis="x", integer=times.dtype.kind != "f")
        ax.ticklabel_format(axis="x", useOffset=False)
    ax.fill_between(
        times, table["lower"], table["upper"], alpha=0.25, linewidth=0, label=f"{100 * level:g}% interval"
    )
    ax.plot(times, table["mean"], label="mean")
    ax.set_ylabel(plain(what))
    ax.margins(x=0)
    ax.legend(frameon=False)
    return ax


def predictive_check(y: Floats, replicated: Floats, ax: Any) -> Any:
    """Large counts share bins, which widen geometrically."""
    top = int(min(max(y.max(), np.quantile(replicated, 0.999, method="lower")), 10 * y.max() + 10))
    bottom = int(min(y.min(), np.quantile(replicated, 0.001, method="lower")))
    starts = np.arange(bottom, min(top, bottom + _MOST_BINS) + 1)
    if top - bottom > _MOST_BINS:
        starts = np.unique(np.geomspace(bottom + 1, top + 1, _MOST_BINS).round().astype(np.int64)) - 1

    def frequencies(counts: Floats) -> Any:
        return np.bincount(np.searchsorted(starts[1:], counts, side="right"), minlength=len(starts))

    labels = [f"{start:,}" for start in starts]
    ax = _bars(frequencies(y), [frequencies(row) for row in replicated], labels, ax)
    ax.set_xlabel("response" + " (start of bin)" * (top - bottom > _MOST_BINS))
    return ax


def category_check(y: Floats, replicated: Floats, values: Floats, names: list[str], ax: Any) -> Any:
    """`values` stand for the categories in the data."""
    counts = np.stack([(np.vstack([y, replicated]) == value).sum(axis=1) for value in values], axis=1)
    return _bars(counts[0], counts[1:], [plain(name) for name in names], ax)


def _bars(observed: Any, replicated: Any, labels: list[str], ax: Any) -> Any:
    lower, median, upper = np.quantile(replicated, [0.05, 0.5, 0.95], axis=0)
    ax, positions = axes(ax), np.arange(len(labels))
    ax.bar(positions, observed, color="0.8", label="observed")
    ax.errorbar(
        positions, median, (median - lower, upper - median), fmt="o", ms=4, label="replicated, 90% interval"
    )
    every = 1 + len(labels) // 13
    ax.set_xticks(positions[::every], labels[::every], fontsize="small")
    ax.set(xlabel="response", ylabel="rows")
    ax.legend(frameon=False)
    return ax


def distribution_check(low: Floats, high: Floats, replicated: Floats, ax: Any) -> Any:
    """The share of responses up to each value. Where they are ranges, the data give only bounds for it."""
    ends = np.concatenate([low, high, replicated[0]])
    ends = ends[np.isfinite(ends)]
    grid = np.unique(np.quantile(ends, np.linspace(0, 0.995, 300), method="lower"))

    def shares(values: Floats) -> Any:
        return np.searchsorted(np.sort(values), grid, side="right") / len(values)

    ax = axes(ax)
    lower, upper = np.quantile([shares(row) for row in replicated], [0.05, 0.95], axis=0)
    ax.fill_between(
        grid, lower, upper, step="post", alpha=0.35, linewidth=0, label="replicated, 90% interval"
    )
    ax.step(
        grid, shares(low), where="post", color="0.1", label="observed" + ", bounds" * bool((low < high).any())
    )
    ax.step(grid, shares(high), where="post", color="0.1")
    ax.set(xlabel="response", ylabel="share of rows up to it")
    ax.legend(frameon=False)
    return ax
