"""What every term of a mixed model provides."""

from __future__ import annotations

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gibbous import _core
from gibbous.checks import Floats
from gibbous.labels import as_text
from gibbous.priors import LKJ, Normal, Prior
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.tables import index_of, require_one_index
from gibbous.terms.shares import Predictor, Share, Span

Codes: TypeAlias = NDArray[np.integer[Any]]
#: A prior for `sigma`, or priors by parameter. "tau" (1 / sigma^2) and "sigma2" may stand in for "sigma".
Priors: TypeAlias = Prior | Mapping[str, Prior | Normal | LKJ] | None

#: What constructors call their arguments that have a value for each row.
_BY_ROW = ("group", "unit", "time", "coords", "x", "X", "covariates", "by")
_SCALE_POWERS = {"tau": -2, "sigma2": 2}
SCALE_KEYS = ("sigma", *_SCALE_POWERS)


class Pattern(NamedTuple):
    """Values on the rows that a term can add. If other columns can add them too, only the priors share them
    out."""

    title: str  #: such as "the slope of rw2_year"
    values: Floats
    #: Whether it is usual to have the very same column elsewhere, as in year + rw1(year).
    may_repeat: bool = False


@record(None, "name n_rows priors")
class Term(Plain, ABC):
    """One additive part of the linear predictor.

    A draw of a term is a row of `n_columns` numbers: its summaries (hyperparameters on their natural scales),
    then its effects. Below, `draws` is a matrix of such rows.
    """

    #: Whether its effects are the coefficients of the model, which `summary` and `coef` report.
    is_fixed = False
    #: Whether it holds a spline, whose sigma can be many times the size of its effects.
    is_smooth = False
    #: What its levels are: "space", "time" or "group". Plots lay them out by that.
    role: ClassVar[str] = "group"
    name: str
    n_rows: int
    #: The hyperpriors, in the order of the summaries.
    priors: dict[str, Prior]

    def __new__(cls, *args: Any, **options: Any) -> Self:
        """Checks that the pandas objects among the arguments with a value for each row share an index."""
        term = super().__new__(cls)
        given = dict(zip(list(inspect.signature(cls.__init__).parameters)[1:], args, strict=False)) | options
        term.row_index = require_one_index({key: index_of(given.get(key)) for key in _BY_ROW})
        return term

    @cached_property
    def row_index(self) -> pd.Index[Any] | None:
        """The index that the term's data came with, if any. It is not saved."""
        return None

    def __init__(self, name: str, n_rows: int, priors: dict[str, Prior]) -> None:
        if not isinstance(name, str) or not name:
            raise TypeError(f"a term's name must be text, not {name!r}")
        if n_rows == 0:
            raise ValueError(f"{name} must have at least one row")
        self.name, self.n_rows, self.priors = name, n_rows, priors

    @abstractmethod
    def build(self) -> _core.Term:
        """The compiled term. Nothing is cached: keep the result."""

    @property
    def summary_names(self) -> list[str]:
        """Such as ["sigma", "rho"]."""
        return list(self.priors)

    @property
    @abstractmethod
    def labels(self) -> pd.Index[Any]:
        """The user's label for each column of `effects`."""

    def label_roles(self) -> list[str]:
        """The `role` of each level of the index `labels`."""
        return [self.role] * self.labels.nlevels

    @property
    def n_effects(self) -> int:
        return len(self.labels)

    @property
    def n_columns(self) -> int:
        return len(self.summary_names) + self.n_effects

    def effect_names(self) -> list[str]:
        return [f"{self.name}[{label}]" for label in as_text(self.labels)]

    def column_names(self) -> list[str]:
        """Such as ["county.sigma", "county[Ashe]", ...]."""
        return [f"{self.name}.{summary}" for summary in self.summary_names] + self.effect_names()

    def effects(self, draws: Floats) -> Floats:
        """The effect of each label, draws by labels. It may be a view of `draws`."""
        return draws[:, len(self.summary_names) :]

    def describe_priors(self) -> list[str]:
        """A line for each prior."""
        return [prior.describe(f"{self.name}.{key}") for key, prior in self.priors.items()]

    def priors_as_reported(self) -> dict[str, Prior]:
        """The priors that are on a summary itself, by its name."""
        return self.priors

    def log_priors(self, draws: Floats) -> dict[str, Floats]:
        """By name, the log density of each prior that a user can set, up to a constant."""
        return {
            f"{self.name}.{key}": prior.log_density(draws[:, self.summary_names.index(key)])
            for key, prior in self.priors.items()
        }

    @property
    def components(self) -> list[Term]:
        """The terms that it is made of, if any."""
        return []

    def notes(self) -> list[str]:
        """What the printout should tell the user, such as which areas are islands."""
        return []

    def pattern(self) -> Pattern | None:
        """What the data must be able to tell apart from the rest of the model, if anything."""
        return None

    @abstractmethod
    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        """Independent draws from the prior."""

    @abstractmethod
    def predictor(self, draws: Floats, *new: Any, seed: int = 0) -> Predictor:
        """The term's share of eta, for the fitted rows or for `new` ones.

        `new` is the per-row data that the constructor takes, such as the groups or the coordinates; it is
        checked here. Values that the fit does not hold (new groups, sites and times) are drawn from `seed`,
        and do not depend on how the rows are sliced; give each term its own seed.
        """

    def share(self, draws: Floats, *new: Any, seed: int = 0) -> Share:
        """`predictor`, with what it takes to draw its rows jointly."""
        return Share(self.predictor(draws, *new, seed=seed))

    def _draw_hyperparameters(self, n_draws: int, rng: np.random.Generator) -> Floats:
        return np.column_stack([prior.draw(n_draws, rng) for prior in self.priors.values()])

    def _built_priors(self) -> list[_core.Prior]:
        return [prior.build() for prior in self.priors.values()]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {self.n_effects} effects on {self.n_rows} rows>"


