"""Prediction for rows that were not in a partition fit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gibbous import _core
from gibbous.checks import Floats, Ints, interval_ends
from gibbous.partition.covariates import ItemCovariates
from gibbous.partition.estimates import membership_table
from gibbous.partition.item_distances import extended_recipe
from gibbous.partition.posterior import LabelDraws, PartitionDraws
from gibbous.partition.processes import Process
from gibbous.partition.recipes import ModuleRecipe, build_all
from gibbous.partition.response import GaussianResponse
from gibbous.sampling.convergence import column_summaries

_SIMULATED_RESPONSES = 8000  # of each row, behind its interval
_CHUNK_VALUES = 2**24
_CHUNK_DISTANCES = 1000  # new rows; the module's matrix grows with their square


@dataclass(frozen=True)
class NewItems:
    """Coded values, as `ItemCovariates.encode` and `GaussianResponse.encode` give them, and graph nodes."""

    count: int
    covariates: list[Floats]
    nodes: Ints | None = None
    response: list[Floats] | None = None
    distances: tuple[ModuleRecipe, Floats] | None = None  # among the fitted items, and from these to them

    def __getitem__(self, rows: slice | Ints) -> NewItems:
        return NewItems(
            len(range(self.count)[rows] if isinstance(rows, slice) else rows),
            [values[rows] for values in self.covariates],
            None if self.nodes is None else self.nodes[rows],
            None if self.response is None else [values[rows] for values in self.response],
            None if self.distances is None else (self.distances[0], self.distances[1][rows]),
        )


def extended_model(
    draws: PartitionDraws, covariates: ItemCovariates, process: Process, new: NewItems
) -> tuple[_core.Data, list[tuple[_core.Module, float]], _core.Process, LabelDraws, Floats]:
    """The leading arguments of the compiled prediction functions; the first is the Data."""
    data = _core.Data(np.full(draws.labels.shape[1] + new.count, -1, np.int32))
    modules = build_all(covariates.recipes(new.covariates, new.nodes), data)
    if new.distances is not None:
        modules.append((extended_recipe(*new.distances).build(data), 1.0))
    return data, modules, process.build(), draws.labels, draws.log_u


def predict_items(
    draws: PartitionDraws,
    covariates: ItemCovariates,
    process: Process,
    response: GaussianResponse | None,
    reference: Ints,
    new: NewItems,
    *,
    level: float,
    seed: int,
    n_threads: int,
) -> pd.DataFrame:
    """A row for each new item: the response if there is one, then membership of the reference's clusters."""
    below, above = interval_ends(level)
    n_draws, n_clusters = len(draws.labels), int(reference.max()) + 1
    n_simulations = -(-_SIMULATED_RESPONSES // n_draws) if response else 0
    shares, described = np.empty((new.count, n_clusters + 1)), np.empty((6, new.count))
    width = max(1, _CHUNK_VALUES // max(n_draws * n_simulations, 64 * n_clusters))
    if new.distances is not None:
        width = min(width, _CHUNK_DISTANCES)
    for start in range(0, new.count, width):
        rows = slice(start, start + width)
        chunk = new[rows]
        model = extended_model(draws, covariates, process, chunk)
        module = response.recipe(chunk.response).build(model[0]) if response else None
        shares[rows], mean, sd, log_density, simulated = _core.predict_items(
            *model, reference.astype(np.int32), module, draws.coefficients, n_simulations, seed, n_threads
        )
        if response:
            quantiles = column_summaries(simulated, [below, 0.5, above], n_threads)[2]
            described[:, rows] = mean, sd, *quantiles, log_density
    if response is None:
        return membership_table(shares, "p_new")
    centre, scale = response.column.centre, response.column.scale
    mean, sd, lower, median, upper, log_density = described
    columns = {
        "mean": centre + scale * mean,
        "sd": scale * sd,
        "lower": centre + scale * lower,
        "median": centre + scale * median,
        "upper": centre + scale * upper,
    }
    if not np.isnan(log_density).all():
        columns["log_density"] = log_density - np.log(scale)
    return pd.concat([pd.DataFrame(columns), membership_table(shares, "p_new")], axis=1)
