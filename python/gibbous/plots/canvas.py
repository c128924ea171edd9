"""What all plots share."""

from __future__ import annotations

from typing import Any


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
        steps = (1, 1.5, 2, 3, 5, 7) if high < 12 * low else (1, 2, 5) if high < 1000 * low else (1,)
        ticks = ticker.LogLocator(subs=steps, numticks=9).tick_values(low, high)
    ticks = [tick for tick in ticks if 0.9999 * low <= tick <= 1.0001 * high]
    axis.set_major_locator(ticker.FixedLocator(ticks))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(ticker.NullLocator())
