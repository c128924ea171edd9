"""Validators shared by every entry point. Each names the argument, the first offending row and the rule."""

from __future__ import annotations

import difflib
import inspect
import math
import numbers
import sys
import warnings
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

LARGEST_COUNT = 1e15  # below 2**53, so that a count and its neighbours are distinct doubles


def one_of(value: object, name: str, options: Iterable[Any]) -> Any:
    """Returns `value` if it is among the options; otherwise raises, suggesting the nearest."""
    options = list(options)
    if isinstance(value, str | numbers.Number | None) and value in options:
        return value
    near = difflib.get_close_matches(str(value), [str(option) for option in options], n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    shown = ", ".join(map(repr, options[:20])) + (", ..." if len(options) > 20 else "")
    raise ValueError(f"unknown {name} {value!r}: it must be one of {shown or '(there are none)'}.{hint}")


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the line that called into the package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "gibbous":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def as_flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def as_number(value: Any, name: str, *, positive: bool = False) -> float:
    """A finite real number."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number: Any = value
    if not abs(number) <= sys.float_info.max or (positive and number <= 0):
        raise ValueError(f"{name} must be {'positive and ' if positive else ''}finite, not {value}")
    return float(value)


def interval_ends(level: Any) -> list[float]:
    """The probabilities at the ends of a central interval of probability `level`."""
    if not 0 < as_number(level, "level") < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level}")
    return [(1 - level) / 2, (1 + level) / 2]


def as_integer(value: Any, name: str, lowest: int = 0, highest: int = 2**31 - 1) -> int:
    """A whole number in [lowest, highest]; 3.0 is 3."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    whole = isinstance(value, numbers.Integral) or float(value).is_integer()
    number: Any = value
    if not whole or not lowest <= number <= highest:
        raise ValueError(f"{name} must be a whole number from {lowest} to {highest:,}, not {value}")
    return int(number)


def require_rows(good: NDArray[np.bool_], name: str, rule: str, values: Any = None) -> None:
    """Raises "`name` must `rule`" unless `good` holds throughout. Its first axis is the rows."""
    if good.all():
        return
    bad = np.argwhere(~good)
    rows = np.unique(bad[:, 0])
    where = f"row {rows[0]} (counting from 0)" + (f", column {bad[0, 1]}," if good.ndim > 1 else "")
    fault = "does not" if values is None else f"has {_shown(np.asarray(values)[tuple(bad[0])])}"
    others = ""
    if len(rows) > 1:
        more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
        others = f"; see also row{'s' * (len(rows) > 2)} {', '.join(map(str, rows[1:5]))}{more}"
    raise ValueError(f"{name} must {rule}, but {where} {fault}{others}")


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else f"{value:.15g}"
    return repr(value.item() if isinstance(value, np.generic) else value)


def as_floats(
    values: Any, name: str, *, ndim: int = 1, length: int | None = None, finite: bool = True
) -> Floats:
    """A C-contiguous float64 array, perhaps the caller's own. Every kind of missing value becomes NaN."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.nan, _to_float64(values.data, name))
    array = _to_float64(values, name)
    if ndim == 1 and array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != ndim:
        kind = "a vector" if ndim == 1 else f"a {ndim}-dimensional array"
        raise ValueError(f"{name} must be {kind}, but its shape is {array.shape}")
    if length is not None and len(array) != length:
        raise ValueError(f"{name} has length {len(array):,}, but there are {length:,} rows")
    if finite:
        require_rows(np.isfinite(array), name, "be finite and not missing", array)
    return np.ascontiguousarray(array)


def _to_float64(values: Any, name: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "OUT" and array.ndim > 0:
            array = np.where(pd.isna(array), np.nan, array.astype(object))
            _require_numerals(array)
        elif array.dtype.kind not in "biuf":
            raise TypeError(f"it holds {array.dtype}" if array.ndim else f"it is a {type(values).__name__}")
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"{name} must be an array of numbers: {error}") from None


def _require_numerals(array: NDArray[Any]) -> None:
    """Text is read as the number that it spells. This names the first that spells none."""
    for position, item in enumerate(array.flat):
        try:
            if isinstance(item, str | bytes):
                float(item)
        except ValueError:
            row = np.unravel_index(position, array.shape)[0]
            raise TypeError(f"it holds text such as {item!r}, in row {row} (counting from 0)") from None


def nearly_whole(values: Floats) -> Floats:
    """Rounds what is whole but for rounding error: 0.55 * 20 is 11, though not in floating point."""
    whole = np.round(values)
    if np.array_equal(values, whole, equal_nan=True):
        return values
    with np.errstate(invalid="ignore"):
        return np.where(np.abs(values - whole) <= np.minimum(1e-13 * whole, 1e-3), whole, values)


def as_counts(values: Any, name: str, *, length: int | None = None, missing: bool = False) -> Floats:
    """Whole numbers from 0, as float64. With `missing`, NaN is allowed."""
    counts = nearly_whole(as_floats(values, name, length=length, finite=not missing))
    absent = np.isnan(counts)
    require_rows(absent | (counts >= 0), name, "not be negative", counts)
    require_rows(absent | (counts == np.floor(counts)), name, "hold whole numbers", counts)
    require_rows(absent | (counts <= LARGEST_COUNT), name, f"be at most {LARGEST_COUNT:g}", counts)
    return counts


def as_positions(values: Any, name: str, size: int, *, length: int | None = None) -> Ints:
    """Takes 1-based indices into `size` things, and returns them 0-based."""
    index = as_floats(values, name, length=length)
    require_rows(index != 0, name, "be 1-based (add 1 to 0-based codes)", index)
    good = (index >= 1) & (index <= size) & (index == np.floor(index))
    require_rows(good, name, f"hold whole numbers from 1 to {size:,}", index)
    return index.astype(np.int64) - 1


def as_offset(offset: Any, n_rows: int, name: str = "offset") -> Floats:
    """Finite values, or -inf for a row without exposure."""
    values = as_floats(offset, name, length=n_rows, finite=False)
    require_rows(values < np.inf, name, "be finite (or -inf, for no exposure) and not missing", values)
    return values
