"""All that a fit remembers of its formula, in order to read new rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gibbous._plain import Plain
from gibbous.checks import Floats, as_offset
from gibbous.formulas.readers import Numbers, Reader
from gibbous.formulas.response import Response
from gibbous.formulas.source import Source
from gibbous.tables import Table


@dataclass(frozen=True, eq=False)
class Design(Plain):
    formula: str
    source: Source
    response: Response
    offsets: list[str]
    readers: dict[str, list[Reader]]  #: by term, in the order of its per-row arguments

    def inputs_of(self, term: str, table: Table) -> list[Any]:
        return [reader.read(self.source, table) for reader in self.readers[term]]

    def outcomes(self, table: Table) -> tuple[Floats, Floats | None]:
        """The responses and their trials. A row that lacks both gets no trials."""
        y = self.response.read(self.source, table)
        trials = self.trials(table)
        return y, None if trials is None else np.where(np.isnan(y) & np.isnan(trials), 0, trials)

    def trials(self, table: Table) -> Floats | None:
        return self.response.read_trials(self.source, table)

    def offset(self, table: Table) -> Floats | None:
        parts = [
            as_offset(self.source.evaluate(text, table), len(table), f"offset({text})")
            for text in self.offsets
        ]
        return sum(parts[1:], parts[0]) if parts else None

    def check_savable(self) -> None:
        """Raises if the formula holds an expression that a loaded fit would refuse to run."""
        texts = [self.response.text, *filter(None, [self.response.failures]), *self.offsets]
        for reader in [Numbers(texts), *(reader for readers in self.readers.values() for reader in readers)]:
            for code in reader.codes(self.source):
                code.check_savable()

    def for_saving(self) -> Design:
        saved = replace(self, source=self.source.for_saving())
        self.check_savable()
        return saved
