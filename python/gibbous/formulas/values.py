"""What an expression can give: one column, a factor, or several columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gibbous.checks import Floats, as_floats
from gibbous.labels import factorize, match_known
from gibbous.series import as_series

_ROWS_TRIED = 16


@dataclass(frozen=True)
class Factor:
    """Labels, and how they become columns among the fixed effects."""

    labels: pd.Series[Any]
    contrasts: Any = None
    levels: list[Any] | None = None
    spans_intercept: bool = True


@dataclass(frozen=True)
class Basis:
    """Several columns, such as a spline's. If it spans the intercept, its first column can be spared."""

    columns: Floats
    labels: list[str]
    spans_intercept: bool = False


Value: TypeAlias = "pd.Series[Any] | Factor | Basis"


def unwrapped(result: Any) -> Any:
    """Less the wrapper in which formulaic's transforms describe their results."""
    return result.__wrapped__ if hasattr(result, "__formulaic_metadata__") else result


def as_value(result: Any, text: str, n_rows: int) -> Value:
    about, result = getattr(result, "__formulaic_metadata__", None), unwrapped(result)
    value: Value
    if isinstance(result, Factor):
        value, length = result, len(result.labels)
    elif isinstance(result, Mapping | pd.DataFrame):
        columns = np.column_stack([as_floats(column, text, finite=False) for _, column in result.items()])
        value = Basis(columns, list(map(str, result)), bool(about and about.spans_intercept))
        length = len(columns)
    elif getattr(result, "ndim", 1) == 2:
        labels = about.column_names if about and about.column_names else range(result.shape[1])
        value, length = (
            Basis(as_floats(result, text, ndim=2, finite=False), list(map(str, labels))),
            len(result),
        )
    else:
        value = as_series(np.full(n_rows, result) if np.isscalar(result) else result, text).rename(text)
        length = len(value)
    if length != n_rows:
        raise ValueError(f"{text} has {length:,} values, but there are {n_rows:,} rows")
    return value


def as_column(value: Value, text: str) -> pd.Series[Any]:
    """A factor gives its labels, in the order of its `levels` if it has them."""
    if isinstance(value, Basis):
        if len(value.labels) != 1:
            raise ValueError(f"{text} makes {len(value.labels)} columns, where one is wanted")
        return pd.Series(value.columns[:, 0], name=text)
    if not isinstance(value, Factor):
        return value
    if value.levels is None:
        return value.labels.rename(text)
    levels = factorize(value.levels, f"the levels of {text}", sort=False, as_is=True)[1]
    codes = match_known(value.labels, levels, text, "hold only its levels", missing=True)
    return pd.Series(pd.Categorical.from_codes(codes, levels, ordered=True), name=text)


def depends_on_other_rows(whole: Value, of_row: Callable[[int], Value]) -> bool:
    """Whether some telling rows, the extremes or the first of each label, get other values by themselves."""
    rows = _as_array(whole)
    if numeric := rows.dtype.kind in "biuf":
        telling = np.r_[rows.argmax(axis=0), rows.argmin(axis=0)]
    else:
        telling = np.r_[len(rows) - 1, np.flatnonzero(~pd.Series(rows[:, 0]).duplicated())[:_ROWS_TRIED]]
    room = 1e-9 * np.abs(rows[np.isfinite(rows)].astype(float)).max(initial=0) if numeric else 0
    for row in list(dict.fromkeys(telling.tolist()))[:_ROWS_TRIED]:
        try:
            alone = _as_array(of_row(row))[0]
            if numeric and not np.allclose(alone, rows[row], rtol=0, atol=room, equal_nan=True):
                return True
            if not numeric and str(alone) != str(rows[row]):
                return True
        except (ValueError, TypeError):
            return True
    return False


def _as_array(value: Value) -> NDArray[Any]:
    if isinstance(value, Basis):
        return value.columns
    return (value.labels if isinstance(value, Factor) else value).to_numpy()[:, None]
