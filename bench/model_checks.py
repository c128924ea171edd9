"""How often each of `Fit.check`'s checks fails: on right models (its level), and on the fault that it is for.

usage: model_checks.py [level | power] [TABLES]      prints Markdown; by default 100 tables of each kind

A table has 36 areas on a lattice, at 8 times; a map has 144 areas at one time, and a series 288 times.
"""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
from measuring import markdown
from scipy.special import expit

import gibbous

ALPHAS = (0.01, 0.05)


@cache
def lattice(side):
    """The graph, its cells, and a root of the covariance of a smooth field with variance 1."""
    cells = np.array([(east, north) for east in range(side) for north in range(side)])
    distances = np.linalg.norm(cells[:, None] - cells, axis=2)
    return (
        gibbous.Graph(1.0 * (distances == 1), ids=range(side**2)),
        cells,
        np.linalg.cholesky(np.exp(-distances / 3)),
    )


def table(rng, side=6, n_times=8):
    """Rows with a covariate, and with unit-variance effects of each kind for the cases to pick from."""
    _, cells, root = lattice(side)
    area, time = np.divmod(np.arange(side**2 * n_times), n_times)
    lags = np.abs(np.subtract.outer(range(n_times), range(n_times)))
    in_time, shape = np.linalg.cholesky(0.7**lags), (side**2, n_times)
    columns = {
        "x": rng.normal(size=len(area)),
        "noise": rng.normal(size=len(area)),
        "group": rng.normal(size=side**2)[area],
        "field": (root @ rng.normal(size=side**2))[area],
        "trend": (in_time @ rng.normal(size=n_times))[time],
        "fields": (root @ rng.normal(size=shape)).ravel(),
        "trends": (rng.normal(size=shape) @ in_time.T).ravel(),
    }
    return pd.DataFrame(columns).assign(area=area, time=time, east=cells[area, 0], north=cells[area, 1], n=10)


def poisson(rng, d, more=0.0):
    return rng.poisson(np.exp(1 + 0.4 * d.x + more))


def mixed(rng, d, size):
    return poisson(rng, d, np.log(rng.gamma(size, 1 / size, len(d))))


def suppressed(rng, d):
    y = poisson(rng, d)
    d["high"] = np.where((y > 0) & (y < 4), 3, y)
    return np.where((y > 0) & (y < 4), 1, y)


def visits(rng, d):
    return (rng.random(d.area.max() + 1) < 0.6)[d.area] & (rng.random(len(d)) < expit(0.5 * d.x - 0.5))


def with_outlier(rng, d):
    return poisson(rng, d) + 12 * (d.index == 0)


