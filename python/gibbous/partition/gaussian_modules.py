"""Modules that learn, along with the partition, what the clusters have in common."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gibbous import _core
from gibbous.checks import Floats, as_floats, as_number, one_of, require_rows
from gibbous.partition.data import Data
from gibbous.partition.modules import CompiledModule, count_items
from gibbous.partition.recipes import ModuleRecipe

#: A number fixes a setting. A pair learns it, under a log-normal prior with that median and sd of the log.
Setting: TypeAlias = float | tuple[float, float]


def gaussian_prior(**given: Setting) -> dict[str, Any]:
    """Every setting of the two modules: the defaults, with those given in their place."""
    prior = _core.default_gaussian_prior()
    for name, value in given.items():
        if not isinstance(prior[one_of(name, "setting", prior)], tuple):
            prior[name] = as_number(value, name)
        elif isinstance(value, tuple | list):
            prior[name] = tuple(as_floats(value, f"{name}, as (median, sd of the log),", length=2).tolist())
        else:
            prior[name] = (math.inf if name == "tails" and value == math.inf else as_number(value, name), 0.0)
    return prior


def _as_matrix(values: ArrayLike | None, name: str, n_items: int) -> Floats:
    if values is None:
        return np.empty((n_items, 0))
    table = np.asarray(values)
    if table.ndim not in (1, 2) or len(table) != n_items:
        raise ValueError(
            f"{name} must have a row for each of the {n_items:,} items, but has shape {table.shape}"
        )
    table = table[:, None] if table.ndim == 1 else table
    matrix = np.empty(table.shape)
    for k, column in enumerate(table.T):
        matrix[:, k] = as_floats(column, f"column {k} of {name}", finite=False)
        require_rows(~np.isinf(matrix[:, k]), f"column {k} of {name}", "be finite, or NaN", matrix[:, k])
    return matrix


class MultivariateModule(CompiledModule):
    """Continuous columns together: each cluster is a Student t with its own mean and full covariance.

    `X` has a row for each item, in any units; NaN is missing. The settings are `pooling`, `independence`,
    `tails` and `B`, each a number or (median, sd of the log) to learn it, and the numbers `bend`, `variance`
    and `cost`. docs/modules.md has the model.
    """

    def __init__(self, data: Data, X: ArrayLike, **settings: Setting) -> None:
        if "slope_B" in settings:
            raise ValueError("slope_B is a setting of LocalRegressionModule: this module has no slopes")
        values = _as_matrix(X, "X", count_items(data))
        super().__init__(
            data, ModuleRecipe("multivariate", X=values, prior=gaussian_prior(**settings), n_fitted=0)
        )


class LocalRegressionModule(CompiledModule):
    """A response with its own intercept, slopes on `X` and variance in each cluster, near shared ones.

    NaN is missing in `y` and `X`. The columns of `shared` have one coefficient for all clusters, N(0,
    beta_sd^2). The settings are those of `MultivariateModule`, and `slope_B`.
    """

    def __init__(
        self,
        data: Data,
        y: ArrayLike,
        X: ArrayLike | None = None,
        shared: ArrayLike | None = None,
        beta_sd: float = 1,
        **settings: Setting,
    ) -> None:
        n = count_items(data)
        recipe = ModuleRecipe(
            "local_regression",
            y=as_floats(y, "y", length=n, finite=False).copy(),
            X=_as_matrix(X, "X", n),
            shared=_as_matrix(shared, "shared", n),
            beta_sd=as_number(beta_sd, "beta_sd", positive=True),
            prior=gaussian_prior(**settings),
            n_fitted=0,
        )
        super().__init__(data, recipe)
