"""Terms that are a scale times a field.

A field is a Gaussian prior on a set of levels, such as areas or times, and a loading says how rows reach
those levels. The core holds each field's precision, and draws from it (fields/field.hpp). A class here adds
what the core does not know: the user's labels, the loading of any rows, and how the field goes on to new
levels.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd

from gibbous import _core, default_priors
from gibbous.checks import Floats, Ints
from gibbous.labels import as_text
from gibbous.priors import Normal, Prior
from gibbous.terms.base import Codes, Term, look_up
from gibbous.terms.shares import Share, Span

#: Each row's level and its weight on it; no weights mean ones.
Column: TypeAlias = tuple[Codes, Floats]
ONES = np.empty(0)


@dataclass(frozen=True)
class Loading:
    """A row gets the sum, over the columns, of its weight times its level's effect."""

    columns: list[Column]
    #: The levels that the fit lacks, in the field's own terms. They are numbered on from the fitted ones.
    new: Any = ()
    #: For a field that is kriged at these rows, each row's point.
    points: Floats | None = None

    @classmethod
    def of(cls, levels: Codes, new: Any = (), points: Floats | None = None) -> Loading:
        return cls([(levels, ONES)], new, points)

    def times(self, z: Floats) -> Loading:
        return Loading([(levels, weights * z if len(weights) else z) for levels, weights in self.columns])

    def share(self, values: Floats, beyond: Callable[[Codes], Floats] | None = None) -> Share:
        """`values` is draws by levels. `beyond` gives those of any sorted, distinct new levels, from 0."""
        found = [(look_up(values, levels, beyond), weights) for levels, weights in self.columns]

        def at(rows: Span) -> Floats:
            first, *others = (
                own(rows) * weights[rows] if len(weights) else own(rows) for own, weights in found
            )
            for other in others:
                first += other
            return first

        return Share(at)


@dataclass(frozen=True)
class Spelling:
    """How a formula writes a field: `kind(columns, options)`."""

    #: 0 for one column of labels or times, or else the most columns of numbers.
    most_numbers: int = 0
    #: Options that may follow the columns without their names.
    then: Sequence[str] = ()
    #: The option that gets the fixed effects' design.
    design_option: str | None = None


#: The fields that formulas know, by kind. A class enters itself by having a `spelling`.
FIELDS: dict[str, type[FieldTerm]] = {}