def choose_priors(name: str, given: Priors, /, **defaults: Any) -> dict[str, Any]:
    """The defaults of term `name`, with those that the user has `given` in their place.

    A hyperprior must stay within its parameter's range: that of the default for `rho`, else above zero.
    """
    if isinstance(given, Prior):
        given = {"sigma": given}
    if not isinstance(given, Mapping | None):
        raise TypeError(f"the priors of {name} must be a prior or a dict of priors, not {given!r}")
    chosen: dict[str, Any] = {}
    prior: Any
    for key, prior in (given or {}).items():
        target = "sigma" if key in _SCALE_POWERS else key
        if target not in defaults:
            raise ValueError(f"{name} has no parameter {key!r}; it takes priors for {', '.join(defaults)}")
        if target in chosen:
            raise ValueError(f"{name} has two priors for its scale; give one of sigma, sigma2 and tau")
        default: Any = defaults[target]
        kind: Any = type(default)
        if not isinstance(prior, kind):
            example = {Normal: "prior_normal(0, 1)", LKJ: "prior_lkj(2)"}.get(
                type(default), "prior_beta(2, 2)" if key.endswith("rho") else "prior_half_normal(1)"
            )
            raise TypeError(f"the prior of {name}.{key} must be one such as {example}, not {prior!r}")
        if isinstance(prior, Prior):
            lower, upper = default.support if key.endswith("rho") else (0, math.inf)
            if prior.support[0] < lower or prior.support[1] > upper:
                raise ValueError(
                    f"{name}.{key} lies between {lower:g} and {upper:g}, but {prior!r} goes beyond"
                )
            prior = prior.on_power(_SCALE_POWERS[key]) if key in _SCALE_POWERS else prior
        chosen[target] = prior
    return defaults | chosen


def sets_scale(given: Priors) -> bool:
    if isinstance(given, Mapping):
        return not given.keys().isdisjoint(SCALE_KEYS)
    return given is not None


def with_scale_prior(given: Priors, scale: Prior) -> Priors:
    """`given`, with `scale` as the prior of sigma unless it has one."""
    if sets_scale(given):
        return given
    return {**given, "sigma": scale} if isinstance(given, Mapping) else scale


def look_up(effects: Floats, codes: Codes, beyond: Callable[[Codes], Floats] | None = None) -> Predictor:
    """Row i gets column codes[i] of `effects`. Code n + k, past its n columns, gets column k of the values
    that `beyond` gives for any sorted, distinct k."""
    known = effects.shape[1]

    def predict(rows: Span) -> Floats:
        wanted = codes[rows]
        values = effects[:, np.minimum(wanted, known - 1)]
        new = np.flatnonzero(wanted >= known)
        if beyond is not None and new.size:
            distinct, position = np.unique(wanted[new] - known, return_inverse=True)
            values[:, new] = beyond(distinct)[:, position]
        return values

    return predict


def keyed_normals(seed: int, keys: Codes, *shape: int) -> Floats:
    """Standard normals of shape (*shape, len(keys)). A slice depends only on `seed` and its key."""
    per_stream = 8
    streams, position = np.unique(keys // per_stream, return_inverse=True)
    values = np.empty((len(keys), *shape))
    order = np.argsort(position, kind="stable")
    for stream, members in zip(
        streams.tolist(), np.split(order, np.cumsum(np.bincount(position))), strict=False
    ):
        block = np.random.default_rng([seed, stream]).standard_normal((per_stream, *shape))
        values[members] = block[keys[members] % per_stream]
    return np.moveaxis(values, 0, -1)
