"""What can be predicted of a response, and how it follows from the linear predictors."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core
from gibbous.checks import Floats, one_of
from gibbous.families.likelihood import Likelihood
from gibbous.families.observations import Observations
from gibbous.labels import match

SCALES = ("response", "link", "count")
_NEVER = -700.0  # log odds


@dataclass(frozen=True)
class Quantity:
    """Make one with `Quantity.of`."""

    likelihood: Likelihood
    scale: str
    part: str | None
    category: int | None  #: a position among the categories
    by_category: bool  #: whether it has a value for each category

    @classmethod
    def of(
        cls,
        likelihood: Likelihood,
        scale: str,
        part: str | None = None,
        category: Any = None,
        *,
        averaged: bool = False,
    ) -> Quantity:
        """`averaged` says that means will be taken, so that a drawn category must not be a mere code."""
        one_of(scale, "scale", SCALES)
        family, categories = likelihood.family, likelihood.categories
        if part is not None:
            names = (
                [own.name for own in likelihood.parts] if categories is None else ["score"] * family.has_cuts
            )
            one_of(part, "part", names)
            if scale == "count" and part not in ("conditional", "score"):
                raise ValueError(
                    f'the {part} part has no observations of its own; use scale="response" or "link"'
                )
        one_predictor = scale == "link" and family.has_cuts
        if category is None:
            split = categories is not None and not (
                part or one_predictor or (scale == "count" and not averaged)
            )
            return cls(likelihood, scale, part, None, split)
        if categories is None:
            raise ValueError(f"category= is for a response with categories, not for the {family.name} family")
        if part or one_predictor:
            raise ValueError(
                f"{'the score' if part else 'the link'} is one for all categories; leave category= out"
            )
        if not pd.api.types.is_scalar(category):
            raise TypeError(f"category must be one label, not {category!r}")
        position = int(match([category], categories, "category")[0][0])
        if position >= len(categories):
            one_of(category, "category", categories.tolist())
        return cls(likelihood, scale, None, position, False)

    @cached_property
    def _alone(self) -> int | None:
        """The predictor of which it is a plain function, if there is one."""
        likelihood = self.likelihood
        if likelihood.is_unordered:
            return None
        if self.part in (None, "conditional", "score"):
            return 0 if self.scale == "link" else None
        return [part.name for part in likelihood.parts].index(self.part)

    @property
    def predictors(self) -> list[int]:
        """Those that it reads."""
        if self._alone is not None:
            return [self._alone]
        without_zeros = self.part == "conditional" and bool(self.likelihood.zeros)
        return list(range(len(self.likelihood.parts) - without_zeros))

    @property
    def categories(self) -> pd.Index[Any] | None:
        """Those for each of which `values` has a matrix."""
        return self.likelihood.categories if self.by_category else None

    def values(self, eta: list[Floats], parameters: Floats, rows: Observations, seed: int) -> list[Floats]:
        """Matrices of draws by rows. Of `rows`, only the trials and the units count."""
        likelihood = self.likelihood
        if self._alone is not None:
            own = eta[self._alone]
            return [own if self.scale == "link" else _inverse(likelihood.parts[self._alone].link, own)]
        if self.part == "conditional" and likelihood.zeros:
            eta = [*eta[:-1], np.full_like(eta[0], _NEVER)]
        built, every = likelihood.build(), range(len(likelihood.category_names))
        chosen = every if self.by_category else None if self.category is None else [self.category]
        if self.scale == "link":
            return [eta[k - 1] if k else np.zeros_like(eta[0]) for k in chosen or ()]
        if self.scale == "count":
            drawn = built.simulate(rows.build(), eta, parameters, seed)
            return [1.0 * (drawn == k) for k in chosen] if chosen else [likelihood.as_reported(drawn)]
        if not every:
            return [built.mean(Observations(rows.y).build(), eta, parameters)]
        probabilities = (
            np.exp(
                built.log_likelihood(replace(rows, y=np.full(len(rows), 1.0 * k)).build(), eta, parameters)
            )
            for k in chosen or every
        )
        if chosen:
            return list(probabilities)
        scores = likelihood.as_reported(np.array(every, np.float64))
        return [np.asarray(sum(score * own for score, own in zip(scores, probabilities, strict=True)))]


def _inverse(link: str, eta: Floats) -> Floats:
    """Of a log or a logit."""
    family = _core.Family("poisson" if link == "log" else "binomial")
    return family.mean(Observations(np.zeros(eta.shape[1])).build(), [eta], np.empty((len(eta), 0)))
