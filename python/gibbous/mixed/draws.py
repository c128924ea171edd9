"""Which of a model's columns a fit stores, on what scale, and how the terms get them back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from gibbous.checks import Floats, Ints, as_integer
from gibbous.mixed.model import Model
from gibbous.mixed.warmup_report import WarmupBlock
from gibbous.sampling.chains import by_chain, evenly_spaced, lengths_among
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.terms.base import Term

State: TypeAlias = tuple[Floats, Floats]
_Map: TypeAlias = Callable[[Floats], Floats]


def _logit(p: Floats) -> Floats:
    p = np.clip(p, np.finfo(float).tiny, 1 - np.finfo(float).epsneg)
    return np.log(p) - np.log1p(-p)


#: From the natural scale to the stored one, and back.
SCALES: dict[str, tuple[_Map, _Map]] = {
    "log": (np.log, np.exp),
    "log_square": (lambda x: 2 * np.log(x), lambda x: np.exp(x / 2)),
    "log_precision": (lambda x: -2 * np.log(x), lambda x: np.exp(-x / 2)),
    "logit": (_logit, lambda x: np.exp(-np.logaddexp(0, -x))),
    "signed_logit": (lambda x: _logit((1 + x) / 2), lambda x: np.tanh(x / 2)),
}


@record("stored_columns", "positions names scales thinned every")
@dataclass(frozen=True, eq=False)
class Columns(Plain):
    """The model's columns at `positions` are stored, under `names`. `scales` is keyed by stored column.

    The columns at `thinned` are stored apart, for every `every`-th kept draw.
    """

    positions: Sequence[int] | Ints
    names: Sequence[str] | None = None  # None: the model's own
    scales: Mapping[int, str] = field(default_factory=dict)
    thinned: Sequence[int] | Ints = ()
    every: int = 1

    @classmethod
    def choose(cls, model: Model, store: Mapping[str, bool | int] | None) -> Columns:
        """All columns, less the effects of each term that `store` maps to False or to a further thinning."""
        if not isinstance(store, Mapping | None):
            raise TypeError(f"store must be a dict such as {{'gp_x_y': 10}}, not {store!r}")
        rates = np.ones(model.n_columns, np.int64)
        for name, choice in (store or {}).items():
            span, term = model.span(name), model.term(name)
            if term.is_fixed:
                raise ValueError("the fixed effects are always stored")
            rate = int(choice) if isinstance(choice, bool) else as_integer(choice, f"store[{name!r}]")
            rates[span.stop - term.n_effects : span.stop] = rate
        if len(np.unique(rates[rates > 1])) > 1:
            raise ValueError(f"store must thin all its terms by one number, but is {store}")
        return cls(np.flatnonzero(rates == 1), thinned=np.flatnonzero(rates > 1), every=int(rates.max()))


@record(
    "mixed_draws",
    "model columns values lengths thinned thinned_rows last n_streams warmups",
    unsaved="tunings",
)
@dataclass(frozen=True, eq=False)
class Draws(Plain):
    """The draws of all chains, chain after chain."""

    model: Model
    columns: Columns
    values: Floats
    lengths: list[int]
    thinned: Floats
    thinned_rows: Ints  # the row of `values` that each row of `thinned` belongs to
    last: list[State]
    n_streams: int  # random streams used so far; an extension takes the next ones
    warmups: list[list[WarmupBlock]]  # what each chain's latest warm-up chose
    tunings: list[Floats] | None = None  # all that it learned, in a form that only this version reads

    @cached_property
    def names(self) -> list[str]:
        if self.columns.names is not None:
            return list(self.columns.names)
        names = self.model.column_names()
        return [names[position] for position in np.asarray(self.columns.positions).tolist()]

    @cached_property
    def _places(self) -> tuple[Ints, Ints]:
        """Each model column's place in `values` and in `thinned`, or -1."""
        places = np.full((2, self.model.n_columns), -1)
        for place, positions in zip(places, (self.columns.positions, self.columns.thinned), strict=True):
            place[np.asarray(positions, np.int64)] = np.arange(len(positions))
        return places[0], places[1]

    def natural(self, span: slice, rows: Ints | slice = slice(None)) -> Floats:
        """Model columns on their natural scales: a view where it can be. `rows` comes from `rows_with`."""
        place, thinned_place = (places[span] for places in self._places)
        scaled = [(np.flatnonzero(place == column), scale) for column, scale in self.columns.scales.items()]
        scaled = [(found[0], scale) for found, scale in scaled if found.size]
        if not scaled and place.size and place[0] >= 0 and (np.diff(place) == 1).all():
            return self.values[rows, place[0] : place[-1] + 1]
        numbers = np.arange(len(self.values))[rows]
        values = self.values[np.ix_(numbers, place)]
        for column, scale in scaled:
            values[:, column] = SCALES[scale][1](values[:, column])
        if (apart := place < 0).any():
            thinned_numbers = np.searchsorted(self.thinned_rows, numbers)
            values[:, apart] = self.thinned[np.ix_(thinned_numbers, thinned_place[apart])]
        return values

    def has_all(self, term: Term) -> bool:
        """Whether the term's effects are stored for every draw."""
        return bool((self._places[0][self.model.span(term.name)] >= 0).all())

    def has_any(self, term: Term) -> bool:
        """Whether they are stored for at least some draws."""
        return bool((np.maximum(*self._places)[self.model.span(term.name)] >= 0).all())

    def rows_with(self, terms: Sequence[Term], n_draws: int | None = None) -> Ints | slice:
        """The draws that hold the effects of all these terms, or `n_draws` of them, evenly spaced."""
        rows: Ints | slice = slice(None)
        for term in terms:
            if not self.has_any(term):
                raise ValueError(
                    f"the effects of {term.name} were not stored; refit without store=False for it"
                )
            if not self.has_all(term):
                rows = self.thinned_rows
        if n_draws is None:
            return rows
        numbers = np.arange(len(self.values))[rows]
        return numbers[evenly_spaced(len(numbers), n_draws)]

    def thinned_chains(self) -> Floats:
        """`thinned` as (chain, draw, column)."""
        return by_chain(self.thinned, lengths_among(self.lengths, self.thinned_rows))

    def of(self, term: Term, rows: Ints | slice) -> Floats:
        return self.natural(self.model.span(term.name), rows)

    def own(self, rows: Ints | slice = slice(None)) -> Floats:
        """The likelihood's own parameters."""
        return self.natural(self.model.parameter_span, rows)

    def headline(self) -> tuple[Floats, list[str]]:
        """The fixed effects and the hyperparameters, on their natural scales, and their names."""
        blocks: list[Floats] = []
        names: list[str] = []
        for term in self.model.terms:
            shown = (
                term.column_names() if term.is_fixed else [f"{term.name}.{key}" for key in term.summary_names]
            )
            start = self.model.span(term.name).start
            blocks.append(self.natural(slice(start, start + len(shown))))
            names += shown
        return np.hstack([*blocks, self.own()]), names + list(self.model.likelihood.priors)

    def check(self) -> None:
        """Raises unless the parts agree, as they may not in a damaged file."""
        self.model.check()
        starts = np.cumsum(self.lengths) - self.lengths
        agree = (
            self.values.dtype == self.thinned.dtype == np.float64
            and self.values.shape == (sum(self.lengths), len(self.columns.positions))
            and self.thinned.shape == (len(self.thinned_rows), len(self.columns.thinned))
            and np.isin(starts, self.thinned_rows).all()
            and np.array_equal(self.thinned_rows, np.unique(np.arange(len(self.values))[self.thinned_rows]))
            and [(hyper.ndim, latent.ndim) for hyper, latent in self.last] == [(1, 1)] * len(self.lengths)
            and len(self.warmups) == len(self.lengths)
            and min(self.lengths) > 0
            and [isinstance(name, str) for name in self.names] == [True] * self.values.shape[1]
        )
        if not agree:
            raise ValueError("its draws do not match its model")
        as_integer(self.columns.every, "the thinning of its effects", 1)
        as_integer(self.n_streams, "its number of streams", len(self.lengths))
