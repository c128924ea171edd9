"""The methods of a fit that go through the linear predictor: predictions, likelihoods and criteria."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, as_counts, as_integer, as_response, one_of, warn_caller
from gibbous.formulas.design import Design
from gibbous.mixed import criteria
from gibbous.mixed.draws import Draws
from gibbous.mixed.pointwise import Pointwise, Reduction
from gibbous.mixed.row_predictions import SCALES, Groups, Prediction, require_room
from gibbous.mixed.rows import Parameters, Rows, included
from gibbous.sampling.control import resolve_threads
from gibbous.sampling.sampled import Sampled
from gibbous.tables import Table
from gibbous.terms.base import Term

Seed = int | np.random.Generator | None
_FEWEST_DRAWS = 25  # a Pareto tail needs five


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
            model.family, parameters, rows, scale, model.trials, None, key, self._threads(None)
        ).draws()

    def log_likelihood(
        self,
        newdata: Any = None,
        *,
        n_draws: int | None = None,
        seed: Seed = None,
        n_threads: int | None = None,
    ) -> Floats:
        """Each response's log probability, draws by rows. It is 0 where the response is missing."""
        return self._pointwise(newdata, n_draws, seed, n_threads).plain()

    def log_predictive_density(
        self, newdata: Any, *, n_draws: int | None = None, seed: Seed = None, n_threads: int | None = None
    ) -> pd.Series[float]:
        """The log posterior predictive probability of each held-out response; 0 where it is missing."""
        values = self._pointwise(newdata, n_draws, seed, n_threads).plain(
            lambda ll: criteria.log_mean_exp(ll)[None]
        )
        return pd.Series(values[0], index=self._table(newdata).index, name="lpd")

    def loo(self, *, n_draws: int | None = None, n_threads: int | None = None) -> criteria.Criterion:
        """Leave-one-row-out cross-validation. Effects that a row has to itself are integrated out, and the
        other parameters are reweighted by Pareto-smoothed importance sampling."""
        result = self._criterion("loo", criteria.loo_pointwise, ["elpd", "p", "pareto_k"], n_draws, n_threads)
        if result.n_unreliable:
            warn_caller(
                f"{result.n_unreliable:,} of {len(result.pointwise):,} rows have a Pareto k too high for "
                "LOO to be reliable there, as for an outlier or a row that decides an effect nearly alone; "
                "elpd then tends to be optimistic. For a close comparison, hold rows out and use "
                "log_predictive_density.",
                criteria.ParetoWarning,
            )
        return result

    def waic(self, *, n_draws: int | None = None, n_threads: int | None = None) -> criteria.Criterion:
        """The widely applicable information criterion, on the scale of elpd, with each row's own effects
        integrated out. `loo` is more robust."""
        return self._criterion(
            "waic", lambda values, _: criteria.waic_pointwise(values), ["elpd", "p"], n_draws, n_threads
        )

    def _criterion(
        self, kind: str, reduce: Reduction, columns: list[str], n_draws: int | None, n_threads: int | None
    ) -> criteria.Criterion:
        model, likelihood = self._draws.model, self._pointwise(None, n_draws, None, n_threads)
        count, observed = likelihood.parameters.count, ~np.isnan(model.y)
        if count < _FEWEST_DRAWS:
            raise ValueError(f"{kind} needs at least {_FEWEST_DRAWS} draws, but there are {count}")
        pointwise = pd.DataFrame(
            {"y": model.y} | dict(zip(columns, likelihood.integrated(reduce), strict=True))
        )
        trials = (
            np.ones(model.n_rows) if model.trials is None and model.family == "binomial" else model.trials
        )
        return criteria.Criterion(
            kind,
            pointwise.set_axis(self._table(None).index)[observed],
            count,
            None if trials is None else trials[observed],
            None
            if self._design is None
            else pd.DataFrame(self._design.source.columns, index=range(model.n_rows))[observed],
        )

    def _pointwise(self, newdata: Any, n_draws: int | None, seed: Seed, n_threads: int | None) -> Pointwise:
        model, table = self._draws.model, self._table(newdata)
        rows = self._rows(table, newdata is not None, model.terms, True)
        y, trials = model.y, model.trials
        if newdata is not None:
            y, trials = self._formula().outcomes(table)
            y, trials, _ = as_response(model.family, y, trials, rows.offset, missing=True)
        parameters = Parameters.posterior(self._draws, model.terms, n_draws)
        return Pointwise(
            model.family, y, trials, parameters, rows, self._seed(seed), self._threads(n_threads)
        )

    def _threads(self, given: int | None) -> int:
        """By default the fit's, or fewer if it was loaded on a smaller machine."""
        return min(self.control.n_threads, resolve_threads()) if given is None else resolve_threads(given)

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
        given = table.aligned(given, "trials")
        if isinstance(given, str):
            given = table[given]
        elif np.ndim(given) == 0 and given is not None:
            given = np.full(len(table), given)
        return None if given is None else as_counts(given, "trials", length=len(table))
