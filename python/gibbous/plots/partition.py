"""The plots of a partition fit."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, Ints
from gibbous.plots.canvas import axes, plain, pyplot

_MOST_PANELS = 8
_MOST_PROFILES = 20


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


def coclustering(together: Floats, clusters: Ints, ax: Any) -> Any:
    """The items are sorted by cluster."""
    ax = axes(ax, (5.6, 4.8))
    image = ax.imshow(together, vmin=0, vmax=1, cmap="Blues", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="probability of being together")
    names, starts, sizes = np.unique(clusters, return_index=True, return_counts=True)
    large = sizes >= len(clusters) / 40
    for set_ticks in (ax.set_xticks, ax.set_yticks):
        set_ticks((starts + (sizes - 1) / 2)[large], names[large].tolist())
    ax.set(xlabel="cluster", ylabel="cluster")
    return ax


def profiles(values: list[pd.Series[float]], clusters: Ints, ax: Any) -> Any:
    if not values:
        raise ValueError("the fit has no columns to profile: fit with ppmx, and with covariates that vary")
    table = pd.concat(values, axis=1)
    means = ((table - table.mean()) / table.std()).groupby(clusters).mean().iloc[:_MOST_PROFILES]
    ax = axes(ax, (2.5 + 0.6 * len(means), 1.2 + 0.35 * len(values)))
    image = ax.imshow(means.to_numpy().T, vmin=-2.5, vmax=2.5, cmap="RdBu_r", aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="standard deviations")
    sizes = np.bincount(clusters)
    ax.set_xticks(range(len(means)), [f"{k}\n({sizes[k]})" for k in range(len(means))])
    ax.set_yticks(range(len(values)), [plain(name) for name in table.columns])
    ax.set_xlabel("cluster (size)")
    return ax
