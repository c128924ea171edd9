"""The methods that report one term's effects, in tables and in plots."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.analysis.layout import time_axis
from gibbous.analysis.methods import Analysed
from gibbous.checks import Floats, as_flag, one_of
from gibbous.families.base import RATIO_LINKS
from gibbous.mixed.row_predictions import Describer
from gibbous.plots import mixed as plots
from gibbous.plots.canvas import plain
from gibbous.plots.fields import plot_trends, surfaces
from gibbous.plots.maps import plot_map
from gibbous.terms import FieldTerm
from gibbous.terms.base import Term
from gibbous.terms.curves import Curves
from gibbous.terms.layers import part_of


class WithEffects(Analysed):
    """`term` is a term's name. `part` is "structured" or "unstructured", for one addend of a BYM2 field."""

    def _require_ratios(self, link: str) -> None:
        if link not in RATIO_LINKS:
            raise ValueError(f"under the {link} link, exp of an effect is no ratio; report the effect itself")

    def _draws_of(self, term: Term) -> Floats:
        return self._draws.of(term, self._draws.rows_with([term]))

    def effect_draws(self, term: str, *, part: str | None = None) -> pd.DataFrame:
        """Draws of a term's effects, with a column for each of the user's labels."""
        found = self._draws.model.term(term)
        draws = self._draws_of(found)
        values = found.effects(draws) if part is None else part_of(found, draws, part, self._seed(None))
        labels = found.labels if found.labels.nlevels > 1 else found.labels.rename(term)
        return pd.DataFrame(values, columns=labels, copy=False)

    def effects(
        self, term: str, level: float = 0.95, *, exponentiate: bool = False, part: str | None = None
    ) -> pd.DataFrame:
        """A term's effects by the user's labels, as `predict` describes them, and P(effect > 0).

        `exponentiate` reports odds or rate ratios instead; `prob_positive` is then P(ratio > 1). `part` is
        "structured" or "unstructured", for one of BYM2's two addends.
        """
        return self._describe(term, self.effect_draws(term, part=part), level, exponentiate)

    def _describe(self, term: str, draws: pd.DataFrame, level: float, exponentiate: bool) -> pd.DataFrame:
        if ratio := as_flag(exponentiate, "exponentiate"):
            self._require_ratios(self._draws.model.link_of(self._draws.model.term(term)))
        describe = Describer(level, float(ratio), "prob_positive")
        with np.errstate(over="ignore"):
            values = np.exp(draws.to_numpy()) if ratio else draws.to_numpy()
        return describe.table(values, draws.columns)

    def plot_time(self, term: str, level: float = 0.95, *, exponentiate: bool = False, ax: Any = None) -> Any:
        """A temporal term's effects, with a rug of the times that have a response.

        Where exp of an effect is a ratio, that is marked on the right. `exponentiate` draws the ratio alone.
        """
        return self._plot_curves(
            term,
            self._time_last(term, self.effects(term, level, exponentiate=exponentiate)),
            level,
            exponentiate,
            ax,
        )

    def plot_smooth(
        self, term: str, level: float = 0.95, *, exponentiate: bool = False, ax: Any = None
    ) -> Any:
        """A smooth with its band and rug, as `plot_time` draws: a curve for each level of a `by` factor, or
        past 12 only their means. The product of two smooths is drawn as its mean surface."""
        model = self._draws.model
        found = model.term(term)
        curves = Curves.of(found, term)
        assert isinstance(found, FieldTerm)
        values = found.values(self._draws_of(found))
        has_bands = len(curves.smooths) == 1 and curves.count <= plots.MOST_CURVES
        on_grid, labels = curves.evaluate(values if has_bands else values.mean(axis=0, keepdims=True))
        draws = pd.DataFrame(on_grid, columns=labels, copy=False)
        if has_bands:
            return self._plot_curves(
                term, self._describe(term, draws, level, exponentiate), level, exponentiate, ax
            )
        means, label = draws.iloc[0], term + ", as a ratio" * as_flag(exponentiate, "exponentiate")
        if exponentiate:
            self._require_ratios(model.link_of(found))
            means = means.apply(np.exp)
        if len(curves.smooths) == 2:
            rows = [own.in_users_units(own.x[model.observations.observed]) for own in curves.smooths]
            return surfaces(means, label, exponentiate, rows, ax)
        ax = plot_trends(pd.DataFrame({"mean": means, "median": means}), ratio=exponentiate, ax=ax)
        ax.set_ylabel(plain(label))
        return ax

    def plot_trends(
        self,
        term: str,
        highlight: Any = None,
        level: float = 0.95,
        *,
        exponentiate: bool = False,
        ax: Any = None,
    ) -> Any:
        """A line through time for each area, site or level of a product or a `by` term. Those in `highlight`
        get a colour and a band. For whole trends, give `gibbous.plot_trends` a table of predictions."""
        table = self.effects(term, level, exponentiate=exponentiate)
        if table.index.nlevels < 2 or "time" not in self._roles(term):
            raise ValueError(
                f"{term} is not a time by something else; try plot_time, plot_map or plot_forest"
            )
        label = term + ", as a ratio" * exponentiate
        return plot_trends(
            self._time_last(term, table), highlight, label=label, level=level, ratio=exponentiate, ax=ax
        )

    def _roles(self, term: str) -> list[str]:
        return self._draws.model.term(term).label_roles()

    def _time_last(self, term: str, table: pd.DataFrame) -> pd.DataFrame:
        order = np.argsort([role == "time" for role in self._roles(term)], kind="stable").tolist()
        return table.reorder_levels(order) if len(order) > 1 else table

    def _plot_curves(self, term: str, table: pd.DataFrame, level: float, exponentiate: bool, ax: Any) -> Any:
        model = self._draws.model
        axis, rug = time_axis(model, self._design, model.term(term))
        label = term + ", as a ratio" * exponentiate
        ax = plots.curves(table, axis, label, level, ax, null=float(exponentiate), rug=rug)
        if not exponentiate and model.link_of(model.term(term)) in RATIO_LINKS:
            plots.add_ratio_axis(ax)
        return ax

    def plot_map(
        self,
        term: str,
        shapes: Any = None,
        *,
        value: str | None = None,
        exponentiate: bool = False,
        part: str | None = None,
        **options: Any,
    ) -> Any:
        """A column of `effects(term)` on a map: by default the mean.

        A GP is drawn at its sites, and an areal term needs `shapes`. Those and the options are as in
        `gibbous.plot_map`. A product or a `by` term gets a map for each time or level, on one colour scale.
        """
        effects = self.effects(term, exponentiate=exponentiate, part=part)
        others = [
            name
            for name, role in zip(effects.index.names, self._roles(term), strict=False)
            if role != "space"
        ]
        if 0 < len(others) < effects.index.nlevels:
            options.setdefault("facet", others if others[1:] else others[0])
        value = one_of(value or "mean", "value", effects.columns)
        is_ratio = exponentiate and value not in ("sd", "prob_positive")
        options.setdefault("label", term + f", {part}" * bool(part) + f": {value}" + " ratio" * is_ratio)
        options.setdefault("ratio", is_ratio)
        return plot_map(effects[value], shapes, **options)
