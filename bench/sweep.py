"""The cost of an effective draw on ordinary models, each fitted by `glmm` at its defaults.

    python bench/sweep.py [--seed N] [WORD ...]

Families, terms and sizes are crossed, so that each family meets several terms and each term several
families. Words choose the models whose names contain them all. The cost is CPU time over the least ESS in
`summary()`, for each row and latent value.
"""

import argparse
import time
import warnings
from itertools import product

import numpy as np
import pandas as pd
from scipy import signal, special

import gibbous

SIZES = (300, 1500, 6000)
#: The arguments of glmm, and a response given the predictor.
FAMILIES = {
    "binary": ({"family": "binomial"}, lambda eta, rng: rng.binomial(1, special.expit(eta - 0.5))),
    "binomial": (
        {"family": "binomial", "trials": "trials"},
        lambda eta, rng: rng.binomial(20, special.expit(eta - 1)),
    ),
    "probit": ({"family": "binomial", "link": "probit"}, lambda eta, rng: rng.binomial(1, special.ndtr(eta))),
    "poisson": ({"family": "poisson"}, lambda eta, rng: rng.poisson(np.exp(eta + 1))),
    "neg_binomial": (
        {"family": "neg_binomial_2"},
        lambda eta, rng: rng.poisson(rng.gamma(3, np.exp(eta + 0.5))),
    ),
    "beta_binomial": (
        {"family": "beta_binomial", "trials": "trials"},
        lambda eta, rng: rng.binomial(20, rng.beta(10 * special.expit(eta), 10 * special.expit(-eta))),
    ),
    "inflated": (
        {"family": "poisson", "zero_inflation": "~ x"},
        lambda eta, rng: rng.poisson(np.exp(eta + 1)) * rng.binomial(1, 0.7, len(eta)),
    ),
    "gaussian": ({"family": "gaussian"}, lambda eta, rng: 50 + 10 * rng.normal(eta)),
    "hurdle_gamma": (
        {"family": "gamma", "hurdle": "~ x"},
        lambda eta, rng: rng.gamma(2, np.exp(eta)) * rng.binomial(1, 0.6, len(eta)),
    ),
    "lognormal": ({"family": "lognormal"}, lambda eta, rng: rng.lognormal(eta, 0.7)),
    "ordinal": (
        {"family": "ordinal"},
        lambda eta, rng: pd.cut(
            rng.logistic(eta), [-np.inf, -1.5, -0.5, 0.5, 1.5, np.inf], labels=list("abcde")
        ),
    ),
    "categorical": (
        {"family": "categorical"},
        lambda eta, rng: np.array(list("abc"))[
            (np.outer(eta, [0, 1, -0.7]) + rng.gumbel(size=(len(eta), 3))).argmax(1)
        ],
    ),
}
#: The terms, and the column of `simulate` that holds their true share of the predictor.
TERMS = {
    "fixed": ("C(kind) + east + north", "by_kind"),
    "intercept": ("(1 | g)", "by_g"),
    "pairs": ("(1 | pair)", "by_pair"),
    "nested": ("(1 | h/g)", "by_g_and_h"),
    "crossed": ("(1 | g) + (1 | kind)", "by_g_and_kind"),
    "slopes": ("(1 + x | g)", "by_slopes"),
    "bym2": ("bym2(area, graph=W)", "by_area"),
    "leroux": ("leroux(area, graph=W)", "by_area"),
    "ar1": ("ar1(t)", "by_t"),
    "rw2": ("rw2(t)", "by_t"),
    "gp": ("gp(east, north)", "by_area"),
    "smooth": ("s(east)", "by_east"),
    "space_time": ("icar(area, graph=W) + rw1(year) + icar(area, graph=W):rw1(year)", "by_area_and_year"),
}


def simulate(n, rng):
    """A table of covariates and true effects, and the graph of its areas, which lie on a square."""
    side, n_groups, n_times = int(np.sqrt(n / 8)), n // 15, n // 5
    d = pd.DataFrame({"x": rng.normal(size=n), "trials": 20, "pair": np.arange(n) // 2})
    for name, levels in {"g": n_groups, "kind": 12, "area": side**2, "t": n_times, "year": 6}.items():
        d[name] = rng.permutation(n) % levels
    d["h"], d["east"], d["north"] = d.g // 4, d.area % side / side, d.area // side / side

    def effect(column, sd):
        return rng.normal(0, sd, d[column].max() + 1)[d[column]]

    d["by_kind"], d["by_g"], d["by_pair"] = effect("kind", 0.4), effect("g", 0.6), effect("pair", 0.7)
    d["by_g_and_h"], d["by_g_and_kind"] = d.by_g + effect("h", 0.5), d.by_g + d.by_kind
    d["by_slopes"] = d.by_g + (0.3 * d.by_g + effect("g", 0.3)) * d.x
    d["by_east"] = 0.7 * np.sin(6 * d.east)
    d["by_area"] = d.by_east * np.cos(4 * d.north) + effect("area", 0.2)
    d["by_t"] = signal.lfilter([1], [1, -0.9], rng.normal(0, 0.25, n_times))[d.t]
    d["by_area_and_year"] = d.by_area + effect("year", 0.2) + 0.2 * (d.year - 2.5) * (d.north - 0.5)
    cells = np.arange(side**2).reshape(side, side)
    ends = [np.r_[cells[1:].ravel(), cells[:, 1:].ravel()], np.r_[cells[:-1].ravel(), cells[:, :-1].ravel()]]
    return d, gibbous.Graph.from_edges(pd.DataFrame(dict(zip("ab", ends, strict=True))), ids=range(side**2))


def models(seed):
    """Two in five of the pairs of a family and a term."""
    for (i, family), (j, term) in product(enumerate(FAMILIES), enumerate(TERMS)):
        if (2 * i + j + seed) % 5 < 2:
            yield family, term, SIZES[(i + j + seed) % len(SIZES)]


def measure(family, term, n, seed):
    rng = np.random.default_rng([seed, *f"{family} {term}".encode()])
    (options, respond), (formula, truth), (d, graph) = FAMILIES[family], TERMS[term], simulate(n, rng)
    d["y"] = respond((0.4 * d.x + d[truth]).to_numpy(), rng)
    with warnings.catch_warnings(record=True, action="always") as heard:
        start = time.process_time()
        fit = gibbous.glmm(f"y ~ x + {formula}", d, scope={"W": graph}, seed=seed, n_threads=1, **options)
        seconds = time.process_time() - start
    ess = fit.summary()[["ess_bulk", "ess_tail"]].min(axis=1)
    return {
        "seconds": seconds,
        "draws": len(fit.draws),
        "sweeps": fit.warmup_report()["sweeps"].max(),
        "ns": 1e9 * seconds / ess.min() / (n + len(fit.param_names)),
        "slowest": ess.idxmin(),
        "warns": any(w.category is gibbous.ConvergenceWarning for w in heard),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("words", nargs="*")
    arguments, results = parser.parse_args(), {}
    for model in models(arguments.seed):
        name = " ".join(map(str, model))
        if all(word in name for word in arguments.words):
            results[name] = measure(*model, arguments.seed)
    table = pd.DataFrame.from_dict(results, orient="index").sort_values("ns")
    print(table.round(2).to_string())
    median = table["ns"].median()
    print(
        f"{len(table)} models: median {median:.0f} ns, worst {table['ns'].max() / median:.0f} times that, "
        f"{(table['ns'] > 10 * median).sum()} over 10 times, {table['warns'].sum()} warn"
    )


if __name__ == "__main__":
    main()
