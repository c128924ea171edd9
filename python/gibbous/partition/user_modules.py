"""Runs modules written in Python inside the compiled sampler."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gibbous.checks import Floats
from gibbous.partition.data import Data, Labels
from gibbous.partition.module import Module


class UserModules:
    """The weighted sum of some modules on one Data. The sampler repeats each of its moves on that Data."""

    def __init__(self, data: Data, modules: list[tuple[Module, float]]) -> None:
        self.data, self.modules = data, modules

    def cloned(self) -> UserModules | None:
        data, clones = Data(self.data.get_allocations()), []
        for module, power in self.modules:
            clone = module.clone(data)
            if clone is None:
                return None
            if not isinstance(clone, Module) or clone is module:
                raise TypeError(
                    f"{type(module).__name__}.clone must return a new Module or None, not {clone!r}"
                )
            clones.append((clone, power))
        return UserModules(data, clones)

    @contextmanager
    def lent(self, allocations: Labels) -> Iterator[UserModules]:
        """Clones if there are any, or else these modules, whose Data is put back afterwards."""
        working = self.cloned() or self
        before = working.data.get_allocations()
        for module, _ in working.modules:
            if type(module).on_move is not Module.on_move:  # else its statistics go stale unnoticed
                module.follow(working.data)
        try:
            working.data.set_allocations(allocations)
            yield working
        finally:
            working.data.set_allocations(before)

    def move(self, item: int, target: int) -> None:
        self.data.set_allocation(item, target)

    def couples_clusters(self) -> bool:
        return any(module.couples_clusters for module, _ in self.modules)

    def cluster(self, cluster: int) -> float:
        return sum(power * _number(m.compute_similarity_cls(cluster), m, "cls") for m, power in self.modules)

    def gain(self, item: int, cluster: int) -> float:
        return sum(
            power * _number(m.compute_similarity_obs(item, cluster), m, "obs") for m, power in self.modules
        )

    def gains(self, item: int) -> Floats:
        total = np.zeros(self.data.get_K())
        for module, power in self.modules:
            gains = np.asarray(module.compute_similarity_obs(item), np.float64)
            if gains.shape != total.shape:
                raise ValueError(
                    f"{type(module).__name__}.compute_similarity_obs({item}) must give a value for each "
                    f"of the {len(total)} clusters, but its shape is {gains.shape}"
                )
            total += power * gains
        return total


def _number(value: float, module: Module, method: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise TypeError(
            f"{type(module).__name__}.compute_similarity_{method} must give a number, not {value!r}"
        ) from None
