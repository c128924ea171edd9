"""Sampling partitions from modules that the user puts together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from gibbous.checks import as_floats, require_rows
from gibbous.partition.data import Data
from gibbous.partition.fit import PartitionFit
from gibbous.partition.module import Module
from gibbous.partition.module_check import check_predictives
from gibbous.partition.modules import CompiledModule, count_items
from gibbous.partition.posterior import MOVES, PartitionPosterior, as_moves
from gibbous.partition.processes import DEFAULT_PROCESS, Process, as_process
from gibbous.partition.recipes import ModuleRecipe
from gibbous.partition.user_modules import UserModules
from gibbous.sampling.control import Control


def sample_partitions(
    data: Data,
    modules: Iterable[Module],
    process: Process = DEFAULT_PROCESS,
    moves: Sequence[str] = MOVES,
    *,
    powers: Sequence[float] | None = None,
    **control: Any,
) -> PartitionFit:
    """Samples p(partition), proportional to the process times every module's similarity of every cluster.

    Chains start from `data`'s allocations, which are as they were afterwards. An iteration makes each of the
    `moves`: "gibbs" redraws every item's cluster, and "split_merge" proposes to split or merge clusters.
    `powers` raises each module's similarity to a power. The other keywords are the control settings.
    """
    count_items(data)
    recipes, user = sort_modules(data, _listed(modules), powers)
    posterior = PartitionPosterior(data.get_allocations(), recipes, as_process(process), as_moves(moves))
    return PartitionFit.sample(posterior, Control.parse(control), user)


def build_modules(modules: Any, n_items: int) -> tuple[Data, list[Any]]:
    """Modules on one Data, from modules that have it as `.data`, or from functions that take it."""
    given = _listed(modules)
    owned = (getattr(module, "data", None) for module in given if isinstance(module, Module))
    data = next((data for data in owned if isinstance(data, Data)), None) or Data([0] * n_items)
    if data.get_n() != n_items:
        raise ValueError(f"the modules' Data has {data.get_n():,} items, but the frame has {n_items:,} rows")
    for position, module in enumerate(given):
        if isinstance(module, Module) and not isinstance(getattr(module, "data", None), Data):
            raise TypeError(
                f"modules[{position}] must keep its Data as .data; or pass a function that builds it, "
                f"such as lambda data: {type(module).__name__}(data, ...)"
            )
    return data, [m(data) if callable(m) and not isinstance(m, Module) else m for m in given]


def _listed(modules: Any) -> list[Any]:
    if not isinstance(modules, Iterable):
        raise TypeError(f"modules must be a list of Module objects, not {type(modules).__name__}")
    return list(modules)


def sort_modules(
    data: Data, modules: list[Any], powers: Sequence[float] | None = None
) -> tuple[list[tuple[ModuleRecipe, float]], UserModules | None]:
    """The compiled modules' recipes with their powers, and the modules written in Python, checked."""
    exponents = as_floats([1.0] * len(modules) if powers is None else powers, "powers", length=len(modules))
    require_rows(exponents >= 0, "powers", "not be negative", exponents)
    recipes, written = [], []
    for position, (module, power) in enumerate(zip(modules, exponents.tolist(), strict=True)):
        if not isinstance(module, Module):
            raise TypeError(f"modules[{position}] must be a gibbous.Module, not {type(module).__name__}")
        own_data = getattr(module, "data", None)
        if isinstance(own_data, Data) and own_data is not data:
            raise ValueError(f"modules[{position}] was built on another Data")
        if isinstance(module, CompiledModule) and not _overrides_scores(module):
            recipes.append((module._recipe, power))
        elif power > 0:
            written.append((module, power))
    user = UserModules(data, written) if written else None
    if user is not None:
        check_predictives(user)
    return recipes, user


def _overrides_scores(module: CompiledModule) -> bool:
    return any(
        getattr(getattr(module, name), "__func__", None) is not getattr(CompiledModule, name)
        for name in ("compute_similarity_cls", "compute_similarity_obs")
    )
