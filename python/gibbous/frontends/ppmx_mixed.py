"""`ppmx` for any response but a plain Gaussian one: a front for `glmm` with a partition term."""

from __future__ import annotations

from typing import Any

from gibbous.checks import as_offset
from gibbous.formulas import syntax
from gibbous.frontends.glmm import glmm
from gibbous.frontends.ppmx_model import PpmxModel
from gibbous.graphs import as_graph
from gibbous.mixed.risk_groups import RiskPartitionFit
from gibbous.partition.row_reader import RowReader
from gibbous.sampling.running import Interrupted
from gibbous.tables import Table

#: The arguments of `glmm` that change a likelihood. Each of the first three is a formula.
_FORMULAS = ("zero_inflation", "hurdle", "dispersion")
OF_LIKELIHOOD = (*_FORMULAS, "link", "weights")


def columns_of(response: Any, table: Table) -> list[Any]:
    """The response, or the columns that its "interval(low, high)" reads."""
    if not is_interval(response, table):
        return [response]
    return [name for name in syntax.names_in(response) if name in table]


def is_interval(response: Any, table: Table) -> bool:
    return isinstance(response, str) and response not in table and response.lstrip().startswith("interval(")


def fit_mixed(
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
    """`prior` holds the term's keywords, and `control` any others for `glmm`."""
    if family == "categorical":
        raise ValueError(
            "ppmx finds one partition, but the categorical family has a predictor for each category: use "
            "family='ordinal', or glmm with partition(...), which gives each category a partition of its own"
        )
    by_row = {"trials": trials, "weights": control.get("weights")}
    named = [*columns_of(response, table), *covariates, *adjust]
    named += [name for name in (*by_row.values(), offset) if isinstance(name, str)]
    for text in (control[key] for key in _FORMULAS if isinstance(control.get(key), str)):
        named += [name for name in syntax.names_in(text) if name in table]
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

    control = control | {key: table.aligned(values, key) for key, values in by_row.items()}
    formula = f"{response if is_interval(response, table) else _quoted(response)} ~ {' + '.join(summands)}"
    try:
        return finish(glmm(formula, frame, family, scope=scope, **control))
    except Interrupted as stop:
        raise Interrupted(None if stop.fit is None else finish(stop.fit)) from None


def _unused(name: str, table: Table) -> str:
    return name if name not in table else _unused(f"{name}_", table)


def _quoted(name: Any) -> str:
    if not isinstance(name, str) or not name or "`" in name:
        raise ValueError(f"for this family, the column {name!r} needs a name that is text without a backtick")
    return f"`{name}`"
