"""The product of two fields, such as a map that changes over time (Knorr-Held 2000).

Its values are a table, with a row for each level of one factor and a column for each of the other's. Along
either axis the table goes on to new levels as that factor does alone, except that the shocks are not
independent across the other axis: they are draws of the other factor.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core
from gibbous.checks import Floats, Ints
from gibbous.saving.records import record
from gibbous.tables import require_one_index
from gibbous.terms.base import Codes, Priors, Term, choose_priors
from gibbous.terms.field import FIELDS, FieldTerm, Loading, paired_labels, subseed
from gibbous.terms.shares import Share, combined

_VALUES_AT_ONCE = 2**22


@dataclass(frozen=True)
class _Axis:
    """One factor, at some rows and for some draws."""

    term: FieldTerm
    loading: Loading
    hyper: Floats  # without sigma

    @property
    def size(self) -> int:
        return self.term.n_levels + len(self.loading.new)

    @property
    def n_shocks(self) -> int:
        return self.term.shocks_per_level * len(self.loading.new)

    def field(self) -> _core.Field:
        return self.term.factor([prior.build() for prior in list(self.term.priors.values())[1:]])

    def extended(self, values: Floats, shocks: Floats, draws: slice) -> Floats:
        """With the new levels appended. The arrays are these draws by copies by levels, or by shocks."""
        if not self.n_shocks:
            return values
        hyper = np.repeat(self.hyper[draws], values.shape[1], axis=0)
        flat = [own.reshape(len(hyper), -1) for own in (values, shocks)]
        new = self.term.extend(hyper, flat[0], self.loading.new, flat[1])
        return np.concatenate([values, new.reshape(*values.shape[:2], -1)], axis=2)


def _batches(n_draws: int, values_per_draw: int) -> list[slice]:
    step = max(1, _VALUES_AT_ONCE // values_per_draw)
    return [slice(first, min(first + step, n_draws)) for first in range(0, n_draws, step)]


@record("product", "first second axes")
class Product(FieldTerm):
    """The field whose precision is the Kronecker product of two others', over sigma^2.

    It has one sigma, and its factors' other parameters, named as in "ar1_rho". Those keep their priors unless
    `priors` has them. Each factor's constraints hold at every level of the other. Effects are labelled by
    both factors' labels, and `axes` names the two. New rows come as the per-row data of each factor.
    """

    kind = "product"

    def __init__(
        self,
        first: FieldTerm,
        second: FieldTerm,
        *,
        name: str | None = None,
        priors: Priors = None,
        axes: Sequence[str] | None = None,
    ) -> None:
        for factor in (first, second):
            if (
                not isinstance(factor, FieldTerm)
                or getattr(factor, "kind", "") not in FIELDS
                or factor.projection()
            ):
                raise TypeError(
                    "a product takes two plain fields or smooths, such as ICAR and RW1, and no RSR; it "
                    f"cannot take {factor!r}"
                )
        name = f"{first.name}:{second.name}" if name is None else name
        if first.n_rows != second.n_rows:
            raise ValueError(f"the factors of {name} have {first.n_rows:,} and {second.n_rows:,} rows")
        self.row_index = require_one_index({"first": first.row_index, "second": second.row_index})
        self.first, self.second, self.axes = first, second, list(axes or (first.name, second.name))
        stems = (
            [f"{first.kind}_1", f"{first.kind}_2"] if first.kind == second.kind else [first.kind, second.kind]
        )
        inherited = {
            f"{stem}_{key}": prior
            for stem, factor in zip(stems, (first, second), strict=True)
            for key, prior in list(factor.priors.items())[1:]
        }
        super().__init__(
            name, first.n_rows, choose_priors(name, priors, sigma=self.default_scale(), **inherited)
        )
        self.field(self._built_priors()[1:])  # which refuses one that is too large

    @property
    def is_smooth(self) -> bool:  # type: ignore[override]
        return self.first.is_smooth or self.second.is_smooth

    @property
    def components(self) -> list[Term]:
        return [self.first, self.second]

    @property
    def n_levels(self) -> int:
        return self.first.n_levels * self.second.n_levels

    @property
    def labels(self) -> pd.Index[Any]:
        positions = np.divmod(np.arange(self.n_levels), self.second.n_levels)
        return paired_labels([self.first.labels, self.second.labels], positions, self.axes)

    def label_roles(self) -> list[str]:
        return self.first.label_roles() + self.second.label_roles()

    def level_names(self) -> list[str]:
        seconds = self.second.level_names()
        return [f"{first},{second}" for first in self.first.level_names() for second in seconds]

    def at_labels(self, values: Floats) -> Floats:
        table = self.second.at_labels(values.reshape(*values.shape[:-1], self.first.n_levels, -1))
        return self.first.at_labels(table.mT).mT.reshape(values.shape)

    def notes(self) -> list[str]:
        return [
            f"{self.name}: {note.removeprefix(f'{factor.name}: ')}"
            for factor in (self.first, self.second)
            for note in factor.notes()
        ]

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        n_first = len(self.first.priors) - 1
        return _core.fields.product(
            self.first.factor(priors[:n_first]), self.second.factor(priors[n_first:]), None
        )

    def loading(self, *new: Any) -> Loading:
        """Where rows reach new levels, it holds only the factors' loadings, as `new`."""
        first, second = self.first.loading(*new[:1]), self.second.loading(*new[1:])
        if len(first.new) or len(second.new):
            return Loading([], (first, second))
        return Loading(_core.crossed(first.columns, second.columns, self.second.n_levels))

    def share_at(self, loading: Loading, hyper: Floats, values: Floats, seed: int) -> Share:
        if not len(loading.new):
            return loading.share(values)
        sigma, *own = np.split(hyper, [1, len(self.first.priors)], axis=1)
        long, short = map(_Axis, (self.first, self.second), loading.new, own)
        table = values.reshape(len(values), self.first.n_levels, -1)
        if (long.loading.points is not None, long.size) < (short.loading.points is not None, short.size):
            long, short, table = short, long, table.mT
        table = _extend_short_axis(table, long, short, sigma, np.random.default_rng([seed, 0]))
        if len(long.loading.new):
            return _share_beyond_long_axis(table, long, short, sigma, seed)
        columns = _core.crossed(long.loading.columns, short.loading.columns, short.size)
        return Loading(columns).share(table.reshape(len(table), -1))


