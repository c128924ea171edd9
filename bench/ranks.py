"""Simulation-based calibration (Talts et al. 2018): the rank of a true value among its posterior draws."""

import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy import stats

from gibbous.mixed.draws import Columns
from gibbous.mixed.fit import sample
from gibbous.mixed.model import Model
from gibbous.mixed.rows import Parameters
from gibbous.sampling.control import Control

N_RANKS, N_BINS, LEVEL = 100, 10, 0.01


def linear_predictors(model, draws):
    return [
        sum(term.predictor(draws[:, model.span(term.name)])(slice(None)) for term in predictor.terms)
        for predictor in model.predictors
    ]


def simulate(model, observe, rng):
    """Yields draws from the prior with what `observe` makes of their responses, unless that is None."""
    while True:
        prior = Parameters.prior(model, 500, rng)
        draws = np.hstack([*(values for own in prior.terms for _, values in own), prior.own])
        eta = [np.minimum(own, 600) for own in linear_predictors(model, draws)]
        family, rows = model.likelihood.build(), model.observations.build()
        for draw, y in zip(
            draws, family.simulate(rows, eta, prior.own, int(rng.integers(2**63))), strict=True
        ):
            if (seen := observe(y)) is not None:
                yield draw, seen


def quantities(model, draws, seen):
    """Each term's summaries and its first and last effects, one eta, the likelihood, and its parameters."""
    names, values = model.column_names(), {}
    for term in model.terms:
        span = model.span(term.name)
        for column in [*range(span.start, span.start + len(term.summary_names) + 1), span.stop - 1]:
            values[names[column]] = draws[:, column]
    eta, own = linear_predictors(model, draws), draws[:, model.parameter_span]
    values["eta[1]"] = eta[0][:, 0]
    values["log likelihood"] = model.likelihood.build().log_likelihood(seen.build(), eta, own).sum(axis=1)
    return values | dict(zip(model.likelihood.priors, own.T, strict=True))


def rank_truths(true, fitted, observe, n_replicates, seed, warmup, thin):
    """For each replicate and quantity, how many draws lie below the truth; and the CPU time. Data come from
    the model `true`, and `fitted` is fitted to them. `seed` is any text."""
    start, rng, ranks = time.process_time(), np.random.default_rng(list(seed.encode())), []
    run = {"n_iter": warmup + thin * N_RANKS, "warmup": warmup, "thin": thin, "n_chains": 1, "n_threads": 1}
    warnings.simplefilter("ignore")
    for _, (truth, seen) in zip(range(n_replicates), simulate(true, observe, rng), strict=False):
        model = Model(fitted.likelihood, seen, fitted.predictors)
        fit = sample(model, Control.parse(run | {"seed": rng, "verbose": False}), Columns.choose(model, None))
        named = quantities(true, np.vstack([truth, fit.draws[1:]]), seen)
        values = np.column_stack(list(named.values()))
        below, tied = (values[1:] < values[0]).sum(axis=0), (values[1:] == values[0]).sum(axis=0)
        ranks.append(below + rng.integers(tied + 1))
    return pd.DataFrame(ranks, columns=list(named)), time.process_time() - start


def p_values(ranks):
    """A chi-square test of uniform ranks for each quantity."""
    return ranks.apply(
        lambda column: stats.chisquare(np.bincount(column * N_BINS // N_RANKS, minlength=N_BINS))[1]
    )


def smallest_p(ranks):
    p = p_values(ranks)
    name = p.idxmin().replace("|", "\\|")
    return f"{p.min():.2g} (`{name}`)"


def run_cells(ranks_of, cells, n_jobs):
    """The ranks by cell, which is a row and a column of the table; and the CPU time."""
    results, seconds = {}, 0
    with ProcessPoolExecutor(n_jobs) as pool:
        for cell, (ranks, spent) in zip(cells, pool.map(ranks_of, *zip(*cells, strict=True)), strict=True):
            results[cell] = ranks
            seconds += spent
            print(f"{cell[0]:36} {cell[1]:16} {spent:5.1f} s  smallest p {smallest_p(ranks)}", flush=True)
    return results, seconds


def judge(results, is_control):
    """A paragraph, and whether the models pass and the controls fail."""
    tests = {cell: p_values(ranks) for cell, ranks in results.items()}
    real = np.concatenate([p for cell, p in tests.items() if not is_control(cell)])
    bound = LEVEL / len(real)
    caught = [p.min() < bound for cell, p in tests.items() if is_control(cell)]
    verdict = (
        f"**{(real < bound).sum()} of {len(real)} quantities fail**, at a level of {LEVEL} for all of them "
        f"together (p below\n{bound:.1e}). {(real < 0.01).sum()} have p below 0.01, where chance would give "
        f"about {0.01 * len(real):.0f}. The control fails\nin {sum(caught)} of its {len(caught)} cells."
    )
    return verdict, real.min() >= bound and all(caught)


def table_of(results, title):
    names, columns = (list(dict.fromkeys(own)) for own in zip(*results, strict=True))
    rows = [[title, *columns], ["---"] * (1 + len(columns))]
    rows += [[name, *(smallest_p(results[name, column]) for column in columns)] for name in names]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
