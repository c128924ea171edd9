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

from gibbous.checks import Floats, as_floats, one_of
from gibbous.series import as_series, from_narwhals, is_arrow, plain_series, require_complete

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
                values = from_narwhals(self._source.get_column(column))
            self._read[column] = plain_series(values).rename(column)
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
        if is_arrow(values)
        else as_series(values, f"{name}[{key!r}]")
        for key, values in columns.items()
    }
    lengths = {key: len(values) for key, values in series.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the columns of {name} must have one length, but have {lengths}")
    index = require_one_index({f"{name}[{key!r}]": index_of(values) for key, values in columns.items()})
    frame = pd.DataFrame(series)
    return frame if index is None else frame.set_axis(index)
