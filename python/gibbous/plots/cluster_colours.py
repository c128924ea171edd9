"""The colours of clusters, which all plots share."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, Ints
from gibbous.plots.canvas import plain, pyplot

_GREY = (0.5, 0.5, 0.5)


def palette(sizes: Ints) -> Floats:
    """Red, green and blue for each cluster. Past the largest eighteen, no eye could tell them apart."""
    maps = pyplot().colormaps
    bright = np.delete(maps["tab10"].colors, 7, axis=0)  # the eighth is grey
    distinct = np.vstack([bright, 0.55 * bright, _GREY])
    return np.asarray(distinct[np.argsort(np.argsort(-sizes, kind="stable")).clip(max=len(distinct) - 1)])


def item_colours(codes: Ints, certainty: Floats) -> Floats:
    """With an opacity that grows with the certainty."""
    return np.column_stack([palette(np.bincount(codes))[codes], 0.25 + 0.75 * certainty.clip(0, 1)])


def add_legend(ax: Any, codes: Ints, names: pd.Index[Any]) -> None:
    sizes = np.bincount(codes)
    colours = palette(sizes)
    grey = (colours == _GREY).all(axis=1)
    entries = [(f"{plain(names[k])} ({sizes[k]:,})", colours[k]) for k in np.flatnonzero(~grey).tolist()]
    entries += [(f"{grey.sum():,} more ({sizes[grey].sum():,})", _GREY)] * bool(grey.any())
    marks = [pyplot().Line2D([], [], marker="o", linestyle="", color=colour) for _, colour in entries]
    labels = [label for label, _ in entries]
    ax.legend(
        marks,
        labels,
        title="cluster (size)",
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
    )