MAP, SERIES = {"side": 12, "n_times": 1}, {"side": 1, "n_times": 288}
#: The response, the formula, glmm's other arguments, and the table's shape.
RIGHT = {
    "Poisson": (poisson, "y ~ x", {"family": "poisson"}, {}),
    "Poisson, groups": (
        lambda r, d: poisson(r, d, 0.4 * d.group),
        "y ~ x + (1 | area)",
        {"family": "poisson"},
        {},
    ),
    "disease map": (
        lambda r, d: poisson(r, d, 1 + 0.3 * d.field + 0.1 * d.group),
        "y ~ x + bym2(area, graph=W)",
        {"family": "poisson"},
        MAP,
    ),
    "AR1 series": (
        lambda r, d: poisson(r, d, 0.4 * d.trend),
        "y ~ x + ar1(time)",
        {"family": "poisson"},
        SERIES,
    ),
    "inflated negative binomial": (
        lambda r, d: mixed(r, d, 4) * (r.random(len(d)) > 0.2),
        "y ~ x",
        {"family": "neg_binomial_2", "zero_inflation": "~ 1"},
        {},
    ),
    "0/1, groups": (lambda r, d: r.random(len(d)) < expit(d.x + d.group), "y ~ x + (1 | area)", {}, {}),
    "Gaussian": (lambda r, d: d.x + d.noise, "y ~ x", {"family": "gaussian"}, {}),
    "ordinal": (
        lambda r, d: np.digitize(d.x + r.logistic(size=len(d)), [-1, 1]),
        "y ~ x",
        {"family": "ordinal"},
        {},
    ),
    "suppressed counts": (suppressed, "interval(y, high) ~ x", {"family": "poisson"}, {}),
    "occupancy": (visits, "y ~ 1", {"detection": "~ x", "site": "area"}, {}),
}
COUNTS = {"family": "poisson"}
#: The same, after the check that should fail.
WRONG = {
    "negative-binomial counts of size 6": ("dispersion", lambda r, d: mixed(r, d, 6), "y ~ x", COUNTS, {}),
    "shares with a logit-normal sd of 0.5": (
        "dispersion",
        lambda r, d: r.binomial(10, expit(0.4 * d.x + 0.5 * d.noise)),
        "y ~ x",
        {"trials": "n"},
        {},
    ),
    "10% of extra zeros": (
        "zeros",
        lambda r, d: poisson(r, d) * (r.random(len(d)) > 0.1),
        "y ~ x",
        COUNTS,
        {},
    ),
    "one count too high by 12": ("outliers", with_outlier, "y ~ x", COUNTS, {}),
    "a missing -0.2 x²": ("pattern", lambda r, d: poisson(r, d, 0.2 - 0.2 * d.x**2), "y ~ x", COUNTS, {}),
    "0/1, a missing 0.8 x²": (
        "pattern",
        lambda r, d: r.random(len(d)) < expit(0.8 * d.x**2 - 1),
        "y ~ x",
        {},
        {},
    ),
    "an sd of exp(0.4 x)": (
        "spread",
        lambda r, d: d.noise * np.exp(0.4 * d.x),
        "y ~ x",
        {"family": "gaussian"},
        {},
    ),
    "a field of sd 0.4, on a map": (
        "space",
        lambda r, d: poisson(r, d, 1 + 0.4 * d.field),
        "y ~ x",
        COUNTS,
        MAP,
    ),
    "the same, fitted with `(1 \\| area)`": (
        "space",
        lambda r, d: poisson(r, d, 1 + 0.4 * d.field),
        "y ~ x + (1 | area)",
        COUNTS,
        MAP,
    ),
    "a new field at each time": (
        "space at each time",
        lambda r, d: poisson(r, d, 0.4 * d.fields),
        "y ~ x",
        COUNTS,
        {},
    ),
    "AR1 of sd 0.4 and rho 0.7, in a series": (
        "time",
        lambda r, d: poisson(r, d, 0.4 * d.trend),
        "y ~ x",
        COUNTS,
        SERIES,
    ),
    "the same in each area": (
        "time in each series",
        lambda r, d: poisson(r, d, 0.4 * d.trends),
        "y ~ x",
        COUNTS,
        {},
    ),
}


def p_values(name, seed):
    respond, formula, options, shape = RIGHT[name] if name in RIGHT else WRONG[name][1:]
    rng = np.random.default_rng(seed)
    data, graph = table(rng, **shape), lattice(shape.get("side", 6))[0]
    data["y"] = respond(rng, data)
    entry = gibbous.occupancy if "site" in options else gibbous.glmm
    with warnings.catch_warnings(action="ignore"):
        run = {"n_iter": 700, "warmup": 200, "n_chains": 1, "n_threads": 1, "seed": seed}
        fit = entry(formula, data, scope={"W": graph}, **options, **run)
    return (
        fit.check(graph=graph, area="area", time="time")
        .table["p_value"]
        .rename(lambda check: check.split(":")[0])
    )


def rates(names, n_tables):
    """For each case, the percentage of tables that fail each check at each of ALPHAS."""
    with ProcessPoolExecutor() as pool:
        for name in names:
            found = pd.DataFrame(pool.map(p_values, [name] * n_tables, range(n_tables), chunksize=5))
            yield (
                name,
                {
                    check: [100 * (own.dropna() <= alpha).mean() for alpha in ALPHAS]
                    for check, own in found.items()
                },
            )


def main(study="level", n_tables=100):
    if study == "power":
        lines = [
            [WRONG[name][0], name, *(f"{rate:.0f}" for rate in found[WRONG[name][0]])]
            for name, found in rates(WRONG, int(n_tables))
        ]
        return markdown(["Check", "Fault", *(f"% found at {alpha}" for alpha in ALPHAS)], lines)
    checks = list(dict.fromkeys(case[0] for case in WRONG.values()))
    lines = [
        [name, *("{:.0f} / {:.0f}".format(*found[check]) if check in found else "" for check in checks)]
        for name, found in rates(RIGHT, int(n_tables))
    ]
    return markdown(["Right model", *checks], lines)


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
