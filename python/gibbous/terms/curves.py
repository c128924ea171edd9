"""A term's smooth on a fine grid, for drawing. `effects` has it only at the knots."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats
from gibbous.terms.base import Term
from gibbous.terms.by_column import Copies, Varying
from gibbous.terms.field import paired_labels
from gibbous.terms.product import Product
from gibbous.terms.smooth import Smooth

_POINTS_OF_A_CURVE, _POINTS_ALONG_A_SURFACE = 200, 50


@dataclass(frozen=True)
class Curves:
    """A term's values are a table with an axis for each of `sides`, of which one or two are smooths."""

    sides: list[Smooth | pd.Index[Any]]
    names: list[str]

    @classmethod
    def of(cls, term: Term, column: str) -> Curves:
        """`column` names the axis of a plain smooth."""
        if isinstance(term, Varying):
            return cls.of(term.term, term.axes[1])
        if isinstance(term, Copies):
            inner = cls.of(term.term, term.axes[1])
            return cls([term.groups, *inner.sides], [term.axes[0], *inner.names])
        if isinstance(term, Product) and term.is_smooth:
            factors = term.first, term.second
            return cls([own if isinstance(own, Smooth) else own.labels for own in factors], term.axes)
        if isinstance(term, Smooth):
            return cls([term], [column])
        raise ValueError(f"{term.name} holds no smooth; try plot_time, plot_trends, plot_map or plot_forest")

    @property
    def smooths(self) -> list[Smooth]:
        return [side for side in self.sides if isinstance(side, Smooth)]

    @property
    def count(self) -> int:
        """Of curves or surfaces."""
        return int(np.prod([len(side) for side in self.sides if not isinstance(side, Smooth)]))

    def evaluate(self, values: Floats) -> tuple[Floats, pd.Index[Any]]:
        """Rows of coefficients as rows of effects, and their labels, whose last levels are the smooths'."""
        n_points = _POINTS_OF_A_CURVE if len(self.smooths) == 1 else _POINTS_ALONG_A_SURFACE
        sizes = [side.n_levels if isinstance(side, Smooth) else len(side) for side in self.sides]
        order = sorted(range(len(sizes)), key=lambda k: isinstance(self.sides[k], Smooth))
        table, indexes = values.reshape(len(values), *sizes), []
        for k, side in enumerate(self.sides):
            if isinstance(side, Smooth):
                x = np.linspace(side.knots[0], side.knots[-1], n_points)
                table = np.moveaxis(np.moveaxis(table, k + 1, -1) @ side.weights_at(x), -1, k + 1)
            indexes.append(side.in_users_units(x) if isinstance(side, Smooth) else side)
        table = table.transpose(0, *(k + 1 for k in order))
        positions = list(np.indices(table.shape[1:]).reshape(len(order), -1))
        labels = paired_labels([indexes[k] for k in order], positions, [self.names[k] for k in order])
        return table.reshape(len(values), -1), labels if labels.nlevels > 1 else labels.get_level_values(0)
