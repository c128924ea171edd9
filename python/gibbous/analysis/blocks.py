"""Some fitted rows, a few draws at a time: for statistics that need all the rows of a draw at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from gibbous.checks import Floats, Ints
from gibbous.families import Observations
from gibbous.families.distribution import Distribution
from gibbous.mixed.draws import Draws
from gibbous.mixed.model import Model
from gibbous.mixed.rows import Parameters, in_order
from gibbous.terms.base import Term

Result = TypeVar("Result")

_BLOCK_VALUES = 2**20  # draws times rows
_FEWEST_DRAWS = 4
_MOST_COPIES = 200_000


@dataclass(frozen=True)
class Block:
    """Matrices are this block's draws by the rows."""

    model: Model
    rows: Ints
    seen: Observations  #: on those rows
    draws: dict[Term, Floats]
    own: Floats
    rng: np.random.Generator

    def share(self, term: Term, draws: Floats | None = None) -> Floats:
        """The term's part of its predictor, in the block's draws or in others."""
        return term.predictor(self.draws[term] if draws is None else draws)(self.rows)

    @cached_property
    def law(self) -> Distribution:
        eta = [np.zeros((len(self.own), len(self.rows)), order="F") for _ in self.model.predictors]
        for total, predictor in zip(eta, self.model.predictors, strict=True):
            for term in predictor.terms:
                total += self.share(term)
            if predictor.offset is not None:
                total += predictor.offset[self.rows]
        return Distribution(self.model.likelihood, self.seen, eta, self.own)

    def log_likelihood(self) -> Floats:
        """Draws by cases."""
        values = self.model.likelihood.build().log_likelihood(self.seen.build(), self.law.eta, self.own)
        return values if self.seen.units is None else values[:, self.seen.last_rows]


def map_blocks(
    work: Callable[[Block], Result],
    draws: Draws,
    rows: Ints,
    n_draws: int | None,
    seed: int = 0,
    n_threads: int = 1,
) -> Iterator[Result]:
    """What `work` makes of each block, in the draws' order. It does not depend on `n_threads`."""
    model = draws.model
    parameters = Parameters.posterior(draws, model.terms, n_draws)
    seen, step = model.observations.take(rows), max(_FEWEST_DRAWS, _BLOCK_VALUES // len(rows))

    def task(first: int) -> Result:
        some = slice(first, first + step)
        values = {term: own[some] for predictor in parameters.terms for term, own in predictor}
        return work(
            Block(model, rows, seen, values, parameters.own[some], np.random.default_rng([seed, 4, first]))
        )

    tasks = (partial(task, first) for first in range(0, parameters.count, step))
    return in_order(tasks, n_threads if parameters.count > step else 1)


def informative_rows(model: Model) -> Ints:
    """Those with a response that could have been otherwise."""
    seen = model.observations
    counted = seen.observed & (seen.trials is None or seen.trials > 0)
    counted &= model.offset is None or np.isfinite(model.offset)
    if not counted.any():
        raise ValueError("this needs at least one observed response")
    return np.flatnonzero(counted)


def equally_weighted_rows(model: Model, seed: int) -> Ints:
    """Rows that stand for the data with one weight each.

    Whole weights make so many copies, up to a limit past which a random share of them is kept. Under other
    weights, such as a survey's, a row is kept with a chance in proportion to its weight.
    """
    rows, weights = informative_rows(model), model.observations.weights
    if weights is not None:
        weights, rng = weights[rows], np.random.default_rng([seed, 5])
        if (weights % 1 == 0).all():
            share = min(1, max(_MOST_COPIES, len(rows)) / weights.sum())
            rows = np.repeat(rows, rng.binomial(weights.astype(np.int64), share))
        else:
            rows = rows[rng.random(len(rows)) < weights / weights.max()]
    return rows
