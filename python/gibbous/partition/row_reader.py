"""Names the units of a table that has no column for them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous.graphs import Graph
from gibbous.partition.covariates import locate_rows
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.series import as_series
from gibbous.tables import Table


@record("row_reader", "label graph n_fitted")
@dataclass
class RowReader(Plain):
    """Gives a table the column `label`, which names each row's unit, where the user has no such column."""

    label: str | None
    graph: Graph | None
    n_fitted: int

    def read(self, table: Table, *, new: bool) -> Table:
        if self.label is None:
            return table
        if self.graph is None:
            return _Labelled(table, self.label, np.arange(len(table)) + new * self.n_fitted)
        nodes = locate_rows(self.graph, table, None)
        return _Labelled(table, self.label, nodes if self.graph.ids is None else self.graph.ids[nodes])


class _Labelled(Table):
    """A table with one more column, which it does not list."""

    def __init__(self, table: Table, name: str, values: Any) -> None:
        super().__init__(table, table.name)
        self._more = {name: as_series(values, name).rename(name)}

    def __contains__(self, column: object) -> bool:
        return (isinstance(column, str) and column in self._more) or super().__contains__(column)

    def __getitem__(self, column: Any) -> pd.Series[Any]:
        return (
            self._more[column]
            if isinstance(column, str) and column in self._more
            else super().__getitem__(column)
        )
