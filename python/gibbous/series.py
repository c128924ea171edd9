"""One column, from a list, an array, pandas, polars or Arrow, as a plain pandas Series."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from gibbous.checks import require_rows

LARGEST_EXACT = 2**53  #: below this, a float holds every whole number
#: Marks, in its `attrs`, a categorical whose levels may just be in the order that Arrow met them in.
ORDER_OF_APPEARANCE = "order of appearance"


def require_complete(values: pd.Series[Any], name: str) -> pd.Series[Any]:
    """`values`, unless one is missing or infinite."""
    good = np.isfinite(values.to_numpy()) if values.dtype.kind == "f" else values.notna().to_numpy()
    if not good.all():
        require_rows(good, name, "be finite and not missing", values.astype(object))
    return values


def is_categorical(values: pd.Series[Any]) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def holds_numbers(values: pd.Series[Any]) -> bool:
    """Whether a column, as `Table` gives it, holds numbers or bools rather than labels or times."""
    return values.dtype.kind in "biuf" or (values.dtype == object and infer_dtype(values) == "integer")


def as_series(values: Any, name: str) -> pd.Series[Any]:
    """One column from a list, an array, or a pandas or polars Series, in the form that `Table` gives."""
    if is_arrow(values):
        values = _from_arrow(values)
    elif type(values).__module__.startswith("polars"):
        import narwhals as nw

        values = from_narwhals(nw.from_native(values, series_only=True))
    if isinstance(values, Mapping | set | str) or not pd.api.types.is_list_like(values):
        raise TypeError(f"{name} must have one entry for each row, but is a {type(values).__name__}")
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} must be a vector, but its shape is {values.shape}")
    if isinstance(values, pd.Series):
        return plain_series(values)
    series = pd.Series(values)
    if isinstance(values, list | tuple) and series.dtype.kind == "f" and _too_long_for_floats(series):
        series = pd.Series(values, dtype=object)
    return plain_series(series)


def is_arrow(values: Any) -> bool:
    return type(values).__module__.startswith("pyarrow") and hasattr(values, "type")


def _from_arrow(column: Any) -> pd.Series[Any]:
    """A dictionary becomes a categorical in its order, and no integer goes through a float."""
    values = pd.Series(column.to_pandas(integer_object_nulls=True))
    if is_categorical(values) and values.cat.categories.tolist() == values.dropna().unique().tolist():
        values.attrs[ORDER_OF_APPEARANCE] = True
    return values


def from_narwhals(column: Any) -> pd.Series[Any]:
    import narwhals as nw

    if column.implementation.is_pyarrow():
        return _from_arrow(column.to_native())
    if column.dtype == nw.Enum:
        return pd.Series(pd.Categorical(column.to_list(), categories=column.dtype.categories, ordered=True))
    if column.dtype == nw.Categorical:
        return pd.Series(pd.Categorical(column.to_list()))
    if zone := getattr(column.dtype, "time_zone", None):
        return pd.Series(pd.to_datetime(column.to_numpy(), utc=True).tz_convert(zone))
    if column.dtype.is_integer() and (column.null_count() or column.dtype in (nw.Int128, nw.UInt128)):
        return pd.Series(column.to_list(), dtype=object)
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return pd.Series(column.to_numpy())
    return pd.Series(column.to_list())


def plain_series(values: pd.Series[Any]) -> pd.Series[Any]:
    """With a RangeIndex, and of one of the types that `Table` lists."""
    if isinstance(values.dtype, pd.ArrowDtype):
        import pyarrow as pa

        values = _from_arrow(pa.array(values))
    if values.dtype.name == "geometry":
        import geopandas

        values = geopandas.GeoSeries(values)
    values = values.reset_index(drop=True)
    if is_categorical(values):
        return values
    kind = infer_dtype(values, skipna=True)
    if kind in ("boolean", "integer", "floating", "mixed-integer-float", "integer-na", "decimal", "empty"):
        return _plain_numbers(values, kind)
    if kind in ("date", "datetime"):
        return pd.to_datetime(values)
    return values.astype("str").where(values.notna()) if kind == "string" else values


def _plain_numbers(values: pd.Series[Any], kind: str) -> pd.Series[Any]:
    if kind in ("boolean", "integer") and not values.hasnans:
        exact = values.to_numpy()
        if kind == "boolean" or len(exact) == 0 or -(2**63) <= exact.min() <= exact.max() < 2**63:
            return values.astype(bool if kind == "boolean" else np.int64)
        return values.astype(object)
    floats = pd.Series(values.to_numpy(dtype=np.float64, na_value=np.nan))
    if kind == "floating" or not _too_long_for_floats(floats) or (floats.dropna() % 1 != 0).any():
        return floats
    whole = pd.Series([None if pd.isna(value) else int(value) for value in values.tolist()], dtype=object)
    return whole if whole.hasnans else _plain_numbers(whole, "integer")


def _too_long_for_floats(values: pd.Series[Any]) -> bool:
    return bool((values.abs() >= LARGEST_EXACT).any())
