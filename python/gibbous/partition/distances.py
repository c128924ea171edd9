"""Reads a matrix of distances, and the hyperparameters of its module."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gibbous.checks import Floats, as_floats, as_number, require_rows
from gibbous.partition.recipes import ModuleRecipe

WITHIN, BETWEEN = ("delta1", "alpha", "beta"), ("delta2", "zeta", "gamma")
_MOST_ITEMS = 10_000
_ROUNDING = 1e-6  # as a share of the largest distance


def as_distances(distances: Any, n_items: int) -> Floats:
    """A new symmetric matrix, from a square one or from SciPy's condensed form."""
    if n_items > _MOST_ITEMS:
        raise ValueError(
            f"the distances of {n_items:,} items would take {8e-9 * n_items**2:.1f} GB, and the limit is "
            f"{_MOST_ITEMS:,} items: cluster a sample of them"
        )
    shape = np.shape(distances)
    if shape == (n_items * (n_items - 1) // 2,):
        from scipy.spatial.distance import squareform

        distances = squareform(as_floats(distances, "distances"))
    elif shape != (n_items, n_items):
        raise ValueError(
            f"distances must have a row and a column for each of {n_items:,} items, not shape {shape}"
        )
    matrix = as_floats(distances, "distances", ndim=2)
    require_rows(matrix >= 0, "distances", "not be negative", matrix)
    tolerance = _ROUNDING * matrix.max()
    require_rows(
        matrix.diagonal() <= tolerance,
        "the diagonal of distances",
        "be 0 (turn similarities into distances first)",
        matrix.diagonal(),
    )
    upper = np.triu(matrix, 1)
    symmetric: Floats = upper + upper.T
    require_rows(np.abs(matrix - symmetric) <= tolerance, "distances", "be symmetric", matrix)
    return symmetric


def distance_recipe(matrix: Floats, laws: Mapping[str, Any]) -> ModuleRecipe:
    """`laws` has a value for each of WITHIN, and for all of BETWEEN or none."""
    repulsion = [name for name in BETWEEN if laws.get(name) is not None]
    if 0 < len(repulsion) < len(BETWEEN):
        raise ValueError(
            f"repulsion needs delta2, zeta and gamma together, but has only {' and '.join(repulsion)}"
        )
    values = {name: as_number(laws[name], name, positive=True) for name in (*WITHIN, *repulsion)}
    return ModuleRecipe("distance", distances=matrix, **values)
