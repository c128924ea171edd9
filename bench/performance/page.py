"""Fills page.md.in from the results, and writes it and its plot under docs/."""

from pathlib import Path
from string import Template

from . import plot, tables
from .store import ROOT, Results

SECTIONS = ("cases", "side_by_side", "verdicts", "recorded", "growth", "hemlock", "threads", "interface")


def write(results: Results, folder: Path = ROOT / "docs") -> None:
    fields = {name: getattr(tables, name)(results) for name in SECTIONS}
    for key in ("machine", "version"):
        fields[key] = "; ".join(dict.fromkeys(record[key] for record in results.of("peers").values()))
    template = Template(Path(__file__).with_name("page.md.in").read_text("utf-8"))
    (folder / "performance.md").write_text(template.substitute(fields), "utf-8")
    plot.draw(tables.best_runs(results), folder / "performance.png")
