"""Simulation-based calibration (Talts et al. 2018) of every term.

    python bench/calibration.py [--replicates 500] [--jobs 1] [--output docs] [MODEL ...]

Writes calibration.md and calibration.png, and exits with 1 if a model fails or the control passes.
"""

import argparse
import platform
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from ranks import N_BINS, N_RANKS, judge, rank_truths, run_cells, table_of
from scipy import stats

import gibbous
from gibbous import terms

FAMILIES = ("binomial", "neg_binomial_2", "poisson")
N_ROWS, LARGEST_COUNT = 24, 5000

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


def model_of(name, family, own):
    fixed, n_rows = (LARGE_FIXED, N_LARGE) if name == LARGE else (FIXED, N_ROWS)
    trials = np.resize([1.0, 5, 20], n_rows) if family == "binomial" else None
    return gibbous.PolyaGammaGibbs(family, None, [fixed, *own], y=np.zeros(n_rows), trials=trials)._model


def ranks_of(name, family, n_replicates):
    true = model_of(name, family, MODELS[name])
    fitted = model_of(name, family, WRONG_MODEL) if name == CONTROL else true

    def observe(y):
        is_usable = 0 < y.max() <= LARGEST_COUNT and not np.array_equal(y, true.observations.trials)
        return replace(true.observations, y=y) if is_usable else None

    return rank_truths(true, fitted, observe, n_replicates, f"{name} {family}", warmup=1000, thin=10)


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
for three families with every term. `python bench/calibration.py` writes it.
[The other families](family-calibration.md) have a page of their own.

{verdict}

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
    verdict, passed = judge(results, lambda cell: cell[0] == CONTROL)
    page = PAGE.format(
        verdict=verdict,
        n_replicates=len(next(iter(results.values()))),
        n_rows=N_ROWS,
        n_large=N_LARGE,
        largest=LARGEST_COUNT,
        n_bins=N_BINS,
        minutes=seconds / 60,
        machine=f"{platform.machine()} with {gibbous._core.instruction_set}",
        table=table_of(results, "Term"),
    )
    path.write_text(page, encoding="utf-8")
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[name for name in MODELS if name != CONTROL])
    parser.add_argument("--replicates", type=int, default=500)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent.parent / "docs")
    options = parser.parse_args()
    cells = [(name, family) for family in FAMILIES for name in [*options.models, CONTROL]]
    results, seconds = run_cells(partial(ranks_of, n_replicates=options.replicates), cells, options.jobs)
    plot(results, options.output / "calibration.png")
    return int(not write_page(results, seconds, options.output / "calibration.md"))


if __name__ == "__main__":
    sys.exit(main())
