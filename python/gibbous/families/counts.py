"""Counts, with or without a number of trials."""

from __future__ import annotations

from typing import ClassVar

from gibbous.checks import Floats
from gibbous.families.base import Family
from gibbous.priors import Prior


class Binomial(Family):
    name, title = "binomial", "Binomial"
    links = ("logit", "probit", "cloglog")
    has_trials = True
    wider: ClassVar[str | None] = "beta_binomial"

    def variance(self, mean: Floats, parameter: Floats, trials: Floats, eta: list[Floats]) -> Floats:
        return trials * mean * (1 - mean)


class BetaBinomial(Binomial):
    name, title = "beta_binomial", "Beta-binomial"
    parameter = "phi"
    wider = None

    def variance(self, mean: Floats, parameter: Floats, trials: Floats, eta: list[Floats]) -> Floats:
        return super().variance(mean, parameter, trials, eta) * (parameter + trials) / (parameter + 1)


class Poisson(Family):
    name, title = "poisson", "Poisson"
    wider = "neg_binomial_2"

    def variance(self, mean: Floats, parameter: Floats, trials: Floats, eta: list[Floats]) -> Floats:
        return mean


class NegativeBinomial(Family):
    name, title = "neg_binomial_2", "Negative-binomial"
    parameter = "r"

    def variance(self, mean: Floats, parameter: Floats, trials: Floats, eta: list[Floats]) -> Floats:
        return mean + mean**2 / parameter

    def note_on(self, values: Floats, prior: Prior) -> str | None:
        """A note if over a tenth of r's draws lie within 5% of a bound of its prior."""
        lower, upper = prior.support
        if (values < 1.05 * lower).mean() > 0.1:
            return (
                f"The negative binomial's size r sits at its lower bound of {lower:g}: the counts are more "
                "dispersed than the prior allows. Give r a wider prior, as glmm does."
            )
        if (values > upper / 1.05).mean() > 0.1:
            return (
                f"The negative binomial's size r sits at its upper bound of {upper:g}: the counts are less "
                'dispersed than the prior allows. Try family="poisson", or give r a wider prior.'
            )
        return None
