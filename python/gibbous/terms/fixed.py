"""Fixed effects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gibbous import _core, default_priors
from gibbous.checks import Floats, as_floats, one_of, require_rows
from gibbous.labels import as_ids
from gibbous.priors import Normal, as_normal
from gibbous.saving.records import record
from gibbous.sparse_columns import SparseColumns
from gibbous.tables import Table
from gibbous.terms.base import Term
from gibbous.terms.shares import Predictor

LARGEST_VALUE = 1e100  # so that sums of squares stay finite
_MOST_DENSIFIED = 32  # columns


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


def _as_fixed_design(
    X: Any, columns: list[str] | None = None
) -> tuple[Floats | SparseColumns, list[str] | None]:
    """Like `as_design`, but a wide matrix that comes sparse stays so."""
    if not (hasattr(X, "tocsc") and X.ndim == 2 and X.shape[1] > _MOST_DENSIFIED):
        return as_design(X, columns=columns)
    sparse = SparseColumns.of_scipy(X)
    if columns is not None and sparse.shape[1] != len(columns):
        raise ValueError(f"X has {sparse.shape[1]} columns, but the fit has {len(columns)}")
    if (wrong := np.flatnonzero(~(np.abs(sparse.values) <= LARGEST_VALUE))).size:
        raise ValueError(
            f"X must be finite and at most {LARGEST_VALUE:g} in size, but row {sparse.rows[wrong[0]]} "
            f"(counting from 0) has {sparse.values[wrong[0]]}"
        )
    return sparse, None


@record("fixed_effects", "design names given mean mixing sd level location centre")
class FixedEffects(Term):
    """X beta. X may be a SciPy sparse matrix; a factor of many levels costs what a random intercept does.

    `prior` is a normal prior on the coefficients as they are reported, or a dict of such priors by column.
    The others get `default_priors.coefficients`. Either way beta = mean + mixing x,
    for independent x ~ N(0, sd^2). `beside_cuts` says that thresholds carry the level in an intercept's
    place; the defaults are then those that X would have after one.
    """

    is_fixed = True

    def __init__(
        self,
        X: Any,
        names: Sequence[str] | None = None,
        prior: Normal | Mapping[str, Any] | None = None,
        *,
        name: str = "beta",
        beside_cuts: bool = False,
    ) -> None:
        matrix, own_names = _as_fixed_design(X)
        if 0 in matrix.shape:
            raise ValueError(f"X must have at least one row and one column, but its shape is {matrix.shape}")
        super().__init__(name, matrix.shape[0], {})
        self.design = matrix.copy() if isinstance(matrix, np.ndarray) else matrix
        self.names = name_columns(own_names if names is None else names, matrix.shape[1], "beta")
        self.given = _priors_by_column(prior, self.names)
        own = [self.given.get(name) for name in self.names]
        if beside_cuts:  # the level is the first of the independent values, and moves the intercept alone
            mean, mixing, sd, level = default_priors.coefficients(self.columns().after_ones(), [None, *own])
            self.mean, self.mixing, self.sd, self.level = mean[1:], mixing.less_first(), sd[1:], level[1:]
        else:
            self.mean, self.mixing, self.sd, self.level = default_priors.coefficients(self.columns(), own)
        self.location = default_priors.location()
        self.centre = "centres"  # of the covariates: where the level's prior applies

    @property
    def X(self) -> Any:
        """The design: an array, or a SciPy sparse one if it is wide and mostly zeros."""
        return _for_products(self.design)

    def columns(self) -> SparseColumns:
        return SparseColumns.of_array(self.design) if isinstance(self.design, np.ndarray) else self.design

    def build(self) -> _core.Term:
        return _core.fixed_effects(self.name, self.columns().parts, self.mean, self.mixing.parts, self.sd)

    @property
    def labels(self) -> pd.Index[Any]:
        return pd.Index(self.names)

    @property
    def n_effects(self) -> int:
        return len(self.names)

    def effect_names(self) -> list[str]:
        return list(self.names)

    def prior_sd(self, counted: NDArray[np.bool_] | bool = True) -> Floats:
        """Each coefficient's prior sd, from the entries of `mixing` that are `counted`."""
        shares = self.mixing.values * self.sd[self.mixing.columns] * counted
        sd = np.zeros(self.n_effects)
        np.hypot.at(sd, self.mixing.rows, shares)
        return sd

    @property
    def column_means(self) -> Floats:
        return np.asarray(self.X.mean(axis=0))

    def prior_sd_at_means(self) -> float:
        """Of the term's share of the predictor, averaged over the rows."""
        shares = self.column_means[self.mixing.rows] * self.mixing.values
        return float(np.linalg.norm(np.bincount(self.mixing.columns, shares, len(self.sd)) * self.sd))

    def describe_priors(self) -> list[str]:
        """Each coefficient's marginal prior, and the level's where the covariates are at their centres."""
        in_level = self.level != 0
        means, of_others = (
            np.where(in_level, self.location * self.level, self.mean),
            ~in_level[self.mixing.rows],
        )
        others_moved = np.bincount(self.mixing.columns, of_others)
        sds = self.prior_sd(of_others | (others_moved[self.mixing.columns] == 0))
        where = "" if self.level.all() else f" at the covariates' {self.centre}"
        stated = [
            f"~ Normal(mean={mean + 0:.4g}, sd={sd:.4g}){where * level}"
            for mean, sd, level in zip(means.tolist(), sds.tolist(), in_level.tolist(), strict=True)
        ]
        if len(stated) > 1 and len(set(stated)) == 1:
            lines = [f"each coefficient {stated[0]}"]
        else:
            lines = []
            for prior, alike in groupby(zip(stated, self.names, strict=True), lambda pair: pair[0]):
                names = [name for _, name in alike]
                names = names if len(names) <= 12 else [f"each of {names[0]} to {names[-1]}"]
                lines += [f"{name} {prior}" for name in names]
        return lines

    def log_priors(self, draws: Floats) -> dict[str, Floats]:
        """One joint density, from the shortest standardised x that gives each draw."""
        from scipy import sparse
        from scipy.sparse.linalg import splu

        mixing, scale = self.mixing, self.prior_sd()
        entries = mixing.values * self.sd[mixing.columns] / scale[mixing.rows]
        root = sparse.csc_array((entries, mixing.rows, mixing.starts), mixing.shape)
        # A small identity keeps the system about as well conditioned as the root, and not as its square.
        system = sparse.block_array(
            [[1e-6 * sparse.eye_array(len(self.sd)), root.T], [root, None]], format="csc"
        )
        solve, squares = splu(system).solve, []
        for some in np.array_split(draws, 1 + draws.size // 2**22):
            targets = np.vstack([np.zeros((len(self.sd), len(some))), ((some - self.mean) / scale).T])
            squares.append((solve(targets)[: len(self.sd)] ** 2).sum(axis=0))
        return {self.name: -np.concatenate(squares) / 2}

    def notes(self) -> list[str]:
        moved = np.bincount(self.mixing.columns, (self.level[self.mixing.rows] == 0) | self.level.all())
        if moved.max() < 2:
            return []
        return [
            f"{self.name}: the priors listed are marginal; a factor's coefficients share its reference "
            "level, and a covariate is freed of the columns before it"
        ]

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        values = self.sd[:, None] * rng.standard_normal((len(self.sd), n_draws))
        return np.asarray(self.mean + (self.mixing.for_products() @ values).T)

    def predictor(self, draws: Floats, *new: Any, seed: int = 0) -> Predictor:
        X = _for_products(_as_fixed_design(new[0], self.names)[0] if new else self.design)
        coefficients = np.ascontiguousarray(draws).T
        if not isinstance(X, np.ndarray):
            coefficients = np.ascontiguousarray(coefficients)
        return lambda rows: (X[rows] @ coefficients).T


def _for_products(design: Floats | SparseColumns) -> Any:
    return design if isinstance(design, np.ndarray) else design.for_products()


def _priors_by_column(
    prior: Normal | Mapping[str, Any] | None, names: list[str]
) -> dict[str, tuple[float, float]]:
    """The mean and sd of each coefficient that has a prior of its own."""
    if prior is None:
        return {}
    if isinstance(prior, Mapping) and all(isinstance(own, Normal | Mapping) for own in prior.values()):
        known, given = set(names), {}
        for column, own in prior.items():
            mean, sd = as_normal(own, f"the prior of {column}").for_columns(1)
            given[column if column in known else one_of(column, "fixed effect", names)] = (
                mean.item(),
                sd.item(),
            )
        return given
    mean, sd = as_normal(prior).for_columns(len(names))
    return dict(zip(names, zip(mean.tolist(), sd.tolist(), strict=True), strict=True))