class FieldTerm(Term):
    """sigma times a field. A draw is sigma, the field's own hyperparameters, and a value for each level.

    A new field needs `kind`, `spelling`, `labels`, `field` and `loading`; and `extend` if rows can reach
    levels that the fit lacks. It then takes `by=`, and is a factor in products.
    """

    kind: ClassVar[str]
    spelling: ClassVar[Spelling]
    #: The standard normals that `extend` takes for each new level.
    shocks_per_level: ClassVar[int] = 1
    #: Whether its effects are the sum of a structured part and an independent one; see layers.py.
    has_parts = False
    #: The prior of the slope on `line`, where there is one.
    slope: Normal | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "spelling" in vars(cls):
            FIELDS[cls.kind] = cls

    @abstractmethod
    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        """The compiled field, with these priors on its own hyperparameters."""

    @abstractmethod
    def loading(self, *new: Any) -> Loading:
        """For the fitted rows, or for the `new` per-row data, which is checked here."""

    def extend(self, hyper: Floats, values: Floats, new: Any, shocks: Floats) -> Floats:
        """The values at a loading's `new` levels given the fitted ones, a row for each row of the arguments.

        `hyper` lacks sigma. The result is linear in `values` and `shocks`, and is a draw if the latter are
        independent N(0, sigma^2).
        """
        raise NotImplementedError(f"{self.name} has no levels but its fitted ones")

    def factor(self, priors: Sequence[_core.Prior]) -> _core.Field:
        """The field as a factor of a product."""
        return self.field(priors)

    def line(self) -> Floats | None:
        """Each level's place on a straight line that is added to the field, with the prior `slope`."""
        return None

    def slopes_in(self, values: Floats) -> Floats:
        """The slope on `line` that is part of the levels' values, which lie along the last axis."""
        line = self.line()
        assert line is not None
        return np.asarray(values @ line / (line @ line))

    def projection(self) -> tuple[Floats, Floats] | None:
        """(A, B), if the effects are (I - A B') times the field."""
        return None

    def on_levels(self, levels: Sequence[Ints]) -> list[FieldTerm] | None:
        """The field on only each of these sets of levels, if it needs no others and that saves work.
        Its `share_at` must still take this term's loadings."""
        return None

    def default_scale(self, factor: float = 1) -> Prior:
        """The default prior of sigma, times `factor`."""
        return (
            default_priors.smooth_scale(factor)
            if self.is_smooth
            else default_priors.scale(self.n_levels, factor)
        )

    @property
    def n_levels(self) -> int:
        return len(self.labels)

    @property
    def n_effects(self) -> int:
        return self.n_levels

    def stored_part(self, draws: Floats) -> Floats | None:
        """The structured part of `values`, if the draws hold it."""
        return None

    def level_names(self) -> list[str]:
        return as_text(self.labels)

    def effect_names(self) -> list[str]:
        return [f"{self.name}[{level}]" for level in self.level_names()]

    def values(self, draws: Floats) -> Floats:
        """Draws by levels."""
        return draws[:, len(self.priors) :]

    def at_labels(self, values: Floats) -> Floats:
        """The effects at `labels`, from the levels' values along the last axis. For most fields they are
        those."""
        return values

    def effects(self, draws: Floats) -> Floats:
        return self.at_labels(self.values(draws))

    def describe_priors(self) -> list[str]:
        slopes = [] if self.slope is None else [f"{self.name}.slope ~ {self.slope!r}"]
        return super().describe_priors() + slopes

    def log_priors(self, draws: Floats) -> dict[str, Floats]:
        found = super().log_priors(draws)
        if self.slope is not None:
            slopes = self.slopes_in(self.values(draws)).reshape(len(draws), -1)
            found[f"{self.name}.slope"] = self.slope.log_density(slopes)
        return found

    def build(self, *, with_line: bool = True) -> _core.FieldTerm:
        sigma, *others = self._built_priors()
        parts = self.name, self.field(others), self.loading().columns, sigma
        if with_line and (line := self.line()) is not None and self.slope is not None:
            return _core.sloped_term(*parts, line, float(self.slope.mean[0]), float(self.slope.sd[0]))
        if projection := self.projection():
            return _core.projected_term(*parts, *projection)
        return _core.FieldTerm(*parts)

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        hyper = self._draw_hyperparameters(n_draws, rng)
        return self.build().draw_prior(hyper.T, int(rng.integers(2**63))).T

    def predictor(self, draws: Floats, *new: Any, seed: int = 0) -> Share:
        return self.share_at(self.loading(*new), draws[:, : len(self.priors)], self.values(draws), seed)

    def share(self, draws: Floats, *new: Any, seed: int = 0) -> Share:
        return self.predictor(draws, *new, seed=seed)

    def share_at(self, loading: Loading, hyper: Floats, values: Floats, seed: int) -> Share:
        """The share of rows with this loading. `hyper` starts with sigma; where that is 0, new levels get
        their conditional means."""
        if not len(loading.new):
            return loading.share(values)
        shape = (self.shocks_per_level * len(loading.new), len(values))
        shocks = hyper[:, :1] * np.random.default_rng(seed).standard_normal(shape).T
        extended = self.extend(hyper[:, 1:], values, loading.new, shocks)
        return loading.share(values, lambda levels: extended[:, levels])


def paired_labels(
    indexes: Sequence[pd.Index[Any]], positions: Sequence[Codes], axes: Sequence[str]
) -> pd.MultiIndex:
    """The labels at these positions of each index, side by side. `axes` names those that have one level."""
    arrays: list[Any] = []
    names: list[Any] = []
    for index, at, axis in zip(indexes, positions, axes, strict=True):
        arrays += [index.get_level_values(k).take(at) for k in range(index.nlevels)]
        names += list(index.names) if index.nlevels > 1 else [axis]
    distinct = [f"{name}_{k + 1}" if names.count(name) > 1 else name for k, name in enumerate(names)]
    return pd.MultiIndex.from_arrays(arrays, names=distinct)


def subseed(seed: int, *keys: int) -> int:
    """A seed for one part of what `seed` decides."""
    return int(np.random.SeedSequence([seed, *keys]).generate_state(1)[0])
