"""Occupancy models (MacKenzie and others 2002): where a species lives, from visits that can miss it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gibbous.checks import Floats, one_of
from gibbous.formulas import syntax
from gibbous.frontends.formula_model import build_model, scope_of_caller
from gibbous.mixed.draws import Columns
from gibbous.mixed.fit import Fit, sample
from gibbous.plots.maps import plot_map
from gibbous.sampling.control import Control
from gibbous.saving.records import record
from gibbous.tables import Table


@record("occupancy_fit")
class OccupancyFit(Fit):
    """What `occupancy` returns. Its `loo`, `waic` and `log_likelihood` go by site."""

    def sites(self, level: float = 0.95, *, n_draws: int | None = None) -> pd.DataFrame:
        """A row for each site, with its `visits` and `detections`.

        The columns from `mean` to `upper` describe its probability of occupancy, as `predict` does with
        part="occupancy". `prob_occupied` is the probability that it is occupied given its own visits.
        """
        rows = self._draws.model.observations
        visits, detections = (rows.case_totals(values).astype(np.int64) for values in (rows.n_trials, rows.y))
        chance = self.predict(part="occupancy", level=level, n_draws=n_draws).iloc[rows.last_rows]
        table = chance.set_axis(self._cases(None))
        table.insert(0, "detections", detections)
        table.insert(0, "visits", visits)
        occupied = self._pointwise(None, n_draws, None, None).each_case(_prob_occupied)[0]
        return table.assign(prob_occupied=np.where(detections > 0, 1.0, occupied))

    def plot_occupancy(
        self, shapes: Any, *, on: str | None = None, value: str = "prob_occupied", ax: Any = None
    ) -> Any:
        """A column of `sites()` on a map.

        `shapes` names two coordinates that are in the model, as in `["x", "y"]`. Otherwise it and `on` place
        the sites as in `gibbous.plot_map`.
        """
        sites = self.sites()
        if isinstance(shapes, list | tuple):
            fitted = self._formula().source.columns
            columns = {name: fitted[one_of(name, "column of the model", fitted)] for name in shapes}
            shapes = (
                pd.DataFrame(columns).iloc[self._draws.model.observations.last_rows].set_axis(sites.index)
            )
        return plot_map(sites[one_of(value, "value", sites.columns)], shapes, on=on, label=value, ax=ax)


def _prob_occupied(log_odds: Floats, log_likelihood: Floats) -> Floats:
    """For sites without a detection: 1 - P(empty) / P(no detection), averaged over the draws."""
    log_empty = np.minimum(-np.logaddexp(0, log_odds) - log_likelihood, 0)
    return np.asarray(-np.expm1(log_empty).mean(axis=0, keepdims=True))


def occupancy(
    formula: str,
    data: Any,
    *,
    detection: str,
    site: str,
    trials: Any = None,
    priors: Mapping[str, Any] | None = None,
    success: Any = None,
    store: Mapping[str, bool | int] | None = None,
    scope: Mapping[str, Any] | None = None,
    **control: Any,
) -> OccupancyFit:
    """Fits an occupancy model, such as `"seen ~ elevation + gp(x, y)"` with `detection="~ day"`.

    The arguments that are not listed are `glmm`'s.

    Args:
        formula: its response is 0/1, and its predictor is the log odds that a site is occupied.
        data: a row for each visit. One whose response is missing adds nothing, and is dropped if a column of
            `detection` is missing too.
        detection: a formula for the log odds that a visit to an occupied site finds the species.
        site: the column that names each visit's site.
        trials: for rows that each stand for several visits, their number; the response then counts
            detections.
    """
    settings, scope = Control.parse(control), scope_of_caller(scope)
    if not isinstance(site, str):
        raise TypeError(f"site must be the name of a column, not {type(site).__name__}")
    table = Table(data)
    made = _visits_made(table, formula, detection)
    if not made.all():
        trials = trials if np.ndim(trials) == 0 else table.column_of(trials, "trials").to_numpy()[made]
        table = table.take(np.flatnonzero(made).tolist())
    formulas = {"formula": formula, "detection": detection}
    model, design = build_model(
        formulas, table, "occupancy", None, None, priors, scope, trials=trials, success=success, site=site
    )
    return sample(model, settings, Columns.choose(model, store), design, kind=OccupancyFit)


def _visits_made(table: Table, formula: Any, detection: Any) -> NDArray[np.bool_]:
    """False where the response and a column of `detection` are both missing, as in a table padded to equal
    numbers of visits."""

    def lacks(text: Any) -> NDArray[np.bool_]:
        words = syntax.names_in(text) if isinstance(text, str) else []
        missing = [table[name].isna().to_numpy() for name in words if name in table]
        return np.asarray(np.any([np.zeros(len(table), bool), *missing], axis=0))

    return ~(lacks(str(formula).partition("~")[0]) & lacks(detection))
