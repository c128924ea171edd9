"""The linear predictor of fitted or new rows, draw by draw, in chunks of bounded size."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np

from gibbous.checks import Floats, Ints, one_of
from gibbous.mixed.batches import joint_batches
from gibbous.mixed.draws import Draws
from gibbous.mixed.model import Model
from gibbous.sampling.threads import SERIAL_BLAS, at_most
from gibbous.terms.base import Predictor, Span, Term
from gibbous.terms.gp import Kriged

Result = TypeVar("Result")

_CHUNK_VALUES = 2**18  # draws times rows at a time: small for the cache, large for Python's overhead


@dataclass(frozen=True)
class Rows:
    """The rows to predict. `inputs` holds each term's per-row data, and is empty for the fitted rows."""

    count: int
    offset: Floats | None
    inputs: Mapping[str, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Parameters:
    """Draws of some terms, and of the negative binomial's r as a column."""

    count: int
    terms: list[tuple[Term, Floats]]
    size: Floats | None

    @classmethod
    def posterior(cls, draws: Draws, terms: Sequence[Term], n_draws: int | None) -> Parameters:
        rows = draws.rows_with(terms, n_draws)
        count = len(draws.values) if isinstance(rows, slice) else len(rows)
        return cls(count, [(term, draws.of(term, rows)) for term in terms], draws.size(rows))

    @classmethod
    def prior(cls, model: Model, n_draws: int, rng: np.random.Generator) -> Parameters:
        size = model.size_prior.draw(n_draws, rng)[:, None] if model.has_size else None
        return cls(n_draws, [(term, term.draw_prior(n_draws, rng)) for term in model.terms], size)


@dataclass(frozen=True)
class Chunk:
    """`eta` is the draws by these rows, and may be overwritten."""

    rows: Span
    first: int  # the number of the first of them
    eta: Floats


def included(model: Model, exclude: str | Sequence[str]) -> tuple[list[Term], bool]:
    """The terms that `exclude` leaves, and whether it leaves the offset."""
    names = [exclude] if isinstance(exclude, str) else list(exclude)
    for name in names:
        one_of(name, "term to exclude", [*(term.name for term in model.terms), "offset"])
    return [term for term in model.terms if term.name not in names], "offset" not in names


def map_chunks(
    work: Callable[[Chunk], Result],
    parameters: Parameters,
    rows: Rows,
    seed: int,
    n_threads: int,
    *,
    joint: bool = False,
    groups: Ints | None = None,
) -> Iterator[tuple[Span, Result]]:
    """Each chunk's rows with what `work` makes of them. Neither they nor their order depend on `n_threads`.

    `joint` keeps the dependence between new sites, which sums need: over any rows, or over each of `groups`.
    """
    predictors = []
    for term, values in parameters.terms:
        # Keyed by name, so that leaving one term out does not change what is drawn for another.
        key = int(np.random.SeedSequence([seed, 0, *map(ord, term.name)]).generate_state(1)[0])
        if rows.count > 2 * term.n_columns:  # then it pays to have each effect's draws side by side
            values = np.asfortranarray(values)
        with at_most(n_threads):
            predictors.append(term.predictor(values, *rows.inputs.get(term.name, ()), seed=key))

    def task(span: Span, first: int, count: int, shares: list[Predictor]) -> tuple[Span, Result]:
        eta = np.zeros((parameters.count, count), order="F")
        for share in shares:
            eta += share(span)
        if rows.offset is not None:
            eta += rows.offset[span]
        return span, work(Chunk(span, first, eta))

    def tasks() -> Iterator[Callable[[], tuple[Span, Result]]]:
        if joint and any(isinstance(predictor, Kriged) for predictor in predictors):
            for batch, shares in joint_batches(predictors, parameters.count, groups):
                for span in np.split(batch, range(width, len(batch), width)):
                    yield partial(task, span, int(span[0]), len(span), shares)
            return
        for first in range(0, rows.count, width):
            count = min(width, rows.count - first)
            yield partial(task, slice(first, first + count), first, count, predictors)

    width = max(8, _CHUNK_VALUES // parameters.count)
    return in_order(tasks(), n_threads if rows.count > width else 1)


def in_order(tasks: Iterator[Callable[[], Result]], n_threads: int) -> Iterator[Result]:
    """Runs the tasks on threads, with only a few results in hand at a time."""

    def alone(task: Callable[[], Result]) -> Result:
        with at_most(1):
            return task()

    if n_threads == 1:
        yield from map(alone, tasks)
        return
    pool = ThreadPoolExecutor(n_threads)
    pending: deque[Future[Result]] = deque()
    try:
        with SERIAL_BLAS:  # set here, since only one thread may change the limit
            for task in tasks:
                pending.append(pool.submit(alone, task))
                if len(pending) > 2 * n_threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
