"""Reads the columns of a pandas, polars or other data frame as plain pandas Series."""

from __future__ import annotations

import copy
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from gibbous.checks import Floats, as_floats, one_of, require_rows

LARGEST_EXACT = 2**53  #: below this, a float holds every whole number
#: Marks, in its `attrs`, a categorical whose levels may just be in the order that Arrow met them in.
ORDER_OF_APPEARANCE = "order of appearance"
_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
_BY_POSITION = "give them one index, or use .to_numpy() to pair the rows by position"
_OF_A_GEOMETRY = re.compile(r"(.+?)((?:\.centroid)?\.[xyz]|\.area|\.length)")


class Table:
    """A data frame, or a dict of columns, read by position and only as far as its columns are asked for.

    `table[name]` has a RangeIndex and is bool, int64, float64, datetime, period, categorical or text.
    Numbers with missing values come as float64 with NaN, and integers that neither type can hold as Python's.
    A geometry's "geometry.x" and the like are columns too.
    """

    def __init__(self, data: Any, name: str = "data") -> None:
        self.name = name
        self._read: dict[Any, pd.Series[Any]] = {}
        self._source: Any = data._source if isinstance(data, Table) else _snapshot(data, name)
        self.columns: list[Any] = list(self._source.columns)
        self._counts = Counter(self.columns)
        self.index: pd.Index[Any] = (
            self._source.index if isinstance(self._source, pd.DataFrame) else pd.RangeIndex(len(self._source))
        )
        #: Whether the rows came with labels, as a pandas object's do.
        self.has_index: bool = data.has_index if isinstance(data, Table) else _has_index(data)

    def __len__(self) -> int:
        return len(self.index)

    def __contains__(self, column: object) -> bool:
        return isinstance(column, Hashable) and (column in self._counts or bool(self._of_geometry(column)))

    def __getitem__(self, column: Any) -> pd.Series[Any]:
        if column not in self:
            if isinstance(column, str) and column in self.index.names:
                raise ValueError(
                    f"{column!r} is in the index of {self.name}; reset_index() makes it a column"
                )
            one_of(column, f"{self.name} column", self.columns)
        if column not in self._read:
            if self._counts[column] > 1:
                raise ValueError(f"{self.name} has more than one column named {column!r}")
            if column not in self._counts and (found := self._of_geometry(column)):
                values = attrgetter(found[2][1:])(self[found[1]])
            elif isinstance(self._source, pd.DataFrame):
                values = self._source[column]
            else:
                values = _from_narwhals(self._source.get_column(column))
            self._read[column] = _plain(values).rename(column)
        return self._read[column]

    def _of_geometry(self, column: object) -> re.Match[str] | None:
        found = _OF_A_GEOMETRY.fullmatch(column) if isinstance(column, str) else None
        return (
            found if found and found[1] in self._counts and self[found[1]].dtype.name == "geometry" else None
        )

    @property
    def columns_read(self) -> list[Any]:
        """Those that have been asked for so far."""
        return list(self._read)

    def column_of(self, values: Any, name: str) -> pd.Series[Any]:
        """The column that `values` names, or else its values for each row."""
        column = self[values] if isinstance(values, str) else as_series(self.aligned(values, name), name)
        if len(column) != len(self):
            raise ValueError(f"{name} has length {len(column):,}, but there are {len(self):,} rows")
        return column

    def aligned(self, values: Any, name: str) -> Any:
        """Values for each row, in the rows' order: a pandas object is joined by its index."""
        index = None if isinstance(values, Mapping) else index_of(values)
        if index is None or index.equals(self.index):
            return values
        if not self.has_index:
            if index.is_monotonic_increasing:
                return values
            fault = f"has an index that is not in order, and {self.name} has none to join it by"
        elif not (index.is_unique and self.index.is_unique):
            fault = f"has another index than {self.name}, and labels repeat, so the two cannot be joined"
        elif ((positions := index.get_indexer(self.index)) >= 0).all():
            return values.iloc[positions]
        else:
            absent = self.index[positions < 0].tolist()[0]
            fault = f"has its own index, which lacks {absent!r} from the index of {self.name}"
        raise ValueError(f"{name} {fault}; {_BY_POSITION}")

    def numbers(self, column: Any, *, finite: bool = True) -> Floats:
        return as_floats(self[column], f"column {column!r}", finite=finite)

    def complete(self, column: Any) -> pd.Series[Any]:
        """The column, which must have no missing or infinite value."""
        return require_complete(self[column], f"column {column!r}")

    def take(self, rows: list[int]) -> Table:
        """Some of the rows, under their own labels."""
        is_pandas = isinstance(self._source, pd.DataFrame)
        taken = copy.copy(self)
        taken._source = self._source.iloc[rows] if is_pandas else self._source[rows]
        taken.index, taken._read = self.index[rows], {}
        return taken

    def frame(self, columns: Iterable[Any]) -> pd.DataFrame:
        """A copy of these columns."""
        return pd.DataFrame({column: self[column] for column in columns}, index=pd.RangeIndex(len(self)))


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


