"""Objects that are nothing but data, and so can be saved without pickle."""

from __future__ import annotations

from typing import Any

import numpy as np

_CLASSES: dict[str, type[Plain]] = {}
_CLASS_KEY = "__class__"


class Plain:
    """Attributes hold only None, bools, numbers, text, NumPy arrays without objects, other `Plain` objects,
    and lists or text-keyed dicts of these."""

    def __init_subclass__(cls) -> None:
        _CLASSES.setdefault(cls.__name__, cls)


def to_data(value: Any) -> Any:
    """`value` as nested dicts and lists whose leaves are JSON scalars and NumPy arrays."""
    if isinstance(value, Plain):
        return {_CLASS_KEY: type(value).__name__, "fields": to_data(vars(value))}
    if isinstance(value, dict):
        return {key: to_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_data(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def from_data(data: Any) -> Any:
    """Undoes `to_data`. It makes only `Plain` objects, and calls none of their code."""
    if isinstance(data, list):
        return [from_data(item) for item in data]
    if not isinstance(data, dict):
        return data
    if not isinstance(data.get(_CLASS_KEY), str):
        return {key: from_data(item) for key, item in data.items()}
    if data[_CLASS_KEY] not in _CLASSES:
        raise ValueError(f"{data[_CLASS_KEY]!r} is not a kind of object that gibbous saves")
    made = object.__new__(_CLASSES[data[_CLASS_KEY]])
    vars(made).update(from_data(data["fields"]))
    return made
