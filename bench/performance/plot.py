"""The page's picture: a row for each case, a panel for each comparison, a mark for each package."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from .cases import CASES
from .nuts import rate
from .store import Results

MARKS = {
    "gibbous": ("#0072B2", "o"),
    "glmmTMB": ("#E69F00", "v"),
    "lme4": ("#CC79A7", "D"),
    "GPBoost": ("#555555", "P"),
    "nutpie": ("#D55E00", "s"),
    "NumPyro": ("#009E73", "^"),
}
#: Each part's title, and its measure.
PANELS = {
    "approximations": ("CPU seconds to an answer (less is better)", lambda record: record["seconds"]),
    "nuts": ("Effective draws per CPU second (more is better)", rate),
}


def draw_panel(ax: Axes, rows: dict[str, dict[str, float]]) -> None:
    for row, values in enumerate(rows.values()):
        ax.hlines(row, min(values.values()), max(values.values()), color="0.8", zorder=1)
    for package, (colour, marker) in MARKS.items():
        if points := {row: values[package] for row, values in enumerate(rows.values()) if package in values}:
            ax.scatter(
                points.values(), points.keys(), 55, colour, marker=marker, edgecolors="white", label=package
            )
    ax.set(
        xscale="log", yticks=range(len(rows)), yticklabels=rows, ylim=(len(rows) - 0.5, -0.5), axisbelow=True
    )
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.grid(axis="x", color="0.93")
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.tick_params(axis="y", length=0)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.06), ncols=4, frameon=False, columnspacing=0.5)


def draw(results: Results, path: Path) -> None:
    figure = Figure(figsize=(10.5, 5.5), layout="constrained")
    for ax, (part, (title, measure)) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
        records, rows = results.of(part), {}
        for name in filter(records.__contains__, CASES):
            values = sorted(
                (measure(run), sampler) for sampler, run in records[name].items() if sampler != "reference"
            )
            rows[name] = {
                sampler.partition(":")[0]: value for value, sampler in values
            }  # a package's highest
        draw_panel(ax, rows)
        ax.set_title(title, fontsize=10)
    figure.savefig(path, dpi=110)