def index_of(values: Any) -> pd.Index[Any] | None:
    """That of a pandas object, or of the first in a dict."""
    parts = values.values() if isinstance(values, Mapping) else [values]
    return next((part.index for part in parts if isinstance(part, pd.Series | pd.DataFrame)), None)


def require_one_index(indexes: Mapping[str, pd.Index[Any] | None]) -> pd.Index[Any] | None:
    """The index that some per-row arguments share, where there is no table to join them to."""
    present = [(name, index) for name, index in indexes.items() if index is not None]
    for name, index in present[1:]:
        first, shared = present[0]
        if len(index) == len(shared) and not index.equals(shared):
            raise ValueError(f"{name} has another index than {first}; {_BY_POSITION}")
    return present[0][1] if present else None


def as_series(values: Any, name: str) -> pd.Series[Any]:
    """One column from a list, an array, or a pandas or polars Series, in the form that `Table` gives."""
    if _is_arrow(values):
        values = _from_arrow(values)
    elif type(values).__module__.startswith("polars"):
        import narwhals as nw

        values = _from_narwhals(nw.from_native(values, series_only=True))
    if isinstance(values, Mapping | set | str) or not pd.api.types.is_list_like(values):
        raise TypeError(f"{name} must have one entry for each row, but is a {type(values).__name__}")
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} must be a vector, but its shape is {values.shape}")
    if isinstance(values, pd.Series):
        return _plain(values)
    series = pd.Series(values)
    if isinstance(values, list | tuple) and series.dtype.kind == "f" and _too_long_for_floats(series):
        series = pd.Series(values, dtype=object)
    return _plain(series)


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


def _snapshot(data: Any, name: str) -> Any:
    """A pandas or narwhals frame that later edits of `data` do not reach."""
    if isinstance(data, Mapping):
        return _frame_of(data, name)
    if isinstance(data, pd.DataFrame):
        return data.copy(deep=not _COPIES_ON_WRITE)
    import narwhals as nw

    try:
        return nw.from_native(data, eager_only=True).select(nw.all())
    except TypeError:
        raise TypeError(
            f"{name} must be a pandas or polars DataFrame (not a lazy one) or a dict of columns, "
            f"not {type(data).__name__}"
        ) from None


def _has_index(data: Any) -> bool:
    """A frame with no columns stands for the rows of a fit to arrays."""
    return index_of(data) is not None and len(data.keys()) > 0


def _frame_of(columns: Mapping[Any, Any], name: str) -> pd.DataFrame:
    series: dict[Any, Any] = {
        key: pd.arrays.ArrowExtensionArray(values)
        if _is_arrow(values)
        else as_series(values, f"{name}[{key!r}]")
        for key, values in columns.items()
    }
    lengths = {key: len(values) for key, values in series.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the columns of {name} must have one length, but have {lengths}")
    index = require_one_index({f"{name}[{key!r}]": index_of(values) for key, values in columns.items()})
    frame = pd.DataFrame(series)
    return frame if index is None else frame.set_axis(index)


def _is_arrow(values: Any) -> bool:
    return type(values).__module__.startswith("pyarrow") and hasattr(values, "type")


def _from_arrow(column: Any) -> pd.Series[Any]:
    """A dictionary becomes a categorical in its order, and no integer goes through a float."""
    values = pd.Series(column.to_pandas(integer_object_nulls=True))
    if is_categorical(values) and values.cat.categories.tolist() == values.dropna().unique().tolist():
        values.attrs[ORDER_OF_APPEARANCE] = True
    return values


def _from_narwhals(column: Any) -> pd.Series[Any]:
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


def _plain(values: pd.Series[Any]) -> pd.Series[Any]:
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
