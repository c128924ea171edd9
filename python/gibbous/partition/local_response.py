"""A response with its own regression on the covariates in each cluster."""

from __future__ import annotations

from typing import Any

import numpy as np

from gibbous.checks import Floats
from gibbous.partition.components import Components
from gibbous.partition.covariates import ItemCovariates
from gibbous.partition.gaussian_modules import gaussian_prior
from gibbous.partition.joint_columns import cluster_cost, spread_ties
from gibbous.partition.recipes import ModuleRecipe
from gibbous.partition.response import GaussianResponse, design_matrix
from gibbous.saving.records import record
from gibbous.tables import Table

_MOST_LEVELS = 8  # a covariate with more acts through the clusters alone
_MOST_SLOPES = 30  # more give way to as many principal components


@record("local_response", "predictors components values prior")
class LocalResponse(GaussianResponse):
    """A covariate that is also in `adjust` has the shared coefficient, and no slope of a cluster's own."""

    def __init__(self, table: Table, name: Any, adjust: list[Any], covariates: ItemCovariates) -> None:
        super().__init__(table, name, adjust, {})
        self.settings = {"beta_sd": self.settings["beta_sd"]}
        self.predictors = [
            column
            for column in covariates.columns
            if column.name not in adjust and (column.levels is None or len(column.levels) <= _MOST_LEVELS)
        ]
        design = design_matrix(
            self.predictors, [column.fitted for column in self.predictors], len(table), baseline=False
        )
        wide = design.shape[1] > _MOST_SLOPES
        self.components = Components(design, _MOST_SLOPES, _MOST_SLOPES) if wide else None
        self.values = spread_ties(self.column.fitted, 0)
        self.prior = gaussian_prior(cost=0 if covariates.joint else cluster_cost(len(table), 1))

    def encode(self, table: Table) -> list[Floats]:
        return super().encode(table) + [column.encode(table[column.name]) for column in self.predictors]

    def unobserved(self) -> list[Floats]:
        return super().unobserved() + [column.fitted for column in self.predictors]

    def describe(self) -> list[str]:
        names = ", ".join(str(column.name) for column in self.predictors)
        through = f"{_MOST_SLOPES} principal components of " * bool(self.components)
        return super().describe() + [f"Each cluster's own regression on: {through}{names}"] * bool(names)

    def recipe(self, new: list[Floats] | None = None) -> ModuleRecipe:
        fitted = [self.values, *self.unobserved()[1:]]
        y, *coded = fitted if new is None else map(np.concatenate, zip(fitted, new, strict=True))
        own = design_matrix(self.predictors, coded[len(self.adjust) :], len(y), baseline=False)
        return ModuleRecipe(
            "local_regression",
            y=y,
            X=self.components.scores(own) if self.components else own,
            shared=design_matrix(self.adjust, coded[: len(self.adjust)], len(y)),
            beta_sd=self.settings["beta_sd"],
            prior=self.prior,
            n_fitted=len(self.values),
        )
