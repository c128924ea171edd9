"""The mixed model behind `ppmx` for any response but a plain Gaussian one."""

from __future__ import annotations

from typing import Any

from gibbous.mixed.fit import Fit
from gibbous.partition.row_reader import RowReader
from gibbous.saving.records import record
from gibbous.tables import Table


@record("ppmx_model", "reader=_reader")
class PpmxModel(Fit):
    """A fit whose new rows need only the user's own columns, though its formula has one for the units."""

    def __init__(self, fit: Fit, reader: RowReader) -> None:
        vars(self).update(fit.__getstate__(), _reader=reader)

    _reader: RowReader

    def _table(self, newdata: Any) -> Table:
        table = super()._table(newdata)
        return table if newdata is None else self._reader.read(table, new=True)

    def check_loaded(self) -> None:
        super().check_loaded()
        self._reader.read(self._table(None), new=True)
