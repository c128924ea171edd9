"""What a step of the upgrade is."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from gibbous.saving.records import Record

#: From the attributes of one of format 1's objects to what format 2 holds in its place, usually a `Record`.
#: Steps run from the inside out: an object among the attributes has been through its own step already.
Step: TypeAlias = Callable[[dict[str, Any]], Any]


def as_record(
    tag: str, *, rename: Mapping[str, str] | None = None, drop: str = "", add: Mapping[str, Any] | None = None
) -> Step:
    """The step that makes each attribute a field of the same name, less any leading underscore.

    `rename` maps attributes to other names, `drop` lists some to leave out, and `add` gives further fields.
    """

    def step(old: dict[str, Any]) -> Record:
        names = {name: name.lstrip("_") for name in old if name not in drop.split()} | dict(rename or {})
        return Record(tag, {field: old[name] for name, field in names.items()} | dict(add or {}))

    return step
