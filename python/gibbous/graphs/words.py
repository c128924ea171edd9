"""The text of a graph file, as words that know their lines."""

from __future__ import annotations

from pathlib import Path

from gibbous.graphs.edges import MOST_NODES
from gibbous.spellings import number_in


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(
            f"{path} must be UTF-8 text, and is not; save it as UTF-8, uncompressed. INLA's binary graph "
            "files are not read: write text with inla.write.graph(graph, filename, mode='ascii')"
        )
    return text


class Words:
    """A file's words in order, whatever its line breaks. A word that starts with # opens a comment."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.words: list[str] = []
        self.lines: list[int] = []
        for number, line in enumerate(text.split("\n"), 1):
            words = f" {line}".replace("\t", " ").partition(" #")[0].split()
            self.words += words
            self.lines += [number] * len(words)
        self.next = 0

    def error(self, at: int, problem: str) -> ValueError:
        known = self.path.suffix.lower() in (".gal", ".gwt")
        formats = (
            ". Graph.read takes GAL, INLA and GeoBUGS files, and GWT files whose names end in .gwt; read a "
            "table with pandas, for Graph.from_edges or Graph"
        )
        line = self.lines[at] if self.lines else 1
        return ValueError(f"{self.path}, line {line}: {problem}{'' if known else formats}")

    def take(self, count: int, what: str) -> range:
        if self.next + count > len(self.words):
            raise self.error(-1, f"the file is cut off: it ends before {what}")
        self.next += count
        return range(self.next - count, self.next)

    def take_count(self, what: str) -> int:
        at = self.take(1, what)[0]
        count = number_in(self.words[at])
        if count is None or not 0 <= count <= MOST_NODES or count != int(count):
            raise self.error(at, f"expected {what} (0 to {MOST_NODES:,}), but found {self.words[at][:40]!r}")
        return int(count)

    def take_header(self) -> tuple[int, bool]:
        """The number of nodes, and whether it came in GeoDa's header: 0, that number, a layer, a column."""
        if n_nodes := self.take_count("the number of nodes"):
            return n_nodes, False
        n_nodes = self.take_count("the number of nodes")
        self.next = max(self.next, self.lines.count(self.lines[0]))
        return n_nodes, True
