"""Rewrites the figures in the README and on the page: each is between <!-- NAME --> and <!-- /NAME -->."""

import re
from pathlib import Path

from . import plot, tables
from .store import Results

ROOT = Path(__file__).resolve().parents[2]
PAGES = (ROOT / "README.md", ROOT / "docs/performance.md")
MARKED = re.compile(r"<!-- (\w+) -->\n.*?<!-- /\1 -->", re.DOTALL)


def filled(text: str, results: Results) -> str:
    """Each NAME is a function of tables.py."""
    return MARKED.sub(
        lambda m: f"<!-- {m[1]} -->\n\n{getattr(tables, m[1])(results)}\n\n<!-- /{m[1]} -->", text
    )


def write(results: Results) -> None:
    for page in PAGES:
        page.write_text(filled(page.read_text("utf-8"), results), "utf-8")
    plot.draw(results, ROOT / "docs/performance.png")
