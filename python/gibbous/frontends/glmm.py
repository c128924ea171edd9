"""The formula interface."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gibbous.families import family_named
from gibbous.frontends.formula_model import build_model, scope_of_caller
from gibbous.mixed.draws import Columns
from gibbous.mixed.fit import Fit, sample
from gibbous.priors import Normal
from gibbous.sampling.control import Control
from gibbous.tables import Table


def glmm(
    formula: str,
    data: Any,
    family: str = "binomial",
    *,
    trials: Any = None,
    link: str | None = None,
    weights: Any = None,
    zero_inflation: str | None = None,
    hurdle: str | None = None,
    dispersion: str | None = None,
    beta_prior: Normal | Mapping[str, Any] | None = None,
    priors: Mapping[str, Any] | None = None,
    success: Any = None,
    store: Mapping[str, bool | int] | None = None,
    scope: Mapping[str, Any] | None = None,
    **control: Any,
) -> Fit:
    """Fits a mixed model such as `"deaths ~ x + bym2(county, graph=W) + rw1(year) + (1 | region)"`.

    Args:
        formula: its response may be `interval(low, high)`, for values that are known only to lie in a range.
        data: a pandas, polars or Arrow table, or a dict of columns. A missing response is predicted, not
            fitted.
        family: "binomial", "beta_binomial", "poisson", "neg_binomial_2", "ordinal", "categorical",
            "gaussian", "lognormal" or "gamma".
        trials: a column's name, one number, or a number for each row. Without it a binomial response is 0/1.
        link: of a binomial or beta-binomial: "logit" (the default), "probit" or "cloglog".
        weights: given as trials are. Each multiplies its row's log likelihood, so 2 is the row twice.
        zero_inflation: a formula such as "~ x" for the log odds that a count is 0 whatever the family says.
        hurdle: a formula for the log odds of a 0; other responses follow the family, given y > 0.
        dispersion: a formula for the logarithm of the family's own parameter (phi, r, sigma or shape).
        beta_prior: a normal prior on the main formula's coefficients as they are reported, in place of the
            unit-free default.
        priors: by any row of `summary()`, or by a term's name (a prior for its scale, or a dict by
            parameter).
        success: the label that counts as 1 in a yes/no response.
        store: by the name of a term, False to keep none of its effects, or k to keep every k-th draw of them.
        scope: values for the formula's names that are not columns; by default the caller's variables.
        **control: `ess`, `n_iter`, `warmup`, `thin`, `seed`, `n_chains`, `n_threads`, `verbose` and
            `executor`.
    """
    if "offset" in control:
        raise TypeError('an offset goes in the formula, as in "y ~ x + offset(log(exposure))"')
    for theirs, ours in {"ziformula": "zero_inflation", "dispformula": "dispersion"}.items():
        if theirs in control:
            raise TypeError(f"in place of {theirs}=, pass the argument {ours}=")
    settings, scope = Control.parse(control), scope_of_caller(scope)
    family_named(family)
    further = {"zero_inflation": zero_inflation, "hurdle": hurdle, "dispersion": dispersion}
    formulas = {"formula": formula} | {key: text for key, text in further.items() if text is not None}
    model, design = build_model(
        formulas,
        Table(data),
        family,
        link,
        beta_prior,
        priors,
        scope,
        trials=trials,
        weights=weights,
        success=success,
    )
    return sample(model, settings, Columns.choose(model, store), design)
