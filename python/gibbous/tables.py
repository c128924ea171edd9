"""Reads the columns of a pandas, polars or other data frame as plain pandas Series."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, as_floats, one_of, require_rows


class Table:
    """A data frame, or a dict of columns, read by position and only as far as its columns are asked for.

    `table[name]` has a RangeIndex and is bool, int64, float64, datetime, period, categorical or text.
    Numbers with missing values come as float64 with NaN.
    """

    def __init__(self, data: Any, name: str = "data") -> None:
        self.name = name
        self._read: dict[Any, pd.Series[Any]] = {}
        if isinstance(data, Table):
            data = data._source
        if isinstance(data, Mapping):
            data = _frame_of(data, name)
        if not isinstance(data, pd.DataFrame):
            import narwhals as nw

            try:
                data = nw.from_native(data, eager_only=True)
            except TypeError:
                raise TypeError(
                    f"{name} must be a pandas or polars DataFrame (not a lazy one) or a dict of columns, "
                    f"not {type(data).__name__}"
                ) from None
        # A snapshot, which costs no copy: the caller may sort their frame in place after a fit.
        self._source: Any = data.copy(deep=False) if isinstance(data, pd.DataFrame) else data
        self.columns: list[Any] = list(data.columns)
        self.index: pd.Index[Any] = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(len(data))

    def __len__(self) -> int:
        return len(self.index)

    def __contains__(self, column: object) -> bool:
        return column in self.columns

    def __getitem__(self, column: Any) -> pd.Series[Any]:
        one_of(column, f"{self.name} column", self.columns)
        if column not in self._read:
            if self.columns.count(column) > 1:
                raise ValueError(f"{self.name} has more than one column named {column!r}")
            native = isinstance(self._source, pd.DataFrame)
            values = self._source[column] if native else _from_narwhals(self._source.get_column(column))
            self._read[column] = _plain(values).rename(column)
        return self._read[column]

    def numbers(self, column: Any, *, finite: bool = True) -> Floats:
        return as_floats(self[column], f"column {column!r}", finite=finite)

    def complete(self, column: Any) -> pd.Series[Any]:
        """The column, which must have no missing or infinite value."""
        values = self[column]
        good = np.isfinite(values.to_numpy()) if values.dtype.kind == "f" else values.notna().to_numpy()
        if not good.all():
            require_rows(good, f"column {column!r}", "be finite and not missing", values.astype(object))
        return values

    def frame(self, columns: Iterable[Any]) -> pd.DataFrame:
        """A copy of these columns."""
        return pd.DataFrame({column: self[column] for column in columns}, index=pd.RangeIndex(len(self)))


def as_series(values: Any, name: str) -> pd.Series[Any]:
    """One column from a list, an array, or a pandas or polars Series, in the form that `Table` gives."""
    if type(values).__module__.startswith(("polars", "pyarrow")):
        import narwhals as nw

        values = _from_narwhals(nw.from_native(values, series_only=True))
    if isinstance(values, Mapping | set | str) or not pd.api.types.is_list_like(values):
        raise TypeError(f"{name} must have one entry for each row, but is a {type(values).__name__}")
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} must be a vector, but its shape is {values.shape}")
    return _plain(pd.Series(values))


def as_names(names: Any, argument: str) -> list[Any]:
    """A list of distinct column names; one name may stand alone."""
    if names is None or isinstance(names, str):
        return [] if names is None else [names]
    if not isinstance(names, Iterable) or isinstance(names, Mapping | set | pd.DataFrame):
        raise TypeError(f"{argument} must be a list of column names, not a {type(names).__name__}")
    listed = list(names)
    for position, name in enumerate(listed):
        if not isinstance(name, str | int | np.integer):
            raise TypeError(f"{argument} must be a list of column names, but holds a {type(name).__name__}")
        if name in listed[:position]:
            raise ValueError(f"{argument} lists {name!r} twice")
    return listed


def _frame_of(columns: Mapping[Any, Any], name: str) -> pd.DataFrame:
    series = {key: as_series(values, f"{name}[{key!r}]") for key, values in columns.items()}
    lengths = {key: len(values) for key, values in series.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the columns of {name} must have one length, but have {lengths}")
    return pd.DataFrame(series)


def _from_narwhals(column: Any) -> pd.Series[Any]:
    import narwhals as nw

    if column.dtype == nw.Enum:
        return pd.Series(pd.Categorical(column.to_list(), categories=column.dtype.categories, ordered=True))
    if zone := getattr(column.dtype, "time_zone", None):
        return pd.Series(pd.to_datetime(column.to_numpy(), utc=True).tz_convert(zone))
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return pd.Series(column.to_numpy())
    return pd.Series(column.to_list())


def _plain(values: pd.Series[Any]) -> pd.Series[Any]:
    values = values.reset_index(drop=True)
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind in ("boolean", "integer") and not values.hasnans:
        exact = values.to_numpy()
        if kind == "boolean" or len(exact) == 0 or -(2**63) <= exact.min() <= exact.max() < 2**63:
            return values.astype(bool if kind == "boolean" else np.int64)
        return values.astype(object)
    if kind in ("boolean", "integer", "floating", "mixed-integer-float", "integer-na", "decimal", "empty"):
        return pd.Series(values.to_numpy(dtype=np.float64, na_value=np.nan))
    if kind in ("date", "datetime"):
        return pd.to_datetime(values)
    return values.astype("str").where(values.notna()) if kind == "string" else values
