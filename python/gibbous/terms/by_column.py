"""`by=`: a field as a varying coefficient (Hastie and Tibshirani 1993), or a copy of it for each level."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core
from gibbous.checks import Floats, Ints, as_floats, warn_caller
from gibbous.labels import as_text, factorize, match
from gibbous.priors import Normal
from gibbous.saving.records import record
from gibbous.series import as_series
from gibbous.tables import require_one_index
from gibbous.terms.base import Priors, Term, choose_priors
from gibbous.terms.field import ONES, FieldTerm, Loading, paired_labels, subseed
from gibbous.terms.fixed import as_design
from gibbous.terms.shares import Share, combined


def multiplies(column: pd.Series[Any]) -> bool:
    """Whether a by= column multiplies its field. Any other gets a copy for each of its levels."""
    return column.dtype.kind in "iuf"


def by(term: FieldTerm, column: Any, **options: Any) -> FieldTerm:
    """`Varying` if `column` holds numbers; `Copies` if it holds text, categories, dates or truth values."""
    return (Varying if multiplies(as_series(column, "by")) else Copies)(term, column, **options)


@record(None, "term axes slope")
class _OnField(FieldTerm):
    """New rows come as `term`'s per-row data, and then the `by` column."""

    def __init__(
        self, term: FieldTerm, n_rows: int, factor: float, name: str | None, priors: Priors, axes: Any
    ) -> None:
        if not isinstance(term, FieldTerm) or isinstance(term, _OnField):
            raise TypeError(f"by= takes a field, a smooth or a product, once; it cannot take {term!r}")
        name = f"{term.name}_by" if name is None else name
        if n_rows != term.n_rows:
            raise ValueError(f"the by= of {name} has {n_rows:,} rows, but its field has {term.n_rows:,}")
        self.row_index = require_one_index({"by": self.row_index, term.name: term.row_index})
        self.term, self.axes = term, list(axes or ("by", term.name))
        defaults: dict[str, Any] = dict(term.priors)
        if defaults["sigma"] == term.default_scale():
            defaults["sigma"] = term.default_scale(factor)
        if term.slope is not None:
            defaults["slope"] = Normal(term.slope.mean * factor, term.slope.sd * factor)
        chosen = choose_priors(name, priors, **defaults)
        self.slope = Normal(*chosen.pop("slope").for_columns(1)) if "slope" in chosen else None
        super().__init__(name, n_rows, chosen)

    @property
    def has_parts(self) -> bool:  # type: ignore[override]
        return self.term.has_parts

    def line(self) -> Floats | None:
        return self.term.line()

    def slopes_in(self, values: Floats) -> Floats:
        """Along a last axis, one for each copy."""
        return self.term.slopes_in(values.reshape(*values.shape[:-1], -1, self.term.n_levels))

    @property
    def components(self) -> list[Term]:
        return [self.term]

    def notes(self) -> list[str]:
        return [f"{self.name}: {note.removeprefix(f'{self.term.name}: ')}" for note in self.term.notes()]


@record("varying", "z")
class Varying(_OnField):
    """The numbers `by` times the field of `term`, which is then the part of their coefficient that varies.

    `priors` are those of `term` unless given, with the default of the scale divided by their root mean
    square.
    """

    def __init__(
        self, term: FieldTerm, by: Any, *, name: str | None = None, priors: Priors = None, axes: Any = None
    ) -> None:
        self.z = as_design(as_floats(by, "by"), "by")[0][:, 0].copy()
        if not self.z.any():
            raise ValueError(f"the by= of {name or term!r} is 0 in every row")
        size = np.abs(self.z).max()
        factor = float(1 / size / np.sqrt(np.mean((self.z / size) ** 2)))
        super().__init__(term, len(self.z), factor, name, priors, axes)
        if (self.z % 1 == 0).all() and 0 < 10 * np.ptp(self.z) < size:
            warn_caller(
                f"{self.name} multiplies its field by numbers from {self.z.min():g} to {self.z.max():g}, "
                "which hardly differ. For a field of its own at each of them, make them categories, as with "
                "by=C(year); for a trend that varies, subtract their mean"
            )

    @property
    def labels(self) -> pd.Index[Any]:
        return self.term.labels

    def label_roles(self) -> list[str]:
        return self.term.label_roles()

    def level_names(self) -> list[str]:
        return self.term.level_names()

    def at_labels(self, values: Floats) -> Floats:
        return self.term.at_labels(values)

    def notes(self) -> list[str]:
        hint = "; for a copy at each of its values, use by=C(...)" if (self.z % 1 == 0).all() else ""
        return [*super().notes(), f"{self.name}: the field times a number{hint}"]

    def projection(self) -> tuple[Floats, Floats] | None:
        return self.term.projection()

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return self.term.field(priors)

    def loading(self, *new: Any) -> Loading:
        assert not new, "predictor reads new rows"
        return self.term.loading().times(self.z)

    def predictor(self, draws: Floats, *new: Any, seed: int = 0) -> Share:
        z = as_floats(new[-1], f"the by= of {self.name}") if new else self.z
        hyper, values = np.split(draws, [len(self.priors)], axis=1)
        share = self.term.share_at(self.term.loading(*new[:-1]), hyper, values, seed)
        return combined(
            [share], lambda _, rows: z[rows] != 0, lambda parts, rows: parts[0](rows) * z[rows], len(z), 1
        )


