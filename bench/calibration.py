"""Simulation-based calibration (Talts et al. 2018) of every family and term.

    python bench/calibration.py [--replicates 500] [--jobs 1] [--output docs] [MODEL ...]

Writes calibration.md and calibration.png, and exits with 1 if a model fails or the control passes.
"""

import argparse
import platform
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

import gibbous
from gibbous import terms

FAMILIES = ("binomial", "neg_binomial_2", "poisson")
N_ROWS, THIN, N_RANKS, N_BINS = 24, 10, 100, 10
LARGEST_COUNT, LEVEL = 5000, 0.01

_rng = np.random.default_rng(0)
X = pd.DataFrame({"Intercept": 1.0, "x": _rng.normal(2, 1, N_ROWS)})
FIXED = terms.FixedEffects(X)

UNIT = np.arange(N_ROWS) % 8
TIME = np.array([0, 1, 2, 3, 5, 6, 7, 8])[UNIT]
COORDS = _rng.uniform(size=(12, 2))[np.arange(N_ROWS) % 12]
GRAPH = gibbous.Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 0), (3, 4), (4, 8), (5, 6)], ids=range(9))
N_LARGE = 500  # the fewest sites that get an incomplete factor
LARGE_COORDS = np.random.default_rng(1).uniform(size=(N_LARGE, 2))
LARGE_FIXED = terms.FixedEffects(pd.DataFrame({"Intercept": 1.0, "x": LARGE_COORDS[:, 0]}))
CONTROL, LARGE = "control", "large gp"
MODELS = {
    "fixed effects": [],
    "intercept": [terms.RandomIntercept(UNIT)],
    "slopes": [terms.RandomSlopes(UNIT % 4, X[["x"]])],
    "uncorrelated slopes": [terms.RandomSlopes(UNIT % 4, X[["x"]], correlated=False)],
    "icar": [terms.ICAR(UNIT, GRAPH)],
    "bym2": [terms.BYM2(UNIT, GRAPH)],
    "leroux": [terms.Leroux(UNIT, GRAPH)],
    "rsr": [terms.RSR(UNIT, GRAPH, X)],
    "gp": [terms.GP(COORDS)],
    "multiscale gp": terms.multiscale_gp(COORDS),
    LARGE: [terms.GP(LARGE_COORDS)],
    "rw1": [terms.RW1(TIME)],
    "rw2": [terms.RW2(TIME)],
    "seasonal": [terms.Seasonal(TIME, 4)],
    "ar1": [terms.AR1(TIME)],
    "iid": [terms.IID(TIME)],
    "partition": [terms.Partition(UNIT, {"age": _rng.normal(size=8)[UNIT]})],
    CONTROL: [terms.RW1(TIME)],
}
WRONG_MODEL = [terms.RW1(TIME, priors=gibbous.prior_half_cauchy(10))]


def linear_predictor(model, draws):
    return sum(term.predictor(draws[:, model.span(term.name)])(slice(None)) for term in model.terms)


def simulate(model, rng):
    """Yields draws from the prior with their responses, skipping by a rule on the response alone."""
    batch = 500
    while True:
        own = model.likelihood.draw_prior(batch, rng)
        draws = np.hstack([term.draw_prior(batch, rng) for term in model.terms] + [own])
        eta = linear_predictor(model, draws)
        responses = model.likelihood.build().simulate(
            model.observations.build(), [np.minimum(eta, 600)], own, int(rng.integers(2**63))
        )
        for draw, y in zip(draws, responses, strict=True):
            if 0 < y.max() <= LARGEST_COUNT and not np.array_equal(y, model.observations.trials):
                yield draw, y


def quantities(model, draws, y):
    """Each term's summaries and its first and last effects, one eta, the likelihood, and r."""
    names, values = model.column_names(), {}
    for term in model.terms:
        span = model.span(term.name)
        for column in [*range(span.start, span.start + len(term.summary_names) + 1), span.stop - 1]:
            values[names[column]] = draws[:, column]
    eta = linear_predictor(model, draws)
    values["eta[1]"] = eta[:, 0]
    rows, own = replace(model.observations, y=y).build(), draws[:, model.parameter_span]
    values["log likelihood"] = model.likelihood.build().log_likelihood(rows, [eta], own).sum(axis=1)
    return values | dict(zip(model.likelihood.priors, own.T, strict=True))


def ranks_of(name, family, n_replicates):
    """For each replicate and quantity, how many posterior draws lie below the truth; and the CPU time."""
    start = time.process_time()
    rng = np.random.default_rng(list(f"{name} {family}".encode()))
    fixed, n_rows = (LARGE_FIXED, N_LARGE) if name == LARGE else (FIXED, N_ROWS)
    trials = np.resize([1.0, 5, 20], n_rows) if family == "binomial" else None
    model = gibbous.PolyaGammaGibbs(
        family, None, [fixed, *MODELS[name]], y=np.zeros(n_rows), trials=trials
    )._model
    fitted_terms = WRONG_MODEL if name == CONTROL else MODELS[name]
    warnings.simplefilter("ignore")
    ranks = []
    for _, (truth, y) in zip(range(n_replicates), simulate(model, rng), strict=False):
        sampler = gibbous.PolyaGammaGibbs(family, None, [fixed, *fitted_terms], y=y, trials=trials, seed=rng)
        draws = sampler.run(n_chains=1, n_threads=1, thin=THIN, verbose=False).draws[1:]
        named = quantities(model, np.vstack([truth, draws]), y)
        values = np.column_stack(list(named.values()))
        below, tied = (values[1:] < values[0]).sum(axis=0), (values[1:] == values[0]).sum(axis=0)
        ranks.append(below + rng.integers(tied + 1))
    return pd.DataFrame(ranks, columns=list(named)), time.process_time() - start


