"""Effects that units share in clusters."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core, default_priors
from gibbous.checks import Floats, Ints, one_of
from gibbous.graphs import as_graph
from gibbous.labels import factorize, match
from gibbous.partition.covariates import ItemCovariates, ItemGraph
from gibbous.partition.new_items import NewItems, extended_model
from gibbous.partition.posterior import TRACES, PartitionDraws, PartitionPosterior
from gibbous.partition.processes import DEFAULT_PROCESS, Process, as_process
from gibbous.partition.recipes import build_all
from gibbous.partition.running import PartitionSampler
from gibbous.partition.similarity import Similarity, SimilarityLike
from gibbous.sampling.control import Control, resolve_threads
from gibbous.saving.records import record
from gibbous.tables import Table
from gibbous.terms.base import Priors, Term, choose_priors, keyed_normals, look_up
from gibbous.terms.shares import Predictor

_MOST_COMPANIONS = 2**26  # draws times new units that are worked out ahead of the rows


@record("partition_term", "codes units process moves covariates")
class Partition(Term):
    """Units fall into clusters under a PPMx prior, and each cluster has one effect, N(0, sigma^2).

    `covariates` is a table with a row for each row of `unit`; a value may be missing, but may not vary within
    a unit. The graph and the keywords up to `pair_penalty` are those of `ppmx`, but `similarity` is
    "classical" by default. `moves` is "automatic", "exact" or "weights"; each is exact. Units are in order of
    first appearance.
    """

    def __init__(
        self,
        unit: Any,
        covariates: Any = None,
        graph: Any = None,
        similarity: SimilarityLike = None,
        *,
        process: Process = DEFAULT_PROCESS,
        coarsen: float | None = None,
        spatial_coefficient: float | None = None,
        pair_penalty: float | None = None,
        moves: str = "automatic",
        name: str = "partition",
        priors: Priors = None,
    ) -> None:
        self.codes, self.units = factorize(unit, name, sort=False)
        super().__init__(
            name, len(self.codes), choose_priors(name, priors, sigma=default_priors.cluster_scale())
        )
        self.process = as_process(process)
        self.moves = one_of(moves, f"moves of {name}", ("automatic", "exact", "weights"))
        table = Table({} if covariates is None else covariates, "covariates")
        columns = self._by_unit(table, table.columns, self.codes, self.units.tolist())
        nodes = None
        if graph is not None:
            graph = as_graph(graph).identified_by(unit, name)
            nodes = graph.locate(unit, name)[np.unique(self.codes, return_index=True)[1]]
        neighbours = ItemGraph.of(graph, nodes, spatial_coefficient, pair_penalty)
        self.covariates = ItemCovariates(
            columns, Similarity.read(similarity, table.columns, coarsen, "classical"), coarsen, neighbours
        )

    def _by_unit(
        self, table: Table, names: list[Any], codes: Ints, labels: list[Any]
    ) -> dict[Any, pd.Series[Any]]:
        """Each column's value for each unit, from any of its rows that has one. Code -1 is passed over."""
        if names and len(table) != len(codes):
            raise ValueError(f"covariates has {len(table):,} rows, but {self.name} has {len(codes):,}")
        columns = {}
        for name in names:
            values = pd.factorize(table[name])[0]
            present = np.flatnonzero((values >= 0) & (codes >= 0))
            units, first = np.unique(codes[present], return_index=True)
            source = np.full(len(labels), -1)
            source[units] = present[first]
            differs = present[values[present] != values[source[codes[present]]]]
            if differs.size:
                unit = codes[differs[0]]
                raise ValueError(
                    f"the covariate {name!r} varies within unit {labels[unit]!r} of {self.name} "
                    f"(rows {source[unit]} and {differs[0]}, counting from 0), but must have one value "
                    "for each unit"
                )
            columns[name] = table[name].reindex(source).reset_index(drop=True)
        return columns

    def build(self) -> _core.Term:
        data = _core.Data(np.zeros(len(self.units), np.int32))
        modules, sigma = build_all(self.covariates.recipes(), data), self.priors["sigma"].build()
        codes = self.codes.astype(np.int32)
        return _core.PartitionTerm(self.name, codes, data, modules, self.process.build(), sigma, self.moves)

    @property
    def summary_names(self) -> list[str]:
        return ["sigma", "n_clusters", "entropy", *self.process.latent_names]

    @property
    def _traced(self) -> list[int]:
        """Where each summary after sigma stands among the traces of a partition."""
        names = ["n_clusters", "entropy"] + ["log_u"] * len(self.process.latent_names)
        return [TRACES.index(name) for name in names]

    @property
    def labels(self) -> pd.Index[Any]:
        return self.units

    def describe_priors(self) -> list[str]:
        return [*super().describe_priors(), f"{self.name} ~ {self.process}"]

    def notes(self) -> list[str]:
        return [f"{self.name}: {line[0].lower()}{line[1:]}" for line in self.covariates.describe()]

    def prior(self) -> PartitionPosterior:
        """The law of the partition before the response is seen."""
        start = np.zeros(len(self.units), np.int32)
        return PartitionPosterior(start, self.covariates.recipes(), self.process, disperse=True)

    def partitions(self, draws: Floats, lengths: list[int]) -> PartitionDraws:
        """The partitions that these draws hold: units are together when their effects are equal."""
        labels = np.empty((len(draws), self.n_effects), np.min_scalar_type(-int(draws[:, 1].max())))
        step = 1 + 2**20 // self.n_effects
        for start in range(0, len(draws), step):
            labels[start : start + step] = _core.labels_of_effects(self.effects(draws[start : start + step]))
        traces = np.zeros((len(draws), len(TRACES)))
        traces[:, self._traced] = draws[:, 1 : len(self.summary_names)]
        return PartitionDraws(labels, traces, lengths)

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        """The partitions come from a thinned Markov chain, so they are only nearly independent."""
        thin = min(20, max(2, 4000 // self.n_effects))
        settings = {"n_iter": 500 + thin * n_draws, "warmup": 500, "thin": thin, "n_chains": 1, "seed": rng}
        chains, stop = PartitionSampler(self.prior()).run(Control.parse(settings).to_core(), [], None)
        if stop is not None:
            raise stop
        drawn = PartitionDraws.of(chains)
        sigma = self._draw_hyperparameters(n_draws, rng)
        by_cluster = sigma * rng.standard_normal((n_draws, int(drawn.labels.max()) + 1))
        summaries = drawn.traces[:, self._traced]
        return np.hstack([sigma, summaries, np.take_along_axis(by_cluster, drawn.labels, axis=1)])

    def read_units(self, unit: Any, covariates: Any = None) -> tuple[Ints, NewItems]:
        """Each row's unit, with unseen ones numbered on from the last fitted one, and the unseen units."""
        codes, unseen = match(unit, self.units, self.name)
        if not unseen:
            return codes, NewItems(0, [])
        own = np.maximum(codes - self.n_effects, -1)
        table, names = (
            Table({} if covariates is None else covariates, "covariates"),
            [c.name for c in self.covariates.columns],
        )
        graph = self.covariates.graph
        nodes = (
            graph.graph.locate(unit, self.name)[np.unique(own, return_index=True)[1][-len(unseen) :]]
            if graph
            else None
        )
        return codes, NewItems(
            len(unseen), self.covariates.encode(self._by_unit(table, names, own, unseen)), nodes
        )

    def predictor(self, draws: Floats, *new: Any, seed: int = 0) -> Predictor:
        """In each draw a new unit joins a cluster, or opens one, by its covariates and its neighbours."""
        effects = self.effects(draws)
        codes, unseen = self.read_units(*new) if new else (self.codes, NewItems(0, []))
        if unseen.count == 0:
            return look_up(effects, codes)
        partitions = self.partitions(draws, [len(draws)])

        def companions_of(keys: Any) -> Any:
            model = extended_model(partitions, self.covariates, self.process, unseen[keys])
            return _core.draw_companions(*model, keys.tolist(), seed, resolve_threads())

        ahead = (
            companions_of(np.arange(unseen.count)) if unseen.count * len(draws) <= _MOST_COMPANIONS else None
        )

        def beyond(keys: Any) -> Floats:
            companions = companions_of(keys) if ahead is None else ahead[:, keys]
            alone = draws[:, :1] * keyed_normals(seed, keys, len(draws))
            return np.where(companions >= 0, np.take_along_axis(effects, companions, axis=1), alone)

        return look_up(effects, codes, beyond)
