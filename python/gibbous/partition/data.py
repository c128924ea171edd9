"""The partition that modules read."""

from __future__ import annotations

import operator
import weakref
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbous import _core
from gibbous.checks import as_floats, require_rows

Labels: TypeAlias = NDArray[np.int32]
_LARGEST = 2**31 - 2


def as_index(value: Any, what: str) -> int:
    """An integer that the compiled core can take; it checks the range."""
    try:
        index = operator.index(value)
    except TypeError:
        raise TypeError(f"the {what} index must be an integer, not {value!r}") from None
    if abs(index) > _LARGEST:
        raise IndexError(f"{what} index {index} is out of range")
    return index


def as_codes(values: ArrayLike, name: str, *, length: int | None = None, missing: bool = False) -> Labels:
    """Whole numbers from -1. With `missing`, NaN becomes -1."""
    codes = as_floats(values, name, length=length, finite=not missing)
    codes = np.where(np.isnan(codes), -1, codes)
    good = (codes >= -1) & (codes <= _LARGEST) & (codes == np.floor(codes))
    rule = f"hold whole numbers from 0, or -1 for {'missing' if missing else 'unassigned'}"
    require_rows(good, name, rule, codes)
    return codes.astype(np.int32)


class _Follower(Protocol):
    def on_move(self, item: int, source: int, target: int) -> None: ...
    def on_cluster_removed(self, label: int, last: int) -> None: ...


class Data:
    """A partition of n items into clusters 0, ..., K - 1. An item labelled -1 is unassigned.

    A bad index raises `IndexError`.
    """

    def __init__(self, allocations: ArrayLike) -> None:
        self._core = _core.Data(as_codes(allocations, "allocations"))
        self._followers: list[weakref.ref[_Follower]] = []

    def get_n(self) -> int:
        """The number of items."""
        return self._core.get_n()

    def get_K(self) -> int:
        """The number of clusters."""
        return self._core.get_K()

    def get_allocations(self) -> Labels:
        """A copy of every item's label."""
        return self._core.get_allocations()

    def get_cluster_assignments(self, k: int) -> Labels:
        """The members of cluster k, in increasing order."""
        return self._core.get_cluster_assignments(as_index(k, "cluster"))

    def get_cluster_size(self, k: int) -> int:
        """The number of items in cluster k."""
        return self._core.get_cluster_size(as_index(k, "cluster"))

    def set_allocation(self, i: int, k: int) -> None:
        """Moves item i to cluster k. K opens a cluster and -1 unassigns; an emptied cluster's label goes to
        the last one."""
        i, k = as_index(i, "observation"), as_index(k, "cluster")
        if not self._followers:
            return self._core.set_allocation(i, k)
        source, last = self._core.label(i), max(self.get_K() - 1, k)
        self._core.set_allocation(i, k)
        emptied = self.get_K() == last
        followers = [module for follower in self._followers if (module := follower()) is not None]
        for module in followers if source != k else ():
            module.on_move(i, source, k)
            if emptied:
                module.on_cluster_removed(source, last)
        return None

    def set_allocations(self, allocations: ArrayLike) -> None:
        """Replaces the whole partition, one move at a time."""
        wanted = Data(as_codes(allocations, "allocations", length=self.get_n()))
        for k in reversed(range(self.get_K())):
            for item in self.get_cluster_assignments(k).tolist():
                self.set_allocation(item, -1)
        for k in range(wanted.get_K()):
            for item in wanted.get_cluster_assignments(k).tolist():
                self.set_allocation(item, k)

    def _add_follower(self, module: _Follower) -> None:
        self._followers = [old for old in self._followers if old() is not None and old() is not module]
        self._followers.append(weakref.ref(module))

    def __reduce__(self) -> tuple[Any, ...]:
        return Data, (self.get_allocations(),)

    def __repr__(self) -> str:
        return f"<Data: {self.get_n():,} items in {self.get_K():,} clusters>"
