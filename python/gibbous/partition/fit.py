"""The result of sampling partitions."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from gibbous import _core
from gibbous.checks import Floats, Ints, one_of
from gibbous.partition import estimates
from gibbous.partition.columns import CodedColumn
from gibbous.partition.posterior import TRACES, LabelDraws, PartitionDraws, PartitionPosterior
from gibbous.partition.user_modules import UserModules
from gibbous.plots import partition as plots
from gibbous.sampling.control import Control
from gibbous.sampling.convergence import diagnostics_table, warn_unless_converged
from gibbous.sampling.sampled import Sampled
from gibbous.saving import archive
from gibbous.saving.records import record

Kind = TypeVar("Kind", bound="PartitionFit")

_SEARCH_WORK = 2e7  # items times clusters, summed over the draws that a point estimate uses by default
_SEARCH_CELLS = 2e7  # the same for clusters times clusters


@record(
    "partition_fit",
    "draws=_draws posterior=_posterior control items has_user_modules=_has_user_modules",
)
class PartitionFit(Sampled):
    """Posterior draws of a partition, from `sample_partitions`, `ppmx` or a model's partition term."""

    _draws: PartitionDraws
    _user: UserModules | None = None  # neither saved nor pickled
    _has_user_modules = False

    def __init__(self, draws: PartitionDraws, posterior: PartitionPosterior, control: Control) -> None:
        self._draws, self._posterior, self.control = draws, posterior, control.for_keeping()
        #: The items' labels, in the order of the columns of `labels`.
        self.items: pd.Index[Any] = pd.RangeIndex(draws.labels.shape[1])

    @classmethod
    def sample(
        cls: type[Kind],
        posterior: PartitionPosterior,
        control: Control,
        user: UserModules | None = None,
        /,
        **attributes: Any,
    ) -> Kind:
        """Runs the chains. `attributes` are a subclass's."""

        def finish(draws: PartitionDraws) -> Kind:
            fit = cls(draws, posterior, control)
            vars(fit).update(attributes, _user=user, _has_user_modules=user is not None)
            return fit

        return posterior.sample(control, finish, user)._checked()

    def _checked(self) -> Self:
        traces = self._traces()
        warn_unless_converged(
            *self._even(np.column_stack([*traces.values()])), list(traces), self.control.n_threads
        )
        return self

    @property
    def labels(self) -> LabelDraws:
        """A row for each kept draw, chain after chain. Clusters are numbered by first appearance."""
        return self._draws.labels

    @property
    def n_clusters(self) -> Ints:
        """In each draw."""
        return self._draws.traces[:, 0].astype(np.int64)

    def _traces(self) -> dict[str, Floats]:
        names = [*TRACES[: TRACES.index("log_u")], *self._posterior.process.latent_names]
        return {name: self._draws.traces[:, k] for k, name in enumerate(names)}

    @property
    def traces(self) -> pd.DataFrame:
        """By draw, the quantities that do not depend on how clusters are numbered."""
        return pd.DataFrame(self._traces())

    def diagnostics(self) -> pd.DataFrame:
        """Split R-hat, and bulk and tail effective sample sizes, of each of `traces`."""
        traces = self._traces()
        return diagnostics_table(*self._even(np.column_stack([*traces.values()])), list(traces))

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
        """For each pair of items, the probability of being together. `items` picks some by position."""
        labels = self.labels if items is None else estimates.as_label_draws(self.labels[:, items], "items")
        return estimates.coclustering(labels, self.control.n_threads)

    def _membership(self, loss: str) -> tuple[Ints, Floats, Floats]:
        """The point estimate, each item's shares, and its certainty."""
        clusters = self.point_estimate(loss)
        shares = _core.membership(self._search_labels(), clusters.astype(np.int32))
        column = np.where(np.bincount(clusters)[clusters] > 1, clusters, -1)
        return clusters, shares, shares[np.arange(len(clusters)), column]

    def membership(self, loss: str = "vi") -> pd.DataFrame:
        """By item: its `cluster` in the point estimate, its `certainty`, and the shares behind that.

        `p_k` is the probability that a random companion of the item, in a random draw, is in cluster k of the
        point estimate, and `p_alone` that it has none. `certainty` is the share of the item's own cluster.
        """
        clusters, shares, certainty = self._membership(loss)
        table = estimates.membership_table(shares, "p_alone").assign(cluster=clusters)
        table.insert(1, "certainty", certainty)
        return table.set_axis(self.items)

    def certainty(self, loss: str = "vi") -> pd.Series[float]:
        """By item, from 0 to 1: how much of its company in the draws is its cluster in the point estimate."""
        return pd.Series(self._membership(loss)[2], index=self.items, name="certainty")

    def _profiled(self) -> list[CodedColumn]:
        return []

    def summary(self, loss: str = "vi") -> pd.DataFrame:
        """A row for each cluster of the point estimate: size, certainty, and profile in the user's units."""
        clusters, _, certainty = self._membership(loss)
        grouped = pd.Series(certainty).groupby(clusters)
        profiles = [part for column in self._profiled() for part in column.profile(clusters)]
        parts: list[pd.Series[Any]] = [
            grouped.size().rename("size"),
            grouped.mean().rename("certainty"),
            *profiles,
        ]
        return pd.concat(parts, axis=1).rename_axis("cluster")

    def predict(self, newdata: Any = None, **options: Any) -> pd.DataFrame:
        raise ValueError(
            "a fit from sample_partitions has no columns to read in new rows: fit with ppmx to predict"
        )

    def extend(self, n_iter: int, **control: Any) -> PartitionFit:
        """A new fit, in which each chain has gone on from its last draw for `n_iter` more iterations.

        It takes `n_threads`, `verbose` and `executor`.
        """
        if self._user is None and self._has_user_modules:
            raise ValueError(
                "modules written in Python are not saved: call sample_partitions on Data(fit.labels[-1])"
            )
        settings, total = self._further(n_iter, 0, control)

        def finish(draws: PartitionDraws) -> PartitionFit:
            fit = object.__new__(type(self))
            vars(fit).update(self.__getstate__(), _user=self._user, _draws=draws, control=total)
            return fit

        return self._posterior.sample(settings, finish, self._user, self._draws)._checked()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file, for `gibbous.load`. It holds the draws and the values that the modules read."""
        archive.save(self, path)

    def check_loaded(self) -> None:
        """Raises unless a file's parts work together."""
        self._draws.check(len(self.items))
        self._posterior.check(len(self.items))
        self._further(1, 0, {})
        repr(self)
        for column in self._profiled():
            column.profile(self.labels[0])

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_user"}

    def plot_trace(self) -> Any:
        """Each of `traces` by chain. Returns the figure."""
        return plots.traces(self._traces(), self._draws.lengths)

    def plot_n_clusters(self, ax: Any = None) -> Any:
        """The posterior of the number of clusters. Like the next two, it returns the axes."""
        return plots.n_clusters(self.n_clusters, ax)

    def plot_coclustering(self, loss: str = "vi", ax: Any = None) -> Any:
        """The co-clustering matrix, sorted by the point estimate; of at most 600 evenly spaced items."""
        clusters, _, certainty = self._membership(loss)
        order = np.lexsort((-certainty, clusters))[:: -(-len(clusters) // 600)]
        return plots.coclustering(self.coclustering(order), clusters[order], ax)

    def plot_profiles(self, loss: str = "vi", ax: Any = None) -> Any:
        """Each cluster's mean of each column, in standard deviations from the overall mean."""
        values = [part for column in self._profiled() for part in column.indicators()]
        return plots.profiles(values, self.point_estimate(loss), ax)

    def _describe(self) -> list[str]:
        return []

    def _shortfall(self) -> list[str]:
        return self.control.describe_shortfall(len(self.labels))

    def __repr__(self) -> str:
        low, median, high = np.quantile(self.n_clusters, [0.025, 0.5, 0.975], method="inverted_cdf")
        chains = f"{self.n_chains} chain{'s' * (self.n_chains > 1)}"
        lines = [
            f"Partitions of {len(self.items):,} items under {self._posterior.process}",
            *self._describe(),
            f"{len(self.labels):,} draws from {chains}, seed {self.seed}",
            *self._shortfall(),
            f"Number of clusters: median {median}, 95% interval {low} to {high}",
            self.diagnostics().round({"rhat": 3, "ess_bulk": 0, "ess_tail": 0}).rename_axis(None).to_string(),
        ]
        return "\n".join(lines)
