"""The modules that the compiled core has, each of one column, graph or matrix of distances."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gibbous.checks import as_flag, as_floats, as_integer, as_number
from gibbous.graphs import as_graph
from gibbous.partition.data import Data, as_codes, as_index
from gibbous.partition.distances import as_distances, distance_recipe
from gibbous.partition.module import Members, Module
from gibbous.partition.recipes import ModuleRecipe


def _argument(name: str) -> Any:
    return property(lambda self: copy.copy(self._recipe.arguments[name]), doc="As given to the constructor.")


class CompiledModule(Module):
    """A module of the compiled core. It always reflects the current state of its Data."""

    def __init__(self, data: Data, recipe: ModuleRecipe, *providers: Any) -> None:
        super().__init__(*providers)
        self._data, self._recipe, self._core = data, recipe, recipe.build(data._core)

    @property
    def data(self) -> Data:
        return self._data

    def compute_similarity_cls(self, cls_idx: int, old_allo: bool = False) -> float:
        if old_allo and self.couples_clusters:
            raise ValueError(
                "with repulsion a cluster's score depends on all the others, so old_allo cannot give it: "
                "build the module on a Data that holds the old state"
            )
        if old_allo:
            return self._core.similarity_of(self.old_members(cls_idx, self._data.get_n()).tolist())
        return self._core.cluster(as_index(cls_idx, "cluster"))

    def compute_similarity_obs(self, obs_idx: int, cls_idx: int | None = None) -> Any:
        item = as_index(obs_idx, "observation")
        return (
            self._core.gains(item) if cls_idx is None else self._core.gain(item, as_index(cls_idx, "cluster"))
        )

    def clone(self, data: Data) -> Module | None:
        # A user's subclass may hold more of its Data than is known here.
        if not type(self).__module__.startswith("gibbous."):
            return None
        twin = object.__new__(type(self))
        CompiledModule.__init__(twin, data, self._recipe)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_core"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._core = self._recipe.build(self._data._core)

    def __repr__(self) -> str:
        shown = [f"{key}={value!r}" for key, value in self._recipe.arguments.items() if np.isscalar(value)]
        return f"<{type(self).__name__} on {self._data.get_n():,} items: {', '.join(shown)}>"


def count_items(data: Data) -> int:
    if not isinstance(data, Data):
        raise TypeError(f"data must be a gibbous.Data, not {type(data).__name__}")
    return data.get_n()


class ContinuosCovariatesModule(CompiledModule):
    """The marginal likelihood of a cluster's values under a conjugate normal model. NaN is missing.

    With `fixed_v`, x ~ N(mu, v) and mu ~ N(m, B). Otherwise x ~ N(mu, s2), mu ~ N(m, B s2), s2 ~ IG(nu, S0).
    """

    covariates_data, fixed_v, m, B, v, nu, S0 = map(
        _argument, ("values", "fixed_v", "m", "B", "v", "nu", "S0")
    )

    def __init__(
        self,
        data: Data,
        covariates_data: ArrayLike,
        fixed_v: bool,
        m: float = 0,
        B: float = 1,
        v: float = 1,
        nu: float = 1,
        S0: float = 1,
        old_alloc_provider: ArrayLike | None = None,
        old_cluster_members_provider: Members | None = None,
    ) -> None:
        values = as_floats(covariates_data, "covariates_data", length=count_items(data), finite=False).copy()
        prior = {
            key: as_number(value, key) for key, value in {"m": m, "B": B, "v": v, "nu": nu, "S0": S0}.items()
        }
        recipe = ModuleRecipe("continuous", values=values, fixed_v=as_flag(fixed_v, "fixed_v"), **prior)
        super().__init__(data, recipe, old_alloc_provider, old_cluster_members_provider)


ContinuousCovariatesModule = ContinuosCovariatesModule


class BinaryCovariatesModule(CompiledModule):
    """The Beta-Bernoulli marginal likelihood, with P(1) ~ Beta(alpha, beta). NaN or -1 is missing."""

    covariates_data, alpha, beta = map(_argument, ("codes", "alpha", "beta"))

    def __init__(self, data: Data, covariates_data: ArrayLike, alpha: float = 1, beta: float = 1) -> None:
        codes = as_codes(covariates_data, "covariates_data", length=count_items(data), missing=True)
        alpha, beta = as_number(alpha, "alpha"), as_number(beta, "beta")
        super().__init__(data, ModuleRecipe("binary", codes=codes, alpha=alpha, beta=beta))


class CategoricalCovariatesModule(CompiledModule):
    """The Dirichlet-categorical marginal likelihood of codes 0, ..., C - 1, each with prior count `alpha`.

    C is `n_categories`, by default the largest code plus one. NaN or -1 is missing.
    """

    covariates_data, alpha = map(_argument, ("codes", "alpha"))

    def __init__(
        self, data: Data, covariates_data: ArrayLike, alpha: float = 1, n_categories: int | None = None
    ) -> None:
        codes = as_codes(covariates_data, "covariates_data", length=count_items(data), missing=True)
        count = int(codes.max()) + 1 if n_categories is None else as_integer(n_categories, "n_categories", 1)
        super().__init__(
            data,
            ModuleRecipe("categorical", codes=codes, alpha=as_number(alpha, "alpha"), n_categories=count),
        )


class SpatialModule(CompiledModule):
    """log g(S) = spatial_coefficient * (the weight of the edges inside S) - pair_penalty * (the pairs in S).

    `adjacency` is a `Graph` or anything that makes one; its nodes are the items, in order.
    """

    adjacency, spatial_coefficient, pair_penalty = map(
        _argument, ("graph", "spatial_coefficient", "pair_penalty")
    )

    def __init__(
        self, data: Data, adjacency: Any, spatial_coefficient: float = 1, pair_penalty: float = 0
    ) -> None:
        graph = as_graph(adjacency)
        if graph.n_nodes != count_items(data):
            raise ValueError(f"adjacency has {graph.n_nodes:,} nodes, but data has {data.get_n():,} items")
        recipe = ModuleRecipe(
            "spatial",
            graph=graph,
            spatial_coefficient=as_number(spatial_coefficient, "spatial_coefficient"),
            pair_penalty=as_number(pair_penalty, "pair_penalty"),
        )
        super().__init__(data, recipe)


class DistanceModule(CompiledModule):
    """For items known only by their distances (Natarajan and others 2024): a square or condensed matrix.

    Distances within a cluster are Gamma(delta1, rate), with rate ~ Gamma(alpha, beta) for each cluster. The
    last three arguments add repulsion: distances between two clusters are Gamma(delta2, rate), with
    rate ~ Gamma(zeta, gamma) for each pair. A cluster's log g then holds half of each of its pairs.
    """

    distances, delta1, alpha, beta = map(_argument, ("distances", "delta1", "alpha", "beta"))

    def __init__(
        self,
        data: Data,
        distances: ArrayLike,
        delta1: float,
        alpha: float,
        beta: float,
        delta2: float | None = None,
        zeta: float | None = None,
        gamma: float | None = None,
    ) -> None:
        laws = {
            "delta1": delta1,
            "alpha": alpha,
            "beta": beta,
            "delta2": delta2,
            "zeta": zeta,
            "gamma": gamma,
        }
        super().__init__(data, distance_recipe(as_distances(distances, count_items(data)), laws))

    @property
    def couples_clusters(self) -> bool:  # type: ignore[override]
        return "delta2" in self._recipe.arguments
