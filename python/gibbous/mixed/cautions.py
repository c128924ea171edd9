"""What a user should be warned of after a run."""

from __future__ import annotations

from gibbous.checks import warn_caller
from gibbous.mixed.draws import Draws
from gibbous.sampling.chains import by_chain, evened
from gibbous.sampling.convergence import ConvergenceWarning, Verdict, convergence_problem, judge

_FEWEST_THINNED = 100  # the ESS of fewer draws is mostly noise


def judge_draws(draws: Draws, n_threads: int, enough: float) -> Verdict:
    """Coefficients and hyperparameters are what users report, so none is lost in the crowd of effects."""
    values, names = draws.headline()
    verdict = judge(*evened(values, draws.lengths), names, n_threads, enough)
    if verdict.problem or verdict.ess < enough:
        return verdict
    problem = convergence_problem(*evened(draws.values, draws.lengths), lambda k: draws.names[k], n_threads)
    return verdict._replace(problem=problem or _thinned_problem(draws, n_threads))


def warn_about(draws: Draws) -> None:
    # The check above passes over constant columns, which are all that a lone chain leaves if it is stuck.
    chains = by_chain(draws.values, draws.lengths)
    if chains.shape[1] > 1 and chains.shape[2] and (chains[:, 0] == chains[:, -1]).all():
        warn_caller("The sampler never moved, so these are not posterior draws.", ConvergenceWarning)
    for note in draws.model.likelihood.notes(draws.own()):
        warn_caller(note)


def _thinned_problem(draws: Draws, n_threads: int) -> str | None:
    """Effects that `store` thinned have a low ESS by choice, so only one far below their count fails."""
    chains = draws.thinned_chains()
    n_chains, length, n_columns = chains.shape
    if not n_columns or length < 4 or n_chains * length < _FEWEST_THINNED:
        return None
    values = chains.reshape(n_chains * length, n_columns)

    def name(column: int) -> str:
        return draws.model.column_names()[draws.columns.thinned[column]]

    return convergence_problem(values, n_chains, name, n_threads, enough=len(values) / 10)
