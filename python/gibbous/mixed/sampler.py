"""The sampler as an object: for whole runs, or as one step inside a sampler of your own."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbous import default_priors
from gibbous.checks import Floats, as_floats, as_integer, as_offset, one_of
from gibbous.families import Likelihood, family_named, observe
from gibbous.families.likelihood import MOST_CATEGORIES
from gibbous.mixed.draws import Columns
from gibbous.mixed.fit import Fit, sample
from gibbous.mixed.model import LinearPredictor, Model, with_family_priors
from gibbous.mixed.prior_cautions import in_terms
from gibbous.priors import Normal, Prior
from gibbous.sampling.control import MOST_ITERATIONS, Control, resolve_seed
from gibbous.tables import index_of, require_one_index
from gibbous.terms import FixedEffects
from gibbous.terms.base import Term


class State(NamedTuple):
    """All that a chain needs to go on."""

    hyper: Floats  #: natural-scale hyperparameters, term after term, and last the family's own
    latent: Floats  #: each term's latent values in the sampler's own coordinates, term after term


class PolyaGammaGibbs:
    """The transition kernel of eta = offset + X beta + terms.

    `X` may be None. Until `y` is given, here or by `set_response`, every response is missing and the kernel
    samples the prior. Priors default to `glmm`'s. `moves` is "automatic", "polya_gamma" or "surrogate"; each
    is exact. `seed` governs `step` and `warm_up`, and `run` unless that has its own.

    `link` and `weights` are as in `glmm`, and `priors` holds those of the family's own parameters, by name.
    With `upper`, a response lies between y and that. Categories are coded from 0 to `n_categories` - 1.
    `zero_inflation`, `hurdle` and `dispersion` are each a list of terms, its fixed effects among them.
    """

    def __init__(
        self,
        family: str,
        X: Any,
        terms: Sequence[Term] = (),
        *,
        y: Any = None,
        trials: Any = None,
        offset: Any = None,
        link: str | None = None,
        weights: Any = None,
        upper: Any = None,
        n_categories: int | None = None,
        zero_inflation: Sequence[Term] | None = None,
        hurdle: Sequence[Term] | None = None,
        dispersion: Sequence[Term] | None = None,
        beta_prior: Normal | Mapping[str, Any] | None = None,
        priors: Mapping[str, Any] | None = None,
        size_prior: Prior | None = None,
        moves: str = "automatic",
        seed: int | np.random.Generator | None = None,
    ) -> None:
        further = {"zero_inflation": zero_inflation, "hurdle": hurdle, "dispersion": dispersion}
        lists = {key: _as_terms(own, key) for key, own in further.items() if own is not None}
        likelihood = _likelihood(family, link, n_categories, upper is not None, list(lists))
        terms = _as_terms(terms, "terms")
        indexes = {term.name: term.row_index for term in chain(terms, *lists.values())}
        given = {"X": X, "y": y, "trials": trials, "offset": offset, "weights": weights, "upper": upper}
        self._index = require_one_index(indexes | {name: index_of(values) for name, values in given.items()})
        has_cuts = likelihood.family.has_cuts

        def main_terms() -> list[Term]:
            return terms if X is None else [FixedEffects(X, prior=beta_prior, beside_cuts=has_cuts), *terms]

        y = np.full(next((term.n_rows for term in main_terms()), 1), np.nan) if y is None else y
        offset = None if offset is None else as_offset(offset, len(as_floats(y, "y", finite=False))).copy()
        rows = observe(likelihood, y, trials, upper, weights, offset=offset)
        scale = likelihood.scales(rows, offset)[0]
        with default_priors.for_predictor(*scale, offset):
            lists["formula"] = main_terms()
        predictors = [
            LinearPredictor(
                offset if part.argument == "formula" else None,
                [_prefixed(term, part.prefix) for term in lists[part.argument]],
            )
            for part in likelihood.parts
        ]
        own = _family_priors(likelihood, priors, size_prior)
        self._model = Model(
            with_family_priors(likelihood, own, scale, predictors[0]), rows, predictors, moves
        )
        self._seed = resolve_seed(seed)
        self._kernel = self._model.build(self._seed)

    @property
    def param_names(self) -> list[str]:
        """The names of `parameters()`."""
        return self._model.column_names()

    @property
    def state(self) -> State:
        """A copy of the state. Assign a `(hyper, latent)` pair to set it; the latter is in the sampler's own
        coordinates.
        """
        return State(*self._kernel.state)

    @state.setter
    def state(self, state: tuple[Any, Any]) -> None:
        if not isinstance(state, tuple | list) or len(state) != 2:
            raise TypeError("state must be a (hyper, latent) pair, such as this property gives")
        self._kernel.state = (as_floats(state[0], "state.hyper"), as_floats(state[1], "state.latent"))

    def warm_up(self, iterations: int = 1000) -> None:
        """Tunes the moves during this many steps, and then freezes them."""
        self._kernel.warm_up(as_integer(iterations, "iterations", 0, MOST_ITERATIONS))

    def step(self) -> None:
        """One transition that leaves the posterior invariant. It never tunes."""
        self._kernel.step()

    def parameters(self) -> Floats:
        """The current state as a draw, on the natural scales."""
        return self._kernel.parameters()

    def linear_predictor(self, part: str | None = None) -> Floats:
        """Each row's eta at the current state, offset included: the first, or that of a `part`."""
        names = [own.name for own in self._model.likelihood.parts]
        return self._kernel.linear_predictor(0 if part is None else names.index(one_of(part, "part", names)))

    def set_response(self, y: Any, upper: Any = None) -> None:
        """Replaces y, in which NaN is a missing value, and any `upper`. The state and the tuning stay."""
        require_one_index({"the model's rows": self._index, "y": index_of(y), "upper": index_of(upper)})
        if upper is not None and not self._model.likelihood.is_censored:
            raise ValueError("ranges need a sampler that was made with upper=")
        y = as_floats(y, "y", length=self._model.n_rows, finite=False)
        model = self._with(y, upper, self._model.offset)
        self._kernel.set_response(model.observations.y, model.observations.upper)
        self._model = model

    def set_offset(self, offset: Any) -> None:
        """Replaces the first predictor's offset. The state and the tuning stay."""
        require_one_index({"the model's rows": self._index, "offset": index_of(offset)})
        rows = self._model.observations
        offset = np.zeros(len(rows)) if offset is None else as_offset(offset, len(rows)).copy()
        model = self._with(rows.y, rows.upper, offset)
        self._kernel.set_offset(offset)
        self._model = model

    def _with(self, y: Floats, upper: Any, offset: Floats | None) -> Model:
        """A new model, since earlier fits hold the present one."""
        old, (first, *others) = self._model, self._model.predictors
        rows = observe(
            old.likelihood, y, old.observations.trials, upper, old.observations.weights, offset=offset
        )
        return Model(old.likelihood, rows, [LinearPredictor(offset, first.terms), *others], old.moves)

    def run(self, *, store: Mapping[str, bool | int] | None = None, **control: Any) -> Fit:
        """Runs independent chains from dispersed starts. It neither reads nor changes `state`."""
        settings = Control.parse(control, seed=self._seed)
        return sample(self._model, settings, Columns.choose(self._model, store), argument=in_terms)


