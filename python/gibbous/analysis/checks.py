"""Checks a model against data that it replicates, and says what is wrong."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gibbous.analysis.blocks import Block, equally_weighted_rows, map_blocks
from gibbous.analysis.layout import Layout, Links, has_spatial_term, links_in_time
from gibbous.analysis.residuals import residuals
from gibbous.analysis.statistics import (
    Correlation,
    Dispersion,
    Outliers,
    Pattern,
    Sample,
    Spread,
    Statistic,
    Zeros,
)
from gibbous.checks import Floats, Ints, as_number
from gibbous.labels import shown
from gibbous.mixed.model import Model
from gibbous.mixed.scored_fit import Scored
from gibbous.plots import checks as plots
from gibbous.terms import IID, RandomIntercept
from gibbous.terms.base import Term

_FEWEST_LINKS = 3
_FEWEST_ROWS, _MANY_ROWS = 4, 20_000
_CORRELATIONS = {
    "space": "Neighbours have like residuals (Moran's I is {}). Try a spatial term, such as bym2 or gp.",
    "space at each time": (
        "Neighbours have like residuals at the same time (Moran's I is {}). Try a product of a spatial and a "
        "temporal field."
    ),
    "time": "Successive times have like residuals (their correlation is {}). Try ar1 or rw1 in time.",
    "time in each series": (
        "Successive times of one series have like residuals (their correlation is {}). Try an effect for "
        "each series, or ar1 with by= or in a product."
    ),
}
_STILL_SPATIAL = (
    "Neighbours have like residuals (Moran's I is {}), in spite of the spatial term. Try one on a finer "
    "scale, or one in another of the model's formulas."
)


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """The result of `Fit.check`. Print it, or `plot` it.

    `table` has a row for each check: the statistic's posterior median for the `observed` and the `replicated`
    data, its `p_value`, and whether it `fails`. `problems` says in words what each failure means, and
    `outliers` holds the labels of the rows that lie beyond nearly all replicates' farthest.
    """

    table: pd.DataFrame
    problems: dict[str, str]
    outliers: pd.Index[Any]
    alpha: float
    _panels: list[plots.Panel]
    _residuals: Callable[[], pd.Series[float]]

    @property
    def ok(self) -> bool:
        """Whether no check fails."""
        return not self.problems

    def plot(self) -> list[Any]:
        """One figure: the quantile residuals against the normal, and each check. Returns the axes."""
        return plots.checks(np.asarray(self._residuals().dropna(), np.float64), self._panels)

    def __repr__(self) -> str:
        total, level = len(self.table), f"at the {100 * self.alpha:g}% level"
        head = (
            f"All {total} checks pass {level}."
            if self.ok
            else f"{len(self.problems)} of {total} checks fail {level}:"
        )
        found = [
            textwrap.fill(text, 100, initial_indent="- ", subsequent_indent="  ")
            for text in self.problems.values()
        ]
        found += ["One fault can fail several checks. Mend the first, and check again."] * (len(found) > 1)
        table = self.table.assign(fails=np.where(self.table["fails"], "yes", "")).rename_axis(None)
        return "\n".join([head, *found, "", table.to_string(float_format=_number, col_space=10)])


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) > 999 else f"{value:.3g}"


def check(fit: Scored, layout: Layout, alpha: float, n_draws: int | None, seed: int, n_threads: int) -> Check:
    model = fit._draws.model
    if not 0 < as_number(alpha, "alpha") < 1:
        raise ValueError(f"alpha must lie between 0 and 1, such as 0.01, not {alpha}")
    if n_draws is None:
        n_draws = max(500 if model.n_rows < _MANY_ROWS else 200, math.ceil(2 / alpha))
    count = len(np.arange(len(fit._draws.values))[fit._draws.rows_with(model.terms, n_draws)])
    if 2 / (count + 1) > alpha:
        raise ValueError(
            f"{count:,} draws are too few for a check to fail at alpha={alpha:g}; it takes "
            f"{math.ceil(2 / alpha):,}, from the fit and from n_draws=, or a larger alpha"
        )
    rows = equally_weighted_rows(model, seed)
    if len(rows) < _FEWEST_ROWS:
        raise ValueError(
            f"a check needs at least {_FEWEST_ROWS} observed responses, but there are {len(rows)}"
        )
    statistics = [
        *_correlations(model, rows, layout),
        *_of_covariates(model, rows, layout),
        *_of_the_family(model, rows),
    ]
    blocks = map_blocks(
        lambda block: _evaluate(statistics, block), fit._draws, rows, n_draws, seed, n_threads
    )
    results, tails = [], np.zeros(len(rows))
    for found, own_tails in blocks:
        results.append(found)
        tails += own_tails / count

    lines, problems, panels, outliers = {}, {}, [], fit._table(None).index[:0]
    for statistic, parts in zip(statistics, zip(*results, strict=True), strict=True):
        observed, replicated = np.hstack([values for values, _ in parts])
        if isinstance(statistic, Zeros) and not observed.any() and not np.median(replicated):
            continue
        above, below = ((1 + (side * (replicated - observed) >= 0).sum()) / (1 + count) for side in (1, -1))
        p_value = min(1.0, 2 * min(above, below)) if statistic.two_sided else above
        medians, fails = (float(np.median(observed)), float(np.median(replicated))), p_value <= alpha
        lines[statistic.name] = (*medians, p_value, fails)
        if fails:
            problems[statistic.name] = statistic.explain(*medians)
        if fails and isinstance(statistic, Outliers):
            outliers = fit._table(None).index[_farthest(rows, tails, np.quantile(replicated, 1 - alpha))]
            problems[statistic.name] += f" The farthest rows: {shown(outliers.tolist(), 5)}."
        panel = plots.Panel(statistic.name, p_value, fails, observed, replicated)
        if isinstance(statistic, Pattern):
            observed, replicated = np.concatenate([profile for _, profile in parts], axis=1)
            panel = replace(panel, observed=observed, replicated=replicated, places=statistic.places)
        panels.append(panel)
    table = pd.DataFrame.from_dict(lines, "index", columns=["observed", "replicated", "p_value", "fails"])
    quantile = partial(residuals, fit, "quantile", None, seed, n_threads)
    return Check(table.rename_axis("check"), problems, outliers, alpha, panels, quantile)


def _farthest(rows: Ints, tails: Floats, limit: float) -> Ints:
    """The farthest row, and any others whose tails lie beyond this normal score, in order."""
    beyond = max(1, int((tails < math.erfc(limit / math.sqrt(2)) / 2).sum()))
    return np.asarray(pd.unique(rows[np.argsort(tails, kind="stable")[:beyond]]))


def _evaluate(statistics: list[Statistic], block: Block) -> tuple[list[tuple[Floats, Any]], Floats]:
    """Each statistic's values and profiles, for the data and the replicates; and each row's summed tail."""
    pairs = {
        terms: _samples(block, terms) for terms in dict.fromkeys([(), *(own.redrawn for own in statistics)])
    }
    found = [
        (
            np.array([own(sample) for sample in pairs[own.redrawn]]),
            [own.profile(sample) for sample in pairs[own.redrawn]],
        )
        for own in statistics
    ]
    return found, pairs[()][0].tails.sum(axis=0)


def _samples(block: Block, redrawn: tuple[Term, ...]) -> tuple[Sample, Sample]:
    law = source = block.law
    if redrawn:
        without, afresh = list(law.eta), list(law.eta)
        for term in redrawn:
            k, draws = block.model.predictor_of(term), block.draws[term]
            effects = draws[:, :1] * block.rng.standard_normal((len(draws), term.n_effects))
            share = block.share(term)
            without[k] = without[k] - share
            afresh[k] = afresh[k] - share + block.share(term, np.hstack([draws[:, :1], effects]))
        law, source = replace(law, eta=without), replace(law, eta=afresh)
    return Sample(law, block.seen.y, block.seen.upper, block.rng), Sample(
        law, source.simulate(block.rng), None, block.rng
    )


def _of_the_family(model: Model, rows: Ints) -> Iterator[Statistic]:
    """A 0/1 outcome or a category has no spread or zeros but those that its probabilities give."""
    likelihood, seen = model.likelihood, model.observations.take(rows)
    family = likelihood.family
    is_binary = family.has_trials and not family.has_units and seen.n_trials.max() == 1
    if likelihood.categories is None and not is_binary:
        yield Dispersion(likelihood)
        hides_zeros = ((seen.y == 0) & (seen.highest > 0)).any()
        if (likelihood.is_discrete or likelihood.zeros) and not hides_zeros:
            yield Zeros(likelihood)
    yield Outliers()


def _of_covariates(model: Model, rows: Ints, layout: Layout) -> Iterator[Statistic]:
    likelihood = model.likelihood
    for kind in (Pattern,) if likelihood.is_discrete or likelihood.zeros else (Pattern, Spread):
        for name, values in layout.covariates.items():
            statistic = kind(str(name), values.iloc[rows])
            if 1 < len(statistic.places) < len(rows):
                yield statistic


def _correlations(model: Model, rows: Ints, layout: Layout) -> Iterator[Statistic]:
    links: dict[str, Links] = {}
    whole, times = np.zeros(len(rows), np.int64), None if layout.times is None else layout.times[rows]
    if layout.places is not None:
        links["space"] = layout.places.links(rows, whole)
        if times is not None and np.ptp(times):
            links["space at each time"] = layout.places.links(rows, times)
    if times is not None:
        links["time"] = links_in_time(times, whole)
        if layout.series is not None and np.ptp(layout.series[rows]):
            links["time in each series"] = links_in_time(times, layout.series[rows])
    for name, own in links.items():
        if len(own.first) >= _FEWEST_LINKS:
            redrawn = tuple(
                term for term in model.terms if _is_independent_within(term, rows, own.cell_of_row)
            )
            message = _STILL_SPATIAL if name == "space" and has_spatial_term(model) else _CORRELATIONS[name]
            yield Correlation(name, own, redrawn, message)


def _is_independent_within(term: Term, rows: Ints, cells: Ints) -> bool:
    """Whether it has independent effects, each of which reaches only one cell."""
    if not isinstance(term, IID | RandomIntercept):
        return False
    levels = term.loading().columns[0][0][rows]
    cell_of_level = np.zeros(term.n_levels, np.int64)
    cell_of_level[levels] = cells
    return bool((cell_of_level[levels] == cells).all())