def p_values(ranks):
    """A chi-square test of uniform ranks for each quantity."""
    return ranks.apply(
        lambda column: stats.chisquare(np.bincount(column * N_BINS // N_RANKS, minlength=N_BINS))[1]
    )


def plot(results, path):
    names = list(dict.fromkeys(name for name, _ in results))
    figure = Figure(figsize=(8, 0.6 + 0.85 * len(names)), layout="constrained")
    axes = figure.subplots(len(names), len(FAMILIES), sharex=True, sharey=True, squeeze=False)
    for (name, family), ranks in results.items():
        ax = axes[names.index(name), FAMILIES.index(family)]
        band = np.array(stats.binom.interval(0.99, len(ranks), 1 / N_BINS)) * N_BINS / len(ranks)
        ax.axhspan(*band, color="0.88", linewidth=0)
        for quantity in ranks:
            counts, edges = np.histogram(ranks[quantity], N_BINS, (0, N_RANKS))
            color = "tab:red" if name == CONTROL else "tab:blue"
            ax.stairs(
                counts * N_BINS / len(ranks), edges, baseline=None, color=color, alpha=0.6, linewidth=0.8
            )
        ax.set(xlim=(0, N_RANKS), ylim=(0, 2.4), yticks=[0, 1, 2])
    for ax, name in zip(axes[:, 0], names, strict=True):
        ax.set_ylabel(name.replace(" ", "\n"), rotation=0, ha="right", va="center")
    for top, bottom, family in zip(axes[0], axes[-1], FAMILIES, strict=True):
        top.set_title(family)
        bottom.set_xlabel("rank of the truth")
    figure.savefig(path, dpi=90)


PAGE = """# Calibration

If a sampler is right, parameters drawn from the prior rank uniformly among the posterior draws that their own
simulated data give (simulation-based calibration). This page tests whole fits in that way, warm-up included,
for every family with every term. `python bench/calibration.py` writes it.

**{n_failed} of {n_tests} quantities fail**, at a level of {level} for all of them together (p below
{bound:.1e}). {n_small} have p below 0.01, where chance would give about {n_expected:.0f}. The control fails
in {n_caught} of its 3 families.

![Rank histograms for each term and family](calibration.png)

Each line is one quantity's rank histogram, relative to uniform. A single bin should lie in the grey band 99%
of the time.

## Method

- Each cell has {n_replicates} replicates of {n_rows} rows, with an intercept, a covariate, the term and the
  default priors of [Priors](priors.md). The graph has two components, an island and an area
  without rows; the times have a gap.
- The large GP has {n_large} rows, each at a site of its own, so it is drawn through an
  [incomplete factor](gaussian-processes.md#large-fields). Its covariate is one of the coordinates.
- Each fit is one chain at the default length and mix of moves. The truth is ranked among 99 of its draws, a
  tenth of those kept.
- A replicate is skipped only by a rule on its response: all zeros, all successes, or a count above
  {largest:,}.
- The quantities are the coefficients, each hyperparameter, a term's first and last effect, the first row's
  eta and the log likelihood. Each gets a chi-square test on {n_bins} bins.
- The control is wrong on purpose: it simulates an RW1 scale from half-Cauchy(1) and fits it with
  half-Cauchy(10).

The run took {minutes:.0f} CPU minutes on {machine}.

## Smallest p-value in each cell

{table}
"""


def write_page(results, seconds, path):
    """Returns whether the models pass and the control fails."""
    tests = {cell: p_values(ranks) for cell, ranks in results.items()}
    real = np.concatenate([p for (name, _), p in tests.items() if name != CONTROL])
    bound = LEVEL / len(real)
    caught = [p.min() < bound for (name, _), p in tests.items() if name == CONTROL]
    rows = [["Term", *FAMILIES], ["---"] * 4]
    for name in dict.fromkeys(name for name, _ in tests):
        rows.append([name, *(f"{tests[name, f].min():.2g} (`{tests[name, f].idxmin()}`)" for f in FAMILIES)])
    page = PAGE.format(
        n_failed=(real < bound).sum(),
        n_tests=len(real),
        level=LEVEL,
        bound=bound,
        n_small=(real < 0.01).sum(),
        n_expected=0.01 * len(real),
        n_caught=sum(caught),
        n_replicates=len(next(iter(results.values()))),
        n_rows=N_ROWS,
        n_large=N_LARGE,
        largest=LARGEST_COUNT,
        n_bins=N_BINS,
        minutes=seconds / 60,
        machine=f"{platform.machine()} with {gibbous._core.instruction_set}",
        table="\n".join(f"| {' | '.join(row)} |" for row in rows),
    )
    path.write_text(page, encoding="utf-8")
    return real.min() >= bound and all(caught)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[name for name in MODELS if name != CONTROL])
    parser.add_argument("--replicates", type=int, default=500)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent.parent / "docs")
    options = parser.parse_args()
    cells = [(name, family) for family in FAMILIES[::-1] for name in [*options.models, CONTROL]]
    results, seconds = {}, 0
    with ProcessPoolExecutor(options.jobs) as pool:
        runs = pool.map(partial(ranks_of, n_replicates=options.replicates), *zip(*cells, strict=True))
        for cell, (ranks, spent) in zip(cells, runs, strict=True):
            results[cell] = ranks
            seconds += spent
            p = p_values(results[cell])
            print(
                f"{cell[0]:20} {cell[1]:15} {spent:5.1f} s  smallest p {p.min():.2g} ({p.idxmin()})",
                flush=True,
            )
    plot(results, options.output / "calibration.png")
    return int(not write_page(results, seconds, options.output / "calibration.md"))


if __name__ == "__main__":
    sys.exit(main())
