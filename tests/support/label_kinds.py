"""Three labels of each kind that a column may hold, in their own order."""

import datetime
import enum
import ipaddress
import uuid
from collections import namedtuple
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

Colour = enum.Enum("Colour", "RED GREEN BLUE")
Cell = namedtuple("Cell", "row column")
Size = enum.StrEnum("Size", "LARGE MEDIUM SMALL")


@dataclass(frozen=True, order=True)
class Plot:
    number: int


_DAYS = pd.date_range("2020-03-28", periods=3)
LABELS = {
    "bytes": [b"a", b"b", b"\xff"],
    "uuid": [uuid.UUID(int=k) for k in (1, 2, 3)],
    "time": [datetime.time(8), datetime.time(9, 30), datetime.time(10, 0, 0, 5)],
    "decimal": [Decimal("0.1"), Decimal("0.25"), Decimal("3")],
    "decimal_categories": pd.Categorical([Decimal("0.1"), Decimal("0.25"), Decimal("3")]),
    "fraction": [Fraction(1, 3), Fraction(1, 2), Fraction(2, 3)],
    "long_integer": [2**70, 2**70 + 1, 2**71],
    "bool": [False, True, True],
    "tuple": [("a", 1), ("a", 2), ("b", 1)],
    "named_tuple": [Cell(1, 2), Cell(1, 3), Cell(2, 1)],
    "set": pd.Categorical.from_codes([0, 1, 2], pd.Index([frozenset(s) for s in ("ab", "bc", "c")])),
    "date": _DAYS.date,
    "timedelta": pd.to_timedelta([-90, 0, 1], unit="min"),
    "timedelta_objects": pd.Series(pd.to_timedelta([1, 2, 3], unit="h")).astype(object),
    "zoned": _DAYS.tz_localize("Europe/Paris"),
    "fixed_offset": _DAYS.tz_localize(datetime.timezone(datetime.timedelta(hours=-3.5), "local")),
    "period": pd.period_range("2020", periods=3, freq="Q"),
    "interval": pd.interval_range(0, 3),
    "cut": pd.cut([1, 2, 3], 3),
    "text_enum": list(Size),
    "enum": pd.Categorical(list(Colour), categories=list(Colour)),
    "path": [PurePosixPath(name) for name in ("a/x", "a/y", "b")],
    "address": [ipaddress.ip_address(f"192.0.2.{k}") for k in (2, 10, 11)],
    "own_class": [Plot(2), Plot(10), Plot(11)],
}


def labelled(kind):
    """A table whose columns `label` and `group` have labels of this kind, not first seen in their order."""
    column = pd.Series(LABELS[kind]).iloc[np.resize([2, 0, 1], 12)].reset_index(drop=True)
    return pd.DataFrame({"label": column, "group": column, "y": np.resize([9, 0, 3, 7, 1, 4], 12)})
