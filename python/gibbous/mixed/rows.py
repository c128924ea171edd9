"""The linear predictor of fitted or new rows, draw by draw, in chunks of bounded size."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from gibbous.checks import Floats, Ints, one_of
from gibbous.mixed.batches import joint_batches
from gibbous.mixed.draws import Draws
from gibbous.mixed.model import Model
from gibbous.sampling.threads import SERIAL_BLAS, at_most
from gibbous.terms.base import Term
from gibbous.terms.shares import Share, Span

Result = TypeVar("Result")

_CHUNK_VALUES = 2**18  # draws times rows at a time: small for the cache, large for Python's overhead


@dataclass(frozen=True)
class Rows:
    """The rows to predict. `inputs` holds each term's per-row data, and is empty for the fitted rows."""

    count: int
    offsets: list[Floats | None]  #: by predictor
    inputs: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    units: Ints | None = None  #: if given, a chunk holds whole ones


@dataclass(frozen=True)
class Parameters:
    """Draws of some terms, by predictor, and of the likelihood's own parameters."""

    count: int
    terms: list[list[tuple[Term, Floats]]]
    own: Floats

    @classmethod
    def posterior(cls, draws: Draws, terms: Sequence[Term], n_draws: int | None) -> Parameters:
        rows = draws.rows_with(terms, n_draws)
        count = len(draws.values) if isinstance(rows, slice) else len(rows)
        chosen = [[term for term in predictor.terms if term in terms] for predictor in draws.model.predictors]
        return cls(count, [[(term, draws.of(term, rows)) for term in own] for own in chosen], draws.own(rows))

    @classmethod
    def prior(cls, model: Model, n_draws: int, rng: np.random.Generator) -> Parameters:
        own, fixed = model.likelihood.draw_prior(n_draws, rng), model.predictors[0].fixed
        terms = [[(term, term.draw_prior(n_draws, rng)) for term in one.terms] for one in model.predictors]
        if fixed is not None and model.likelihood.cuts_at_means:
            own += ((dict(terms[0])[fixed] - fixed.mean) @ fixed.column_means)[:, None]
        return cls(n_draws, terms, own)


@dataclass(frozen=True)
class Chunk:
    """`eta` has each predictor's draws by these rows, and may be overwritten."""

    rows: Span
    first: int  # the number of the first of them
    eta: list[Floats]


def offset_names(model: Model) -> list[str]:
    """What `exclude` and a design call each predictor's offset."""
    return [f"{part.prefix}offset" for part in model.likelihood.parts]


def included(
    model: Model, exclude: str | Sequence[str], predictors: Sequence[int]
) -> tuple[list[Term], list[str]]:
    """The terms and the offsets of these predictors that `exclude` leaves."""
    names, offsets = [exclude] if isinstance(exclude, str) else list(exclude), offset_names(model)
    for name in names:
        one_of(name, "term to exclude", [*(term.name for term in model.terms), *offsets])
    terms = [term for k in predictors for term in model.predictors[k].terms if term.name not in names]
    return terms, [offsets[k] for k in predictors if offsets[k] not in names]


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
    predictors, owners = [], [k for k, own in enumerate(parameters.terms) for _ in own]
    for term, values in chain(*parameters.terms):
        # Keyed by name, so that leaving one term out does not change what is drawn for another.
        key = int(np.random.SeedSequence([seed, 0, *map(ord, term.name)]).generate_state(1)[0])
        if rows.count > 2 * term.n_columns:  # then it pays to have each effect's draws side by side
            values = np.asfortranarray(values)
        with at_most(n_threads):
            predictors.append(term.share(values, *rows.inputs.get(term.name, ()), seed=key))

    def task(span: Span, first: int, count: int, shares: list[Share]) -> tuple[Span, Result]:
        eta = [np.zeros((parameters.count, count), order="F") for _ in parameters.terms]
        for k, share in zip(owners, shares, strict=True):
            eta[k] += share(span)
        for own, offset in zip(eta, rows.offsets, strict=True):
            if offset is not None:
                own += offset[span]
        if rows.units is not None:
            _require_one_value_in_each_unit(eta[0][0], rows.units[span], np.asarray(span))
        return span, work(Chunk(span, first, eta))

    def tasks() -> Iterator[Callable[[], tuple[Span, Result]]]:
        is_joint = joint and any(predictor.kriged for predictor in predictors)
        if rows.units is not None:
            shares = next(joint_batches(predictors, parameters.count, None))[1] if is_joint else predictors
            for span in _whole_units(rows.units, width):
                yield partial(task, span, int(span[0]), len(span), shares)
            return
        if is_joint:
            for batch, shares in joint_batches(predictors, parameters.count, groups):
                for span in np.split(batch, range(width, len(batch), width)):
                    yield partial(task, span, int(span[0]), len(span), shares)
            return
        for first in range(0, rows.count, width):
            count = min(width, rows.count - first)
            yield partial(task, slice(first, first + count), first, count, predictors)

    width = max(8, _CHUNK_VALUES // parameters.count)
    return in_order(tasks(), n_threads if rows.count > width else 1)


def _whole_units(units: Ints, width: int) -> list[Ints]:
    """The rows in the order of their units, cut between units into runs of about this width."""
    order = np.argsort(units, kind="stable")
    ordered = units[order]
    cuts = np.unique(np.searchsorted(ordered, ordered[::width]))
    return np.split(order, cuts[1:])


def _require_one_value_in_each_unit(eta: Floats, units: Ints, rows: Ints) -> None:
    """Of the first predictor, on rows that are sorted by unit."""
    differs = (np.diff(units) == 0) & ~np.isclose(eta[1:], eta[:-1], rtol=1e-7, atol=1e-7)
    for at in np.flatnonzero(differs):
        raise ValueError(
            f"the columns of the main formula must be the same on all rows of a site, but rows "
            f"{rows[at]} and {rows[at + 1]} (counting from 0) differ"
        )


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
