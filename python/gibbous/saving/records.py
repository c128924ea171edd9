"""Records: what a saved fit is made of. Each has a stable tag and named fields, whatever its class is called.

A class declares its record with `@record("tag", "field other=_attribute")`. Saving turns its objects into
`Record`s, and loading turns them back without calling a constructor.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from gibbous.saving.plain import Plain

Class = TypeVar("Class", bound=type[Plain])


@dataclass
class Record:
    """One object, as a file holds it. Its fields may hold more records."""

    tag: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class _Layout:
    tag: str | None
    attributes: dict[str, str]  # by field
    unsaved: tuple[str, ...]


_LAYOUTS: dict[type, _Layout] = {}
_CLASSES: dict[str, type] = {}


def record(tag: str | None, fields: str = "", *, unsaved: str = "") -> Callable[[Class], Class]:
    """Declares how a class is saved. It has its base classes' fields too; a mere base has no tag.

    `fields` is a list of words: "name", or "name=attribute" where the attribute is called something else.
    The attributes in `unsaved` are left out of the file, and are None after loading.
    """

    def declare(cls: Class) -> Class:
        bases = [_LAYOUTS[base] for base in reversed(cls.__mro__) if base in _LAYOUTS]
        attributes = {field: name for base in bases for field, name in base.attributes.items()}
        attributes |= {word.partition("=")[0]: word.rpartition("=")[2] for word in fields.split()}
        left_out = (*(name for base in bases for name in base.unsaved), *unsaved.split())
        if tag is not None and _CLASSES.setdefault(tag, cls) is not cls:
            raise TypeError(f"{cls.__name__} and {_CLASSES[tag].__name__} both have the tag {tag!r}")
        _LAYOUTS[cls] = _Layout(tag, attributes, left_out)
        return cls

    return declare


def schema() -> dict[str, list[str]]:
    """The fields of every record, by tag, in alphabetical order."""
    return {tag: sorted(_LAYOUTS[cls].attributes) for tag, cls in sorted(_CLASSES.items())}


def record_of(value: Plain) -> Record:
    """The record of one object. Its fields hold the object's own values."""
    name, layout = type(value).__name__, _LAYOUTS.get(type(value))
    if layout is None or layout.tag is None:
        raise TypeError(f"a {name} cannot be saved: only gibbous's own classes can; pickle the fit instead")
    if extra := value.__getstate__().keys() - {*layout.attributes.values(), *layout.unsaved}:
        raise TypeError(f"a {name} cannot be saved: its record has no field for {', '.join(sorted(extra))}")
    return Record(layout.tag, {field: getattr(value, own) for field, own in layout.attributes.items()})


def restore(value: Any) -> Any:
    """`value` with an object in place of each record, however deep in lists, tuples and dicts."""
    if isinstance(value, list | tuple):
        return type(value)(map(restore, value))
    if isinstance(value, dict):
        return {key: restore(item) for key, item in value.items()}
    if not isinstance(value, Record):
        return value
    if value.tag not in _CLASSES:
        raise ValueError(f"it has a record of the unknown kind {value.tag!r}")
    cls = _CLASSES[value.tag]
    layout = _LAYOUTS[cls]
    if differing := value.fields.keys() ^ layout.attributes.keys():
        raise ValueError(f"its {value.tag} record lacks, or should not have, the fields {sorted(differing)}")
    instance: Any = object.__new__(cls)
    vars(instance).update(dict.fromkeys(layout.unsaved))
    vars(instance).update({own: restore(value.fields[field]) for field, own in layout.attributes.items()})
    return instance
