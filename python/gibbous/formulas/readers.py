"""Each kind of per-row data that a term takes, as a recipe that reads it from any table."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Ints, as_floats
from gibbous.formulas.matrix import design_matrix, variables_in
from gibbous.formulas.model_matrix import INTERCEPT
from gibbous.formulas.source import Source
from gibbous.formulas.syntax import as_name
from gibbous.labels import factorize, match
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.tables import Table


class Reader(Plain, ABC):
    @abstractmethod
    def read(self, source: Source, table: Table) -> Any: ...

    def expressions(self) -> list[str]:
        """The columns and expressions that `read` evaluates."""
        return []


@dataclass(frozen=True)
class _Expressions(Reader):
    texts: list[str]

    def expressions(self) -> list[str]:
        return self.texts


@record("labels_reader", "texts")
class Labels(_Expressions):
    """One column, or for several the labels "a:b" of their combinations."""

    def read(self, source: Source, table: Table) -> Any:
        columns = [source.evaluate(text, table) for text in self.texts]
        if len(columns) == 1:
            return columns[0]
        parts = [
            _as_text(column, source.evaluate(text, source.table), text, not source.is_learning)
            for text, column in zip(self.texts, columns, strict=True)
        ]
        cells, combined = np.zeros(len(table), np.int64), [""]
        for codes, labels in parts:
            present, cells = np.unique(cells * len(labels) + codes, return_inverse=True)
            earlier, own = np.divmod(present, len(labels))
            combined = [
                f"{combined[i]}:{labels[k]}" for i, k in zip(earlier.tolist(), own.tolist(), strict=True)
            ]
        return pd.Series(pd.Categorical.from_codes(cells, pd.Index([label[1:] for label in combined])))


def _as_text(
    values: pd.Series[Any], fitted: pd.Series[Any], name: str, as_is: bool
) -> tuple[Ints, list[str]]:
    """Each row's position among some labels, which are spelt as the fitted rows spell them."""
    known = factorize(fitted, name, as_is=as_is)[1]
    codes, new = match(values, known, name)
    labels = [str(label).replace("\\", "\\\\").replace(":", "\\:") for label in [*known.tolist(), *new]]
    if len(set(labels)) < len(labels):
        raise ValueError(
            f"{name} has different labels that are spelt alike; make them all text or all numbers"
        )
    return codes, labels


@record("numbers_reader", "texts")
class Numbers(_Expressions):
    """A data frame with a column for each expression."""

    def read(self, source: Source, table: Table) -> pd.DataFrame:
        return pd.DataFrame({as_name(t) or t: as_floats(source.evaluate(t, table), t) for t in self.texts})


@record("matrix_reader", "text with_intercept")
@dataclass(frozen=True)
class Matrix(Reader):
    """A design matrix, perhaps less its intercept."""

    text: str
    with_intercept: bool = True

    def read(self, source: Source, table: Table) -> Any:
        matrix = design_matrix(self.text, source, table)
        drops = not self.with_intercept and matrix.names[:1] == [INTERCEPT]
        return matrix.array()[:, 1:] if drops else matrix.array()

    def expressions(self) -> list[str]:
        return variables_in(self.text)


@record("frame_reader", "names computed")
@dataclass(frozen=True)
class Frame(Reader):
    """Columns by name, as a data frame, with expressions where `computed`. Values may be missing."""

    names: list[str]
    computed: list[str]

    def read(self, source: Source, table: Table) -> pd.DataFrame:
        columns = {
            name: (source.evaluate if name in self.computed else source.read)(name, table, complete=False)
            for name in self.names
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(len(table)))

    def expressions(self) -> list[str]:
        return self.computed
