"""A Gaussian response: a mean and a variance for each cluster, and a regression that all share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats
from gibbous.partition.columns import CodedColumn, module_settings
from gibbous.partition.recipes import ModuleRecipe
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.tables import Table

#: In standardised units.
RESPONSE = {"beta_sd": 1.0, "m": 0.0, "B": 10.0, "nu": 2.0, "S0": 0.25}
_MOST_COEFFICIENTS = 1000


def design_matrix(
    columns: list[CodedColumn], coded: list[Floats], n_rows: int, *, baseline: bool = True
) -> Floats:
    """Standardised values, and for levels a centred indicator of each but the first. NaN stays NaN.

    With no `baseline`, their order makes no difference: each has an indicator, or of two the first seen.
    """
    design = [np.empty((n_rows, 0))]
    for column, values in zip(columns, coded, strict=True):
        if column.levels is None:
            design.append(values[:, None])
            continue
        fitted, count = column.fitted[~np.isnan(column.fitted)], len(column.levels)
        levels = np.arange(1, count) if baseline else pd.unique(fitted)[: count - (count == 2)]
        centred = (values[:, None] == levels) - (fitted[:, None] == levels).mean(axis=0)
        design.append(np.where(np.isnan(values)[:, None], np.nan, centred))
    return np.hstack(design)


@record("gaussian_response", "column settings adjust")
class GaussianResponse(Plain):
    def __init__(self, table: Table, name: Any, adjust: list[Any], given: Mapping[str, Any]) -> None:
        self.column = CodedColumn(name, table[name], continuous=True)
        if np.isnan(self.column.fitted).all():
            raise ValueError(f"the response {name!r} is missing in every row")
        if given.get("fixed_v", False) is not False:
            raise ValueError(
                f"similarity[{name!r}] cannot have fixed_v: the response has a variance in each cluster"
            )
        self.settings = module_settings(name, RESPONSE, {k: v for k, v in given.items() if k != "fixed_v"})
        self.adjust = [coded for c in adjust if (coded := CodedColumn(c, table.complete(c))).varies]
        if (count := len(self.coefficient_names)) > _MOST_COEFFICIENTS:
            raise ValueError(f"adjust makes {count:,} coefficients; the limit is {_MOST_COEFFICIENTS:,}")

    @property
    def coefficient_names(self) -> list[str]:
        """A column with levels has a coefficient for each but the first."""
        names = []
        for column in self.adjust:
            if column.levels is None or column.is_numeric:
                names.append(str(column.name))
            else:
                names += [f"{column.name}[{level}]" for level in column.levels[1:]]
        return names

    @property
    def coefficient_units(self) -> Floats:
        """What a coefficient of 1 is in the user's units."""
        widths = [1 if column.levels is None else len(column.levels) - 1 for column in self.adjust]
        return np.repeat([self.column.scale / column.scale for column in self.adjust], widths)

    def encode(self, table: Table) -> list[Floats]:
        """New rows' responses (NaN if the table has none), then their `adjust` columns."""
        name = self.column.name
        y = self.column.encode(table[name]) if name in table else np.full(len(table), np.nan)
        return [y] + [column.encode(table.complete(column.name)) for column in self.adjust]

    def unobserved(self) -> list[Floats]:
        """What `encode` gives for the fitted rows without their responses."""
        return [np.full_like(self.column.fitted, np.nan)] + [column.fitted for column in self.adjust]

    def describe(self) -> list[str]:
        missing = int(np.isnan(self.column.fitted).sum())
        lines = [f"Gaussian response: {self.column.name}" + f" ({missing:,} missing)" * (missing > 0)]
        return lines + [f"Shared regression on: {', '.join(self.coefficient_names)}"] * bool(self.adjust)

    def recipe(self, new: list[Floats] | None = None) -> ModuleRecipe:
        """The module for the fitted rows and then any new ones."""
        columns = [self.column, *self.adjust]
        y, *values = (
            c.fitted if new is None else np.concatenate([c.fitted, new[k]]) for k, c in enumerate(columns)
        )
        return ModuleRecipe("regression", y=y, X=design_matrix(self.adjust, values, len(y)), **self.settings)
