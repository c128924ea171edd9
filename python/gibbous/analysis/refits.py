"""Cross-validation by fitting again.

A refit is the same model, with the same priors, bases and grids, in which some responses are missing. The
effects that only those rows inform then follow their prior given the rest, as a new group's or site's do.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gibbous.analysis.blocks import Block, map_blocks
from gibbous.analysis.folds import Folds
from gibbous.checks import Floats, Ints, warn_caller
from gibbous.mixed.criteria import Criterion, log_mean_exp
from gibbous.mixed.draws import Columns
from gibbous.mixed.model import Model
from gibbous.mixed.running import MixedSampler
from gibbous.mixed.scored_fit import Scored
from gibbous.sampling.control import Control
from gibbous.sampling.convergence import ConvergenceWarning
from gibbous.sampling.running import Interrupted

MOST_REFITS = 30  # of single rows, unless more are asked for


def kfold(fit: Scored, dealt: Folds, control: Mapping[str, Any]) -> Criterion:
    settings, folds = _settings(fit, control), dealt.folds
    within = fit._pointwise(None, None, None, settings.n_threads).plain(
        lambda values: log_mean_exp(values)[None]
    )[0]
    members = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
    scores, n_draws = _score(fit, members, settings)
    elpd = np.empty(len(folds))
    elpd[np.concatenate(members)] = scores
    columns = {"elpd": elpd, "p": within[fit._draws.model.observations.observed_cases] - elpd, "fold": folds}
    return replace(fit._scored("kfold", columns, n_draws), clusters=dealt.clusters)


def refit_unreliable(fit: Scored, loo: Criterion, most: int, control: Mapping[str, Any]) -> Criterion:
    settings, rows = _settings(fit, control), np.flatnonzero(loo.unreliable)
    if len(rows) > most:
        raise ValueError(
            f"{len(rows):,} rows are unreliable, and each would take a refit; use kfold(), or allow that "
            f"many with refit={len(rows)}"
        )
    if not len(rows):
        return loo
    elpd, p, k = (loo.pointwise[name].to_numpy(copy=True) for name in ("elpd", "p", "pareto_k"))
    exact = _score(fit, list(rows[:, None]), settings)[0]
    p[rows] += elpd[rows] - exact
    elpd[rows], k[rows] = exact, np.nan
    return replace(loo, pointwise=loo.pointwise.assign(elpd=elpd, p=p, pareto_k=k))


def _settings(fit: Scored, given: Mapping[str, Any]) -> Control:
    """The fit's own, except for those that are given."""
    own = fit.control
    kept = {"thin": own.thin, "n_chains": own.n_chains, "seed": own.seed, "n_threads": fit._threads(None)}
    lengths = ({"ess": own.ess} if own.ess else {"n_iter": own.n_iter}) | (
        {} if own.settles else {"warmup": own.warmup}
    )
    if any(given.get(key) is not None for key in ("n_iter", "warmup", "ess")):
        lengths = {}
    return Control.parse(given, verbose=own.verbose, **kept, **lengths)


def _score(fit: Scored, held_out: list[Ints], control: Control) -> tuple[Floats, int]:
    """The log predictive density of each set of observed cases in turn, and the fewest draws of a refit.

    On an executor each refit is a task, and only its scores come back. Otherwise each has all the threads.
    """
    model, observed = fit._draws.model, fit._draws.model.observations.observed_cases
    fit._draws.rows_with(model.terms)
    seeds = np.random.SeedSequence([control.seed, 9]).generate_state(len(held_out), np.uint64).tolist()
    each = (
        control if control.executor is None else replace(control, executor=None, n_threads=1, verbose=False)
    )
    results = list(
        (map if control.executor is None else control.executor.map)(
            partial(_refit, model, fit._draws.columns),
            [observed[own] for own in held_out],
            [replace(each, seed=seed) for seed in seeds],
        )
    )
    if problems := [problem for _, _, own in results for problem in own]:
        warn_caller(
            f"{len(problems)} of {len(results)} refits may be unsound. {problems[0]}", ConvergenceWarning
        )
    return np.concatenate([scores for scores, _, _ in results]), min(count for _, count, _ in results)


def _refit(model: Model, columns: Columns, cases: Ints, control: Control) -> tuple[Floats, int, list[str]]:
    """The scores of these cases without them, the number of draws, and what is wrong with those."""
    seen = model.observations
    hidden = np.isin(seen.case_of_row, cases)
    y, upper = (None if own is None else np.where(hidden, np.nan, own) for own in (seen.y, seen.upper))
    without = Model(model.likelihood, replace(seen, y=y, upper=upper), model.predictors, model.moves)  # type: ignore[arg-type]
    try:
        draws, problems = MixedSampler(without, columns).sample_quietly(control)
    except Interrupted:
        raise KeyboardInterrupt from None

    def log_sums(block: Block) -> tuple[Floats, int]:
        values = np.ascontiguousarray(block.log_likelihood().T)
        return log_mean_exp(values) + np.log(len(block.own)), len(block.own)

    total, count = np.full(len(cases), -np.inf), 0
    for own, n_draws in map_blocks(
        log_sums, replace(draws, model=model), np.flatnonzero(hidden), None, 0, control.n_threads
    ):
        total, count = np.logaddexp(total, own), count + n_draws
    return total - np.log(count), count, problems
