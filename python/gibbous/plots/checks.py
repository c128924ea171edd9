"""Plots of data beside their replicates. The data are dark, and replicates blue. Each returns its axes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats
from gibbous.plots.canvas import axes, grid, plain, positions_of, ratio_ticks

_ENDS = [0.025, 0.5, 0.975]
_REPLICATED = "replicated, 95% interval"
_DARK, _FAILED = "0.15", "C3"
_MOST_POINTS = 2000
_MEASURES = {
    "dispersion": "mean squared residual",
    "zeros": "zeros",
    "outliers": "largest residual",
    "space": "Moran's I",
    "time": "autocorrelation at lag 1",
    "pattern:": "mean rank residual",
    "spread:": "excess size of residuals",
}


def _intervals(ax: Any, positions: Any, replicated: Floats) -> None:
    lower, median, upper = np.quantile(replicated, _ENDS, axis=0)
    ax.errorbar(
        positions, median, (median - lower, upper - median), fmt="o", ms=3.5, lw=1.2, label=_REPLICATED
    )


def _band(ax: Any, positions: Any, replicated: Floats, **style: Any) -> None:
    lower, _, upper = np.quantile(replicated, _ENDS, axis=0)
    ax.fill_between(positions, lower, upper, color="C0", alpha=0.3, linewidth=0, label=_REPLICATED, **style)


def _finished(ax: Any, xlabel: str, ylabel: str) -> Any:
    ax.set(xlabel=plain(xlabel), ylabel=plain(ylabel))
    ax.legend(frameon=False)
    return ax


def rootogram(edges: Floats, observed: Floats, replicated: Floats, response: str, ax: Any) -> Any:
    """On a square-root scale, where chance moves all bars about equally (Kleiber and Zeileis 2016).

    The first and last counts are of open bins. Those stand apart, unless they are as good as empty.
    """
    from matplotlib import ticker

    ax, width = axes(ax), edges[1] - edges[0]
    middles = np.concatenate([[edges[0] - 3 * width], edges[:-1], [edges[-1] + 2 * width]]) + (width - 1) / 2
    used = (observed > 0) | (np.quantile(replicated, _ENDS[-1], axis=0) > 0)
    used[1:-1] = True
    ax.bar(middles[used], observed[used], 0.85 * width, color="0.8", label="observed")
    _intervals(ax, middles[used], replicated[:, used])
    ticks = ticker.MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]).tick_values(edges[0], edges[-1] - 1)
    room = 0.04 * (edges[-1] - edges[0])
    marks = {
        at: f"{at:,.0f}" for at in ticks if edges[0] + room * used[0] <= at <= edges[-1] - 1 - room * used[-1]
    }
    marks |= {middles[k]: f"{sign}{edges[k]:,.0f}" for k, sign in ((0, "<"), (-1, "≥")) if used[k]}
    ax.set_xticks(list(marks), list(marks.values()))
    top = 1.1 * max(observed.max(), np.quantile(replicated, _ENDS[-1], axis=0).max())
    ax.set_yscale("function", functions=(lambda y: np.sign(y) * np.sqrt(np.abs(y)), lambda y: y * np.abs(y)))
    roots = ticker.MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]).tick_values(0, np.sqrt(top))
    ax.set(yticks=np.square(roots), ylim=(0, top))
    return _finished(ax, response + f", in bins of {width:,.0f}" * int(width > 1), "rows (square-root scale)")


def category_bars(observed: Floats, replicated: Floats, names: list[str], response: str, ax: Any) -> Any:
    ax, positions = axes(ax), np.arange(len(names))
    ax.bar(positions, observed, color="0.8", label="observed")
    _intervals(ax, positions, replicated)
    ax.set_xticks(positions, [plain(name) for name in names], rotation=90 * (sum(map(len, names)) > 60))
    ax.margins(y=0.2)
    return _finished(ax, response, "rows")


def calibration(chances: Floats, observed: Floats, replicated: Floats, response: str, ax: Any) -> Any:
    ax = axes(ax, (5.0, 4.6))
    ax.axline((chances[0], chances[0]), slope=1, color="0.7", linewidth=0.8)
    _band(ax, chances, replicated) if len(chances) > 4 else _intervals(ax, chances, replicated)
    ax.plot(chances, observed, "o", color=_DARK, markersize=5, zorder=3, label="observed")
    return _finished(ax, "fitted probability", f"share of events ({response})")


def densities(
    points: Floats, observed: Floats, replicated: Floats, zeros: Floats, of_logs: bool, response: str, ax: Any
) -> Any:
    """`zeros` holds the share of them in the data, and then in each replicate."""
    ax = axes(ax)
    _band(ax, points, replicated)
    ax.plot(points, observed, color=_DARK, label="observed")
    ax.set(xscale="log" if of_logs else "linear", xlim=points[[0, -1]], ylim=(0, 1.2 * ax.get_ylim()[1]))
    if of_logs and points[-1] < 1000 * points[0]:
        ratio_ticks(ax.xaxis, points[0], points[-1])
    if zeros.any():
        lower, _, upper = np.quantile(zeros[1:], _ENDS)
        ax.set_title(
            f"Zeros: {zeros[0]:.1%} observed, {lower:.1%} to {upper:.1%} replicated",
            loc="left",
            fontsize="medium",
        )
    return _finished(ax, response, "density" + " of the logarithm" * of_logs)


def distribution_bounds(points: Floats, bounds: Floats, replicated: Floats, response: str, ax: Any) -> Any:
    """For ranges, which give only bounds on the share of responses up to each value."""
    ax = axes(ax)
    _band(ax, points, replicated, step="post")
    ax.step(points, bounds[0], where="post", color=_DARK, label="observed, bounds")
    ax.step(points, bounds[1], where="post", color=_DARK)
    return _finished(ax, response, "share of rows up to it")


@dataclass(frozen=True)
class Panel:
    """One check: a value for each draw, or with `places` draws by parts by those."""

    name: str
    p_value: float
    fails: bool
    observed: Floats
    replicated: Floats
    places: pd.Index[Any] | None = None


def checks(residuals: Floats, panels: list[Panel]) -> list[Any]:
    first, *others = grid(1 + len(panels), (3.1, 2.5), 3 if len(panels) < 9 else 4)
    _quantiles(first, np.sort(residuals))
    for ax, panel in zip(others, panels, strict=True):
        measure, colour = _MEASURES[panel.name.split()[0]], _FAILED if panel.fails else _DARK
        ax.set_title(
            plain(f"{panel.name} (p = {panel.p_value:.2g})"), loc="left", fontsize="medium", color=colour
        )
        (_histograms if panel.places is None else _profile)(ax, panel, measure)
    handles = [others[-1].patches[0], others[-1].lines[0]]
    first.figure.legend(
        handles, ["replicated", "observed"], loc="outside lower center", ncols=2, frameon=False
    )
    return [first, *others]


def _quantiles(ax: Any, ordered: Floats) -> None:
    """With the pointwise 95% band of normal order statistics. The middle of a large sample is thinned."""
    from scipy.special import betaincinv, ndtr, ndtri

    n = len(ordered)
    even = (n * ndtr(np.linspace(-1, 1, _MOST_POINTS) * ndtri(0.5 / n))).astype(np.int64)
    ranks = np.arange(n) if n <= _MOST_POINTS else np.unique(even.clip(0, n - 1))
    lower, middle, upper = (ndtri(betaincinv(ranks + 1, n - ranks, share)) for share in _ENDS)
    ax.fill_between(middle, lower, upper, color="C0", alpha=0.3, linewidth=0)
    ax.plot(middle, ordered[ranks], ".", color=_DARK, markersize=3)
    ax.set(xlabel="normal quantile", ylabel="residual")
    ax.set_title("quantile residuals", loc="left", fontsize="medium")


def _histograms(ax: Any, panel: Panel, measure: str) -> None:
    """The observed statistic varies with the draw too, so it has a median and a 95% interval."""
    low, high = np.quantile(panel.replicated, [0.002, 0.998])
    is_whole = (panel.replicated % 1 == 0).all()
    step = np.ceil((high - low + 1) / 25)
    edges = (
        np.arange(np.floor(low) - 0.5, high + step, step)
        if is_whole
        else np.linspace(low, max(high, low + 1e-9), 26)
    )
    counts = np.histogram(panel.replicated, edges)[0]
    ax.stairs(counts, edges, fill=True, color="C0", alpha=0.3)
    lower, median, upper = np.quantile(panel.observed, _ENDS)
    ax.axvline(median, color=_DARK)
    ax.plot([lower, upper], [counts.max() / 2] * 2, color=_DARK)
    ax.spines["left"].set_visible(False)
    ax.set(xlabel=measure, yticks=[])
    ax.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10], integer=bool(is_whole))


def _profile(ax: Any, panel: Panel, measure: str) -> None:
    """A draw's parameters move the data's residuals too, so the band is of the replicates' difference."""
    assert panel.places is not None
    positions, is_axis = positions_of(ax, panel.places, 6)
    means, is_line = panel.observed.mean(axis=0), is_axis and len(positions) > 2
    spread = (panel.replicated - panel.observed + means).reshape(-1, len(positions))
    lower, _, upper = np.quantile(spread, _ENDS, axis=0)
    ax.axhline(0, color="0.7", linewidth=0.8)
    if is_line:
        ax.fill_between(positions, lower, upper, color="C0", alpha=0.3, linewidth=0)
    else:
        ax.bar(positions, upper - lower, 0.5 * np.diff(positions).min(), lower, color="C0", alpha=0.3)
    ax.plot(positions, means.T, "o-" if is_line else "o", color=_DARK, markersize=3.5, linewidth=1)
    ax.use_sticky_edges = False
    ax.set(xlabel=plain(panel.name.partition(": ")[2]), ylabel=measure)
