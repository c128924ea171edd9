"""The one check of a response. It puts the compiled likelihood's rules in the user's words."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gibbous.checks import Floats, Ints, as_counts, as_floats, as_number, nearly_whole, require_rows
from gibbous.families.likelihood import Likelihood
from gibbous.families.observations import Observations

MOST_VISITS = 256


def observe(
    likelihood: Likelihood,
    y: Any,
    trials: Any = None,
    upper: Any = None,
    weights: Any = None,
    units: Ints | None = None,
    *,
    offset: Floats | None = None,
    names: Mapping[str, str] | None = None,
) -> Observations:
    """Copies of the columns, checked against the likelihood, each other and the first predictor's `offset`.

    A NaN in y is a missing value. `names` maps these arguments to what messages should call them.
    """
    called = {key: key for key in ("y", "trials", "upper", "weights", "units", "offset")} | dict(names or {})
    family = likelihood.family

    def column(values: Any, key: str, length: int | None) -> Floats:
        if isinstance(values, numbers.Real) and length is not None:
            return np.full(length, as_number(values, called[key]))
        return as_floats(values, called[key], length=length, finite=False).copy()

    y = column(y, "y", None)
    if len(y) == 0:
        raise ValueError(f"{called['y']} must have at least one row")
    given = {"trials": trials, "upper": upper, "weights": weights}
    trials, upper, weights = (None if own is None else column(own, key, len(y)) for key, own in given.items())
    if likelihood.is_discrete:
        y, upper = nearly_whole(y), None if upper is None else nearly_whole(upper)
    if trials is not None:
        trials = as_counts(trials, called["trials"])
        if not family.has_trials:
            rule = f"be None (or all ones) for the {family.name} family, whose exposure goes in the offset"
            require_rows(trials == 1, called["trials"], rule, trials)
            trials = None
    rows = Observations(y, trials, upper, weights, units)
    if upper is not None:
        rows = _within_support(rows, likelihood)
    if units is not None:
        rule = f"give a site at most {MOST_VISITS} rows (add visits up, with trials=)"
        require_rows(np.bincount(units)[units] <= MOST_VISITS, called["units"], rule)
    if fault := likelihood.build().fault(rows.build(), offset):
        key, rule, wrong = fault
        good = np.ones(len(y), bool)
        good[wrong] = False
        rule += _hint(likelihood, rows, key, rule)
        require_rows(
            good, called[key], rule.format_map(called), offset if key == "offset" else getattr(rows, key)
        )
    return rows


def _within_support(rows: Observations, likelihood: Likelihood) -> Observations:
    """A range is cut to what can be: from -inf a count starts at 0, and 1 to 4 of 3 trials is 1 to 3."""
    assert rows.upper is not None
    low, high = rows.y, rows.upper
    if likelihood.family.support != "real":
        low = np.where(np.isneginf(low), 0, low)
    if likelihood.family.has_trials:
        high = np.where(low <= rows.n_trials, np.minimum(high, rows.n_trials), high)
    return replace(rows, y=low, upper=high)


def _hint(likelihood: Likelihood, rows: Observations, key: str, rule: str) -> str:
    """The way out, where the mistake is a common one."""
    family = likelihood.family
    if key != "y":
        return ""
    if rule.startswith("be 0 or 1") and not family.has_units:
        return " (counts need a family, such as family='poisson')"
    if rule == "hold whole numbers" and family.has_trials and not (rows.y > 1).any():
        return ", which count successes; for a share, give share * {trials}, and give the trials too"
    if rule == "hold whole numbers":
        return " (measurements need a family such as 'gaussian', 'lognormal' or 'gamma')"
    if "hurdle" in rule:
        return ' (as hurdle="~ 1" does)'
    return " (family='gaussian' takes any sign)" if rule == "be positive" else ""


def require_estimable(likelihood: Likelihood, rows: Observations, name: str = "y") -> None:
    """Refuses data that can say nothing of some part of the likelihood, however many rows there are."""
    family, observed = likelihood.family, rows.observed
    if family.has_trials and observed.any() and rows.n_trials[observed].max() <= 1:
        if family.parameter:
            raise ValueError(
                f"the {family.name} family needs trials= above 1: 0/1 outcomes cannot show "
                f"{family.parameter}; use family='binomial'"
            )
        if likelihood.zeros:
            raise ValueError(
                f"{likelihood.zeros}= has no meaning for 0/1 outcomes, whose zeros cannot be in excess; give "
                "trials= above 1, or for repeated visits use gibbous.occupancy"
            )
        if family.has_units and rows.case_totals(observed).max() < 2:
            raise ValueError(
                "no site has two visits, so a missed species cannot be told from an absent one; check site=, "
                "or model the detections with glmm"
            )
    counted = observed & ((rows.highest > 0) | (family.support == "real"))
    if not likelihood.is_discrete and counted.sum() > 1:
        low, high = rows.y[counted], rows.highest[counted]
        if low.min() == high.max():
            raise ValueError(
                f"{name} is {low[0]:g} in every row, so the {family.name} family has no spread to fit"
            )
