"""The methods of a fit that score its responses, or new ones."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats
from gibbous.families import observe
from gibbous.mixed import criteria
from gibbous.mixed.pointwise import Pointwise, Reduction
from gibbous.mixed.predicting_fit import Predictive, Seed
from gibbous.mixed.rows import Parameters, offset_names

_FEWEST_DRAWS = 25  # a Pareto tail needs five


class Scored(Predictive):
    """`n_draws`, `seed` and `n_threads` are as for `predict`."""

    def log_likelihood(
        self,
        newdata: Any = None,
        *,
        n_draws: int | None = None,
        seed: Seed = None,
        n_threads: int | None = None,
    ) -> Floats:
        """Each response's log probability, draws by rows. It is 0 where the response is missing.

        It is multiplied by the row's weight. In a model with sites, there is a column for each site.
        """
        return self._pointwise(newdata, n_draws, seed, n_threads).plain()

    def log_predictive_density(
        self, newdata: Any, *, n_draws: int | None = None, seed: Seed = None, n_threads: int | None = None
    ) -> pd.Series[float]:
        """The log posterior predictive probability of each held-out response; 0 where it is missing."""
        values = self._pointwise(newdata, n_draws, seed, n_threads).plain(
            lambda ll: criteria.log_mean_exp(ll)[None]
        )
        return pd.Series(values[0], index=self._cases(newdata), name="lpd")

    def waic(self, *, n_draws: int | None = None, n_threads: int | None = None) -> criteria.Criterion:
        """The widely applicable information criterion, on the scale of elpd, with each row's own effects
        integrated out. `loo` is more robust."""
        return self._criterion(
            "waic", lambda values, _: criteria.waic_pointwise(values), ["elpd", "p"], n_draws, n_threads
        )

    def _criterion(
        self, kind: str, reduce: Reduction, columns: list[str], n_draws: int | None, n_threads: int | None
    ) -> criteria.Criterion:
        pointwise = self._pointwise(None, n_draws, None, n_threads)
        count, rows = pointwise.parameters.count, self._draws.model.observations
        if count < _FEWEST_DRAWS:
            raise ValueError(f"{kind} needs at least {_FEWEST_DRAWS} draws, but there are {count}")
        values = pointwise.integrated(reduce)[:, rows.observed_cases]
        return self._scored(kind, dict(zip(columns, values, strict=True)), count)

    def _scored(self, kind: str, columns: dict[str, Any], count: int) -> criteria.Criterion:
        """`columns` have a value for each observed case, from `count` draws."""
        model, rows = self._draws.model, self._draws.model.observations
        observed = rows.observed_cases
        table = pd.DataFrame({"y": rows.case_totals(rows.y)[observed]} | columns, self._cases(None)[observed])
        used = (
            None
            if self._design is None
            else pd.DataFrame(self._design.source.columns, index=range(len(rows)))
        )
        return criteria.Criterion(
            kind,
            table,
            count,
            rows.case_totals(rows.n_trials)[observed] if model.likelihood.family.has_trials else None,
            None if used is None else used.iloc[rows.last_rows[observed]],
            cases="rows" if rows.units is None else "sites",
            weights=np.ones(len(observed)) if rows.weights is None else rows.weights[observed],
            upper=rows.case_totals(rows.highest)[observed],
        )

    def _cases(self, newdata: Any) -> pd.Index[Any]:
        """The labels of the rows, or of the sites in a model with sites."""
        table = self._table(newdata)
        if self._design is None or self._design.response.site is None:
            return table.index
        return self._design.response.read_sites(self._design.source, table)[1]

    def _pointwise(self, newdata: Any, n_draws: int | None, seed: Seed, n_threads: int | None) -> Pointwise:
        model, table, new = self._draws.model, self._table(newdata), newdata is not None
        rows = self._rows(table, new, model.terms, offset_names(model), self._units(table, new))
        seen = model.observations
        if new:
            design = self._formula()
            columns = design.response.read_all(design.source, table)
            seen = observe(model.likelihood, **columns, offset=rows.offsets[0], names=design.response.names())
        parameters = Parameters.posterior(self._draws, model.terms, n_draws)
        return Pointwise(model.likelihood, seen, parameters, rows, self._seed(seed), self._threads(n_threads))
