"""`ppmx` for a binomial or count response: a front for `glmm` with a partition term."""

from __future__ import annotations

from typing import Any

from gibbous.checks import as_offset
from gibbous.frontends.glmm import glmm
from gibbous.frontends.ppmx_model import PpmxModel
from gibbous.graphs import as_graph
from gibbous.mixed.risk_groups import RiskPartitionFit
from gibbous.partition.row_reader import RowReader
from gibbous.sampling.running import Interrupted
from gibbous.tables import Table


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
    reader = RowReader(_unused("row", table) if unit is None else None, prior["graph"], len(table))
    columns += [reader.label] * (unit is None)
    frame = reader.read(table, new=False).frame(columns).set_axis(table.index)
    if offset is not None and not isinstance(offset, str):
        values, offset = as_offset(table.aligned(offset, "offset"), len(table)), _unused("offset", table)
        frame[offset] = values

    scope = {f"_{key}": value for key, value in (prior | {"covariates": covariates}).items()}
    options = ", ".join(f"{key[1:]}={key}" for key in scope)
    summands = ["1", *map(_quoted, adjust), *([] if offset is None else [f"offset({_quoted(offset)})"])]
    summands.append(f"partition({_quoted(reader.label or unit)}, {options}, name='partition')")

    def finish(model: Any) -> RiskPartitionFit:
        return RiskPartitionFit(PpmxModel(model, reader))

    trials = table.aligned(trials, "trials")
    formula = f"{_quoted(response)} ~ {' + '.join(summands)}"
    try:
        return finish(glmm(formula, frame, family, trials=trials, scope=scope, **control))
    except Interrupted as stop:
        raise Interrupted(None if stop.fit is None else finish(stop.fit)) from None


def _unused(name: str, table: Table) -> str:
    return name if name not in table else _unused(f"{name}_", table)


def _quoted(name: Any) -> str:
    if not isinstance(name, str) or not name or "`" in name:
        raise ValueError(f"for this family, the column {name!r} needs a name that is text without a backtick")
    return f"`{name}`"
