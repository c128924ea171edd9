"""All that a fit remembers of its formula, in order to read new rows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from gibbous.checks import Floats, as_offset
from gibbous.formulas.code import Code
from gibbous.formulas.readers import Numbers, Reader
from gibbous.formulas.response import Response
from gibbous.formulas.source import AbsentColumnError, Source
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.tables import Table


@record("design", "formula further source response offsets readers")
@dataclass(frozen=True, eq=False)
class Design(Plain):
    formula: str
    further: dict[str, str]  #: the formulas of the other predictors, by the argument that held each
    source: Source
    response: Response
    offsets: dict[str, list[str]]  #: under "offset", after each predictor's prefix
    readers: dict[str, list[Reader]]  #: by term, in the order of its per-row arguments

    def inputs_of(self, term: str, table: Table) -> list[Any]:
        with _or_excluding(term):
            return [reader.read(self.source, table) for reader in self.readers[term]]

    def offset(self, name: str, table: Table) -> Floats | None:
        with _or_excluding(name):
            parts = [
                as_offset(self.source.evaluate(text, table), len(table), f"offset({text})")
                for text in self.offsets[name]
            ]
        return sum(parts[1:], parts[0]) if parts else None

    def describe(self) -> list[str]:
        formulas = {"formula": self.formula} | self.further
        return [f"{argument.replace('_', ' ').capitalize()}: {text}" for argument, text in formulas.items()]

    def _codes(self) -> dict[str, list[Code]]:
        """The Python expressions by term, with the response's under ""."""
        readers: dict[str, list[Reader]] = {
            "": [Numbers(self.response.expressions())],
            **{name: [Numbers(texts)] for name, texts in self.offsets.items()},
            **self.readers,
        }
        texts = {name: [t for reader in own for t in reader.expressions()] for name, own in readers.items()}
        return {name: list(filter(None, map(self.source.code, own))) for name, own in texts.items()}

    def check_savable(self) -> None:
        """Raises if the formula holds an expression that a loaded fit would refuse to run."""
        for code in chain(*self._codes().values()):
            code.check_savable()

    def check_loaded(self) -> list[str]:
        """Raises if the formula names what the file lacks. Returns the terms that need code for new rows."""
        codes = self._codes()
        if not codes.pop("") and self.response.trials is not True:
            self.response.read_all(self.source, self.source.table)
        return [name for name, own in codes.items() if own]

    def for_saving(self) -> Design:
        saved = replace(self, source=self.source.for_saving())
        self.check_savable()
        return saved


@contextmanager
def _or_excluding(term: str) -> Iterator[None]:
    try:
        yield
    except AbsentColumnError as error:
        raise ValueError(f"{error}; add it, or leave the term out with exclude=[{term!r}]") from None