def _extend_short_axis(
    table: Floats, long: _Axis, short: _Axis, sigma: Floats, rng: np.random.Generator
) -> Floats:
    """`table` is draws by the long axis by the short one. Returns it with the short axis's new levels."""
    if not short.n_shocks:
        return table
    field = long.field()
    n_noise, result = field.n_noise, np.empty((*table.shape[:2], short.size))
    for draws in _batches(len(table), n_noise * short.size):
        noise = sigma[draws, :, None] * rng.standard_normal((len(sigma[draws]), short.n_shocks, n_noise))
        result[draws] = short.extended(table[draws], field.colour(long.hyper[draws], noise).mT, draws)
    return result


def _covariance_roots(short: _Axis, levels: Codes) -> Floats:
    """For each draw, a lower triangular root of the short axis's prior covariance at these levels."""
    field = short.field()
    n_noise, roots = field.n_noise, []
    identity = np.eye(n_noise + short.n_shocks)
    for draws in _batches(len(short.hyper), identity.size):
        units = np.broadcast_to(identity, (len(short.hyper[draws]), *identity.shape))
        fitted = field.colour(short.hyper[draws], units[:, :, :n_noise])
        root = short.extended(fitted, units[:, :, n_noise:], draws)[:, :, levels]
        roots.append(np.asarray(np.linalg.qr(root, "r")).mT)
    return np.concatenate(roots)


def _share_beyond_long_axis(table: Floats, long: _Axis, short: _Axis, sigma: Floats, seed: int) -> Share:
    """At each level of the short axis, the long one's conditional mean, plus its noise. Independent noises
    are mixed so that they have the short axis's covariance."""
    indices = np.array([index for index, _ in short.loading.columns])
    used, places = np.unique(indices, return_inverse=True)
    places = places.reshape(indices.shape)
    roots = _covariance_roots(short, used)
    mixes: Any = roots.any(axis=0)  # levels by noises

    zeros, mean_hyper = np.zeros(table.shape[:2]), np.hstack([0 * sigma, long.hyper])
    means = [long.term.share_at(long.loading, mean_hyper, table[:, :, level], 0) for level in used.tolist()]
    noises = [
        long.term.share_at(long.loading, np.hstack([sigma, long.hyper]), zeros, subseed(seed, 1, k))
        for k in range(mixes.shape[1])
    ]

    def used_at(k: int, rows: Ints) -> Any:
        return (places[:, rows] == k if k < len(used) else mixes[places[:, rows], k - len(used)]).any(axis=0)

    def mix(parts: Sequence[Share], rows: Ints) -> Floats:
        result = np.zeros((len(rows), len(table))).T
        for k, part in enumerate(parts):
            chosen = np.flatnonzero(used_at(k, rows))
            if not len(chosen):
                continue
            these, factor = rows[chosen], np.zeros(1)
            for place, (_, weights) in zip(places, short.loading.columns, strict=True):
                own = place[these] == k if k < len(used) else roots[:, place[these], k - len(used)]
                factor = factor + (own * weights[these] if len(weights) else own)
            result[:, chosen] += factor * part(these)
        return result

    per_row = len(indices) + int(mixes.sum(axis=1).max())
    return combined(means + noises, used_at, mix, indices.shape[1], per_row)
