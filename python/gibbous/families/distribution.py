"""The law of some rows' responses in some draws. Matrices are draws by rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gibbous import _core
from gibbous.checks import Floats
from gibbous.families.likelihood import Likelihood
from gibbous.families.observations import Observations
from gibbous.families.quantities import Quantity


@dataclass(frozen=True)
class Distribution:
    """Of `rows`, only the trials and the units count. A category is its position, from 0."""

    likelihood: Likelihood
    rows: Observations
    eta: list[Floats]
    parameters: Floats

    @cached_property
    def _built(self) -> _core.Family:
        return self.likelihood.build()

    def _at(self, y: Floats, upper: Floats | None = None) -> _core.Observations:
        return Observations(y, self.rows.trials, upper, None, self.rows.units).build()

    def simulate(self, rng: np.random.Generator) -> Floats:
        seed = int(rng.integers(2**63))
        return self._built.simulate(self._at(np.zeros(len(self.rows))), self.eta, self.parameters, seed)

    def probabilities(self) -> list[Floats]:
        """Of each category."""
        return Quantity.of(self.likelihood, "response").values(self.eta, self.parameters, self.rows, 0)

    def moments(self) -> tuple[Floats, Floats]:
        """The mean and the variance, of the successes if there are trials, and of the score if categories."""
        likelihood, trials, zeros = self.likelihood, self.rows.n_trials, self._at(np.zeros(len(self.rows)))
        if likelihood.categories is not None:
            scores = likelihood.as_reported(np.arange(float(len(likelihood.categories))))
            each = np.stack(self.probabilities(), axis=-1)
            mean = each @ scores
            return mean, (each * (scores - mean[..., None]) ** 2).sum(axis=-1)
        plain = replace(likelihood, zeros=None)
        eta = self.eta[: len(plain.parts)]
        inner = plain.build().mean(zeros, eta, self.parameters)
        parameter = np.exp(eta[-1]) if likelihood.has_dispersion else self.parameters[:, :1]
        variance = likelihood.family.variance(inner, parameter, trials, eta)
        if not likelihood.zeros:
            return trials * inner, variance
        # A zero part multiplies the probability of every other value, and so every moment, by one factor.
        mean = self._built.mean(zeros, self.eta, self.parameters)
        factor = np.divide(mean, inner, out=np.zeros_like(mean), where=inner > 0)
        return trials * mean, (factor * variance + trials**2 * mean * (inner - mean)).clip(min=0)

    def ends(self, y: Floats, upper: Floats | None = None) -> tuple[Floats, Floats]:
        """P(Y < y) and P(Y <= upper), where `upper` is y unless given. y may have a row for each draw."""
        if y.ndim == 2:
            below, at_most = np.empty((2, *y.shape))
            for k, own in enumerate(np.ascontiguousarray(y)):
                below[k], at_most[k] = self._of_draw(k).ends(own)
            return below, at_most
        likelihood, highest = self.likelihood, y if upper is None else upper
        at_most = self._at_most(np.where(np.isinf(highest), 1, highest))
        at_most[:, np.isinf(highest)] = 1
        if self.rows.units is not None:  # then a row has no likelihood of its own
            return self._at_most(np.maximum(y - 1, 0)) * (y > 0), at_most
        has_mass = likelihood.is_discrete | (y < highest) | ((y == 0) & bool(likelihood.zeros))
        if not has_mass.any():
            return at_most, at_most
        mass = np.exp(self._built.log_likelihood(self._at(y, upper), self.eta, self.parameters))
        return np.where(has_mass, (at_most - mass).clip(min=0), at_most), at_most

    def _at_most(self, y: Floats) -> Floats:
        return self._built.at_most(self._at(y), self.eta, self.parameters)

    def _of_draw(self, k: int) -> Distribution:
        one = replace(self, eta=[own[k : k + 1] for own in self.eta], parameters=self.parameters[k : k + 1])
        vars(one)["_built"] = self._built
        return one
