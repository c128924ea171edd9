"""The sampler as an object: for whole runs, or as one step inside a sampler of your own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gibbous.checks import Floats, as_floats, as_integer
from gibbous.mixed.draws import Columns
from gibbous.mixed.fit import Fit, sample
from gibbous.mixed.model import Model
from gibbous.mixed.prior_cautions import in_terms
from gibbous.priors import Normal, Prior
from gibbous.sampling.control import MOST_ITERATIONS, Control, resolve_seed
from gibbous.tables import index_of, require_one_index
from gibbous.terms import FixedEffects
from gibbous.terms.base import Term


class State(NamedTuple):
    """All that a chain needs to go on."""

    hyper: Floats  #: natural-scale hyperparameters, term after term, and last r
    latent: Floats  #: each term's latent values in the sampler's own coordinates, term after term


class PolyaGammaGibbs:
    """The transition kernel of eta = offset + X beta + terms.

    `X` may be None. Until `y` is given, here or by `set_response`, every response is missing and the kernel
    samples the prior. Priors default to `glmm`'s. `moves` is "automatic", "polya_gamma" or "surrogate"; each
    is exact. `seed` governs `step` and `warm_up`, and `run` unless that has its own.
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
        beta_prior: Normal | Mapping[str, Any] | None = None,
        size_prior: Prior | None = None,
        moves: str = "automatic",
        seed: int | np.random.Generator | None = None,
    ) -> None:
        if not isinstance(terms, list | tuple):
            raise TypeError(f"terms must be a list of terms from gibbous.terms, not {terms!r}")
        every: list[Term] = list(terms) if X is None else [FixedEffects(X, prior=beta_prior), *terms]
        indexes = {term.name: term.row_index for term in every if isinstance(term, Term)}
        given = {"y": y, "trials": trials, "offset": offset}
        self._index = require_one_index(indexes | {name: index_of(values) for name, values in given.items()})
        if y is None:
            y = np.full(getattr(every[0], "n_rows", 1) if every else 1, np.nan)
        self._model = Model(family, y, trials, offset, every, size_prior, moves)
        self._seed = resolve_seed(seed)
        self._kernel = self._model.build(self._seed)

    @property
    def param_names(self) -> list[str]:
        """The names of `parameters()`."""
        return self._model.column_names()

    @property
    def state(self) -> State:
        """A copy of the state. Assign a (hyper, latent) pair to set it."""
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

    def linear_predictor(self) -> Floats:
        """Each row's eta at the current state, offset included."""
        return self._kernel.linear_predictor()

    def set_response(self, y: Any) -> None:
        """Replaces y, in which NaN is a missing value. The state and the tuning stay."""
        require_one_index({"the model's rows": self._index, "y": index_of(y)})
        model = self._with(as_floats(y, "y", length=self._model.n_rows, finite=False), self._model.offset)
        self._kernel.set_response(model.y)
        self._model = model

    def set_offset(self, offset: Any) -> None:
        """Replaces the offset. The state and the tuning stay."""
        require_one_index({"the model's rows": self._index, "offset": index_of(offset)})
        model = self._with(self._model.y, np.zeros(self._model.n_rows) if offset is None else offset)
        assert model.offset is not None
        self._kernel.set_offset(model.offset)
        self._model = model

    def _with(self, y: Any, offset: Any) -> Model:
        """A new model, since earlier fits hold the present one."""
        old = self._model
        return Model(old.family, y, old.trials, offset, old.terms, old.size_prior, old.moves)

    def run(self, *, store: Mapping[str, bool | int] | None = None, **control: Any) -> Fit:
        """Runs independent chains from dispersed starts. It neither reads nor changes `state`."""
        settings = Control.parse(control, seed=self._seed)
        return sample(self._model, settings, Columns.choose(self._model, store), argument=in_terms)
