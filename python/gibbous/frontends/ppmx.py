"""PPMx on a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import one_of, require_rows
from gibbous.families import family_named
from gibbous.frontends.ppmx_columns import default_covariates, require_measurements
from gibbous.frontends.ppmx_mixed import OF_LIKELIHOOD, columns_of, fit_mixed, is_interval
from gibbous.graphs import as_graph
from gibbous.partition.covariates import ItemCovariates, ItemGraph, locate_rows
from gibbous.partition.fit import PartitionFit
from gibbous.partition.item_distances import ItemDistances, items_of
from gibbous.partition.local_response import LocalResponse
from gibbous.partition.posterior import MOVES, PartitionPosterior, as_moves
from gibbous.partition.processes import DEFAULT_PROCESS, MixtureOfFiniteMixtures, Process, as_process
from gibbous.partition.response import GaussianResponse
from gibbous.partition.sampling import build_modules, sort_modules
from gibbous.partition.similarity import Similarity, SimilarityLike
from gibbous.partition.table_fit import TablePartitionFit
from gibbous.sampling.control import Control
from gibbous.tables import Table, as_names

#: The default, but for the classical model, a graph or distances. `gamma` above 1 discourages tiny clusters.
FINITE_MIXTURE = MixtureOfFiniteMixtures(3, gamma=4)


def ppmx(
    frame: Any = None,
    response: Any = None,
    covariates: Sequence[Any] | None = None,
    family: str | None = None,
    adjust: Sequence[Any] | None = None,
    trials: Any = None,
    offset: Any = None,
    graph: Any = None,
    process: Process | None = None,
    similarity: SimilarityLike = None,
    coarsen: float | None = None,
    *,
    unit: Any = None,
    spatial_coefficient: float | None = None,
    pair_penalty: float | None = None,
    moves: Any = None,
    distances: Any = None,
    distance_prior: Mapping[str, float] | None = None,
    modules: Any = (),
    **control: Any,
) -> PartitionFit:
    """Clusters the rows of a table by their covariates and their response together.

    Any response but a plain Gaussian one makes a mixed model with a partition term, which also takes `glmm`'s
    `link`, `weights`, `zero_inflation`, `hurdle` and `dispersion`.

    Args:
        frame: the table. `distances` alone need none.
        response: a column, or "interval(low, high)" for a censored one. None clusters the covariates alone.
        covariates: continuous or categorical columns, which may have missing values. By default they are all
            the other columns but numeric IDs. Text that differs in every row is refused.
        family: "gaussian" by default, or any of `glmm`'s but "categorical". A response that is plainly 0/1 or
            a count needs it.
        adjust: columns for a regression that all clusters share. They may be covariates too, and may not be
            missing.
        trials: of a binomial response: a column, or values.
        offset: on the log scale: a column, or values. Given values, new rows hold theirs in a column called
            `offset`.
        graph: draws neighbours together.
        process: by default `MixtureOfFiniteMixtures(3, gamma=4)`; with a graph, distances, the classical
            model or a mixed model, `DirichletProcess(1)`.
        similarity: by default continuous covariates are modelled jointly, and the response has its own
            regression in each cluster. "joint" keeps every column of a wide table. "classical" gives each
            column an independent module, and `{"age": {"v": 0.5}}` does so for one, with these arguments in
            standardised units.
        coarsen: the power, from 0 to 1, of each classical module. It implies the classical model.
        unit: the column of each row's ID in the graph; by default the index. In a mixed model, the rows of
            one unit stay together.
        spatial_coefficient: the reward for each edge inside a cluster.
        pair_penalty: the cost of each pair of items inside a cluster.
        moves: "gibbs", "split_merge", or by default both. An iteration makes them three times for up to 666
            rows, and twice for up to 1,000. A mixed model has the moves of `terms.Partition`.
        distances: a square or condensed matrix of the rows' distances.
        distance_prior: `DistanceModule`'s hyperparameters; by default they come from the data.
        modules: your own, each a `Module` or a function that builds one on a `Data`.
        **control: `ess`, `n_iter`, `warmup`, `thin`, `seed`, `n_chains`, `n_threads`, `verbose` and
            `executor`.
    """
    family_is_given = family is not None
    family = family_named("gaussian" if family is None else family).name
    if frame is None and distances is not None:
        frame = items_of(distances)
    table, names = _read(frame, covariates, response, unit, trials, offset, control.get("weights"))
    adjusted = as_names(adjust, "adjust")
    changes = [f"the {family} family"] * (family != "gaussian")
    changes += ["interval(low, high)"] * is_interval(response, table)
    changes += [f"{key}=" for key in OF_LIKELIHOOD if control.get(key) is not None]
    if response is None and (adjusted or changes):
        raise ValueError(f"{'adjust' if adjusted else changes[0]} needs a response")
    for column in [] if response is None else columns_of(response, table):
        if one_of(column, "frame column", table.columns) in names + adjusted:
            raise ValueError(f"the response {column!r} cannot also be among the covariates or adjust")
    prior: dict[str, Any] = {"graph": graph, "process": process, "similarity": similarity, "coarsen": coarsen}
    prior |= {"spatial_coefficient": spatial_coefficient, "pair_penalty": pair_penalty}
    if changes:
        if distances is not None or distance_prior is not None or modules:
            raise ValueError(
                f"distances and modules need a Gaussian response or none, and do not go with {changes[0]}"
            )
        prior["process"] = DEFAULT_PROCESS if process is None else process
        prior |= {} if moves is None else {"moves": moves}
        return fit_mixed(table, response, names, family, adjusted, trials, offset, unit, prior, control)
    if trials is not None or offset is not None:
        raise ValueError(
            "trials and offset are for the binomial and count families, but family is 'gaussian'"
        )
    if response is not None and not family_is_given:
        require_measurements(response, table[response])

    prior |= {"distances": distances, "distance_prior": distance_prior, "modules": modules}
    return _fit_table(
        table, names, response, adjusted, response is not None, unit=unit, moves=moves, **prior, **control
    )


def _fit_table(
    table: Table,
    names: list[Any],
    response: Any,
    adjust: list[Any],
    for_response: bool,
    /,
    graph: Any = None,
    process: Process | None = None,
    similarity: Any = None,
    coarsen: float | None = None,
    unit: Any = None,
    spatial_coefficient: float | None = None,
    pair_penalty: float | None = None,
    moves: Any = None,
    distances: Any = None,
    distance_prior: Any = None,
    modules: Any = (),
    **control: Any,
) -> PartitionFit:
    modelled = names + [response] * (response is not None)
    settings = Similarity.read(similarity, modelled, coarsen, "automatic")
    items = table.index if unit is None else pd.Index(table.complete(unit))
    graph = None if graph is None else as_graph(graph)
    if graph is not None and unit is not None:
        graph = graph.identified_by(items, f"column {unit!r}")
    nodes = None if graph is None else locate_rows(graph, table, unit)
    if unit is not None or nodes is not None:
        repeated = items.duplicated() if nodes is None else pd.Index(nodes).duplicated()
        where = "the index" if unit is None else f"column {unit!r}"
        require_rows(
            ~repeated,
            where,
            "name each unit once, where the response is Gaussian or absent",
            items.astype(object),
        )
    neighbours = ItemGraph.of(graph, nodes, spatial_coefficient, pair_penalty)
    prior = ItemCovariates({name: table[name] for name in names}, settings, coarsen, neighbours, for_response)
    outcome: GaussianResponse | None = None
    if response is not None and settings.is_classical(response):
        outcome = GaussianResponse(table, response, adjust, settings.named.get(response, {}))
    elif response is not None:
        outcome = LocalResponse(table, response, adjust, prior)
    recipes = prior.recipes()
    data, own = build_modules(modules, len(table))
    measured = None
    if distances is not None:
        measured, more = ItemDistances.read(
            distances, items, distance_prior, alone=not (recipes or own or outcome)
        )
        recipes += more
    elif distance_prior is not None:
        raise ValueError("distance_prior needs distances")
    more, user = sort_modules(data, own)
    recipes += more + ([(outcome.recipe(), 1.0)] if outcome else [])  # so that `adjust` ends the parameters
    if process is None:
        learns = any(not settings.is_classical(name) for name in modelled if name not in prior.constant)
        of_pairs = graph is not None or (measured is not None and measured.in_model)
        process = FINITE_MIXTURE if learns and not of_pairs else DEFAULT_PROCESS
    start, chosen = np.zeros(len(table), np.int32), as_moves(MOVES if moves is None else moves)
    rounds = min(3, max(1, 2000 // len(table)))  # a small table can afford more mixing in each iteration
    posterior = PartitionPosterior(start, recipes, as_process(process), chosen, disperse=True, rounds=rounds)
    return TablePartitionFit.sample(
        posterior,
        Control.parse(control),
        user,
        items=items,
        _covariates=prior,
        _response=outcome,
        _unit=unit,
        _distances=measured,
        _own_modules=tuple(type(module).__name__ for module in own),
    )


def _read(frame: Any, covariates: Any, response: Any, *taken: Any) -> tuple[Table, list[Any]]:
    """The table and its covariates, which by default are the columns that have no other use."""
    table = Table(frame, "frame")
    if len(table) == 0:
        raise ValueError("frame must have at least one row")
    others = [name for name in (*columns_of(response, table), *taken) if isinstance(name, str | int)]
    return table, as_names(
        default_covariates(table, others) if covariates is None else covariates, "covariates"
    )


def prior_n_clusters(
    frame: Any, covariates: Sequence[Any] | None = None, **settings: Any
) -> pd.Series[float]:
    """The probability of each number of clusters before the response is seen, by simulation.

    It takes the keywords of `ppmx` that do not concern the response, with the defaults of a fit that has one.
    """
    fit = _fit_table(*_read(frame, covariates, None, settings.get("unit")), None, [], True, **settings)
    counts = pd.Series(fit.n_clusters, name="n_clusters")
    return counts.value_counts(normalize=True).sort_index().rename("probability")
