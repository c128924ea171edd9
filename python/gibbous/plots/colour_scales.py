"""How a map turns numbers into colours."""

from __future__ import annotations

from typing import Any

import numpy as np

from gibbous.checks import Floats, as_flag, as_floats, require_rows
from gibbous.plots.canvas import pyplot, ratio_ticks

_DIVERGING = "RdBu_r"


def colour_scale(numbers: Floats, name: str, cmap: Any, limits: Any, ratio: bool | None) -> Any:
    """A ScalarMappable. Ratios diverge from 1 on a log scale, signed values from 0, and probabilities of
    exceeding from one half. Limits move the ends, and leave such a centre where it is."""
    plt = pyplot()
    from matplotlib import colors

    known = numbers[np.isfinite(numbers)]
    if not len(known):
        raise ValueError("values must have at least one finite number")
    low, high, is_chance = known.min(), known.max(), name.startswith("prob_")
    if limits is not None:
        ends = as_floats(limits, "limits")
        if len(ends) != 2 or not ends[0] < ends[1]:
            raise ValueError(f"limits must be two increasing numbers, not {limits!r}")
        low, high = ends
    if ratio is None:
        below, above = np.quantile(known, [0.05, 0.95])
        ratio = bool(min(low, known.min()) > 0 and below < 1 < above and name != "sd")
    norm: colors.Normalize
    if as_flag(ratio, "ratio"):
        require_rows(~(numbers <= 0), "values", "be positive to be drawn as ratios", numbers)
        if low <= 0:
            raise ValueError(f"the limits of a ratio must be positive, not {limits!r}")
        if limits is None:
            high = max(high, 1 / low, 1.001)
            low = 1 / high
        diverges, norm = low < 1 < high, colors.LogNorm(low, high)
        centre = np.log(1 / low) / np.log(high / low)
    else:
        if limits is None and is_chance:
            low, high = 0, 1
        elif limits is None and low < 0 < high:
            low, high = -max(-low, high), max(-low, high)
        middle = 0.5 * is_chance
        diverges, norm = low < middle < high, colors.Normalize(low, high)
        centre = (middle - low) / (high - low) if diverges else 0.5
    palette = plt.get_cmap(cmap if cmap is not None else _DIVERGING if diverges else "viridis")
    if diverges and abs(centre - 0.5) > 1e-9:  # the shorter side stops short of the palette's end
        reach = 0.5 / max(centre, 1 - centre)
        palette = colors.ListedColormap(palette(0.5 + reach * (np.linspace(0, 1, 256) - centre)))
    return plt.cm.ScalarMappable(norm, palette)


def add_colour_bar(scale: Any, numbers: Floats, label: str, panels: list[Any]) -> None:
    """Beside the panels. It has an arrow at an end that some value lies beyond."""
    from matplotlib import colors

    low, high = scale.norm.vmin, scale.norm.vmax
    room = 1e-9 * (high - low)
    beyond = int((numbers < low - room).any()) + 2 * int((numbers > high + room).any())
    place = (
        {"cax": panels[0].inset_axes((1.03, 0.1, 0.035, 0.8))}
        if len(panels) == 1
        else {"ax": panels, "shrink": 0.7, "aspect": 25}
    )
    extend = ("neither", "min", "max", "both")[beyond]
    bar = panels[0].figure.colorbar(scale, label=label, extend=extend, **place)
    if isinstance(scale.norm, colors.LogNorm):
        ratio_ticks(bar.ax.yaxis, low, high)
