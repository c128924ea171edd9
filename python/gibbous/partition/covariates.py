"""The PPMx prior that a table's columns and a graph define, for fitted items and for new ones."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, Ints, as_number
from gibbous.graphs import Graph
from gibbous.partition.columns import CodedColumn, module_settings
from gibbous.partition.joint_columns import JointColumns
from gibbous.partition.recipes import ModuleRecipe
from gibbous.partition.similarity import Similarity
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.tables import Table

#: The classical modules' settings, in standardised units.
FIXED_VARIANCE = {"fixed_v": True, "m": 0.0, "B": 1.0, "v": 0.2, "nu": 2.0, "S0": 0.25}
FREE_VARIANCE = FIXED_VARIANCE | {"fixed_v": False, "B": 10.0}
BINARY = {"alpha": 0.5, "beta": 0.5}
CATEGORICAL = {"alpha": 0.5}
#: The default reward for having all of an average node's neighbours in its cluster.
NEIGHBOURHOOD_REWARD = 6.0


def locate_rows(graph: Graph, table: Table, unit: Any) -> Ints:
    """Each row's node: by the `unit` column, else by the index if the graph has IDs, else by position."""
    if unit is not None:
        return np.asarray(graph.locate(table.complete(unit), f"column {unit!r}"), np.int64)
    if graph.ids is not None:
        return np.asarray(
            graph.locate(table.index, f"the index of {table.name} (no unit= column was named)"), np.int64
        )
    if len(table) != graph.n_nodes:
        raise ValueError(
            f"{table.name} has {len(table):,} rows, but the graph has {graph.n_nodes:,} nodes and no IDs: "
            "fit with unit=, the column that holds each row's node"
        )
    return np.arange(len(table))


@record("item_graph", "graph nodes coefficient pair_penalty")
class ItemGraph(Plain):
    """A graph, and the node of each fitted item. Nodes with no item play no part in the fit."""

    def __init__(
        self, graph: Graph, nodes: Ints, coefficient: float | None, pair_penalty: float | None
    ) -> None:
        self.graph, self.nodes = graph, nodes
        n, weight = len(nodes), float(self._between(nodes).sum())
        if coefficient is None:
            self.coefficient = NEIGHBOURHOOD_REWARD * n / weight if weight else 0.0
        else:
            self.coefficient = as_number(coefficient, "spatial_coefficient")
        if pair_penalty is not None:
            self.pair_penalty = as_number(pair_penalty, "pair_penalty")
        elif coefficient is None and weight:
            # At `neutral`, a random set of nodes gains nothing. Twice that keeps regions small, but on a
            # small or dense graph it would turn neighbours away.
            neutral = NEIGHBOURHOOD_REWARD / (n - 1)
            self.pair_penalty = float(np.clip(self.coefficient / 8, neutral, 2 * neutral))
        else:
            self.pair_penalty = 0.0

    @classmethod
    def of(
        cls,
        graph: Graph | None,
        nodes: Ints | None,
        spatial_coefficient: float | None,
        pair_penalty: float | None,
    ) -> ItemGraph | None:
        if graph is not None and nodes is not None:
            return cls(graph, nodes, spatial_coefficient, pair_penalty)
        if spatial_coefficient is not None or pair_penalty is not None:
            raise ValueError("spatial_coefficient and pair_penalty need a graph")
        return None

    def _between(self, rows: Ints) -> Any:
        return self.graph.to_sparse()[rows][:, self.nodes]

    def recipe(self, new_nodes: Ints | None = None) -> ModuleRecipe:
        """New items come after the fitted ones, and have edges only to those."""
        nodes = self.nodes if new_nodes is None else np.concatenate([self.nodes, new_nodes])
        edges = self._between(nodes).tocoo()
        return ModuleRecipe(
            "spatial",
            edges=(len(nodes), edges.row.astype(np.int32), edges.col.astype(np.int32), edges.data),
            spatial_coefficient=self.coefficient,
            pair_penalty=self.pair_penalty,
        )


