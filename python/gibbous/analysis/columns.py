"""Which columns of the data a model's terms read."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats
from gibbous.formulas.design import Design
from gibbous.terms.base import Term


def columns_read(design: Design, terms: Iterable[Term], offsets: Iterable[str] = ()) -> list[Any]:
    """Found by letting these terms and offsets read one row."""
    row = design.source.fitted_row(0)
    for term in terms:
        design.inputs_of(term.name, row)
    for name in offsets:
        design.offset(name, row)
    return row.columns_read


def positions_on_axis(values: pd.Series[Any]) -> Floats | None:
    """Numbers, dates, periods or durations as numbers; None for labels."""
    if values.dtype.kind in "mM" or isinstance(values.dtype, pd.PeriodDtype):
        return np.asarray(values.astype(np.int64), np.float64)
    return values.to_numpy(np.float64) if values.dtype.kind in "iuf" else None
