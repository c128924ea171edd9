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
