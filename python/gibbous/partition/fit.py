"""The result of sampling partitions."""

from __future__ import annotations

import os
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from gibbous.checks import Floats
from gibbous.partition.columns import CodedColumn
from gibbous.partition.posterior import TRACES, PartitionDraws, PartitionPosterior
from gibbous.partition.running import PartitionSampler
from gibbous.partition.summaries import PartitionSummaries
from gibbous.partition.user_modules import UserModules
from gibbous.plots import partition as plots
from gibbous.sampling.control import Control
from gibbous.sampling.convergence import Verdict, diagnostics_table, judge
from gibbous.saving import archive
from gibbous.saving.records import record

Kind = TypeVar("Kind", bound="PartitionFit")


def _with_ties(values: Floats) -> Floats:
    """Makes equal the values that differ only by rounding. Running sums give one partition slightly different
    scores in each chain, which diagnostics built on ranks would take for disagreement."""
    ordered, positions = np.unique(values, return_inverse=True)
    starts = np.append(True, ~np.isclose(ordered[1:], ordered[:-1], rtol=1e-10, atol=1e-8))
    return np.asarray(ordered[starts][starts.cumsum() - 1][positions])


@record(
    "partition_fit",
    "draws=_draws posterior=_posterior control items has_user_modules=_has_user_modules",
)
class PartitionFit(PartitionSummaries):
    """Posterior draws of a partition, from `sample_partitions`, `ppmx` or a model's partition term.

    Cluster numbers mean nothing from one draw to the next, so every summary is free of them. Wherever a
    method takes these keywords, they choose what it describes. A pandas object is joined to `items` by its
    index, and anything else by position.

    - `loss`: the point estimate under "vi", the default, or "binder".
    - `partition`: these labels instead, one for each item, of any type. They name the clusters in the result.
    - `data`: the columns of this table, with a row for each item, in place of the fit's own.

    Plots return their axes. A cluster has one colour in all of them; past the largest eighteen it is grey.

    Attributes:
        items: the labels of the items.
        control: the settings of the run.
    """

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

        def finish(draws: PartitionDraws, run: Control) -> Kind:
            fit = cls(draws, posterior, run)
            vars(fit).update(attributes, _user=user, _has_user_modules=user is not None)
            return fit

        return PartitionSampler(posterior, user).sample(control, finish, cls._judge)

    def _judge(self, n_threads: int, enough: float) -> Verdict:
        return judge(*self._diagnosed(), n_threads, enough)

    def _traces(self) -> dict[str, Floats]:
        names = [*TRACES[: TRACES.index("log_u")], *self._posterior.process.latent_names]
        return {name: self._draws.traces[:, k] for k, name in enumerate(names)}

    @property
    def traces(self) -> pd.DataFrame:
        """By draw, the quantities that do not depend on how clusters are numbered."""
        return pd.DataFrame(self._traces())

    def diagnostics(self) -> pd.DataFrame:
        """Split R-hat, and bulk and tail effective sample sizes, of each of `traces`."""
        return diagnostics_table(*self._diagnosed())

    def _diagnosed(self) -> tuple[Floats, int, list[str]]:
        """The traces in chains of one length, the number of chains, and the names."""
        traces = self._traces()
        if "log_similarity" in traces:
            traces["log_similarity"] = _with_ties(traces["log_similarity"])
        return *self._even(np.column_stack([*traces.values()])), list(traces)

    def _covariate_columns(self) -> list[CodedColumn]:
        """What the compiled modules read, named by their places among them."""
        columns = []
        for position, (recipe, _) in enumerate(self._posterior.recipes):
            name = f"modules[{position}]"
            if (codes := recipe.arguments.get("codes")) is not None:
                columns.append(CodedColumn(name, pd.Series(codes).astype("category").where(codes >= 0)))
            elif (values := recipe.arguments.get("values")) is not None:
                for k, column in enumerate(values.reshape(len(values), -1).T):
                    columns.append(CodedColumn(name + f"[{k}]" * (values.ndim > 1), pd.Series(column)))
        return [column for column in columns if column.varies]

    def predict(self, newdata: Any = None, **options: Any) -> pd.DataFrame:
        raise ValueError(
            "a fit from sample_partitions has no columns to read in new rows: fit with ppmx to predict"
        )

    def extend(self, n_iter: int | None = None, **control: Any) -> PartitionFit:
        """A new fit, in which each chain has gone on for `n_iter` more iterations, or to an ESS of `ess`.

        It also takes `n_threads`, `verbose` and `executor`.
        """
        if self._user is None and self._has_user_modules:
            raise ValueError(
                "modules written in Python are not saved: call sample_partitions on Data(fit.labels[-1])"
            )
        settings = self._further(n_iter, 0, control)

        def finish(draws: PartitionDraws, run: Control) -> PartitionFit:
            fit = object.__new__(type(self))
            vars(fit).update(
                self.__getstate__(), _user=self._user, _draws=draws, control=self._lengthened(run)
            )
            return fit

        return PartitionSampler(self._posterior, self._user).sample(
            settings, finish, type(self)._judge, self._draws
        )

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
