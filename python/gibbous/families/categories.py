"""Responses that are one of a few categories. The compiled core knows them by their positions, from 0."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gibbous.checks import Floats
from gibbous.families.base import Family, Part
from gibbous.families.observations import Observations


class Ordinal(Family):
    name, title = "ordinal", "Ordinal"
    support = "categories"
    links = ("logit",)
    has_cuts = True


class Categorical(Family):
    name, title = "categorical", "Categorical"
    support = "categories"
    links = ("logit",)

    def parts(self, link: str, categories: Sequence[str]) -> list[Part]:
        """The log odds of each category against the first."""
        return [Part(category, f"{category}.", link) for category in categories[1:]]

    def sides(self, rows: Observations, lowest: float, highest: Floats | float) -> list[Floats]:
        return [np.where(rows.y == category, 1.0, -1.0) for category in range(1, int(highest) + 1)]
