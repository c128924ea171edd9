"""A likelihood, what was observed, and the linear predictors: all that the engine needs, as data that can
travel."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gibbous import _core
from gibbous.checks import Floats, as_floats, as_offset, one_of
from gibbous.families import Likelihood, Observations, Scale, observe
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.terms import FixedEffects
from gibbous.terms.base import Term

MOVES = ("automatic", "polya_gamma", "surrogate")


@record("linear_predictor", "offset terms")
@dataclass(frozen=True, eq=False)
class LinearPredictor(Plain):
    offset: Floats | None
    terms: list[Term]

    @property
    def fixed(self) -> FixedEffects | None:
        return next((term for term in self.terms if isinstance(term, FixedEffects)), None)


def with_family_priors(
    likelihood: Likelihood, given: Mapping[str, Any], scale: Scale, first: LinearPredictor
) -> Likelihood:
    """The priors of its own parameters. Cuts are looked for where the predictor is expected to lie."""
    if not likelihood.family.has_cuts:
        return likelihood.with_priors(given, scale)
    level, fixed = 0.0 if first.offset is None else float(first.offset.mean()), first.fixed
    if fixed is None:
        return likelihood.with_priors(given, scale._replace(location=level))
    level += float(fixed.column_means @ fixed.mean)
    return likelihood.with_priors(given, scale._replace(location=level), fixed.prior_sd_at_means())


@record("model", "likelihood observations predictors moves")
class Model(Plain):
    """There is a predictor for each of the likelihood's parts. `observations` come from `observe`.

    The model's columns are each term's in turn, and last the likelihood's parameters.
    """

    def __init__(
        self,
        likelihood: Likelihood,
        observations: Observations,
        predictors: Sequence[LinearPredictor],
        moves: str = "automatic",
    ) -> None:
        self.likelihood, self.observations, self.predictors = likelihood, observations, list(predictors)
        self.moves: str = one_of(moves, "moves", MOVES)
        for part, predictor in list(zip(likelihood.parts, predictors, strict=True))[1:]:
            if predictor.offset is not None:
                as_floats(predictor.offset, f"{part.prefix}offset", length=self.n_rows)
        self._check_terms()

    def check(self) -> None:
        """Makes every check again, and the compiled terms', for a model from a file."""
        self.likelihood.check()
        rows, offset = self.observations, self.offset
        offset = None if offset is None else as_offset(offset, self.n_rows)
        observe(self.likelihood, rows.y, rows.trials, rows.upper, rows.weights, rows.units, offset=offset)
        Model(self.likelihood, rows, self.predictors, self.moves)
        for term in self.terms:
            if term.build().n_effects != len(term.effect_names()):
                raise ValueError(f"the labels of {term.name} do not match its effects")

    def _check_terms(self) -> None:
        if not self.terms and not self.likelihood.family.has_cuts:
            raise ValueError("the model needs at least one fixed effect or term")
        seen = set()
        for term in self.terms:
            if term.n_rows != self.n_rows:
                raise ValueError(
                    f"{term.name} has {term.n_rows:,} rows, but the response has {self.n_rows:,}"
                )
            if term.name in seen:
                raise ValueError(f"two terms are named {term.name!r}; give one another name")
            for name in self.likelihood.priors.keys() & (term.column_names() if term.is_fixed else ()):
                raise ValueError(
                    f"{name} is a parameter of the {self.likelihood.name} family; give the fixed effect "
                    f"{name!r} another name"
                )
            seen.add(term.name)

    @cached_property
    def terms(self) -> list[Term]:
        """Those of all the predictors, in turn."""
        return [term for predictor in self.predictors for term in predictor.terms]

    @property
    def offset(self) -> Floats | None:
        """The first predictor's."""
        return self.predictors[0].offset

    @property
    def n_rows(self) -> int:
        return len(self.observations)

    @property
    def n_columns(self) -> int:
        return sum(term.n_columns for term in self.terms) + len(self.likelihood.priors)

    @property
    def parameter_span(self) -> slice:
        """The columns of the likelihood's parameters."""
        return slice(self.n_columns - len(self.likelihood.priors), self.n_columns)

    def term(self, name: str) -> Term:
        by_name = {term.name: term for term in self.terms}
        return by_name[one_of(name, "term", by_name)]

    def predictor_of(self, term: Term) -> int:
        return next(k for k, predictor in enumerate(self.predictors) if term in predictor.terms)

    def link_of(self, term: Term) -> str:
        return self.likelihood.parts[self.predictor_of(term)].link

    def span(self, name: str) -> slice:
        """The columns of the term with this name."""
        term = self.term(name)
        start = sum(earlier.n_columns for earlier in self.terms[: self.terms.index(term)])
        return slice(start, start + term.n_columns)

    def column_names(self) -> list[str]:
        return [name for term in self.terms for name in term.column_names()] + list(self.likelihood.priors)

    def describe_priors(self) -> list[str]:
        lines = [line for term in self.terms for line in term.describe_priors()]
        return lines + self.likelihood.describe_priors()

    def build(self, seed: int = 0) -> _core.PolyaGammaGibbs:
        predictors = [(own.offset, [term.build() for term in own.terms]) for own in self.predictors]
        return _core.PolyaGammaGibbs(
            self.likelihood.build(), self.observations.build(), predictors, self.moves, seed
        )
