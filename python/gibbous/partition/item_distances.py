"""The distances that `ppmx` is given, for fitted items and for new ones."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, as_floats, one_of, require_rows
from gibbous.labels import as_ids, match, shown
from gibbous.partition.distance_laws import estimate_laws, local_scales
from gibbous.partition.distances import BETWEEN, WITHIN, as_distances, distance_recipe
from gibbous.partition.recipes import ModuleRecipe
from gibbous.saving.plain import Plain
from gibbous.saving.records import record

_FEWEST_ITEMS = 4


def items_of(distances: Any) -> pd.DataFrame:
    """A frame with no columns, and a row for each item of a square or condensed matrix."""
    if isinstance(distances, pd.DataFrame):
        return pd.DataFrame(index=distances.index)
    shape = np.shape(distances)
    if len(shape) not in (1, 2):
        raise TypeError(f"distances must be a matrix, not {type(distances).__name__}")
    return pd.DataFrame(index=range(shape[0] if len(shape) == 2 else round(0.5 + (2 * shape[0]) ** 0.5)))


def _aligned(distances: Any, rows: pd.Index[Any], columns: pd.Index[Any]) -> Any:
    """A data frame is matched by its labels, on each axis where those are not just positions."""
    if not isinstance(distances, pd.DataFrame):
        return distances
    for axis, (wanted, what) in enumerate([(rows, "index"), (columns, "columns")]):
        labels = distances.axes[axis]
        if labels.equals(wanted) or labels.equals(pd.RangeIndex(len(wanted))):
            continue
        positions, absent = match(wanted, as_ids(labels, f"the {what} of distances"), "the items")
        if absent:
            raise ValueError(
                f"the {what} of distances must name every item, but lacks {shown(absent)}: set the frame's "
                "index or unit= to the same labels, or pass distances.to_numpy() to match by position"
            )
        distances = distances.take(positions, axis=1 if axis else 0)
    return distances


@record("item_distances", "laws least ceiling scales n_groups in_model")
class ItemDistances(Plain):
    """How a fit reads distances. The matrix itself is kept once, in the module's recipe."""

    laws: dict[str, float]
    least: float  # what a distance of 0 becomes
    ceiling: float | None  # of the scaled distances
    scales: Floats | None  # None where the user gave the laws
    n_groups: int | None  # of the first clustering
    in_model: bool

    @classmethod
    def read(
        cls, distances: Any, items: pd.Index[Any], laws: Any, *, alone: bool
    ) -> tuple[ItemDistances, list[tuple[ModuleRecipe, float]]]:
        """With the module, if there is one. Distances that show no groups would overrule everything else in
        the model, so they are left out unless they are `alone`."""
        self, matrix = cls(), as_distances(_aligned(distances, items, items), len(items))
        if not matrix.any():
            raise ValueError("distances must have two items that are apart, but all are 0")
        self.least = float(matrix[matrix > 0].min()) / 2
        self.ceiling = self.scales = self.n_groups = None
        np.maximum(matrix, self.least, out=matrix)
        np.fill_diagonal(matrix, 0)
        if laws is None:
            if len(items) < _FEWEST_ITEMS:
                raise ValueError(f"distances of fewer than {_FEWEST_ITEMS} items need distance_prior=")
            self.scales = local_scales(matrix)
            scaled = matrix / np.outer(self.scales, self.scales)
            laws, self.n_groups, self.ceiling = estimate_laws(matrix, scaled)
            matrix = scaled.clip(max=self.ceiling)
        elif not isinstance(laws, Mapping) or not laws.keys() >= set(WITHIN):
            raise TypeError(
                f"distance_prior must be a dict with the keys {WITHIN}, and for repulsion {BETWEEN}"
            )
        recipe = distance_recipe(
            matrix, {one_of(k, "key of distance_prior", WITHIN + BETWEEN): laws[k] for k in laws}
        )
        self.laws = {name: value for name, value in recipe.arguments.items() if name != "distances"}
        self.in_model = alone or self.n_groups != 1
        return self, [(recipe, 1.0)] * self.in_model

    def encode(self, distances: Any, rows: pd.Index[Any], items: pd.Index[Any]) -> Floats:
        """New rows' distances to the fitted items, as the module reads them."""
        matrix = as_floats(_aligned(distances, rows, items), "distances", ndim=2)
        if matrix.shape != (len(rows), len(items)):
            raise ValueError(
                f"distances must have a row for each of {len(rows):,} new rows and a column for each of "
                f"{len(items):,} fitted items, not shape {matrix.shape}"
            )
        require_rows(matrix >= 0, "distances", "not be negative", matrix)
        matrix = np.maximum(matrix, self.least)
        if self.scales is None or self.ceiling is None:
            return matrix
        return (matrix / np.outer(local_scales(matrix), self.scales)).clip(max=self.ceiling)

    def describe(self) -> list[str]:
        if not self.in_model:
            return ["Distances: left out, because they show no groups"]
        source = (
            "" if self.n_groups is None else f", scaled locally, with laws from {self.n_groups} first groups"
        )
        return [
            f"Distances{source}: " + ", ".join(f"{name} {value:.4g}" for name, value in self.laws.items())
        ]


def extended_recipe(fitted: ModuleRecipe, new: Floats) -> ModuleRecipe:
    """New items come after the fitted ones. They never meet, so any distance between them will do."""
    matrix = np.block([[fitted.arguments["distances"], new.T], [new, 1 - np.eye(len(new))]])
    return distance_recipe(matrix, fitted.arguments)
