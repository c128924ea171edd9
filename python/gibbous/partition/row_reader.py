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
from gibbous.tables import Table


@record("row_reader", "columns label graph n_fitted")
@dataclass
class RowReader(Plain):
    """Gives a table the column `label`, which names each row's unit, where the user has no such column."""

    columns: list[Any]
    label: str | None
    graph: Graph | None
    n_fitted: int

    def read(self, data: Any, *, new: bool) -> pd.DataFrame:
        table = Table(data, "newdata" if new else "frame")
        frame = table.frame([column for column in self.columns if column in table])
        if self.label is not None and self.graph is not None:
            nodes = locate_rows(self.graph, table, None)
            frame[self.label] = nodes if self.graph.ids is None else self.graph.ids[nodes]
        elif self.label is not None:
            frame[self.label] = np.arange(len(table)) + new * self.n_fitted
        return frame.set_axis(table.index)
