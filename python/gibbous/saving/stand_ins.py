"""Labels of a class that a file cannot hold, such as the members of a user's enum."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, order=True, repr=False)
class StandIn:
    """What such a label is after loading. It prints and sorts as the label did, and new rows find it by
    its text."""

    rank: int
    text: str = field(compare=False)

    def __repr__(self) -> str:
        return self.text


class StandIns:
    """Makes the JSON of a fit's stand-ins, [rank, text]. The ranks are right once `put_in_order` has run."""

    def __init__(self) -> None:
        self._by_class: dict[type, dict[Any, list[Any]]] = {}

    def of(self, label: Hashable) -> list[Any]:
        return self._by_class.setdefault(type(label), {}).setdefault(label, [0, str(label)])

    def put_in_order(self) -> None:
        entries = []
        for own in self._by_class.values():
            labels = list(own)
            with suppress(TypeError):  # labels that have no order keep the one in which they came
                labels = sorted(labels)
            entries += [own[label] for label in labels]
        for rank, entry in enumerate(entries):
            entry[0] = rank
