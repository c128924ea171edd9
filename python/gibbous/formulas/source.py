"""The data and the caller's values that a formula names, kept so that it can be read again for new rows.

Every expression is evaluated by `Source.value`, wherever in a formula it stands.
"""

from __future__ import annotations

import builtins
import copy
import enum
import importlib
from collections.abc import Mapping
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from gibbous.formulas import foreign
from gibbous.formulas.code import Code, Use
from gibbous.formulas.columns import like_fitted, require_comparable, require_ranked
from gibbous.formulas.running import Program
from gibbous.formulas.syntax import as_name
from gibbous.formulas.transforms import BUILT_IN, FORMULAIC, NUMPY_VALUES, from_formulaic
from gibbous.formulas.values import Value, as_column, as_value, depends_on_other_rows
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.series import as_series, require_complete
from gibbous.tables import Table, index_of


class _Origin(enum.Enum):
    """No saved file can hold this value, so none can pass its formula off as the caller's own."""

    CALLER = enum.auto()


class AbsentColumnError(ValueError):
    """New rows lack a column that the formula reads."""


@record("source", "index columns values numpy_names modules", unsaved="origin caller")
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

    @property
    def is_learning(self) -> bool:
        """Doubtful input is refused while a model is built. What a finished fit holds is read as it is."""
        return self.caller is not None

    def seal(self) -> None:
        self.caller = None
        for key in [key for key in self.cache if key[0] == "fitted value"]:
            del self.cache[key]

    def for_saving(self) -> Source:
        for name in [*self.modules, *(name for name, value in self.values.items() if callable(value))]:
            raise ValueError(
                f"the formula uses {name}, which is code, and a saved fit holds only data; "
                "make its result a column of the data, or pickle the fit"
            )
        saved = copy.copy(self)
        saved.origin = None
        return saved

    def read(self, name: Any, table: Table, *, complete: bool = True) -> pd.Series[Any]:
        """A column of the fitted rows or of new ones."""
        if table is not self.table and name not in table:
            raise AbsentColumnError(f"{table.name} lacks the column {name!r}, which the formula uses")
        if table is self.table and name not in self.columns:
            vector = self.caller.get(name) if self.caller and name not in table else None
            if isinstance(vector, pd.Series) or self._is_column(vector):
                self.columns[name] = table.column_of(vector, name).rename(name).copy()
            else:
                self.columns[name] = table[name].copy()
        column = self.columns[name] if table is self.table else table[name]
        return require_complete(column, f"column {name!r}") if complete else column

    def fitted_row(self, row: int) -> Table:
        """One of the fitted rows, as new data."""
        columns = {name: column.iloc[[row]] for name, column in self.columns.items()}
        return Table(pd.DataFrame(columns, index=[row]))

    def code(self, text: str) -> Code | None:
        """The expression, with every name in it known; None if the text is just a column's name."""
        name = as_name(text)
        if name is not None and ("." not in text or name != text or name in self.table):
            return None
        if ("code", text) not in self.cache:
            code = Code.parse(text, self.table)
            if self.origin is not _Origin.CALLER:
                code.check_savable()
            elif self.caller is not None:
                for use in code.uses():
                    self._take_in(use, self.caller)
                code.check_meaning([key for key, column in self.columns.items() if column.dtype == bool])
            for use in code.uses():
                self._resolve(use, self.table, complete=False)
            self.cache["code", text] = code
        return self.cache["code", text]  # type: ignore[no-any-return]

    def evaluate(self, text: str, table: Table, *, complete: bool = True) -> pd.Series[Any]:
        """`value`, where one column is wanted."""
        return as_column(self.value(text, table, complete=complete), text)

    def value(self, text: str, table: Table, *, complete: bool = True) -> Value:
        """A column, or an expression in them. Unless `complete`, a missing input gives a missing result."""
        if (code := self.code(text)) is None:
            return self.read(as_name(text), table, complete=complete)
        if table is not self.table:
            self._require_row_by_row(code, complete)
        if table is not self.table or not (self.is_learning and complete):
            return self._run(code, table, complete)
        if ("fitted value", text) not in self.cache:
            self.cache["fitted value", text] = self._run(code, table, complete)
        return self.cache["fitted value", text]  # type: ignore[no-any-return]

    def _run(self, code: Code, table: Table, complete: bool) -> Value:
        if ("program", code.text) not in self.cache:
            self.cache["program", code.text] = code.compile(strict=self.is_learning)
        program: Program = self.cache["program", code.text]
        uses = code.uses()
        values = {use.identifier: self._resolve(use, table, complete=complete) for use in uses}
        columns = {use.name: values[use.identifier] for use in uses if self._names_a_column(use)}
        missing = [column.isna() for column in columns.values() if column.hasnans]
        result = code.run(program, values, columns)
        looks_up = any(use.role == "lookup" for use in uses)
        index = None if looks_up else index_of(result)
        if index is not None and len(index) == len(table) and not index.equals(pd.RangeIndex(len(table))):
            raise ValueError(f"{code.text} has another index than the rows; make it a column of the data")
        value = as_value(result, code.text, len(table))
        if missing and isinstance(value, pd.Series):
            exact = value.astype(object) if value.dtype.kind in "biu" else value
            return as_series(exact.mask(np.any(missing, axis=0)), code.text)
        return value

    def _require_row_by_row(self, code: Code, complete: bool) -> None:
        """Before new rows are read, teaches the transforms, and raises if fitted rows get other values alone
        than in the whole table. `x - x.mean()` would centre new rows on their own mean without a word."""
        if ("row by row", code.text) not in self.cache:
            whole = self._run(code, self.table, complete)
            if depends_on_other_rows(whole, lambda row: self._run(code, self.fitted_row(row), complete)):
                raise ValueError(
                    f"a row's value of {code.text} depends on the other rows, so new rows cannot be "
                    "predicted; use center(), scale(), poly() or bs(), which remember the data, or a column"
                )
            self.cache["row by row", code.text] = True

    def _names_a_column(self, use: Use) -> bool:
        return use.role != "function" and use.name in self.columns

    def _resolve(self, use: Use, table: Table, *, complete: bool) -> Any:
        name = use.name
        if self._names_a_column(use):
            column = self.read(name, table, complete=complete)
            if table is not self.table and use.role != "labels":
                compared = use.role in ("compared", "ranked")
                return like_fitted(self.columns[name], column, f"column {name!r}", compared)
            return as_series(column, name).copy()
        is_ours = name in BUILT_IN or name in FORMULAIC
        if name in self.values and not (
            is_ours and use.role == "function" and not callable(self.values[name])
        ):
            return self.values[name]
        if name in self.numpy_names:
            return NUMPY_VALUES[self.numpy_names[name]]
        if name in self.modules and self.origin is _Origin.CALLER:
            return importlib.import_module(self.modules[name])
        if is_ours:
            return BUILT_IN[name] if name in BUILT_IN else from_formulaic(name)
        raise ValueError(f"the formula uses {name}, which is neither a column nor a known function")

    def _is_column(self, value: Any) -> bool:
        shape = (len(value),) if isinstance(value, list) else getattr(value, "shape", None)
        return isinstance(shape, tuple) and shape == (len(self.index),)

    def _take_in(self, use: Use, caller: Mapping[str, Any]) -> None:
        name, called = use.name, use.role == "function"
        value = caller.get(name)
        per_row = use.role not in ("function", "lookup")
        is_usable = name in caller and (not called or callable(value) or isinstance(value, ModuleType))
        if (not called and name in self.table) or (per_row and self._is_column(value)):
            column = self.read(name, self.table, complete=False)
            check = require_ranked if use.role == "ranked" else require_comparable
            check(column, use.constants, f"column {name!r}")
        elif (name in BUILT_IN or name in FORMULAIC) and (
            not is_usable or str(getattr(value, "__module__", "")).startswith(("formulaic", "patsy", "math"))
        ):
            return
        elif known := [key for key, function in NUMPY_VALUES.items() if function is value]:
            self.numpy_names[name] = known[0]
        elif isinstance(value, ModuleType):
            self.modules[name] = value.__name__
        elif per_row and isinstance(value, pd.DataFrame) and len(value) == len(self.index):
            self.values[name] = self.table.aligned(value, name).reset_index(drop=True).copy()
        elif is_usable:
            mutable = isinstance(value, list | dict | np.ndarray | pd.Series)
            self.values[name] = copy.deepcopy(value) if mutable else value
        elif called and hasattr(builtins, name):
            self.values[name] = getattr(builtins, name)
        elif ours := foreign.spelling_of(name, called):
            raise ValueError(f"the formula uses {name}, which is not defined; for R's {name}, write {ours}")
        elif not called:
            self.table[use.dotted or name]  # raises, and suggests the nearest column
