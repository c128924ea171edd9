"""Python, NumPy and pandas values as JSON and a list of arrays, and back."""

from __future__ import annotations

import datetime
import math
import re
import uuid
import zipfile
from collections.abc import Callable, Hashable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib import format as npy
from numpy.typing import NDArray

from gibbous.saving.plain import Plain
from gibbous.saving.records import Record, record_of
from gibbous.saving.stand_ins import StandIn, StandIns

_ARRAY_KINDS = "biufmM"
_HOLDING_LABELS = (pd.Index, pd.Series, pd.Categorical)
#: Values that their own text describes exactly.
_WRITTEN: dict[str, type] = {"decimal": Decimal, "fraction": Fraction, "uuid": uuid.UUID, "complex": complex}


class Encoder:
    """Turns a value into JSON, in which a list is a list and every other container is {kind: content}."""

    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []
        self._numbers: dict[int, int] = {}
        self._stand_ins = StandIns()

    def encode(self, value: Any) -> Any:
        encoded = self._encode(value, False)
        self._stand_ins.put_in_order()
        return encoded

    def _encode(self, value: Any, is_label: bool) -> Any:
        if isinstance(value, np.datetime64):
            value = pd.Timestamp(value)
        elif isinstance(value, np.timedelta64):
            value = pd.Timedelta(value)
        elif isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": str(value)}
        if isinstance(value, list):
            return [self._encode(item, is_label) for item in value]
        if isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS:
            if self._numbers.setdefault(id(value), len(self.arrays)) == len(self.arrays):
                self.arrays.append(value)
            return {"array": self._numbers[id(value)]}
        if isinstance(value, Plain):
            saved = record_of(value)
            # A field that is a tuple may hold labels, as a response's two levels are.
            fields = {key: self._encode(item, type(item) is tuple) for key, item in saved.fields.items()}
            return {"record": [saved.tag, fields]}
        is_named_tuple = is_label and hasattr(value, "_fields")  # a plain tuple would print otherwise
        if not is_named_tuple and (parts := _take_apart(value)):
            return {parts[0]: self._encode(parts[1], is_label or isinstance(value, _HOLDING_LABELS))}
        if is_label and isinstance(value, Hashable):
            return {"stand_in": self._stand_ins.of(value)}
        raise TypeError(
            f"a {type(value).__name__} cannot be saved: a saved fit holds only data, not {value!r}"
        )


def _take_apart(value: Any) -> tuple[str, list[Any]] | None:
    """A value's kind, and the arguments from which `_BUILDERS` makes it again."""
    for kind, cls in _WRITTEN.items():
        if isinstance(value, cls):
            return kind, [str(value)]
    if value is pd.NA or value is pd.NaT:
        return "missing", []
    match value:
        case tuple():
            return "tuple", list(value)
        case frozenset():
            return "frozenset", list(value)
        case bytes():
            return "bytes", [value.hex()]
        case dict():
            return "dict", [list(item) for item in value.items()]
        case slice() | range():
            return type(value).__name__, [value.start, value.stop, value.step]
        case np.ndarray():
            return "objects", [list(value.shape), value.ravel().tolist()]
        case pd.Timestamp():
            return "timestamp", [value.isoformat(), value.tz and _zone_name(value.tz)]
        case datetime.datetime():
            return _take_apart(pd.to_datetime(value))
        case datetime.date():
            return "date", [value.isoformat()]
        case datetime.time():
            return "time", [value.isoformat()]
        case datetime.timedelta():
            return "timedelta", [pd.Timedelta(value).isoformat()]
        case pd.arrays.DatetimeArray() if value.tz is not None:
            return "zoned_times", [pd.DatetimeIndex(value).tz_convert(None).to_numpy(), _zone_name(value.tz)]
        case pd.arrays.PeriodArray():
            return "periods", [np.asarray(value.astype(np.int64)), value.dtype.name]
        case pd.Period():
            return "period", [value.ordinal, value.freqstr]
        case pd.Interval():
            return "interval", [value.left, value.right, value.closed]
        case pd.RangeIndex():
            return "index", [range(value.start, value.stop, value.step), value.name]
        case pd.MultiIndex():
            return "multi_index", [value.get_level_values(k) for k in range(value.nlevels)]
        case pd.Categorical():
            return "categorical", [np.asarray(value.codes), value.categories, bool(value.ordered)]
        case pd.Index():
            return "index", [_values_of(value), value.name]
        case pd.Series():
            return "series", [_values_of(value), value.index, value.name]
        case pd.DataFrame():
            return "frame", [[_values_of(column) for _, column in value.items()], value.index, value.columns]
    if type(value).__module__.startswith("scipy.sparse"):
        rows = value.tocsr()
        return "sparse", [rows.data, rows.indices, rows.indptr, list(rows.shape)]
    return None


