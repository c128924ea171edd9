"""The plots of a partition fit."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, Ints
from gibbous.plots.canvas import axes, plain, pyplot
from gibbous.plots.cluster_colours import add_legend, item_colours, palette

_MOST_PANELS = 8


def traces(values: dict[str, Floats], lengths: list[int]) -> Any:
    shown = list(values.items())[:_MOST_PANELS]
    figure, panels = pyplot().subplots(
        len(shown), sharex=True, squeeze=False, figsize=(7, 0.6 + 1.3 * len(shown)), layout="constrained"
    )
    for (name, trace), ax in zip(shown, panels[:, 0], strict=True):
        for chain in np.split(trace, np.cumsum(lengths)[:-1]):
            ax.plot(chain, linewidth=0.5, alpha=0.7)
        ax.set_ylabel(plain(name))
    panels[-1, 0].set_xlabel("draw")
    return figure


def n_clusters(counts: Ints, ax: Any) -> Any:
    ax = axes(ax)
    values, frequency = np.unique(counts, return_counts=True)
    ax.bar(values, frequency / len(counts))
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.set(xlabel="number of clusters", ylabel="probability")
    return ax


def coclustering(together: Floats, clusters: Ints, names: pd.Index[Any], ax: Any) -> Any:
    """The items are sorted by cluster."""
    ax = axes(ax, (5.6, 4.8))
    image = ax.imshow(together, vmin=0, vmax=1, cmap="Blues", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="probability of being together")
    shown, starts, sizes = np.unique(clusters, return_index=True, return_counts=True)
    large = sizes >= len(clusters) / 40
    for set_ticks in (ax.set_xticks, ax.set_yticks):
        set_ticks((starts + (sizes - 1) / 2)[large], [plain(name) for name in names[shown[large]]])
    ax.set(xlabel="cluster", ylabel="cluster")
    return ax


def profiles(table: pd.DataFrame, names: pd.Index[Any], sizes: Ints, ax: Any) -> Any:
    """Each column has a band of height 1, on its own scale. The dashed line is the mean of all items."""
    columns, places, colours = table.index.unique("column"), np.arange(len(names)), palette(sizes)
    crowded = len(names) > 20
    ax = axes(ax, (min(3.5 + (0.16 if crowded else 0.5) * len(names), 40), min(1 + 0.85 * len(columns), 100)))
    ticks: dict[float, str] = {}
    for band, column in enumerate(columns[::-1]):
        mean, lower, upper = table.loc[column][["mean", "lower", "upper"]].to_numpy().T
        low, span = lower.min(), (upper.max() - lower.min()) or 1.0
        marks = pyplot().MaxNLocator(3, min_n_ticks=2).tick_values(low, low + span)
        marks = marks[(marks >= low) & (marks <= low + span)]
        mean, lower, upper, heights = (
            band + 0.12 + 0.76 * (v - low) / span for v in (mean, lower, upper, marks)
        )
        ax.axhspan(band, band + 1, color="0.95" if band % 2 == 0 else "white", linewidth=0, zorder=0)
        ax.axhline(sizes @ mean / sizes.sum(), color="0.5", linewidth=0.6, linestyle="--", zorder=1)
        ax.vlines(places, lower, upper, colours, linewidth=1.5)
        ax.scatter(places, mean, 16, colours, zorder=3)
        ticks |= {height: f"{mark:.10g}" for height, mark in zip(heights, marks, strict=True)}
    between = " " if crowded else "\n"
    labels = [f"{plain(name)}{between}({size:,})" for name, size in zip(names, sizes, strict=True)]
    ax.set_xticks(places, labels, rotation=90 * crowded, fontsize="small" if crowded else None)
    ax.set_yticks(np.arange(len(columns)) + 0.5, [plain(name) for name in columns[::-1]])
    ax.tick_params(axis="y", length=0)
    ax.secondary_yaxis("right").set_yticks(list(ticks), list(ticks.values()), fontsize="x-small")
    ax.set(xlabel="cluster (size)", xlim=(-0.6, len(names) - 0.4), ylim=(0, len(columns)))
    return ax


def scatter(
    values: list[pd.Series[float]], codes: Ints, names: pd.Index[Any], certainty: Floats, ax: Any
) -> Any:
    """`values` is x and y, or x alone. Large clusters are drawn first, so that they hide no small one."""
    ax, order = axes(ax, (7.0, 4.8)), np.argsort(-np.bincount(codes)[codes], kind="stable")
    if len(values) == 1:
        values = [
            *values,
            pd.Series(codes + np.random.default_rng(0).uniform(-0.3, 0.3, len(codes)), name="cluster"),
        ]
        ax.set_yticks(range(len(names)), [plain(name) for name in names])
    x, y = (column.to_numpy()[order] for column in values)
    size = float(np.clip(10_000 / len(codes), 2, 30))
    ax.scatter(x, y, size, item_colours(codes, certainty)[order], linewidths=0)
    ax.set(xlabel=plain(values[0].name), ylabel=plain(values[1].name))
    add_legend(ax, codes, names)
    return ax