@record("copies", "codes groups")
class Copies(_OnField):
    """An independent copy of the field of `term` for each level of `by`, with shared hyperparameters.

    Effects are labelled by the level and then by the field's own label; `axes` names the two. A GP's copy
    lies on its own level's locations. A new level gets a draw from the prior. Its straight part, if the field
    has one, is normal with the mean and sd of the fitted levels' slopes, since the slopes' own prior is meant
    to be vague.
    """

    def __init__(
        self, term: FieldTerm, by: Any, *, name: str | None = None, priors: Priors = None, axes: Any = None
    ) -> None:
        self.codes, self.groups = factorize(by, "by")
        super().__init__(term, len(self.codes), 1, name, priors, axes)

    @cached_property
    def _held(self) -> tuple[Ints, Ints] | None:
        """The copy and the level of each value, and each row's value; None if all copies hold every level."""
        size = self.term.n_levels
        if self.term.on_levels([]) is None:
            return None
        pairs, of_row = np.unique(self.codes * size + self.term.loading().columns[0][0], return_inverse=True)
        return None if len(pairs) == size * len(self.groups) else (pairs, of_row)

    def _pairs(self) -> tuple[Ints, Ints]:
        """The copy and the level of each value."""
        return np.divmod(self._held[0] if self._held else np.arange(self.n_levels), self.term.n_levels)

    def _copies(self) -> list[FieldTerm]:
        if not self._held:
            return [self.term] * len(self.groups)
        copy, level = self._pairs()
        return self.term.on_levels(np.split(level, np.flatnonzero(np.diff(copy)) + 1)) or []

    @property
    def n_levels(self) -> int:
        return len(self._held[0]) if self._held else len(self.groups) * self.term.n_levels

    @property
    def labels(self) -> pd.Index[Any]:
        return paired_labels([self.groups, self.term.labels], self._pairs(), self.axes)

    def label_roles(self) -> list[str]:
        return ["group"] * self.groups.nlevels + self.term.label_roles()

    def level_names(self) -> list[str]:
        groups, levels = as_text(self.groups), self.term.level_names()
        return [
            f"{groups[g]},{levels[k]}" for g, k in zip(*(own.tolist() for own in self._pairs()), strict=True)
        ]

    def at_labels(self, values: Floats) -> Floats:
        if self._held:
            return values
        return self.term.at_labels(values.reshape(*values.shape[:-1], len(self.groups), -1)).reshape(
            values.shape
        )

    def notes(self) -> list[str]:
        return [*super().notes(), f"{self.name}: a copy for each of {len(self.groups):,} levels"]

    def projection(self) -> tuple[Floats, Floats] | None:
        if (one := self.term.projection()) is None:
            return None
        left, right = (np.kron(np.eye(len(self.groups)), own).astype(np.float64) for own in one)
        return left, right

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        if self._held:
            return _core.fields.copies([copy.field(priors) for copy in self._copies()])
        return _core.fields.repeated(self.term.field(priors), len(self.groups))

    def loading(self, *new: Any) -> Loading:
        assert not new, "predictor reads new rows"
        return Loading.of(self._held[1]) if self._held else self._crossed(self.codes, self.term.loading())

    def _crossed(self, codes: Ints, own: Loading) -> Loading:
        return Loading(_core.crossed([(codes, ONES)], own.columns, self.term.n_levels))

    def predictor(self, draws: Floats, *new: Any, seed: int = 0) -> Share:
        hyper, values = np.split(draws, [len(self.priors)], axis=1)
        if not new:
            return self.loading().share(values)
        own, (codes, unseen) = (
            self.term.loading(*new[:-1]),
            match(new[-1], self.groups, f"the by= of {self.name}"),
        )
        if not (unseen or len(own.new) or self._held):
            return self._crossed(codes, own).share(values)

        copies = self._copies()
        held = np.split(values, np.cumsum([copy.n_levels for copy in copies[:-1]], dtype=np.int64), axis=1)
        held += self._draw_copies(len(unseen), hyper, values, seed)
        copies += [self.term] * len(unseen)
        present, part_of = np.unique(codes, return_inverse=True)
        parts = [copies[g].share_at(own, hyper, held[g], subseed(seed, 0, g)) for g in present.tolist()]

        def mix(parts: Sequence[Share], rows: Ints) -> Floats:
            result, wanted = np.empty((len(draws), len(rows)), order="F"), part_of[rows]
            for k in np.unique(wanted).tolist():
                result[:, wanted == k] = parts[k](rows[wanted == k])
            return result

        return combined(parts, lambda k, rows: part_of[rows] == k, mix, len(codes), 1)

    def _draw_copies(self, count: int, hyper: Floats, values: Floats, seed: int) -> list[Floats]:
        if count == 0:
            return []
        built, rng = self.term.build(with_line=False), np.random.default_rng([seed, 1])
        fields = built.draw_prior(np.tile(hyper, (count, 1)).T, subseed(seed, 2))[hyper.shape[1] :].T
        if (line := self.line()) is not None:
            slopes = self.slopes_in(values)
            spread = slopes.std(axis=1, ddof=min(1, len(self.groups) - 1))
            fields += np.outer(rng.normal(slopes.mean(axis=1), spread, (count, len(values))), line)
        return np.split(fields, count)
