"""Summaries and convergence diagnostics of draws: a column for each quantity, and rows chain after chain."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gibbous import _core
from gibbous.checks import Floats, interval_ends
from gibbous.sampling.control import resolve_threads

#: The columns' names, or a function from a column's position to its name.
Names: TypeAlias = Sequence[str] | Callable[[int], str]

NO_TARGET = -1
_MOST_NAMED = 3


class ConvergenceWarning(UserWarning):
    """The draws may not represent the posterior."""


class Verdict(NamedTuple):
    """On the quantities that users report."""

    ess: float  #: the least of their bulk and tail effective sample sizes
    slowest: str  #: the one that has it
    problem: str | None  #: which should not be trusted, and what to change


def column_summaries(
    draws: NDArray[Any], probabilities: Sequence[float] = (), n_threads: int | None = None
) -> tuple[Floats, Floats, Floats]:
    """Each column's mean, sd (n - 1 divisor) and quantiles, the last with a row for each probability."""
    return _core.summarise(draws, list(probabilities), resolve_threads(n_threads))


def summary_table(
    draws: NDArray[Any], names: Any, level: float = 0.95, n_threads: int | None = None
) -> pd.DataFrame:
    """Each column's mean, sd, median and equal-tailed interval of probability `level`."""
    mean, sd, (lower, upper, median) = column_summaries(draws, [*interval_ends(level), 0.5], n_threads)
    columns = {"mean": mean, "sd": sd, "lower": lower, "median": median, "upper": upper}
    return pd.DataFrame(columns, index=pd.Index(names, name="parameter"))


def diagnostics_table(
    draws: NDArray[Any], n_chains: int, names: Any, n_threads: int | None = None
) -> pd.DataFrame:
    """Each column's rank-normalised split R-hat, and its bulk and tail effective sample sizes.

    They are NaN for a constant column, and for chains of fewer than four draws.
    """
    values = _core.diagnose(draws, n_chains, resolve_threads(n_threads))[:, 1:]
    index = pd.Index(names, name="parameter")
    return pd.DataFrame(values, index=index, columns=["rhat", "ess_bulk", "ess_tail"])


def monte_carlo_errors(draws: NDArray[Any], n_chains: int, n_threads: int | None = None) -> Floats:
    """The Monte Carlo standard error of each column's mean."""
    sd = column_summaries(draws, (), n_threads)[1]
    return sd / _core.ess_of_means(draws, n_chains, resolve_threads(n_threads)) ** 0.5


def convergence_problem(
    draws: NDArray[Any],
    n_chains: int,
    names: Names,
    n_threads: int | None = None,
    *,
    enough: float = math.inf,
    in_full: bool = False,
) -> str | None:
    """Says which columns should not be trusted and what to change, or returns None if all pass.

    A column with a bulk ESS of `enough` passes whatever its other diagnostics. `in_full` gives every
    column the full diagnostics, and holds each to the whole ESS limit; otherwise a quick screen picks a few.
    """
    found = _core.find_unconverged(draws, n_chains, resolve_threads(n_threads), in_full).tolist()
    failed = [[column, rhat, bulk, tail] for column, rhat, bulk, tail in found if not bulk >= enough]
    if not failed:
        return None
    if len(draws) < 4 * n_chains:
        return "Convergence cannot be judged from fewer than four draws a chain. Raise n_iter, or lower thin."
    name_of = names if callable(names) else names.__getitem__
    worst = [_describe(name_of(int(column)), *values) for column, *values in failed[:_MOST_NAMED]]
    others = f", and at least {len(failed) - _MOST_NAMED} more" if len(failed) > _MOST_NAMED else ""
    return f"The chains may not have converged: {', '.join(worst)}{others}. {_advice(failed, n_chains)}"


def judge(
    draws: NDArray[Any], n_chains: int, names: Sequence[str], n_threads: int, enough: float = 0
) -> Verdict:
    """Gives every column the full diagnostics. Below an ESS of `enough` it looks for no other problem.

    With `NO_TARGET` it looks only for problems.
    """
    if enough == NO_TARGET:
        return Verdict(math.inf, "", convergence_problem(draws, n_chains, names, n_threads, in_full=True))
    sizes = np.nan_to_num(_core.diagnose(draws, n_chains, n_threads)[:, 2:], nan=np.inf).min(axis=1)
    ess, slowest = min(zip(sizes.tolist(), names, strict=True), default=(math.inf, ""))
    ess = min(ess, max(enough, len(draws)))  # constant columns have none
    problem = None if ess < enough else convergence_problem(draws, n_chains, names, n_threads, in_full=True)
    return Verdict(ess, slowest, problem)


def _describe(name: str, rhat: float, bulk: float, tail: float) -> str:
    if math.isnan(bulk):
        return f"{name} (draws that are not finite)"
    return f"{name} (R-hat {rhat:.3f}, bulk ESS {bulk:.0f}, tail ESS {tail:.0f})"


def _advice(failed: list[list[float]], n_chains: int) -> str:
    wanted = min(100 * n_chains, 400)
    least = min((min(bulk, tail) for _, _, bulk, tail in failed if bulk > 0), default=wanted)
    factor = min(max(2, math.ceil(1.5 * wanted / least)), 20)
    advice = (
        f"Aim for an R-hat under 1.01 and an ESS over {wanted}: run {factor} times as long, by"
        " fit.extend() or with a larger n_iter and warmup (and thin, if memory is short)."
    )
    if any(rhat > 1.1 for _, rhat, _, _ in failed):
        advice += " If the chains still disagree, a firmer prior or a simpler model may help."
    return advice
