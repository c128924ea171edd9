"""The methods of a fit that go through the linear predictor: predictions, likelihoods and criteria."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, as_counts, as_integer, as_response, one_of, warn_caller
from gibbous.formulas.design import Design
from gibbous.mixed import criteria, families
from gibbous.mixed.draws import Draws
from gibbous.mixed.row_predictions import SCALES, Groups, Prediction, allocate, require_room
from gibbous.mixed.rows import Chunk, Parameters, Rows, included, map_chunks
from gibbous.sampling.control import resolve_threads
from gibbous.sampling.sampled import Sampled
from gibbous.tables import Table
from gibbous.terms.base import Term

Seed = int | np.random.Generator | None
_FEWEST_DRAWS = 25  # a Pareto tail needs five


class Predictive(Sampled):
    """Any randomness comes from the fit's seed unless `seed` is given, so a call repeats exactly.

    `n_draws` uses only so many evenly spaced draws. `n_threads` never changes a result.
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
        """The mean, sd and central interval of `predict_draws`, whose other arguments this takes.

        There is a row for each input row, worked out in chunks, or for each level of `by`.
        `threshold` adds `prob_above`, the probability of exceeding it.
        """
        table = self._table(newdata)
        request = self._request(table, newdata is not None, scale, by, weights, **options)
        return request.summary(table.index, level, threshold)

    def predict_draws(
        self,
        newdata: Any = None,
        scale: str = "response",
        by: Any = None,
        weights: Any = None,
        **options: Any,
    ) -> Floats:
        """Joint draws for the fitted rows or those of `newdata`: draws by rows, or by levels of `by`.

        scale: "response" is a probability or an expected count, "link" is eta, and "count" adds the
            observation noise.
        by, weights: columns, or a value for each row. Rows are aggregated within each draw.
        aggregate: "mean" (the default, weighted) or "sum" (of weight times value).
        exclude: names of terms to leave out; "offset" is one.
        trials: for binomial counts, in place of the column that the fit used.
        n_draws, seed, n_threads: see the class.
        """
        return self._request(self._table(newdata), newdata is not None, scale, by, weights, **options).draws()

    def posterior_predictive(self, newdata: Any = None, **options: Any) -> Floats:
        """Replicated responses, draws by rows: `predict_draws` on the "count" scale."""
        return self.predict_draws(newdata, "count", **options)

    def prior_predictive(self, n_draws: int = 1000, scale: str = "count", *, seed: Seed = None) -> Floats:
        """Draws for the fitted rows with every parameter drawn from its prior, draws by rows."""
        model, key = self._draws.model, self._seed(seed)
        one_of(scale, "scale", SCALES)
        require_room(as_integer(n_draws, "n_draws", 1), model.n_rows + model.n_columns)
        parameters = Parameters.prior(model, int(n_draws), np.random.default_rng([key, 2]))
        rows = Rows(model.n_rows, model.offset)
        return Prediction(
            model.family, parameters, rows, scale, model.trials, None, key, resolve_threads()
        ).draws()

    def log_likelihood(self, newdata: Any = None, *, n_draws: int | None = None, seed: Seed = None) -> Floats:
        """Each response's log probability, draws by rows. It is 0 where the response is missing."""
        return self._pointwise(None, newdata, n_draws, seed)

    def log_predictive_density(
        self, newdata: Any, *, n_draws: int | None = None, seed: Seed = None
    ) -> pd.Series[float]:
        """The log posterior predictive probability of each held-out response; 0 where it is missing."""
        values = self._pointwise(lambda ll: criteria.log_mean_exp(ll)[None], newdata, n_draws, seed)
        return pd.Series(values[0], index=self._table(newdata).index, name="lpd")

    def loo(self, *, n_draws: int | None = None) -> criteria.Criterion:
        """Leave-one-row-out cross-validation, by Pareto-smoothed importance sampling."""
        result = self._criterion("loo", criteria.loo_pointwise, ["elpd", "p", "pareto_k"], n_draws)
        if result.n_unreliable:
            warn_caller(
                f"{result.n_unreliable:,} of {len(result.pointwise):,} rows have a Pareto k too high for "
                "LOO to be reliable there, as is common when a row has an effect of its own; elpd then tends "
                "to be optimistic. For a close comparison, hold rows out and use log_predictive_density.",
                criteria.ParetoWarning,
            )
        return result

    def waic(self, *, n_draws: int | None = None) -> criteria.Criterion:
        """The widely applicable information criterion, on the scale of elpd. `loo` is more robust."""
        return self._criterion("waic", criteria.waic_pointwise, ["elpd", "p"], n_draws)

    def _criterion(
        self, kind: str, reduce: Callable[[Floats], Floats], columns: list[str], n_draws: int | None
    ) -> criteria.Criterion:
        model = self._draws.model
        count = len(np.arange(len(self._draws.values))[self._draws.rows_with(model.terms, n_draws)])
        if count < _FEWEST_DRAWS:
            raise ValueError(f"{kind} needs at least {_FEWEST_DRAWS} draws, but there are {count}")
        values = self._pointwise(reduce, None, n_draws, None)
        pointwise = pd.DataFrame({"y": model.y} | dict(zip(columns, values, strict=True)))
        return criteria.Criterion(
            kind, pointwise.set_axis(self._table(None).index)[~np.isnan(model.y)], count
        )

    def _pointwise(
        self, reduce: Callable[[Floats], Floats] | None, newdata: Any, n_draws: int | None, seed: Seed
    ) -> Floats:
        """The log likelihood, or the columns that `reduce` makes of each chunk of it (rows by draws)."""
        model, table = self._draws.model, self._table(newdata)
        rows = self._rows(table, newdata is not None, model.terms, True)
        y, trials = model.y, model.trials
        if newdata is not None:
            y, trials = self._formula().outcomes(table)
            y, trials, _ = as_response(model.family, y, trials, rows.offset, missing=True)
        parameters = Parameters.posterior(self._draws, model.terms, n_draws)

        def work(chunk: Chunk) -> Floats:
            sizes = None if trials is None else trials[chunk.rows]
            values = families.log_likelihood(model.family, chunk.eta, y[chunk.rows], sizes, parameters.size)
            return values if reduce is None else reduce(np.ascontiguousarray(values.T))

        result = None
        for span, values in map_chunks(work, parameters, rows, self._seed(seed), resolve_threads()):
            if result is None:
                result = allocate(len(values), rows.count)
            result[:, span] = values
        assert result is not None
        return result

    def _request(
        self,
        table: Table,
        new: bool,
        scale: str,
        by: Any,
        weights: Any,
        aggregate: str | None = None,
        exclude: str | Sequence[str] = (),
        trials: Any = None,
        n_draws: int | None = None,
        seed: Seed = None,
        n_threads: int | None = None,
        **unknown: Any,
    ) -> Prediction:
        for key in unknown:
            one_of(key, "argument", ("aggregate", "exclude", "trials", "n_draws", "seed", "n_threads"))
        model = self._draws.model
        counts = one_of(scale, "scale", SCALES) == "count" and model.family == "binomial"
        if trials is not None and not counts:
            raise ValueError('trials applies only to a binomial fit with scale="count"')
        terms, with_offset = included(model, exclude)
        return Prediction(
            model.family,
            Parameters.posterior(self._draws, terms, n_draws),
            self._rows(table, new, terms, with_offset),
            scale,
            self._trials(table, new, trials) if counts else None,
            Groups.read(table, by, weights, aggregate),
            self._seed(seed),
            resolve_threads(n_threads),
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

    def _rows(self, table: Table, new: bool, terms: Sequence[Term], with_offset: bool) -> Rows:
        if not new:
            return Rows(len(table), self._draws.model.offset if with_offset else None)
        design = self._formula()
        inputs = {term.name: design.inputs_of(term.name, table) for term in terms}
        return Rows(len(table), design.offset(table) if with_offset else None, inputs)

    def _trials(self, table: Table, new: bool, given: Any) -> Floats | None:
        if given is None:
            readable = new or (self._design is not None and self._design.response.trials is not True)
            given = self._formula().trials(table) if readable else self._draws.model.trials
        if isinstance(given, str):
            given = table[given]
        elif np.ndim(given) == 0 and given is not None:
            given = np.full(len(table), given)
        return None if given is None else as_counts(given, "trials", length=len(table))
