"""The methods of a partition fit that summarise and plot its draws."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core
from gibbous.checks import Floats, Ints, interval_ends, one_of
from gibbous.partition import estimates, profiles
from gibbous.partition.chosen import Chosen, by_item
from gibbous.partition.columns import CodedColumn
from gibbous.partition.credible_ball import CredibleBall
from gibbous.partition.posterior import LabelDraws, PartitionDraws
from gibbous.plots import maps
from gibbous.plots import partition as plots
from gibbous.sampling.sampled import Sampled
from gibbous.tables import Table

_SEARCH_WORK = 2e7  # items times clusters, summed over the draws that a summary uses by default
_SEARCH_CELLS = 2e7  # the same for clusters times clusters


class PartitionSummaries(Sampled):
    """A method with `loss` describes the point estimate under it, or else `partition`, a label for each item.

    One with `data` describes the fit's own columns, or else that table's, with a row for each item.
    """

    _draws: PartitionDraws
    items: pd.Index[Any]

    @abstractmethod
    def _covariate_columns(self) -> list[CodedColumn]: ...

    def _profiled(self) -> list[CodedColumn]:
        """The columns of `summary`: any response, then the covariates."""
        return []

    @property
    def labels(self) -> LabelDraws:
        """A row for each kept draw, chain after chain, in the smallest signed integer type that fits.

        Clusters are numbered by first appearance.
        """
        return self._draws.labels

    @property
    def n_clusters(self) -> Ints:
        """The number of clusters in each draw."""
        return self._draws.traces[:, 0].astype(np.int64)

    @cached_property
    def _estimates(self) -> dict[str, Ints]:
        return {}

    def _search_labels(self, n_draws: int | None = None) -> LabelDraws:
        if n_draws is None:
            typical, most = self.n_clusters.mean(), self.n_clusters.max()
            quick = max(200, _SEARCH_WORK / (len(self.items) * typical))
            n_draws = max(1, int(min(quick, _SEARCH_CELLS / (typical * most))))
        return self._draws.thinned(n_draws).labels

    def point_estimate(self, loss: str = "vi", *, n_draws: int | None = None, **search: Any) -> Ints:
        """The partition of least expected loss, "vi" or "binder", with the largest cluster first.

        It uses `n_draws` evenly spaced draws: by default all, unless the fit is large. The other keywords
        are those of `gibbous.point_estimate`.
        """
        one_of(loss, "loss", estimates.LOSSES)
        if search or n_draws is not None:
            return estimates.point_estimate(self._search_labels(n_draws), loss, **search)
        if loss not in self._estimates:
            self._estimates[loss] = estimates.point_estimate(
                self._search_labels(), loss, n_threads=self.control.n_threads
            )
        return self._estimates[loss].copy()

    def coclustering(self, items: Any = None) -> Floats:
        """For each pair of up to 20,000 items, the probability of being together. `items` picks some by
        position.
        """
        labels = self.labels if items is None else estimates.as_label_draws(self.labels[:, items], "items")
        return estimates.coclustering(labels, self.control.n_threads)

    def _chosen(self, loss: str, partition: Any) -> Chosen:
        if partition is not None:
            return Chosen.read(partition, self.items)
        if not isinstance(loss, str):
            raise TypeError('loss must be "vi" or "binder"; give your own labels as partition=')
        return Chosen.numbered(self.point_estimate(loss))

    def _table(self, data: Any) -> Table:
        """In the items' order. A pandas table is joined by its index."""
        table = Table(by_item(data, self.items, "data"))
        if len(table) != len(self.items):
            raise ValueError(f"data has {len(table):,} rows, but the fit has {len(self.items):,} items")
        return table

    def _columns(self, data: Any, own: list[CodedColumn]) -> list[CodedColumn]:
        if data is not None:
            table = self._table(data)
            own = [column for name in table.columns if (column := CodedColumn(name, table[name])).varies]
        if not own:
            raise ValueError("there is no column that varies: pass data=, a table with a row for each item")
        return own

    def _membership(self, chosen: Chosen) -> tuple[Floats, Floats]:
        """Each item's shares, and its certainty."""
        shares = _core.membership(self._search_labels(), chosen.codes.astype(np.int32))
        column = np.where(chosen.sizes[chosen.codes] > 1, chosen.codes, -1)
        return shares, shares[np.arange(len(shares)), column]

    def membership(self, loss: str = "vi", *, partition: Any = None) -> pd.DataFrame:
        """By item: its `cluster`, its `certainty`, and the shares behind that.

        `p_k` is the probability that a random companion of the item, in a random draw, is in cluster k, and
        `p_alone` that it has none. `certainty` is the share of the item's own cluster.
        """
        chosen = self._chosen(loss, partition)
        shares, certainty = self._membership(chosen)
        table = estimates.membership_table(shares, "p_alone").assign(cluster=chosen.codes)
        table.insert(1, "certainty", certainty)
        return chosen.renamed(table).set_axis(self.items)

    def certainty(self, loss: str = "vi", *, partition: Any = None) -> pd.Series[float]:
        """By item, from 0 to 1: how much of its company in the draws is its own cluster."""
        return pd.Series(self._membership(self._chosen(loss, partition))[1], self.items, name="certainty")

    def summary(self, loss: str = "vi", *, partition: Any = None, data: Any = None) -> pd.DataFrame:
        """A row for each cluster: size, certainty, and its items' means in the user's units."""
        chosen = self._chosen(loss, partition)
        grouped = pd.Series(self._membership(chosen)[1]).groupby(chosen.codes)
        parts: list[pd.Series[Any]] = [grouped.size().rename("size"), grouped.mean().rename("certainty")]
        for column in self._profiled() if data is None else self._columns(data, []):
            parts += column.profile(chosen.codes)
        return pd.concat(parts, axis=1).set_axis(chosen.names)

    def profiles(
        self, loss: str = "vi", level: float = 0.95, *, partition: Any = None, data: Any = None
    ) -> pd.DataFrame:
        """By column and cluster, the response first: the posterior `mean`, with `lower` and `upper`.

        The interval allows both for doubt about who belongs together and for the clusters' finite sizes.
        `observed` is the plain mean of the cluster's items, as in `summary`.
        """
        interval_ends(level)
        columns = self._columns(data, self._profiled() or self._covariate_columns())
        if not any(column.indicators() for column in columns):
            raise ValueError("every column has too many levels to profile: pass data= with fewer levels")
        chosen, rng = self._chosen(loss, partition), np.random.default_rng(self.seed)
        return profiles.profiles(self._search_labels(), chosen, columns, level, rng)

    def importance(self, data: Any = None) -> pd.Series[float]:
        """By covariate, largest first: the share of its variance that lies between clusters, beyond chance.

        It is averaged over the draws. A number's outer 2.5% at each end are clipped first.
        """
        return profiles.importance(self._search_labels(), self._columns(data, self._covariate_columns()))

    def credible_ball(self, loss: str = "vi", level: float = 0.95, *, partition: Any = None) -> CredibleBall:
        """How far from the point estimate, by `loss`, the posterior reaches."""
        one_of(loss, "loss", estimates.LOSSES)
        return CredibleBall.around(self._chosen(loss, partition).codes, self.labels, level, loss)

    def plot_n_clusters(self, ax: Any = None) -> Any:
        """The posterior of the number of clusters."""
        return plots.n_clusters(self.n_clusters, ax)

    def plot_coclustering(self, loss: str = "vi", ax: Any = None, *, partition: Any = None) -> Any:
        """The co-clustering matrix, sorted by cluster; of at most 600 evenly spaced items."""
        chosen = self._chosen(loss, partition)
        order = np.lexsort((-self._membership(chosen)[1], chosen.codes))[:: -(-len(self.items) // 600)]
        return plots.coclustering(self.coclustering(order), chosen.codes[order], chosen.names, ax)

    def plot_profiles(
        self,
        loss: str = "vi",
        ax: Any = None,
        *,
        level: float = 0.95,
        partition: Any = None,
        data: Any = None,
    ) -> Any:
        """`profiles`: a band for each column, with every cluster's mean and interval."""
        table = self.profiles(loss, level, partition=partition, data=data)
        chosen = self._chosen(loss, partition)
        return plots.profiles(table, chosen.names, chosen.sizes, ax)

    def plot_scatter(
        self,
        x: Any = None,
        y: Any = None,
        *,
        loss: str = "vi",
        partition: Any = None,
        data: Any = None,
        ax: Any = None,
    ) -> Any:
        """The items on two numeric columns, coloured by cluster, and paler where that is less certain.

        By default `y` is the response, and the others are the most important. A lone one is drawn by cluster.
        """
        columns = self._columns(data, self._profiled() or self._covariate_columns())
        numeric = {column.name: column.indicators()[0] for column in columns if column.is_numeric}
        for name in (x, y):
            if name is not None:
                one_of(name, "numeric column", numeric)
        if not numeric:
            raise ValueError("there is no numeric column to draw: pass data= with one or two")
        if x is None or y is None:
            covariates = self._covariate_columns() if data is None else columns
            responses = [column.name for column in columns if column.name not in [c.name for c in covariates]]
            ranked = [*responses, *profiles.importance(self._search_labels(), covariates).index]
            binary = [column.name for column in columns if column.levels is not None]
            spare = iter(
                sorted(
                    dict.fromkeys(n for n in ranked if n in numeric and n not in (x, y)),
                    key=binary.__contains__,
                )
            )
            y = next(spare, None) if y is None else y
            x = next(spare, None) if x is None else x
        chosen = self._chosen(loss, partition)
        values = [numeric[name] for name in (x, y) if name is not None]
        return plots.scatter(values, chosen.codes, chosen.names, self._membership(chosen)[1], ax)

    def plot_map(
        self, shapes: Any, *, on: str | None = None, loss: str = "vi", partition: Any = None, ax: Any = None
    ) -> Any:
        """The clusters on a map, paler where less certain. `shapes` and `on` are as in `gibbous.plot_map`."""
        chosen = self._chosen(loss, partition)
        codes = pd.Series(chosen.codes, self.items)
        return maps.plot_clusters(codes, chosen.names, self._membership(chosen)[1], shapes, on, ax)
