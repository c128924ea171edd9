"""Held-out log predictive density of the partition term, against a random intercept with the same covariates.

Needs statsmodels, for a data set that it ships.
"""

import warnings

import numpy as np
import pandas as pd
from measuring import markdown
from scipy import special
from statsmodels import datasets

import gibbous

CONTROL = {"n_iter": 800, "warmup": 300, "n_chains": 2, "seed": 1}
MODELS = {
    "random intercept": "y ~ {fixed} + (1 | unit)",
    "partition": "y ~ partition(unit, covariates=columns, graph=graph)",
    "partition + slopes": "y ~ {fixed} + partition(unit, covariates=columns, graph=graph)",
    "all three": "y ~ {fixed} + partition(unit, covariates=columns, graph=graph) + (1 | unit)",
}


def simulated(subgroups, n_units=150):
    """Two rows for each unit. Its log odds are one of four subgroups', or linear with normal noise."""
    rng = np.random.default_rng(int(subgroups))
    group = rng.integers(4, size=n_units)
    if subgroups:
        x = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])[group] + 0.5 * rng.normal(size=(n_units, 2))
        effect = np.array([-2, -0.5, -1, -2.5])[group]
    else:
        x = rng.normal(size=(n_units, 2))
        effect = -1.5 + x @ [0.5, -0.3] + 0.5 * rng.normal(size=n_units)
    units = pd.DataFrame({"unit": range(n_units), "x1": x[:, 0], "x2": x[:, 1], "n": 25})
    first, second = (units.assign(y=rng.binomial(25, special.expit(effect))) for _ in range(2))
    return first, second, ["x1", "x2"], None


def sids():
    counties = gibbous.datasets.nc_sids()
    units = pd.DataFrame({"unit": counties.county, "nonwhite": counties.nonwhite_births / counties.births})
    first, second = (
        units.assign(y=counties.deaths, n=counties.births),
        units.assign(y=counties.deaths79, n=counties.births79),
    )
    return first, second, ["nonwhite"], gibbous.Graph.from_edges(gibbous.datasets.nc_sids_edges())


def schools():
    """Pupils above the national median in mathematics, in 303 Californian districts."""
    table = datasets.star98.load_pandas().data
    columns = ["LOWINC", "PERASIAN", "PERBLACK", "PERHISP"]
    return (
        table[columns].assign(unit=table.index, y=table.NABOVE, n=table.NABOVE + table.NBELOW),
        None,
        columns,
        None,
    )


def scores(formula, first, second, columns, graph):
    """By row: for units held out in five folds, and for the fitted units' second rows if there are any."""

    def fit(rows):
        scope = {"columns": columns, "graph": graph}
        return gibbous.glmm(
            formula.format(fixed=" + ".join(columns)), rows, trials="n", scope=scope, **CONTROL
        )

    fold = np.arange(len(first)) % 5
    found = {
        "new units": pd.concat(
            [fit(first[fold != k]).log_predictive_density(first[fold == k]) for k in range(5)]
        )
    }
    return found if second is None else found | {"new rows": fit(first).log_predictive_density(second)}


def main():
    cases = {
        "subgroups": simulated(True),
        "no subgroups": simulated(False),
        "nc_sids": sids(),
        "star98": schools(),
    }
    lines = []
    for name, case in cases.items():
        baseline, *others = (scores(formula, *case) for formula in MODELS.values())
        for kind, reference in baseline.items():
            gains = [other[kind] - reference for other in others]
            cells = [f"{gain.sum():+.0f} ± {gain.std() * len(gain) ** 0.5:.0f}" for gain in gains]
            lines.append([name, kind, f"{reference.sum():.0f}", *cells])
    print(markdown(["Data", "Held out", *MODELS], lines))


if __name__ == "__main__":
    warnings.simplefilter("ignore", gibbous.ConvergenceWarning)
    main()
