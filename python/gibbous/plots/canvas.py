"""What all plots share."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

#: The marks in each decade of a log axis, by the largest ratio of its ends that they suit.
_RATIO_STEPS = {10: (1, 1.5, 2, 3, 5, 7), 40: (1, 2, 3, 5), 1000: (1, 2, 5), np.inf: (1,)}


def pyplot() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plots need matplotlib: pip install 'gibbous[plot]'") from error
    return pyplot


def axes(ax: Any = None, size: tuple[float, float] = (6.4, 4.0)) -> Any:
    """The caller's axes, or those of a new figure of `size` inches."""
    if ax is None:
        _, ax = pyplot().subplots(figsize=size, layout="constrained")
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(label: object) -> str:
    """Text that matplotlib shows as it is, where it would read $...$ as mathematics."""
    return str(label).replace("$", r"\$")


def grid(count: int, size: tuple[float, float], most_across: int = 3, **options: Any) -> list[Any]:
    """The axes of a new figure, in full rows as far as they go. Each takes `size` inches."""
    down = -(-count // most_across)
    across = -(-count // down)
    inches = (size[0] * across, size[1] * down)
    _, panels = pyplot().subplots(
        down, across, figsize=inches, squeeze=False, layout="constrained", **options
    )
    for panel in panels.flat:
        panel.spines[["top", "right"]].set_visible(False)
    for unused in panels.flat[count:]:
        unused.remove()
    return list(panels.flat[:count])


def text_of(label: Any) -> str:
    """A label of an index, as plain text. A date has no time of day unless it needs one."""
    parts = label if isinstance(label, tuple) else (label,)
    return plain(", ".join(str(part).removesuffix(" 00:00:00") for part in parts))


def ratio_ticks(axis: Any, low: float, high: float) -> None:
    """Marks a logarithmic axis with round numbers, written out."""
    from matplotlib import ticker

    if high < 3 * low:
        ticks = ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
    else:
        steps = next(own for span, own in _RATIO_STEPS.items() if high / low <= span)
        ticks = ticker.LogLocator(subs=steps, numticks=9).tick_values(low, high)
    ticks = [tick for tick in ticks if 0.9999 * low <= tick <= 1.0001 * high]
    axis.set_major_locator(ticker.FixedLocator(ticks))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(ticker.NullLocator())


def positions_of(ax: Any, index: pd.Index[Any], most_labels: int = 13) -> tuple[Any, bool]:
    """Where these values stand on the x axis, which is marked for them; and whether they are numbers or
    times, between which a line has a meaning."""
    dates = pyplot().matplotlib.dates
    values: Any = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    if values.dtype.kind == "M":
        locator = dates.AutoDateLocator(minticks=3, maxticks=max(most_labels * 2 // 3, 6))
        ax.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
        return dates.date2num(values.tz_localize(None)), True
    if values.dtype.kind in "iuf":
        ax.locator_params(axis="x", integer=values.dtype.kind != "f", nbins=most_labels * 2 // 3)
        ax.ticklabel_format(axis="x", useOffset=False)
        return values.to_numpy(), True
    labelled = np.arange(len(index))[:: 1 + (len(index) - 1) // (2 * most_labels)]
    texts = [text_of(label) for label in index[labelled]]
    ax.set_xticks(labelled, texts, rotation=90 * (sum(len(text) + 2 for text in texts) > 5 * most_labels))
    return np.arange(len(index)), False


def ratio_axis(ax: Any, name: str) -> None:
    """Makes the "x" or "y" axis logarithmic, once all is drawn."""
    ax.set(**{f"{name}scale": "log"})
    axis = getattr(ax, f"{name}axis")
    ax.autoscale_view()
    ratio_ticks(axis, *sorted(axis.get_view_interval()))
