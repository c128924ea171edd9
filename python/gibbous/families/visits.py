"""Repeated visits to sites, at which a species may be present and yet go unseen."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gibbous.checks import Floats
from gibbous.families.base import HIDDEN_LOG_ODDS, Family, Part, Scale
from gibbous.families.observations import Observations


class Occupancy(Family):
    name, title = "occupancy", "Occupancy"
    links = ("logit",)
    has_trials = has_units = True

    def parts(self, link: str, categories: Sequence[str]) -> list[Part]:
        return [Part("occupancy", "", link), Part("detection", "detection.", link, "detection")]

    def scale(self, rows: Observations, offset: Floats | None, link: str) -> Scale:
        return HIDDEN_LOG_ODDS

    def variance(self, mean: Floats, parameter: Floats, trials: Floats, eta: list[Floats]) -> Floats:
        detection = np.exp(-np.logaddexp(0, -eta[1]))
        return np.asarray(trials * mean * (1 + (trials - 1) * detection - trials * mean))

    def sides(self, rows: Observations, lowest: float, highest: Floats | float) -> list[Floats]:
        assert rows.units is not None
        found = np.bincount(rows.units, rows.y > 0)[rows.units] > 0
        return [np.where(found, 1.0, -1.0), *super().sides(rows, lowest, highest)]
