"""Simulation-based calibration of each family, link and wrapper, with a random intercept and with a field.

    python bench/family_calibration.py [--replicates 300] [--jobs 1] [--output docs] [LIKELIHOOD ...]

Writes family-calibration.md, and exits with 1 if a model fails or the control passes.
"""

import argparse
import platform
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from calibration import GRAPH, LARGEST_COUNT
from ranks import judge, rank_truths, run_cells, table_of

import gibbous
from gibbous import default_priors, terms
from gibbous.families import Likelihood, Observations, Scale
from gibbous.mixed.model import LinearPredictor, Model, with_family_priors

N_ROWS, N_SITES, WARMUP, THIN = 48, 16, 300, 8
SITE = np.arange(N_ROWS) % N_SITES
X = pd.DataFrame({"Intercept": 1.0, "x": np.random.default_rng(0).normal(2, 1, N_SITES)[SITE]})
SCALE, DISPERSION_SCALE = Scale(0, 0.4, 4), Scale(0.5, 0.15, 4)
TERMS = {
    "random intercept": lambda prefix: terms.RandomIntercept(SITE % 8, name=f"{prefix}group"),
    "BYM2 field": lambda prefix: terms.BYM2(SITE % 8, GRAPH, name=f"{prefix}bym2"),
}
CONTROL = "control"
#: A family, and then its link and what wraps it.
LIKELIHOODS = [
    *("binomial probit", "binomial cloglog", "beta_binomial", "ordinal", "categorical"),
    *("gaussian", "lognormal", "gamma", "occupancy"),
    *("poisson zero_inflation", "neg_binomial_2 zero_inflation", "poisson hurdle", "gamma hurdle"),
    *("neg_binomial_2 dispersion", "gaussian dispersion", "poisson censored", "lognormal censored"),
    "poisson weights",
]


def model_of(text, term):
    family, *words = text.split()
    link = next((word for word in words if word in ("probit", "cloglog")), None)
    categories = pd.RangeIndex(3) if family in ("ordinal", "categorical") else None
    wrappers = {word: True for word in words if word not in (link, "weights")}
    likelihood, predictors = Likelihood.of(family, link, categories, **wrappers), []
    for part in likelihood.parts:
        columns = X[["x"]] if likelihood.family.has_cuts else X
        with default_priors.for_predictor(*(DISPERSION_SCALE if part.name == "dispersion" else SCALE)):
            fixed = terms.FixedEffects(
                columns.add_prefix(part.prefix), name=f"{part.prefix}beta", beside_cuts=columns is not X
            )
            predictors.append(LinearPredictor(None, [fixed, TERMS[term](part.prefix)]))
    rows = Observations(
        np.zeros(N_ROWS),
        np.resize([1.0, 5, 20], N_ROWS) if family.endswith("binomial") else None,
        weights=np.repeat([0.25, 0.25, 0.5], N_SITES) if "weights" in words else None,
        units=SITE if family == "occupancy" else None,
    )
    return Model(with_family_priors(likelihood, {}, Scale(0, 1, 2), predictors[0]), rows, predictors)


def observe(model, y):
    """A site's weighted rows, whose weights add up to 1, all get one response. Censored counts from 1 to 4
    are known only as that, and censored measurements above 2 only as above it."""
    rows, is_discrete = model.observations, model.likelihood.is_discrete
    y = y if rows.weights is None else y[SITE]
    if model.likelihood.is_censored:
        low, high = (1, 4) if is_discrete else (2, np.inf)
        hidden = (low <= y) & (y <= high)
        y, rows = np.where(hidden, low, y), replace(rows, upper=np.where(hidden, high, y))
    sizes = np.abs(y[y != 0])
    is_usable = y.min() < y.max() and sizes.min() > 1e-100 and sizes.max() <= LARGEST_COUNT
    return replace(rows, y=y) if is_usable else None


def ranks_of(name, term, n_replicates):
    true = model_of("poisson zero_inflation" if name == CONTROL else name, term)
    fitted = model_of("poisson hurdle", term) if name == CONTROL else true
    return rank_truths(true, fitted, partial(observe, true), n_replicates, f"{name} {term}", WARMUP, THIN)


PAGE = """# Calibration of the families

This page applies [the test of calibration](calibration.md) to the other families, links and wrappers.
`python bench/family_calibration.py` writes it.

{verdict}

## Method

- Each cell has {n_replicates} replicates of {n_rows} rows. Every predictor has an intercept, a covariate and
  the column's term. Occupancy has {n_sites} sites with three visits each.
- The priors have the defaults' forms, but are narrower, so that most responses are informative. They do not
  follow the response's units.
- Censored counts from 1 to 4 are known only as that, and censored measurements above 2 only as above it.
  Weighted rows are three copies of one row, whose weights add up to 1.
- Each fit is one chain with {warmup} iterations of warm-up. The truth is ranked among 99 draws, {thin} apart.
- A replicate is skipped only by a rule on its response: one value in all rows, a value above {largest:,}, or
  one between 0 and 1e-100.
- The control is wrong on purpose: it fits a hurdle to zero-inflated counts.

The run took {minutes:.0f} CPU minutes on {machine}.

## Smallest p-value in each cell

{table}
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("likelihoods", nargs="*", default=LIKELIHOODS)
    parser.add_argument("--replicates", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent.parent / "docs")
    options = parser.parse_args()
    cells = [(name, term) for name in [*options.likelihoods, CONTROL] for term in TERMS]
    results, seconds = run_cells(partial(ranks_of, n_replicates=options.replicates), cells, options.jobs)
    verdict, passed = judge(results, lambda cell: cell[0] == CONTROL)
    page = PAGE.format(
        verdict=verdict,
        n_replicates=options.replicates,
        n_rows=N_ROWS,
        n_sites=N_SITES,
        warmup=WARMUP,
        thin=THIN,
        largest=LARGEST_COUNT,
        minutes=seconds / 60,
        machine=f"{platform.machine()} with {gibbous._core.instruction_set}",
        table=table_of(results, "Likelihood"),
    )
    (options.output / "family-calibration.md").write_text(page, encoding="utf-8")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
