"""The methods of a fit that predict, for its own rows or for new ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, Ints, as_counts, as_integer, one_of
from gibbous.families.quantities import Quantity
from gibbous.formulas.design import Design
from gibbous.mixed.draws import Draws
from gibbous.mixed.room import require_room
from gibbous.mixed.row_predictions import Groups, Prediction
from gibbous.mixed.rows import Parameters, Rows, included, offset_names
from gibbous.sampling.control import resolve_threads
from gibbous.sampling.sampled import Sampled
from gibbous.tables import Table
from gibbous.terms.base import Term

Seed = int | np.random.Generator | None
_OPTIONS = ("part", "category", "aggregate", "exclude", "trials", "n_draws", "seed", "n_threads")


class Predictive(Sampled):
    """Any randomness comes from the fit's seed unless `seed` is given, so a call repeats exactly.

    `n_draws` uses only so many evenly spaced draws. `n_threads` is the fit's unless given, and never changes
    a result.
    """

    _draws: Draws
    _design: Design | None

    def predict(
        self,
        newdata: Any = None,
        scale: str = "response",
        by: Any = None,
        weights: Any = None,
        *,
        level: float = 0.95,
        threshold: float | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """The `mean`, `sd`, `lower`, `median` and `upper` of `predict_draws`, whose other arguments this
        takes.

        There is a row for each input row, with its index, or for each level of `by`. For a response with
        categories, each of these has a column for each category, so that `table["mean"]` holds the
        probabilities.

        Args:
            level: the probability between `lower` and `upper`.
            threshold: adds `prob_above`, the probability of exceeding it.
        """
        table = self._table(newdata)
        request = self._request(table, newdata is not None, True, scale, by, weights, **options)
        return request.summary(table.index, level, threshold)

    def predict_draws(
        self,
        newdata: Any = None,
        scale: str = "response",
        by: Any = None,
        weights: Any = None,
        **options: Any,
    ) -> Floats:
        """Joint draws of predictions: draws by rows, or by levels of `by`.

        Args:
            newdata: new rows, in place of the fitted ones. Only a fit with a formula can read them.
            scale: "response" is the mean of the response (for one trial), "link" is eta, and "count" adds the
                observation noise.
            by: a column, a list of columns, or a label for each row. Its groups are aggregated within each
                draw.
            weights: a column, or a weight for each row. Without `by`, all rows then make one group.

        Keyword Args:
            aggregate: "mean" (the default, weighted) or "sum" (of weight times value).
            exclude: names of terms to leave out, whose columns `newdata` then need not have; "offset" is one,
                and so is "zero.offset".
            part: one part of the model alone: "conditional" (the response, were there no zero part), "zero",
                "dispersion", or another that the family has.
            category: one category's probability. Without it, the draws have a third axis, by category.
            trials: for counts out of trials, in place of the column that the fit used.
            n_draws: uses only so many evenly spaced draws.
            seed: by default the fit's, so that a call repeats exactly.
            n_threads: by default the fit's. It never changes a result.
        """
        table = self._table(newdata)
        return self._request(table, newdata is not None, False, scale, by, weights, **options).draws()

    def posterior_predictive(self, newdata: Any = None, **options: Any) -> Floats:
        """Replicated responses, draws by rows: `predict_draws` on the "count" scale. A category that is
        not a number is given as its position in `categories`."""
        return self.predict_draws(newdata, "count", **options)

    def prior_predictive(
        self,
        n_draws: int = 1000,
        scale: str = "count",
        *,
        part: str | None = None,
        category: Any = None,
        seed: Seed = None,
    ) -> Floats:
        """Like `predict_draws` for the fitted rows, with every parameter drawn from its prior."""
        model, key = self._draws.model, self._seed(seed)
        quantity, seen = Quantity.of(model.likelihood, scale, part, category), model.observations
        require_room(as_integer(n_draws, "n_draws", 1), model.n_rows + model.n_columns)
        parameters = Parameters.prior(model, int(n_draws), np.random.default_rng([key, 2]))
        rows = Rows(model.n_rows, [own.offset for own in model.predictors], units=seen.units)
        return Prediction(quantity, parameters, rows, seen.trials, None, key, self._threads(None)).draws()

    def _threads(self, given: int | None) -> int:
        """By default the fit's, or fewer if it was loaded on a smaller machine."""
        return min(self.control.n_threads, resolve_threads()) if given is None else resolve_threads(given)

    def _request(
        self,
        table: Table,
        new: bool,
        summarised: bool,
        scale: str,
        by: Any,
        weights: Any,
        /,
        part: str | None = None,
        category: Any = None,
        aggregate: str | None = None,
        exclude: str | Sequence[str] = (),
        trials: Any = None,
        n_draws: int | None = None,
        seed: Seed = None,
        n_threads: int | None = None,
        **unknown: Any,
    ) -> Prediction:
        for key in unknown:
            one_of(key, "argument", _OPTIONS)
        model, groups = self._draws.model, Groups.read(table, by, weights, aggregate)
        quantity = Quantity.of(
            model.likelihood, scale, part, category, averaged=summarised or groups is not None
        )
        counts = scale == "count" and model.likelihood.family.has_trials
        if trials is not None and not counts:
            raise ValueError('trials applies only to a family with trials, and with scale="count"')
        terms, offsets = included(model, exclude, quantity.predictors)
        return Prediction(
            quantity,
            Parameters.posterior(self._draws, terms, n_draws),
            self._rows(table, new, terms, offsets, self._units(table, new) if scale == "count" else None),
            self._trials(table, new, trials) if counts else None,
            groups,
            self._seed(seed),
            self._threads(n_threads),
        )

    def _formula(self) -> Design:
        if self._design is None:
            raise ValueError("new rows need a formula to read them with: fit the model with glmm")
        return self._design

    def _table(self, newdata: Any) -> Table:
        if newdata is not None:
            self._formula()
            table = Table(newdata, "newdata")
            if len(table) == 0:
                raise ValueError("newdata must have at least one row")
            return table
        if self._design is None:
            return Table(pd.DataFrame(index=pd.RangeIndex(self._draws.model.n_rows)))
        return self._design.source.table

    def _rows(
        self, table: Table, new: bool, terms: Sequence[Term], offsets: list[str], units: Ints | None
    ) -> Rows:
        """With these terms and offsets."""
        model = self._draws.model
        names = offset_names(model)
        if not new:
            own = [
                one.offset if name in offsets else None
                for name, one in zip(names, model.predictors, strict=True)
            ]
            return Rows(len(table), own, units=units)
        design = self._formula()
        inputs = {term.name: design.inputs_of(term.name, table) for term in terms}
        own = [design.offset(name, table) if name in offsets else None for name in names]
        return Rows(len(table), own, inputs, units)

    def _units(self, table: Table, new: bool) -> Ints | None:
        units = self._draws.model.observations.units
        if units is None or not new:
            return units
        return self._formula().response.read_sites(self._formula().source, table)[0]

    def _trials(self, table: Table, new: bool, given: Any) -> Floats | None:
        if given is None:
            readable = new or (self._design is not None and self._design.response.trials is not True)
            given = self._draws.model.observations.trials
            if readable:
                given = self._formula().response.read_trials(self._formula().source, table)
        given = table.aligned(given, "trials")
        if isinstance(given, str):
            given = table[given]
        elif np.ndim(given) == 0 and given is not None:
            given = np.full(len(table), given)
        return None if given is None else as_counts(given, "trials", length=len(table))