def _zone_name(zone: datetime.tzinfo) -> str:
    """A fixed offset, or a name in the time zone database. dateutil gives the path of that name's file."""
    offset = zone.utcoffset(None)
    name = str(zone if offset is None else datetime.timezone(offset))
    name = re.sub(r"tzfile\('(?:.*zoneinfo/)?(.*)'\)", r"\1", name.replace("\\\\", "/"))
    try:
        pd.Timestamp(0, tz=name)
    except (KeyError, ValueError):
        raise TypeError(
            f"the time zone {name} cannot be saved; convert the dates to a named one such as 'Europe/London'"
        ) from None
    return name


def _values_of(column: pd.Index[Any] | pd.Series[Any]) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype | pd.DatetimeTZDtype | pd.PeriodDtype):
        return column.array
    plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in _ARRAY_KINDS
    return column.to_numpy() if plain or _holds_objects(column) else column.tolist()


def _holds_objects(values: Any) -> bool:
    """Such values keep their dtype. Text is left to pandas, whose versions differ on it."""
    is_object = getattr(values, "dtype", None) == np.dtype(object)
    return is_object and pd.api.types.infer_dtype(values) != "string"


def _dtype_of(values: Any) -> Any:
    return object if _holds_objects(values) else None


class Decoder:
    """Undoes `Encoder`, but leaves objects as `Record`s. `builders` reads further kinds of container."""

    def __init__(self, archive: zipfile.ZipFile, **builders: Callable[..., Any]) -> None:
        self._archive, self._builders = archive, _BUILDERS | builders
        self._arrays: dict[int, NDArray[Any]] = {}

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((kind, content),) = node.items()
        if kind == "float":
            return float(content)
        if kind == "array":
            if content not in self._arrays:
                self._arrays[content] = self._read_array(f"{content:d}.npy")
            return self._arrays[content]
        if kind == "record":
            tag, fields = content
            return Record(tag, {name: self.decode(item) for name, item in fields.items()})
        return self._builders[kind](*self.decode(content))

    def _read_array(self, name: str) -> NDArray[Any]:
        with self._archive.open(name) as entry:
            npy.read_magic(entry)
            shape, _, dtype = npy.read_array_header_1_0(entry)
            size = self._archive.getinfo(name).file_size - entry.tell()
            if dtype.kind not in _ARRAY_KINDS or math.prod(shape) * dtype.itemsize != size:
                raise ValueError(f"{name} is not the numeric array that its header describes")
            entry.seek(0)
            return npy.read_array(entry, allow_pickle=False)


def _build_sparse(data: Any, indices: Any, indptr: Any, shape: list[int]) -> Any:
    from scipy import sparse

    matrix = sparse.csr_array((data, indices, indptr), shape=tuple(shape))
    matrix.check_format(full_check=True)
    return matrix


def _build_frame(columns: list[Any], index: pd.Index[Any], names: pd.Index[Any]) -> pd.DataFrame:
    frame = pd.DataFrame(
        {k: pd.Series(values, index, _dtype_of(values)) for k, values in enumerate(columns)}, index=index
    )
    return frame.set_axis(names, axis=1)


_BUILDERS: dict[str, Any] = {
    **_WRITTEN,
    "stand_in": StandIn,
    "bytes": bytes.fromhex,
    "frozenset": lambda *items: frozenset(items),
    "time": datetime.time.fromisoformat,
    "zoned_times": lambda utc, zone: pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone).array,
    "periods": lambda ordinals, dtype: pd.arrays.PeriodArray(ordinals, dtype=dtype),
    "tuple": lambda *items: items,
    "dict": lambda *items: dict(items),
    "slice": slice,
    "range": range,
    "objects": lambda shape, items: np.fromiter(items, object, len(items)).reshape(shape),
    "timestamp": lambda text, zone: pd.to_datetime(text).tz_convert(zone) if zone else pd.Timestamp(text),
    "date": datetime.date.fromisoformat,
    "timedelta": pd.Timedelta,
    "period": lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    "interval": pd.Interval,
    "missing": lambda: None,
    "multi_index": lambda *levels: pd.MultiIndex.from_arrays(levels),
    "categorical": lambda codes, levels, ordered: pd.Categorical.from_codes(codes, levels, ordered),
    "index": lambda values, name: pd.Index(values, _dtype_of(values), name=name, tupleize_cols=False),
    "series": lambda values, index, name: pd.Series(values, index, _dtype_of(values), name),
    "frame": _build_frame,
    "sparse": _build_sparse,
}
