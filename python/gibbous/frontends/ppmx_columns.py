"""What `ppmx` assumes of a column when the user has not said: which are IDs, and which are counts."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, warn_caller
from gibbous.series import is_categorical
from gibbous.tables import Table

_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|identifier)$|^(index|row_?names?|unnamed: 0)$)|[a-z]I[dD]$")
_FEWEST_ROWS = 10  # fewer values show no pattern


def _whole_numbers(column: pd.Series[Any]) -> Floats | None:
    """The values that are not missing, if there are any and all are whole numbers."""
    if column.dtype.kind not in "biuf":
        return None
    values = column.dropna().to_numpy(np.float64)
    return values if len(values) and (np.abs(values) < 2**63).all() and (values % 1 == 0).all() else None


def _is_id(name: Any, column: pd.Series[Any]) -> bool:
    """Whole numbers that are named as an ID, or that number the rows, in any order and with gaps."""
    values = _whole_numbers(column)
    if values is None or column.dtype.kind == "b":
        return False
    if _ID_NAME.search(str(name)):
        return True
    n, ordered = len(values), np.sort(values)
    gaps = np.diff(ordered)
    if n < _FEWEST_ROWS or gaps.min() == 0:
        return False
    # Measurements this close together would have had about `ties` equal pairs.
    ties = n * np.gcd.reduce(gaps.astype(np.int64)).item() / (2 * np.median(gaps))
    evenly_spread = np.abs((ordered - ordered[0]) / gaps.sum() - np.linspace(0, 1, n)).max() < 0.1
    return bool(ties >= min(n / 2, 15) or (n >= 30 and evenly_spread and (values == ordered).all()))


def default_covariates(table: Table, taken: list[Any]) -> list[Any]:
    """The columns that have no other use and are no numeric ID."""
    free = [name for name in table.columns if name not in taken]
    ids = [name for name in free if _is_id(name, table[name])]
    if ids:
        warn_caller(
            f"Left out of the covariates, as numbers that name the rows: {', '.join(map(repr, ids))}. "
            "List the covariates to choose for yourself."
        )
    return [name for name in free if name not in ids]


def require_measurements(name: Any, column: pd.Series[Any]) -> None:
    """Raises if a response is plainly 0/1, a count or a grade. Whole-number measurements, such as scores,
    pass."""
    if is_categorical(column) and column.cat.ordered:
        raise ValueError(f"the response {name!r} holds ordered categories: give family='ordinal'")
    values = _whole_numbers(column)
    if values is None or values.min() < 0 or values.min() == values.max():
        return
    if values.max() == 1:
        raise ValueError(
            f"the response {name!r} is 0 or 1 in every row: give family='binomial', "
            "or family='gaussian' to treat it as a measurement"
        )
    mean, sd = values.mean(), values.std()
    skew = (((values - mean) / sd) ** 3).mean()
    # Counts have a variance of at least their mean, and a skewness of at least sd / mean.
    piled_on_zero = values.min() == 0 and sd**2 > 0.6 * mean and skew > sd / mean / 2
    small_and_poisson = values.min() <= 2 and mean < 9 and 0.7 < sd**2 / mean < 1.4 and skew > 0.1
    if len(values) >= _FEWEST_ROWS and (piled_on_zero or small_and_poisson):
        raise ValueError(
            f"the response {name!r} looks like a count (whole numbers from {values.min():.0f}, skewed to the "
            "right): give family='neg_binomial_2', 'poisson' or 'binomial' (with trials=), "
            "or family='gaussian' to treat it as a measurement"
        )