@record("item_covariates", "graph columns settings constant coarsen joint")
class ItemCovariates(Plain):
    """A module for the `joint` columns, one for each other column that varies, and one for the graph.

    All but the last have the power `coarsen`. Classical covariates that guide a response are coarsened, and
    by default have a fixed variance. Without one they are the data, and each cluster learns its variances.
    """

    def __init__(
        self,
        columns: Mapping[Any, pd.Series[Any]],
        similarity: Similarity,
        coarsen: float | None,
        graph: ItemGraph | None,
        for_response: bool = True,
    ) -> None:
        self.graph = graph
        self.columns: list[CodedColumn] = []
        self.settings: list[dict[str, Any] | None] = []  # None for a column with no module of its own
        self.constant: list[Any] = []
        for name, values in columns.items():
            given = similarity.named.get(name, {})
            continuous = values.dtype.kind in "biuf" and not FIXED_VARIANCE.keys().isdisjoint(given)
            column = CodedColumn(name, values, continuous=continuous)
            if column.levels is None and not similarity.is_classical(name) and _is_two_codes(values):
                column = CodedColumn(name, values.astype("category"))
            if not column.varies:
                self.constant.append(name)
                continue
            self.columns.append(column)
            own = column.levels is not None or similarity.is_classical(name)
            self.settings.append(_settings(column, given, for_response) if own else None)
        together = [k for k, own in enumerate(self.settings) if own is None]
        whole = similarity.others == "joint"
        self.joint = JointColumns(self.columns, together, whole) if together else None
        classical = all(similarity.is_classical(column.name) for column in self.columns)
        default = max(1, len(self.columns)) ** -0.5 if for_response and classical else 1.0
        self.coarsen = default if coarsen is None else as_number(coarsen, "coarsen")
        if not 0 <= self.coarsen <= 1:
            raise ValueError(
                f"coarsen is the power of each covariate's similarity, from 0 to 1, not {coarsen}"
            )
        if self.joint and 0 < self.coarsen < 1 and np.isnan(self.joint.values).any():
            raise ValueError("with missing covariates, coarsen must be 1 unless similarity is 'classical'")

    def encode(self, table: Any) -> list[Floats]:
        """The coded covariates of new items; `table[name]` is a column."""
        return [column.encode(table[column.name]) for column in self.columns]

    def recipes(
        self, new: list[Floats] | None = None, new_nodes: Ints | None = None
    ) -> list[tuple[ModuleRecipe, float]]:
        """The modules and their powers, for the fitted items and then any new ones."""
        recipes = [(self.joint.recipe(new), self.coarsen)] if self.joint else []
        for k, (column, settings) in enumerate(zip(self.columns, self.settings, strict=True)):
            if settings is None:
                continue
            values = column.fitted if new is None else np.concatenate([column.fitted, new[k]])
            if column.levels is None:
                recipe = ModuleRecipe("continuous", values=values, **settings)
            else:
                codes = np.nan_to_num(values, nan=-1).astype(np.int32)
                recipe = ModuleRecipe(
                    "binary" if "beta" in settings else "categorical", codes=codes, **settings
                )
            recipes.append((recipe, self.coarsen))
        return recipes + ([(self.graph.recipe(new_nodes), 1.0)] if self.graph else [])

    def describe(self) -> list[str]:
        lines = self.joint.describe(self.columns) if self.joint else []
        own = [column.name for column, settings in zip(self.columns, self.settings, strict=True) if settings]
        if own:
            lines.append(f"Covariates, each to the power {self.coarsen:.3g}: {', '.join(map(str, own))}")
        if missing := sum(int(np.isnan(column.fitted).sum()) for column in self.columns):
            lines.append(f"Missing covariate values, which are marginalised: {missing:,}")
        if self.constant:
            lines.append(f"Left out because they do not vary: {', '.join(map(str, self.constant))}")
        if graph := self.graph:
            lines.append(
                f"Graph: spatial_coefficient {graph.coefficient:.3g}, pair_penalty {graph.pair_penalty:.3g}"
            )
        return lines


def _is_two_codes(values: pd.Series[Any]) -> bool:
    """As with a sex of 1 or 2, which no bell curve fits. A few rows may have two values by chance."""
    return values.count() >= 20 and values.nunique() == 2


def _settings(column: CodedColumn, given: Mapping[str, Any], for_response: bool) -> dict[str, Any]:
    if column.levels is not None and len(column.levels) == 2:
        symmetric = {"beta": given["alpha"]} if "alpha" in given else {}
        return module_settings(column.name, BINARY, symmetric | dict(given))
    if column.levels is not None:
        return module_settings(column.name, CATEGORICAL, given) | {"n_categories": len(column.levels)}
    implied = "v" in given or (for_response and {"nu", "S0"}.isdisjoint(given))
    return module_settings(
        column.name, FIXED_VARIANCE if given.get("fixed_v", implied) else FREE_VARIANCE, given
    )
