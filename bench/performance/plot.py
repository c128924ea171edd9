"""The page's plot: a row for each case, a panel for each measure, a mark for each sampler."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from .side_by_side import rate, seconds_to_400
from .store import Record

MARKS = {
    "gibbous": ("#0072B2", "o"),
    "nutpie": ("#D55E00", "s"),
    "NumPyro": ("#009E73", "^"),
    "Bambi": ("#CC79A7", "D"),
}
# The measure, and the labelled steps in each decade.
PANELS = {
    "Worst ESS per CPU second\n(more is better)": (rate, (1,)),
    "Seconds from a cold start to ESS 400\n(less is better)": (seconds_to_400, (1, 3)),
    "Peak memory, MB\n(less is better)": (lambda run: run["megabytes"], (1, 2, 5)),
}


def draw(best: dict[str, dict[str, Record]], path: Path) -> None:
    figure = Figure(figsize=(10.5, 1.5 + 0.33 * len(best)), layout="constrained")
    panels = figure.subplots(1, len(PANELS), sharey=True, width_ratios=[3, 2.4, 1.8])
    for ax, (title, (measure, steps)) in zip(panels, PANELS.items(), strict=True):
        for row, runs in enumerate(best.values()):
            values = list(map(measure, runs.values()))
            ax.hlines(row, min(values), max(values), color="0.8", zorder=1)
        for package, (colour, marker) in MARKS.items():
            rows = {row: measure(runs[package]) for row, runs in enumerate(best.values()) if package in runs}
            ax.scatter(
                rows.values(), rows.keys(), c=colour, marker=marker, edgecolors="white", s=55, label=package
            )
        ax.set_xscale("log")
        ax.set_title(title, fontsize=10)
        ax.xaxis.set(major_locator=LogLocator(subs=steps), minor_formatter=NullFormatter())
        ax.xaxis.set_major_formatter("{x:,g}")
        ax.grid(axis="x", color="0.93")
        ax.set_axisbelow(True)
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(best)), best)
    panels[0].set_ylim(len(best) - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=110)
