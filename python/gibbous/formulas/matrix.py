"""Design matrices, through formulaic. Missing values and unseen levels are errors, where it would go on."""

from __future__ import annotations

import copy
import math
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, as_floats, require_rows
from gibbous.formulas import syntax
from gibbous.formulas.code import Code, alias, with_aliases, without_aliases
from gibbous.formulas.source import Source
from gibbous.tables import Table

INTERCEPT = "Intercept"
MOST_COLUMNS = 2000
_MOST_EXPANDED = 20_000
_FACTOR_CALLS = ("C(", "hashed(")


def design_matrix(text: str, source: Source, table: Table) -> tuple[Floats, list[str]]:
    """The columns of a right-hand side, and their names. New rows are coded as the fitted ones were."""
    if syntax.expansion(text) > _MOST_EXPANDED:
        raise ValueError(f"{text} expands to too many terms; a model takes {MOST_COLUMNS:,} fixed effects")
    if (simple := _numeric_columns(text, source)) is not None:
        intercept, names = simple
        _require_few(len(names))
        X = np.ones((len(table), intercept + len(names)), order="F")
        for k, name in enumerate(names, intercept):
            X[:, k] = as_floats(source.read(name, table), f"column {name!r}")
        return X, [INTERCEPT] * intercept + names
    if table is not source.table and any(_is_code(factor) for factor in _factors(_parse(text))):
        source.require_row_by_row(
            text.removeprefix("1 + "), table, lambda rows: _expand(text, source, rows)[0]
        )
    return _expand(text, source, table)


def codes_in(text: str, source: Source) -> list[Code]:
    """The Python expressions that `design_matrix` would run."""
    if _numeric_columns(text, source) is not None or syntax.expansion(text) > _MOST_EXPANDED:
        return []
    return [Code.parse_factor(factor.expr) for factor in _factors(_parse(text)) if _is_code(factor)]


def _numeric_columns(text: str, source: Source) -> tuple[bool, list[str]] | None:
    """Whether there is an intercept, and the columns, if `text` only adds up numeric columns.

    Importing formulaic takes longer than most fits, so this commonest case goes without it.
    """
    intercept, names = True, []
    for sign, summand in syntax.split(text, ("+", "-")):
        name = syntax.as_name(summand)
        if summand in ("0", "1"):
            intercept = (summand == "1") == (sign != "-")
        elif sign != "-" and name is not None and source.read(name, source.table).dtype.kind in "biuf":
            names.append(name)
        else:
            return None
    return intercept, list(dict.fromkeys(names))


def _parse(text: str) -> Any:
    from formulaic import Formula, SimpleFormula

    # formulaic's own aliases fail on Python's keywords, and on a name that is part of another.
    tokens = [with_aliases(token) if in_code else token for token, in_code in syntax.tokens_in_code(text)]
    try:
        formula = Formula("".join(tokens))
    except Exception as error:  # its parser raises several kinds
        reason = without_aliases(str(error)).partition("\n")[0]
        raise ValueError(f"the formula's terms {text!r} could not be parsed: {reason}") from None
    if not isinstance(formula, SimpleFormula):
        raise ValueError(f"the formula's terms {text!r} must be one sum")
    return formula


def _factors(formula: Any) -> list[Any]:
    factors = {factor.expr: factor for term in formula for factor in term.factors}
    return [factor for factor in factors.values() if factor.eval_method.value != "literal"]


def _is_code(factor: Any) -> bool:
    return bool(factor.eval_method.value == "python")


def _expand(text: str, source: Source, table: Table) -> tuple[Floats, list[str]]:
    key = ("spec", text)
    if key not in source.cache and table is not source.table:
        _expand(text, source, source.table)
    spec = source.cache.get(key)
    formula = _parse(text) if spec is None else spec.formula
    frame, context = _inputs(formula, source, table)
    with np.errstate(all="ignore"):
        factors = _categorical_factors(formula, frame, context, spec)
        if spec is None:
            counts = {name: values.nunique() for name, values in factors.items()}
            widths = [math.prod(counts.get(factor.expr, 1) for factor in term.factors) for term in formula]
            _require_few(sum(widths) - len(counts))
        else:
            _require_levels(factors, spec)
        try:
            if spec is None:
                made = formula.get_model_matrix(frame, context=context, output="numpy", na_action="ignore")
            else:
                made = spec.get_model_matrix(frame, context=context)
            X = np.array(made, np.float64).reshape(len(table), len(made.model_spec.column_names))
        except Exception as error:  # from any function in the formula
            reason = without_aliases(str(error))
            raise ValueError(f"the formula's terms {text!r} could not be evaluated: {reason}") from error
    if spec is None:
        _require_levels(factors, made.model_spec)  # C(..., levels=) may have left some out
        source.cache[key] = made.model_spec
    names = [without_aliases(name) for name in made.model_spec.column_names]
    _require_few(len(names))
    for name, column in zip(names, X.T, strict=True):
        require_rows(np.isfinite(column), name, "be finite and not missing", column)
    return X, names


