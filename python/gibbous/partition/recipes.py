"""Compiled modules as plain data, so that a model can be pickled, saved, and built on any Data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gibbous import _core
from gibbous.saving.plain import Plain
from gibbous.saving.records import record


def _build_spatial(
    data: _core.Data, graph: Any, coefficient: float, pair_penalty: float
) -> _core.SpatialModule:
    """`graph` is a Graph, or (n_nodes, from, to, weight)."""
    built = _core.Graph(*graph) if isinstance(graph, tuple) else graph.built()
    return _core.SpatialModule(data, built, coefficient, pair_penalty)


_BUILDERS: dict[str, Callable[..., _core.IncrementalModule]] = {
    "continuous": _core.ContinuosCovariatesModule,
    "regression": _core.RegressionModule,
    "multivariate": _core.MultivariateModule,
    "local_regression": _core.LocalRegressionModule,
    "binary": _core.BinaryCovariatesModule,
    "categorical": _core.CategoricalCovariatesModule,
    "spatial": _build_spatial,
    "distance": _core.DistanceModule,
}


@record("module", "kind arguments")
class ModuleRecipe(Plain):
    """A kind of module, and its constructor's arguments after the Data, in order."""

    def __init__(self, kind: str, **arguments: Any) -> None:
        self.kind, self.arguments = kind, arguments

    def build(self, data: _core.Data) -> _core.IncrementalModule:
        return _BUILDERS[self.kind](data, *self.arguments.values())


def build_all(
    recipes: list[tuple[ModuleRecipe, float]], data: _core.Data
) -> list[tuple[_core.Module, float]]:
    """Each recipe comes with the power of its similarity."""
    return [(recipe.build(data), power) for recipe, power in recipes]
