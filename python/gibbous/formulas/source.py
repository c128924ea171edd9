"""The data and the caller's values that a formula names, kept so that it can be read again for new rows."""

from __future__ import annotations

import builtins
import copy
import enum
import importlib
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gibbous.formulas.code import BUILT_IN, NUMPY_VALUES, TRANSFORMS, Code
from gibbous.formulas.syntax import as_name
from gibbous.saving.plain import Plain
from gibbous.tables import Table, as_series


class _Origin(enum.Enum):
    """No saved file can hold this value, so none can pass its formula off as the caller's own."""

    CALLER = enum.auto()


class Source(Plain):
    """Until `seal`, it takes in each name that is read: a column first, else a value from the caller's
    scope."""

    def __init__(self, table: Table, caller: Mapping[str, Any]) -> None:
        self.origin: _Origin | None = _Origin.CALLER
        self.caller: Mapping[str, Any] | None = caller
        self.index = table.index
        self.columns: dict[Any, pd.Series[Any]] = {}
        self.values: dict[str, Any] = {}
        self.numpy_names: dict[str, str] = {}
        self.modules: dict[str, str] = {}
        self.table = table

    @cached_property
    def table(self) -> Table:
        """The fitted rows. Once saved or pickled, they have only the columns that the model uses."""
        frame = pd.DataFrame(self.columns, index=pd.RangeIndex(len(self.index)))
        return Table(frame.set_axis(self.index), "saved data")

    @cached_property
    def cache(self) -> dict[tuple[str, str], Any]:
        """What has been worked out from the fitted rows, by kind and text."""
        return {}

    def seal(self) -> None:
        self.caller = None

    def for_saving(self) -> Source:
        for name in [*self.modules, *(name for name, value in self.values.items() if callable(value))]:
            raise ValueError(
                f"the formula uses {name}, which is code, and a saved fit holds only data; "
                "make its result a column of the data, or pickle the fit"
            )
        saved = copy.copy(self)
        saved.origin = None
        return saved

    def admit(self, code: Code) -> Code:
        """Every expression passes through here before it is run."""
        if self.origin is not _Origin.CALLER:
            code.check_savable()
        elif self.caller is not None:
            columns = self.look_up(code.names(), self.table, complete=False)[0]
            code.check_arithmetic([name for name, column in columns.items() if column.dtype == bool])
        return code

    def read(self, name: Any, table: Table, *, complete: bool = True) -> pd.Series[Any]:
        """A column of the fitted rows or of new ones."""
        if table is self.table:
            if name not in self.columns:
                vector = self.caller.get(name) if self.caller and name not in table else None
                self.columns[name] = (
                    as_series(vector, name) if self._is_column(vector) else table[name]
                ).copy()
            table = Table(self.columns[name].to_frame(name))
        return table.complete(name) if complete else table[name]

    def _is_column(self, value: Any) -> bool:
        shape = (len(value),) if isinstance(value, list) else getattr(value, "shape", None)
        return isinstance(shape, tuple) and shape == (len(self.index),)

    def look_up(
        self, names: Iterable[tuple[str, bool]], table: Table, *, complete: bool = True
    ) -> tuple[dict[str, pd.Series[Any]], dict[str, Any]]:
        """The columns and the other values that these names stand for. formulaic's transforms are left to
        it."""
        columns, values = {}, {}
        for name, called in names:
            if self.caller is not None and self.origin is _Origin.CALLER:
                self._take_in(name, called, self.caller)
            if name in self.columns and not called:
                columns[name] = self.read(name, table, complete=complete)
            elif name in self.values:
                values[name] = self.values[name]
            elif name in self.numpy_names:
                values[name] = NUMPY_VALUES[self.numpy_names[name]]
            elif name in self.modules and self.origin is _Origin.CALLER:
                values[name] = importlib.import_module(self.modules[name])
            elif name in BUILT_IN:
                values[name] = BUILT_IN[name]
            elif name not in TRANSFORMS:
                raise ValueError(f"the formula uses {name}, which is neither a column nor a known function")
        return columns, values

    def _take_in(self, name: str, called: bool, caller: Mapping[str, Any]) -> None:
        value = caller.get(name)
        ours = name in BUILT_IN or name in TRANSFORMS
        if not called and (name in self.table or self._is_column(value)):
            self.read(name, self.table, complete=False)
        elif ours and (
            name not in caller
            or (called and not callable(value))
            or str(getattr(value, "__module__", "")).startswith(("formulaic", "math"))
        ):
            return
        elif known := [key for key, function in NUMPY_VALUES.items() if function is value]:
            self.numpy_names[name] = known[0]
        elif isinstance(value, ModuleType):
            self.modules[name] = value.__name__
        elif name in caller:
            mutable = isinstance(value, list | dict | np.ndarray | pd.Series)
            self.values[name] = copy.deepcopy(value) if mutable else value
        elif called and hasattr(builtins, name):
            self.values[name] = getattr(builtins, name)
        elif not called:
            self.table[name]  # raises, and suggests the nearest column

    def evaluate(self, text: str, table: Table, *, complete: bool = True) -> pd.Series[Any]:
        """A column, or an expression in columns. Unless `complete`, a missing input gives a missing
        result."""
        if (name := as_name(text)) is not None and ("." not in text or name in self.table or name != text):
            return self.read(name, table, complete=complete)
        code = self.admit(Code.parse(text))

        def compute(rows: Table) -> pd.Series[Any]:
            columns, values = self.look_up(code.names(), rows, complete=complete)
            result = code.evaluate(values | {key: column.copy() for key, column in columns.items()})
            series = as_series(np.full(len(rows), result) if np.isscalar(result) else result, text)
            if len(series) != len(rows):
                raise ValueError(f"{text} has {len(series):,} values, but there are {len(rows):,} rows")
            for column in columns.values():
                series = as_series(series.where(column.notna()), text) if column.hasnans else series
            return series.rename(text)

        self.require_row_by_row(text, table, lambda rows: compute(rows).to_numpy()[:, None])
        return compute(table)

    def fitted_row(self, row: int) -> Table:
        """One of the fitted rows, as new data."""
        columns = {name: column.iloc[[row]] for name, column in self.columns.items()}
        return Table(pd.DataFrame(columns, index=[row]))

    def require_row_by_row(self, text: str, table: Table, compute: Callable[[Table], NDArray[Any]]) -> None:
        """Before new rows are read, raises if fitted rows get other values alone than in the whole table.

        `x - x.mean()` would otherwise centre new rows on their own mean, and predict wrongly without a word.
        """
        if table is self.table or ("row by row", text) in self.cache:
            return
        whole = compute(self.table)
        numeric = whole.dtype.kind in "biuf"
        extremes = np.r_[whole.argmax(axis=0), whole.argmin(axis=0)] if numeric else [0, len(whole) - 1]
        for row in list(dict.fromkeys(extremes))[:16]:
            try:
                alone = compute(self.fitted_row(row))[0]
                same = (
                    np.allclose(alone, whole[row], equal_nan=True)
                    if numeric
                    else str(alone) == str(whole[row])
                )
            except ValueError:
                same = False
            if not same:
                raise ValueError(
                    f"a row's value of {text} depends on the other rows, so new rows cannot be predicted; "
                    "use center(), scale(), poly() or bs(), which remember the fitted data, or a column"
                )
        self.cache["row by row", text] = True
