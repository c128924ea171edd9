"""Fixed effects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core
from gibbous.checks import Floats, as_floats, one_of, require_rows
from gibbous.labels import as_ids
from gibbous.priors import Normal, as_normal
from gibbous.saving.records import record
from gibbous.tables import Table
from gibbous.terms.base import Predictor, Term

LARGEST_VALUE = 1e100  # so that sums of squares stay finite


def as_design(X: Any, name: str = "X", columns: list[str] | None = None) -> tuple[Floats, list[str] | None]:
    """A matrix of the caller's numbers, and its column names if it is a data frame.

    With `columns`, it must have as many; a data frame that has those names is read by name.
    """
    names = None
    if hasattr(X, "columns") or isinstance(X, Mapping):
        table = Table(X, name)
        by_name = {str(column): column for column in table.columns}
        chosen = [by_name[c] for c in columns] if columns and set(columns) <= set(by_name) else table.columns
        if chosen != list(range(len(chosen))):
            names = [str(column) for column in chosen]
        matrix = np.column_stack([np.empty((len(table), 0)), *map(table.numbers, chosen)])
    else:
        X = X.toarray() if hasattr(X, "toarray") else X
        is_vector = getattr(X, "ndim", 2) == 1 or (isinstance(X, list) and X and np.isscalar(X[0]))
        matrix = as_floats(X, name)[:, None] if is_vector else as_floats(X, name, ndim=2)
    if columns is not None and matrix.shape[1] != len(columns):
        raise ValueError(f"{name} has {matrix.shape[1]} columns, but the fit has {len(columns)}")
    if matrix.size and max(matrix.max(), -matrix.min()) > LARGEST_VALUE:
        require_rows(np.abs(matrix) <= LARGEST_VALUE, name, f"be at most {LARGEST_VALUE:g} in size", matrix)
    return matrix, names


def name_columns(names: Sequence[str] | None, count: int, stem: str) -> list[str]:
    """`names`, checked, or else stem[1], stem[2], ..."""
    if names is None:
        return [f"{stem}[{j + 1}]" for j in range(count)]
    if len(names) != count:
        raise ValueError(f"there are {len(names)} names for {count} columns")
    if len(set(map(str, names))) < count:
        as_ids(list(map(str, names)), "column names")
    return list(map(str, names))


@record("fixed_effects", "X names given")
class FixedEffects(Term):
    """X beta.

    `prior` is a normal prior on the coefficients as they are reported, or a dict of such priors by column.
    The default does not depend on the columns' units or origins: N(0, (2.5 / sd(x))^2) for a slope, and
    N(0, 10^2) for the intercept (or each of a full set of dummies) at the covariates' means.
    """

    def __init__(
        self,
        X: Any,
        names: Sequence[str] | None = None,
        prior: Normal | Mapping[str, Any] | None = None,
        *,
        name: str = "beta",
    ) -> None:
        matrix, own_names = as_design(X)
        if matrix.size == 0:
            raise ValueError(f"X must have at least one row and one column, but its shape is {matrix.shape}")
        super().__init__(name, len(matrix), {})
        self.X = matrix.copy()
        self.names = name_columns(own_names if names is None else names, matrix.shape[1], "beta")
        self.given: dict[str, tuple[float, float]] = {}
        if isinstance(prior, Mapping) and all(isinstance(own, Normal | Mapping) for own in prior.values()):
            for column, own in prior.items():
                mean, sd = as_normal(own, f"the prior of {column}").for_columns(1)
                self.given[one_of(column, "fixed effect", self.names)] = (float(mean[0]), float(sd[0]))
        elif prior is not None:
            mean, sd = as_normal(prior).for_columns(len(self.names))
            self.given = dict(zip(self.names, zip(mean.tolist(), sd.tolist(), strict=True), strict=True))

    def build(self) -> _core.FixedEffects:
        priors = [_core.Normal(*self.given[name]) if name in self.given else None for name in self.names]
        return _core.FixedEffects(self.name, self.X, priors)

    @property
    def labels(self) -> pd.Index[Any]:
        return pd.Index(self.names)

    @property
    def n_effects(self) -> int:
        return len(self.names)

    def effect_names(self) -> list[str]:
        return list(self.names)

    def describe_priors(self) -> list[str]:
        built, lines = self.build(), {}
        for name, sd, level in zip(self.names, built.prior_sd, built.level, strict=True):
            where = " at the covariates' means" if level and not built.level.all() else ""
            lines[name] = f"~ Normal(mean={self.given.get(name, (0,))[0]:.4g}, sd={sd:.4g}){where}"
        if len(lines) > 1 and len(set(lines.values())) == 1:
            return [f"each coefficient {lines[self.names[0]]}"]
        return [f"{name} {line}" for name, line in lines.items()]

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        built = self.build()
        latent = rng.standard_normal((n_draws, self.n_effects)) / np.sqrt(_core.term_precision(built, [])[0])
        return np.reshape([_core.term_report(built, [], x) for x in latent], latent.shape)

    def predictor(self, draws: Floats, *new: Any, seed: int = 0) -> Predictor:
        X = as_design(new[0], columns=self.names)[0] if new else self.X
        coefficients = np.ascontiguousarray(draws)
        return lambda rows: (X[rows] @ coefficients.T).T