def _inputs(formula: Any, source: Source, table: Table) -> tuple[pd.DataFrame, dict[str, Any]]:
    columns: dict[str, pd.Series[Any]] = {}
    context: dict[str, Any] = {}
    labels: set[str] = set()
    for factor in _factors(formula):
        if _is_code(factor):
            used, values = source.look_up(source.admit(Code.parse_factor(factor.expr)).names(), table)
            context |= values | {alias(name): value for name, value in values.items()}
            labels |= set(used) if factor.expr.startswith(_FACTOR_CALLS) else set()
        else:
            used = {factor.expr: source.read(factor.expr, table)}
            if used[factor.expr].dtype.kind in "mM" or isinstance(used[factor.expr].dtype, pd.PeriodDtype):
                raise TypeError(
                    f"column {factor.expr!r} holds times; make it a number, or use a term such as rw1"
                )
        columns |= used
    frame = {}
    for name, given in columns.items():
        column = _like(source.columns[name], given)
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.cat.remove_unused_categories()
        elif column.dtype.kind == "i" and name not in labels:
            column = column.astype(np.float64)  # products of integers overflow without a word
        frame[name] = frame[alias(name)] = column
    return pd.DataFrame(frame, index=pd.RangeIndex(len(table)), copy=False), context


def _like(fitted: pd.Series[Any], column: pd.Series[Any]) -> pd.Series[Any]:
    """A factor if the fitted column was one, and numbers if that was; formulaic goes by the type at hand."""
    was_numeric, is_numeric = (values.dtype.kind in "biuf" for values in (fitted, column))
    if was_numeric and not is_numeric:
        return pd.Series(as_floats(column, f"column {column.name!r}"))
    return column.astype("category") if is_numeric and not was_numeric else column


def _categorical_factors(
    formula: Any, frame: pd.DataFrame, context: dict[str, Any], spec: Any
) -> dict[str, pd.Series[Any]]:
    found, state = {}, {} if spec is None else copy.deepcopy(spec.transform_state)
    for factor in _factors(formula):
        if (values := _labels_of(factor, frame, context, state)) is not None:
            require_rows(values.notna().to_numpy(), without_aliases(factor.expr), "not be missing", values)
            found[factor.expr] = values
    return found


def _require_levels(factors: dict[str, pd.Series[Any]], spec: Any) -> None:
    """formulaic would code any other level as the baseline."""
    for name, values in factors.items():
        fitted = spec.encoder_state.get(name, (None, {}))[1].get("categories")
        if fitted is not None:
            rule = "hold only its fitted levels, since it is a fixed factor"
            require_rows(values.isin(fitted).to_numpy(), without_aliases(name), rule, values.astype(object))


def _labels_of(
    factor: Any, frame: pd.DataFrame, context: dict[str, Any], state: Any
) -> pd.Series[Any] | None:
    """The values of a categorical factor; None for a numeric one. `state` is what transforms remember."""
    from formulaic.transforms import TRANSFORMS
    from formulaic.utils.layered_mapping import LayeredMapping
    from formulaic.utils.stateful_transforms import stateful_eval

    if not _is_code(factor):
        return frame[factor.expr] if frame[factor.expr].dtype.kind == "O" else None
    names = LayeredMapping(LayeredMapping(dict(frame.items()), name="data"), context, TRANSFORMS)
    try:
        values = stateful_eval(factor.expr, names, None, state, None)
    except Exception:  # formulaic reports it next
        return None
    marked = hasattr(values, "__formulaic_metadata__") and values.__formulaic_metadata__.kind.value
    if marked == "categorical" or (getattr(values, "ndim", 0) == 1 and values.dtype.kind in "OU"):
        return pd.Series(np.asarray(values))
    return None


def _require_few(n_columns: int) -> None:
    if n_columns > MOST_COLUMNS:
        raise ValueError(
            f"the formula makes about {n_columns:,} fixed effects, and the limit is {MOST_COLUMNS:,}; "
            "write a factor with many levels as (1 | factor)"
        )
