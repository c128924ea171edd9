"""The result of fitting a mixed model."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from gibbous.analysis.effects import WithEffects
from gibbous.checks import Floats, as_flag, as_integer, as_number, one_of
from gibbous.families.base import RATIO_LINKS
from gibbous.formulas.design import Design
from gibbous.mixed import export, printout
from gibbous.mixed.draws import Columns, Draws
from gibbous.mixed.model import Model
from gibbous.mixed.prior_cautions import Argument, in_priors, warn_about_priors
from gibbous.mixed.risk_groups import RiskPartitionFit
from gibbous.mixed.room import require_room
from gibbous.mixed.running import MixedSampler
from gibbous.mixed.warmup_report import warmup_table
from gibbous.plots import mixed as plots
from gibbous.sampling.control import MOST_ITERATIONS, Control
from gibbous.sampling.convergence import diagnostics_table, monte_carlo_errors, summary_table
from gibbous.saving import archive
from gibbous.saving.records import record
from gibbous.terms.base import Term


@record("mixed_fit", "draws=_draws control design=_design")
class Fit(WithEffects):
    """Posterior draws of a mixed model, from `glmm`, `tulpa_gibbs` or `PolyaGammaGibbs.run`.

    `fit[name]` gives the draws of one of `param_names`, or of a row of `summary`. Wherever a method takes
    `level`, `n_draws`, `seed` or `n_threads`, they are as in `predict` and `predict_draws`. Plots need
    matplotlib, and return their axes.

    Attributes:
        control: the settings of the run, with the lengths that it came to.
    """

    def __init__(self, draws: Draws, control: Control, design: Design | None) -> None:
        self._draws, self.control, self._design = draws, control.for_keeping(), design

    @property
    def draws(self) -> Floats:
        """A row for each kept draw, chain after chain, and a column for each of `param_names`."""
        return self._draws.values

    @property
    def param_names(self) -> list[str]:
        """The columns of `draws`. They are on their natural scales, but `tulpa_gibbs` stores scales as logs
        and correlations as logits.
        """
        return self._draws.names

    @cached_property
    def means(self) -> pd.Series[float]:
        """The posterior mean of each of `param_names`."""
        return pd.Series(self.draws.mean(axis=0), index=self.param_names)

    @property
    def family(self) -> str:
        """The name of the response's family."""
        return self._draws.model.likelihood.name

    @property
    def categories(self) -> pd.Index[Any] | None:
        """Those of the response, in their order, if it has any."""
        return self._draws.model.likelihood.categories

    @property
    def formula(self) -> str | None:
        """The main formula, or None for a fit from arrays."""
        return self._design.formula if self._design else None

    @property
    def terms(self) -> dict[str, Term]:
        """The model's terms by name, the fixed effects among them."""
        return {term.name: term for term in self._draws.model.terms}

    def __getitem__(self, name: str) -> Floats:
        """The draws of one of `param_names`, or of a row of `summary`."""
        if isinstance(name, str) and name in self.param_names:
            return self.draws[:, self.param_names.index(name)]
        values, names = self._draws.headline()
        one_of(name, "parameter", dict.fromkeys(self.param_names + names))
        return values[:, names.index(name)]

    __iter__ = None  # indexing by name does not make a fit a sequence

    def coef(self) -> pd.Series[float]:
        """The posterior means of the fixed effects."""
        values, names = self._coefficients()
        return pd.Series(values.mean(axis=0), index=names, name="mean")

    def vcov(self) -> pd.DataFrame:
        """The posterior covariance matrix of the fixed effects."""
        values, names = self._coefficients()
        require_room(1, max(len(names), 1) ** 2)
        centred = values - values.mean(axis=0)
        return pd.DataFrame(centred.T @ centred / max(len(values) - 1, 1), index=names, columns=names)

    def ratios(self, level: float = 0.95, *, unit: Mapping[str, float] | None = None) -> pd.DataFrame:
        """exp of the fixed effects: odds ratios under a logit link, hazard ratios under cloglog, and ratios
        of means under a log link. Predictors with another link are left out.

        The median leads, since a ratio's mean is pulled far up by its tail. `unit` maps a coefficient to
        the change in its column that the ratio is for, as in {"age": 10}, and then adds that as a column.
        """
        model = self._draws.model
        terms = [term for term in model.terms if model.link_of(term) in RATIO_LINKS]
        if not terms:
            self._require_ratios(model.likelihood.link)
        values, names = self._coefficients(terms)
        if not isinstance(unit, Mapping | None):
            raise TypeError(f"unit must be a dict such as {{'age': 10}}, not {unit!r}")
        changes = np.ones(len(names))
        for name, change in (unit or {}).items():
            changes[names.index(one_of(name, "coefficient", names))] = as_number(
                change, f"the unit of {name}"
            )
        with np.errstate(over="ignore"):
            table = summary_table(np.exp(values * changes), names, level)[
                ["median", "lower", "upper", "mean", "sd"]
            ]
        return table if unit is None else table.assign(unit=changes)

    def _coefficients(self, among: list[Term] | None = None) -> tuple[Floats, list[str]]:
        fixed = [term for term in (self.terms.values() if among is None else among) if term.is_fixed]
        blocks = [self.draws[:, :0], *(self._draws.of(term, slice(None)) for term in fixed)]
        return np.hstack(blocks), [name for term in fixed for name in term.column_names()]

    def diagnostics(self) -> pd.DataFrame:
        """Split R-hat, and bulk and tail effective sample sizes, for each of `param_names`."""
        return diagnostics_table(*self._even(self.draws), self.param_names)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """The fixed effects, and the hyperparameters on their natural scales, with central intervals.
        `mcse` is the Monte Carlo standard error of the mean."""
        values, names = self._draws.headline()
        chains = self._even(values)
        tables = summary_table(values, names, level), diagnostics_table(*chains, names)
        return pd.concat(tables, axis=1).assign(mcse=monte_carlo_errors(*chains))

    def warmup_report(self) -> pd.DataFrame:
        """What the latest warm-up chose, for each chain and each block of terms that are drawn jointly.

        Rates are since warm-up, and NaN without a try. The table is empty for a fit that was saved without
        one.

        - `terms`: the block's terms; the fixed effects are in every block.
        - `incomplete_factor`, `rescales`: whether it uses an incomplete factor, and the move that scales
          effects with their `sigma`.
        - `polya_gamma_share`: the share of its sweeps that draw Pólya-Gamma weights; the rest make the
          surrogate move.
        - `step_size`, `trajectory_acceptance`: of the surrogate move.
        - `hyperparameter_acceptance`: of the proposals for scales and other hyperparameters.
        - `sweeps`: over all blocks, in one iteration.
        """
        return warmup_table(self._draws.warmups)

    @cached_property
    def partition(self) -> RiskPartitionFit:
        """The clusters of the model's partition term, as a `PartitionFit`."""
        return RiskPartitionFit(self)

    def partition_of(self, term: str) -> RiskPartitionFit:
        """The same by the term's name, for a model with several."""
        return RiskPartitionFit(self, term)

    def extend(self, n_iter: int | None = None, **control: Any) -> Self:
        """A new fit, in which each chain has gone on for `n_iter` more iterations, or to an ESS of `ess`.

        The chains keep their tuning, unless `warmup` asks for iterations in which to tune afresh. It also
        takes `n_threads`, `verbose` and `executor`.
        """
        warmup = as_integer(control.pop("warmup", 0), "warmup", 0, MOST_ITERATIONS)
        settings = self._further(n_iter, warmup, control)
        sampler = MixedSampler(self._draws.model, self._draws.columns)
        first_run = None if warmup else replace(self.control, n_threads=settings.n_threads)
        return sampler.sample(
            settings,
            lambda draws, run: self._like(draws, self._lengthened(run), self._design),
            sampler.resumed(self._draws, first_run),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file, for `gibbous.load`. It holds the draws and the columns of data that the model
        uses."""
        archive.save(self._for_saving(), path)

    def _for_saving(self) -> Self:
        return self._like(self._draws, self.control, self._design.for_saving() if self._design else None)

    def _like(self, draws: Draws, control: Control, design: Design | None) -> Self:
        """A fit of the same class, with whatever else that holds."""
        fit = copy.copy(self)
        Fit.__init__(fit, draws, control, design)
        return fit

    def check_loaded(self) -> None:
        """Raises unless a file's parts work together, by trying them on one draw. No expression is run."""
        draws = self._draws
        draws.check()
        self._further(1, self.control.warmup, {})
        repr(self)
        absent = [name for name, term in self.terms.items() if not draws.has_any(term)]
        if len(self.predict(exclude=absent, n_draws=1)) != draws.model.n_rows:
            raise ValueError("its data's rows are not its model's")
        if self._design is not None:
            absent += self._design.check_loaded()
            self.predict(self._design.source.fitted_row(0), exclude=absent, n_draws=1)

    def to_arviz(self, *, log_likelihood: bool = False, posterior_predictive: bool = False) -> Any:
        """The natural-scale draws for ArviZ: an InferenceData before ArviZ 1, and from then a DataTree."""
        extras = {}
        if as_flag(log_likelihood, "log_likelihood"):
            extras["log_likelihood"] = self.log_likelihood()
        if as_flag(posterior_predictive, "posterior_predictive"):
            extras["posterior_predictive"] = self.posterior_predictive()
        return export.to_arviz(*export.groups(self._draws, extras))

    def plot_trace(self, parameters: str | list[str] | None = None) -> Any:
        """Each chain's path and histogram, by default for the first 12 rows of `summary`."""
        if parameters is None:
            values, names = self._draws.headline()
            values, names = values[:, :12], names[:12]
        else:
            names = [parameters] if isinstance(parameters, str) else list(parameters)
            values = np.column_stack([self[name] for name in names])
        return plots.trace(values, names, self._draws.lengths)

    def plot_forest(
        self, term: str | None = None, level: float = 0.95, *, exponentiate: bool = False, ax: Any = None
    ) -> Any:
        """Intervals of the fixed effects, or of a term's effects in order of size; or of their ratios."""
        if term is not None:
            table = self.effects(term, level, exponentiate=exponentiate).sort_values(
                "median" if exponentiate else "mean"
            )
        elif as_flag(exponentiate, "exponentiate"):
            table = self.ratios(level)
            table = table[~table.index.str.fullmatch(r"(.*\.)?Intercept")] if len(table) > 1 else table
        else:
            table = summary_table(*self._coefficients(), level)
        return plots.forest(
            table, (term or "coefficient") + ", as a ratio" * exponentiate, level, ax, ratio=exponentiate
        )

    def __repr__(self) -> str:
        return printout.Printout.of(self._draws, self.control, self._design, self.summary()).as_text()

    def _repr_html_(self) -> str:
        return printout.Printout.of(self._draws, self.control, self._design, self.summary()).as_html()


AnyFit = TypeVar("AnyFit", bound=Fit)


def sample(
    model: Model,
    control: Control,
    columns: Columns,
    design: Design | None = None,
    argument: Argument = in_priors,
    kind: type[AnyFit] = Fit,  # type: ignore[assignment]
) -> AnyFit:
    """Runs the chains, and warns of poor convergence and of doubtful priors, which `argument` sets."""
    fit = MixedSampler(model, columns).sample(control, lambda draws, run: kind(draws, run, design))
    warn_about_priors(fit._draws, argument)
    return fit


def coef(fit: Fit) -> pd.Series[float]:
    """The posterior means of the fixed effects."""
    if not isinstance(fit, Fit):
        raise TypeError(f"coef takes the fit of a mixed model, not {type(fit).__name__}")
    return fit.coef()


def diagnostics(fit: Any) -> pd.DataFrame:
    """R-hat and effective sample sizes, for either kind of fit."""
    if not hasattr(fit, "diagnostics"):
        raise TypeError(f"diagnostics takes a fit, not {type(fit).__name__}")
    table: pd.DataFrame = fit.diagnostics()
    return table