def _as_terms(given: Any, name: str) -> list[Term]:
    if not isinstance(given, list | tuple):
        raise TypeError(f"{name} must be a list of terms from gibbous.terms, not {given!r}")
    for odd in (term for term in given if not isinstance(term, Term)):
        raise TypeError(f"{name} must come from gibbous.terms, but one is {odd!r}")
    return list(given)


def _likelihood(
    family: str, link: str | None, n_categories: Any, censored: bool, parts: list[str]
) -> Likelihood:
    categories = None
    if family_named(family).support == "categories" or n_categories is not None:
        categories = pd.RangeIndex(as_integer(n_categories, "n_categories", 2, MOST_CATEGORIES))
    return Likelihood.of(family, link, categories, censored=censored, **dict.fromkeys(parts, True))


def _family_priors(likelihood: Likelihood, priors: Any, size_prior: Prior | None) -> dict[str, Any]:
    if not isinstance(priors, Mapping | None):
        raise TypeError(f"priors must be a dict keyed by the family's parameters, not {priors!r}")
    for name in priors or {}:
        one_of(name, "name in priors", likelihood.parameter_names + ["cut"] * likelihood.family.has_cuts)
    return ({} if size_prior is None else {"r": size_prior}) | dict(priors or {})


def _prefixed(term: Term, prefix: str) -> Term:
    """A copy under the names that it has in a further predictor."""
    if not prefix:
        return term
    own = copy.copy(term)
    own.name = prefix + term.name
    if isinstance(own, FixedEffects):
        own.names = [prefix + name for name in own.names]
        own.given = {prefix + name: prior for name, prior in own.given.items()}
    return own
