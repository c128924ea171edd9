"""The partition of a mixed model's partition term."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, one_of
from gibbous.families.base import RATIO_LINKS
from gibbous.formulas.source import AbsentColumnError
from gibbous.partition.columns import CodedColumn
from gibbous.partition.estimates import membership_table
from gibbous.partition.fit import PartitionFit
from gibbous.partition.new_items import predict_items
from gibbous.sampling.chains import lengths_among
from gibbous.sampling.convergence import summary_table
from gibbous.saving import archive
from gibbous.saving.records import record
from gibbous.terms.partition import Partition

if TYPE_CHECKING:
    from gibbous.mixed.fit import Fit


@record("risk_partition_fit", "model term=_name")
class RiskPartitionFit(PartitionFit):
    """What `fit.partition` is, and what `ppmx` returns unless its response is Gaussian or absent.

    Items are units, in order of first appearance.

    Attributes:
        model: the `Fit` of the whole mixed model.
    """

    def __init__(self, model: Fit, name: str | None = None) -> None:
        terms = {key: term for key, term in model.terms.items() if isinstance(term, Partition)}
        if not terms:
            raise AttributeError("the model has no partition term")
        if name is None and len(terms) > 1:
            raise ValueError(
                f"the model has several partition terms: use partition_of with one of {list(terms)}"
            )
        term = terms[one_of(next(iter(terms)) if name is None else name, "partition term", terms)]
        #: The whole mixed model, with its coefficients, `loo` and the rest.
        self.model = model
        self._name = term.name
        lengths = lengths_among(model._draws.lengths, model._draws.rows_with([term]))
        draws = term.partitions(self._term_draws(), lengths)
        super().__init__(draws, term.prior(), model.control)
        self.items = term.units

    @property
    def _term(self) -> Partition:
        term = self.model.terms[self._name]
        assert isinstance(term, Partition)
        return term

    def _term_draws(self) -> Floats:
        return self.model._draws.of(self._term, self.model._draws.rows_with([self._term]))

    def _traces(self) -> dict[str, Floats]:
        draws = self._term_draws()
        return {name: draws[:, column] for column, name in enumerate(self._term.summary_names)}

    def _covariate_columns(self) -> list[CodedColumn]:
        return self._term.covariates.columns

    _profiled = _covariate_columns

    def _describe(self) -> list[str]:
        response = self.model._design.response.describe() if self.model._design else []
        return [
            f"Term {self._name} of a {self.model.family} model",
            *response,
            *self._term.covariates.describe(),
        ]

    def _shortfall(self) -> list[str]:
        return self.control.describe_shortfall(len(self.model.draws))

    def coef(self) -> pd.Series[float]:
        """The posterior means of the model's fixed effects."""
        return self.model.coef()

    def risk(self, loss: str = "vi", level: float = 0.95, *, partition: Any = None) -> pd.DataFrame:
        """For each cluster, its units' risk and their ratio to the average unit.

        `risk` is the mean response for a trial or a unit of exposure, over the cluster's own rows; for
        ordered categories, the mean score; and for a term in a further part of the model, that part's own.
        `ratio` is the odds or rate ratio that the partition term alone gives them, and so is adjusted for the
        rest of the model; under a link that has no ratios it is `difference`. Each has a central interval.
        """
        chosen = self._chosen(loss, partition)
        clusters, of_row = chosen.codes, chosen.codes[self._term.codes]
        options, sizes = self._risk_options()
        weights = (
            np.ones(len(of_row))
            if sizes is None
            else np.where(np.bincount(of_row, sizes)[of_row] > 0, sizes, 1)
        )
        risk = self.model.predict(by=of_row, weights=weights, level=level, **options)
        effects = self._term.effects(self._term_draws())
        means = pd.DataFrame(effects.T, copy=False).groupby(clusters).mean().to_numpy().T
        gaps = means - effects.mean(axis=1, keepdims=True)
        name = "ratio" if self.model._draws.model.link_of(self._term) in RATIO_LINKS else "difference"
        with np.errstate(over="ignore"):
            gap = summary_table(np.exp(gaps) if name == "ratio" else gaps, risk.index, level)
        columns = {"risk": risk["mean"], "risk_lower": risk["lower"], "risk_upper": risk["upper"]}
        columns |= {name: gap["median"], f"{name}_lower": gap["lower"], f"{name}_upper": gap["upper"]}
        return pd.DataFrame(columns).set_axis(chosen.names)

    def _risk_options(self) -> tuple[dict[str, Any], Floats | None]:
        """What to ask `predict` for, and how much each row counts."""
        model = self.model._draws.model
        likelihood, rows, k = model.likelihood, model.observations, model.predictor_of(self._term)
        if likelihood.family.has_cuts:
            return {"part": "score"}, rows.weights
        if likelihood.categories is not None:
            return {"category": likelihood.categories[k + 1]}, rows.weights
        if k > 0 or rows.units is not None:
            return {"part": likelihood.parts[k].name}, rows.weights
        log_exposure = model.offset if likelihood.link == "log" else None
        sizes = rows.trials if log_exposure is None else np.exp(log_exposure)
        if rows.weights is not None:
            sizes = np.nan_to_num(rows.weights) * (1 if sizes is None else sizes)
        return {"exclude": ["offset"] * (log_exposure is not None)}, sizes

    def summary(self, loss: str = "vi", *, partition: Any = None, data: Any = None) -> pd.DataFrame:
        """A row for each cluster: size, mean certainty, `risk`, and its units' means."""
        table = super().summary(loss, partition=partition, data=data)
        return pd.concat([table.iloc[:, :2], self.risk(loss, partition=partition), table.iloc[:, 2:]], axis=1)

    def _log_density(self, newdata: Any, options: dict[str, Any]) -> Floats | None:
        """Of each new row's response under the whole model; None where there are no responses to score."""
        design, table = self.model._formula(), self.model._table(newdata)
        try:
            missing = np.isnan(design.response.read(design.source, table))
        except AbsentColumnError:
            return None
        if missing.all() or options.get("exclude") or design.response.site or design.response.trials is True:
            return None
        settings = {key: options[key] for key in ("n_draws", "seed") if key in options}
        try:
            return np.where(missing, np.nan, self.model.log_predictive_density(newdata, **settings))
        except AbsentColumnError:  # successes without their trials
            return None

    def predict(
        self, newdata: Any = None, *, loss: str = "vi", partition: Any = None, **options: Any
    ) -> pd.DataFrame:
        """The model's `predict`, whose keywords this takes, and then each row's membership.

        `log_density` scores the response where `newdata` has it. A fitted unit has the shares of
        `membership`, with `p_new` for being alone. A new unit has those of joining a cluster or opening one.
        """
        for key in {"by", "weights", "aggregate"} & options.keys():
            raise TypeError(f"{key} makes groups of rows, which have no membership: use .model.predict")
        predicted, term = self.model.predict(newdata, **options), self._term
        if predicted.columns.nlevels > 1:
            predicted.columns = predicted.columns.map(lambda pair: "{}[{}]".format(*pair))
        if newdata is not None and (log_density := self._log_density(newdata, options)) is not None:
            predicted["log_density"] = log_density
        chosen = self._chosen(loss, partition)
        reference, shares = chosen.codes, self._membership(chosen)[0]
        by_unit, codes = membership_table(shares, "p_new").assign(cluster=reference), term.codes
        if newdata is not None:
            codes, unseen = term.read_units(
                *self.model._formula().inputs_of(term.name, self.model._table(newdata))
            )
            joining = predict_items(
                *(self._draws, term.covariates, term.process, None, reference, unseen),
                level=0.95,
                seed=self.seed,
                n_threads=self.control.n_threads,
            )
            by_unit = pd.concat([by_unit, joining])
        return pd.concat([predicted, chosen.renamed(by_unit).iloc[codes].set_axis(predicted.index)], axis=1)

    def extend(self, n_iter: int | None = None, **control: Any) -> RiskPartitionFit:
        """The partition of the model's `extend`."""
        return RiskPartitionFit(self.model.extend(n_iter, **control), self._name)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file, for `gibbous.load`. It holds the whole model."""
        saved = object.__new__(RiskPartitionFit)
        vars(saved).update(self.__getstate__(), model=self.model._for_saving())
        archive.save(saved, path)

    def check_loaded(self) -> None:
        self.model.check_loaded()
        super().check_loaded()
        same = np.array_equal(self.labels, RiskPartitionFit(self.model, self._name).labels)
        if not same or len(np.unique(self._term.codes)) != len(self.items):
            raise ValueError("its partitions are not its model's")
