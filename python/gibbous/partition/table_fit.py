"""A partition fit that knows the table it came from, and so can describe its clusters and predict."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats
from gibbous.partition.columns import CodedColumn
from gibbous.partition.covariates import ItemCovariates, locate_rows
from gibbous.partition.fit import PartitionFit
from gibbous.partition.item_distances import ItemDistances, items_of
from gibbous.partition.new_items import NewItems, predict_items
from gibbous.partition.response import GaussianResponse
from gibbous.sampling.convergence import summary_table
from gibbous.saving.records import record
from gibbous.tables import Table


@record(
    "table_partition_fit",
    "covariates=_covariates response=_response unit=_unit distances=_distances own_modules=_own_modules",
)
class TablePartitionFit(PartitionFit):
    """What `ppmx` returns for a Gaussian response or none."""

    _covariates: ItemCovariates
    _response: GaussianResponse | None = None
    _unit: Any = None  # the column that joins rows to the graph
    _distances: ItemDistances | None = None
    _own_modules: tuple[str, ...] = ()  # the classes of the user's `modules`

    def _coefficients(self) -> tuple[Floats, list[str]]:
        """Those of `adjust` are the last of the modules' parameters."""
        response, parameters = self._response, self._draws.coefficients
        if response is None:
            return parameters[:, :0], []
        units = response.coefficient_units
        return parameters[:, parameters.shape[1] - len(units) :] * units, response.coefficient_names

    def _traces(self) -> dict[str, Floats]:
        values, names = self._coefficients()
        return super()._traces() | {f"beta[{name}]": values[:, k] for k, name in enumerate(names)}

    def coef(self) -> pd.Series[float]:
        """The posterior means of the `adjust` regression, in the user's units."""
        values, names = self._coefficients()
        return pd.Series(values.mean(axis=0), index=names, name="mean")

    def regression(self, level: float = 0.95) -> pd.DataFrame:
        """The same coefficients, with sd and central interval."""
        return summary_table(*self._coefficients(), level)

    def _covariate_columns(self) -> list[CodedColumn]:
        return self._covariates.columns

    def _profiled(self) -> list[CodedColumn]:
        return ([self._response.column] if self._response else []) + self._covariates.columns

    def _describe(self) -> list[str]:
        parts = (self._response, self._covariates, self._distances)
        own = [f"Further modules: {', '.join(self._own_modules)}"] * bool(self._own_modules)
        return [line for part in parts if part for line in part.describe()] + own

    def check_loaded(self) -> None:
        super().check_loaded()
        model = self._draws.thinned(1), self._covariates, self._posterior.process, self._response
        clusters, first = self.labels[0].astype(np.int64), self._fitted_items()[:1]
        predict_items(*model, clusters, first, level=0.95, seed=0, n_threads=1)
        for column in self._response.adjust if self._response else ():
            column.indicators()

    def _fitted_items(self) -> NewItems:
        """The fitted rows as new ones, without their responses."""
        graph, response = self._covariates.graph, self._response
        fitted = [column.fitted for column in self._covariates.columns]
        nodes = graph.nodes if graph else None
        return NewItems(len(self.items), fitted, nodes, response.unobserved() if response else None)

    def _with_distances(self, new: NewItems, distances: Any, rows: pd.Index[Any] | None) -> NewItems:
        """`rows` is None for the fitted items."""
        if self._distances is None and distances is not None:
            raise ValueError("distances were given to predict, but the fit has none")
        if self._distances is None or not self._distances.in_model:
            return new
        fitted = next(recipe for recipe, _ in self._posterior.recipes if recipe.kind == "distance")
        if rows is None:  # each is as far from its fitted self as from its nearest neighbour
            matrix = np.where(np.eye(new.count), np.inf, fitted.arguments["distances"])
            np.fill_diagonal(matrix, matrix.min(axis=1))
        elif distances is None:
            raise ValueError(
                "the fit has distances, so predict needs distances=, from each new row to each fitted item"
            )
        else:
            matrix = self._distances.encode(distances, rows, self.items)
        return replace(new, distances=(fitted, matrix))

    def predict(
        self,
        newdata: Any = None,
        *,
        distances: Any = None,
        level: float = 0.95,
        loss: str = "vi",
        partition: Any = None,
        n_draws: int | None = None,
        seed: Any = None,
        **unknown: Any,
    ) -> pd.DataFrame:
        """A row for each new row, from its covariates; without `newdata`, for the fitted covariates.

        The columns from `mean` to `upper` describe a new response, noise included, and `log_density` scores
        the response where `newdata` has it. `p_k` is the probability of joining items of cluster k of the
        point estimate and `p_new` that of opening a cluster; `cluster` is the likeliest, or -1 for a new one.
        `n_draws` uses only so many evenly spaced draws. A fit with distances needs `distances`, from each
        new row to each fitted item.
        """
        if unknown:
            raise TypeError(f"predict has no argument {next(iter(unknown))!r}")
        if self._own_modules:
            raise ValueError(f"{self._own_modules[0]} cannot score new rows: fit without modules= to predict")
        if newdata is None and distances is not None:
            newdata = items_of(distances)
        covariates, response, graph = self._covariates, self._response, self._covariates.graph
        if newdata is None:
            index, new = self.items, self._fitted_items()
        else:
            table = Table(newdata, "newdata")
            index, nodes = table.index, locate_rows(graph.graph, table, self._unit) if graph else None
            new = NewItems(
                len(index), covariates.encode(table), nodes, response.encode(table) if response else None
            )
        new = self._with_distances(new, distances, None if newdata is None else index)
        draws = self._draws if n_draws is None else self._draws.thinned(n_draws)
        chosen = self._chosen(loss, partition)
        predicted = predict_items(
            *(draws, covariates, self._posterior.process, response, chosen.codes, new),
            level=level,
            seed=self._seed(seed),
            n_threads=self.control.n_threads,
        )
        return chosen.renamed(predicted).set_axis(index)
