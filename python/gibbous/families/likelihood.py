"""A family with all that is chosen about it: its link, its categories, its priors and its further parts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core
from gibbous.checks import Floats, one_of
from gibbous.families import cuts
from gibbous.families.base import FAMILIES, HIDDEN_LOG_ODDS, Family, Part, Scale
from gibbous.families.observations import Observations
from gibbous.labels import as_text
from gibbous.priors import Prior
from gibbous.saving.plain import Plain
from gibbous.saving.records import record

MOST_CATEGORIES = 32


@record("likelihood", "name link categories has_dispersion zeros is_censored priors cuts_at_means")
@dataclass(frozen=True, eq=False)
class Likelihood(Plain):
    """Make one with `Likelihood.of`."""

    name: str  #: the family's
    link: str
    categories: pd.Index[Any] | None = None
    has_dispersion: bool = False  #: whether the logarithm of the family's parameter is a predictor
    zeros: str | None = None  #: "zero_inflation" or "hurdle"
    is_censored: bool = False  #: whether a response may be a range
    priors: dict[str, Prior] = field(default_factory=dict)  #: by parameter
    cuts_at_means: bool = False  #: whether the cuts' priors apply at the covariates' means, and not at zero

    @classmethod
    def of(
        cls,
        name: str,
        link: str | None = None,
        categories: pd.Index[Any] | None = None,
        *,
        dispersion: bool = False,
        zero_inflation: bool = False,
        hurdle: bool = False,
        censored: bool = False,
    ) -> Likelihood:
        """Refuses what has no meaning. Its priors are the defaults for a response of unit size."""
        family = FAMILIES[one_of(name, "family", FAMILIES)]
        link = one_of(family.links[0] if link is None else link, f"link of the {name} family", family.links)
        if zero_inflation and hurdle:
            raise ValueError("zero_inflation= and hurdle= both model the zeros; give one of them")
        if zero_inflation and family.support != "counts":
            instead = "; its zeros can only be structural, so use hurdle=" * (family.support == "positive")
            raise ValueError(f"zero_inflation= is for counts, not for the {name} family{instead}")
        if hurdle and family.support not in ("counts", "positive"):
            raise ValueError(f"hurdle= is for counts and positive measurements, not for the {name} family")
        if dispersion and not family.parameter:
            having = ", ".join(other.name for other in FAMILIES.values() if other.parameter)
            raise ValueError(f"dispersion= needs a family with a parameter of its own ({having}), not {name}")
        if censored and (family.support == "categories" or family.has_units):
            raise ValueError(f"interval(low, high) is for counts and measurements, not for the {name} family")
        if (categories is not None) != (family.support == "categories"):
            raise ValueError(
                f"the {name} family {'needs its' if categories is None else 'has no'} categories"
            )
        zeros = "zero_inflation" if zero_inflation else "hurdle" if hurdle else None
        return cls(name, link, categories, dispersion, zeros, censored).with_priors({}, Scale())

    @property
    def family(self) -> Family:
        return FAMILIES[self.name]

    @property
    def is_discrete(self) -> bool:
        return self.family.support in ("counts", "categories")

    @property
    def is_unordered(self) -> bool:
        """Whether its responses are categories with no order, and so have no mean or rank."""
        return self.categories is not None and not self.family.has_cuts

    @property
    def category_names(self) -> list[str]:
        return [] if self.categories is None else list(as_text(self.categories))

    @cached_property
    def parts(self) -> list[Part]:
        """The linear predictors that it reads."""
        further = [Part("dispersion", "dispersion.", "log", "dispersion")] * self.has_dispersion
        further += [Part("zero", "zero.", "logit", self.zeros)] if self.zeros else []
        return self.family.parts(self.link, self.category_names) + further

    @property
    def parameter_names(self) -> list[str]:
        if self.family.has_cuts:
            return [f"cut[{below}|{above}]" for below, above in pairwise(self.category_names)]
        return [self.family.parameter] if self.family.parameter and not self.has_dispersion else []

    def scales(self, rows: Observations, offset: Floats | None) -> list[Scale]:
        """Of each part. `offset` is the first's."""
        own = self.family.scale(rows, offset, self.link)
        further = {
            "dispersion": self.family.dispersion_scale(own),
            "zero_inflation": HIDDEN_LOG_ODDS,
            "hurdle": Scale(),  # its outcome is seen, as in any logistic regression
        }
        return [further.get(part.argument, own) for part in self.parts]

    def with_priors(self, given: Mapping[str, Any], scale: Scale, sd_at_zero: float = 0.0) -> Likelihood:
        """With those `given` by parameter, where "cut" stands for all the cuts, and else the defaults.

        A cut's default is centred on `scale.location` at the covariates' means. Beside a given one it is at
        zero too, and so is widened by `sd_at_zero`, the prior sd of the predictor's change between the two.
        """
        names = self.parameter_names
        if self.family.has_cuts:
            default = cuts.normal(scale.location, math.hypot(scale.level_sd, sd_at_zero if given else 0))
            shared = cuts.as_cut_priors(given["cut"], "cut", len(names)) if "cut" in given else None
            priors = dict(zip(names, shared or [default] * len(names), strict=True))
            priors |= {name: cuts.as_cut_priors(given[name], name, 1)[0] for name in names if name in given}
            return replace(self, priors=priors, cuts_at_means=not given)
        priors = {name: given.get(name) or self.family.default_prior(scale) for name in names}
        for name, prior in given.items():
            if not isinstance(prior, Prior):
                raise TypeError(f"the prior of {name} must be one such as prior_gamma(1, 0.1), not {prior!r}")
            if prior.support[0] < 0:
                raise ValueError(f"{name} is positive, but {prior!r} goes below 0")
        return replace(self, priors=priors)

    def check(self) -> None:
        """Makes the checks of `of` again, for a likelihood from a file."""
        zeros = {one_of(self.zeros, "zero part", ("zero_inflation", "hurdle")): True} if self.zeros else {}
        again = self.of(
            self.name,
            self.link,
            self.categories,
            dispersion=self.has_dispersion,
            censored=self.is_censored,
            **zeros,
        )
        if list(again.priors) != list(self.priors):
            raise ValueError("its priors are not those of its family")

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        """Draws by parameters. See `cuts_at_means`."""
        if self.family.has_cuts:
            return cuts.draw_increasing(list(self.priors.values()), n_draws, rng)
        return np.column_stack(
            [np.empty((n_draws, 0)), *(p.draw(n_draws, rng) for p in self.priors.values())]
        )

    def describe_priors(self) -> list[str]:
        where = ", in order" * self.family.has_cuts + ", at the covariates' means" * self.cuts_at_means
        return [prior.describe(name) + where for name, prior in self.priors.items()]

    def notes(self, parameters: Floats) -> list[str]:
        """What the user should be told about these draws of its parameters."""
        notes = map(self.family.note_on, parameters.T, self.priors.values())
        return [note for note in notes if note]

    def sides(self, rows: Observations, offset: Floats | None) -> list[Floats]:
        """For each part, as `Family.sides` says."""
        family, has_hurdle = self.family, self.zeros == "hurdle"
        lowest = {"real": -math.inf, "counts": float(has_hurdle)}.get(family.support, 0.0)
        highest: Floats | float = math.inf if self.categories is None else len(self.categories) - 1
        if family.has_trials:
            highest = rows.n_trials
        sides = family.sides(rows, lowest, highest) + [np.zeros(len(rows))] * self.has_dispersion
        if has_hurdle:
            sides = [np.where(rows.highest > 0, own, np.nan) for own in sides]
        if self.zeros:
            sides.append(np.where(rows.y > 0, -1.0, 1.0))
        flat = ~rows.observed | (offset is not None and np.isneginf(offset))
        return [np.where(flat, np.nan, own) for own in sides]

    def build(self) -> _core.Family:
        """The compiled likelihood. It takes a list of matrices, one for each part, and a matrix of
        parameters, all with a row for each draw."""
        replaced = [self.family.default_prior(Scale())] * self.has_dispersion
        priors = [prior.build() for prior in (*self.priors.values(), *replaced)]
        built = _core.Family(self.name, priors, self.link, len(self.category_names), self.cuts_at_means)
        built = built.with_dispersion() if self.has_dispersion else built
        if self.zeros:
            built = built.with_hurdle() if self.zeros == "hurdle" else built.zero_inflated()
        return built.censored() if self.is_censored else built

    def as_reported(self, y: Floats) -> Floats:
        """Categories that are numbers are reported as those, and others by their positions, from 0."""
        if self.categories is None or self.categories.dtype.kind not in "iuf":
            return y
        return np.asarray(self.categories.to_numpy(np.float64)[y.astype(np.int64)])
