"""`ppmx` for a binomial or count response: a front for `glmm` with a partition term."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous._plain import Plain
from gibbous.chains import Interrupted
from gibbous.checks import as_offset
from gibbous.graphs import Graph, as_graph
from gibbous.mixed.glmm import glmm
from gibbous.partition.covariates import locate_rows
from gibbous.partition.risk_fit import RiskPartitionFit
from gibbous.tables import Table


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


def fit_counts(
    table: Table,
    response: Any,
    covariates: list[Any],
    family: str,
    adjust: list[Any],
    trials: Any,
    offset: Any,
    unit: Any,
    prior: dict[str, Any],
    control: dict[str, Any],
) -> RiskPartitionFit:
    """`prior` holds the term's keywords."""
    named = [response, *covariates, *adjust, *(name for name in (trials, offset) if isinstance(name, str))]
    columns = [table[name].name for name in dict.fromkeys(named + [unit] * (unit is not None))]
    prior = prior | {"graph": None if prior["graph"] is None else as_graph(prior["graph"])}
    reader = RowReader(columns, _unused("row", table) if unit is None else None, prior["graph"], len(table))
    frame = reader.read(table, new=False)
    if offset is not None and not isinstance(offset, str):
        values, offset = as_offset(offset, len(table)), _unused("offset_values", table)
        frame[offset] = values
        reader.columns.append(offset)

    scope = {f"_{key}": value for key, value in (prior | {"covariates": covariates}).items()}
    options = ", ".join(f"{key[1:]}={key}" for key in scope)
    summands = ["1", *map(_quoted, adjust), *([] if offset is None else [f"offset({_quoted(offset)})"])]
    summands.append(f"partition({_quoted(reader.label or unit)}, {options}, name='partition')")

    def finish(model: Any) -> RiskPartitionFit:
        return RiskPartitionFit(model, reader=reader)

    try:
        return finish(
            glmm(
                f"{_quoted(response)} ~ {' + '.join(summands)}",
                frame,
                family,
                trials=trials,
                scope=scope,
                **control,
            )
        )
    except Interrupted as stop:
        raise Interrupted(None if stop.fit is None else finish(stop.fit)) from None


def _unused(name: str, table: Table) -> str:
    return name if name not in table else _unused(f"{name}_", table)


def _quoted(name: Any) -> str:
    if not isinstance(name, str) or not name or "`" in name:
        raise ValueError(f"for this family, the column {name!r} needs a name that is text without a backtick")
    return f"`{name}`"
