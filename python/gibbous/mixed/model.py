"""A family, a response and a list of terms: all that the engine needs, as data that can travel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gibbous import _core
from gibbous.checks import as_response, one_of
from gibbous.priors import Prior, prior_exponential
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.terms.base import Term

MOVES = ("automatic", "polya_gamma", "surrogate")


@record("model", "family y trials offset terms size_prior moves")
class Model(Plain):
    """Its columns are each term's in turn, and last the negative binomial's size r.

    `names` are what error messages call the response, the trials and the offset. A NaN in y is a missing
    value.
    """

    def __init__(
        self,
        family: str,
        y: Any,
        trials: Any,
        offset: Any,
        terms: Sequence[Term],
        size_prior: Prior | None = None,
        moves: str = "automatic",
        names: tuple[str, str, str] = ("y", "trials", "offset"),
    ) -> None:
        self.y, self.trials, self.offset = as_response(family, y, trials, offset, missing=True, names=names)
        self.family = family
        self.moves: str = one_of(moves, "moves", MOVES)
        self.terms = list(terms)
        self._check_terms()
        if size_prior is None:
            size_prior = prior_exponential(1).on_power(-0.5).truncated(0, 1e8)
        elif not isinstance(size_prior, Prior):
            raise TypeError(f"the prior of r must be one such as prior_gamma(1, 0.1), not {size_prior!r}")
        elif size_prior.support[0] < 0:
            raise ValueError(f"r is positive, but {size_prior!r} goes below 0")
        self.size_prior = size_prior

    def check(self) -> None:
        """Makes the constructor's checks again, and the compiled terms', for a model from a file."""
        Model(self.family, self.y, self.trials, self.offset, self.terms, self.size_prior, self.moves)
        for term in self.terms:
            if term.build().n_effects != len(term.effect_names()):
                raise ValueError(f"the labels of {term.name} do not match its effects")

    def _check_terms(self) -> None:
        if not self.terms:
            raise ValueError("the model needs at least one fixed effect or term")
        seen = set()
        for term in self.terms:
            if not isinstance(term, Term):
                raise TypeError(f"terms must come from gibbous.terms, but one is {term!r}")
            if term.n_rows != self.n_rows:
                raise ValueError(
                    f"{term.name} has {term.n_rows:,} rows, but the response has {self.n_rows:,}"
                )
            if term.name in seen:
                raise ValueError(f"two terms are named {term.name!r}; give one another name")
            if self.has_size and term.is_fixed and "r" in term.column_names():
                raise ValueError("r is the negative binomial's size; give the fixed effect 'r' another name")
            seen.add(term.name)

    @property
    def n_rows(self) -> int:
        return len(self.y)

    @property
    def has_size(self) -> bool:
        return self.family == "neg_binomial_2"

    @property
    def n_columns(self) -> int:
        return sum(term.n_columns for term in self.terms) + self.has_size

    def term(self, name: str) -> Term:
        by_name = {term.name: term for term in self.terms}
        return by_name[one_of(name, "term", by_name)]

    def span(self, name: str) -> slice:
        """The columns of the term with this name."""
        term = self.term(name)
        start = sum(earlier.n_columns for earlier in self.terms[: self.terms.index(term)])
        return slice(start, start + term.n_columns)

    def column_names(self) -> list[str]:
        return [name for term in self.terms for name in term.column_names()] + ["r"] * self.has_size

    def describe_priors(self) -> list[str]:
        lines = [line for term in self.terms for line in term.describe_priors()]
        return lines + [self.size_prior.describe("r")] * self.has_size

    def build(self, seed: int = 0) -> _core.PolyaGammaGibbs:
        family = _core.Family(self.family, [self.size_prior.build()])
        predictors = [(self.offset, [term.build() for term in self.terms])]
        return _core.PolyaGammaGibbs(
            family, _core.Observations(self.y, self.trials), predictors, self.moves, seed
        )
