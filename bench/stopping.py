"""What stopping at an ESS does to the answer, and to the search for a second mode.

    python bench/stopping.py

Bias: the mean error of many `ess=400` fits against one very long fit, in posterior standard deviations, for
the worst of the mean, the sd and the ends of the 95% interval of any row of `summary()`. Runs of a set
length, as long on average, show how much of that any short run has.
"""

import warnings

import numpy as np
from sweep import FAMILIES, TERMS, simulate

import gibbous

N_FITS = 200
STATISTICS = ["mean", "sd", "lower", "upper"]


def bias(family, term):
    rng = np.random.default_rng(1)
    (options, respond), (formula, truth), (d, graph) = FAMILIES[family], TERMS[term], simulate(200, rng)
    d["y"] = respond((0.4 * d.x + d[truth]).to_numpy(), rng)

    def fit(**control):
        return gibbous.glmm(f"y ~ x + {formula}", d, scope={"W": graph}, n_threads=1, **options, **control)

    def worst(fits):
        errors = np.array([(f.summary()[STATISTICS] - exact).div(exact["sd"], axis=0) for f in fits])
        return (
            f"{np.abs(errors.mean(axis=0)).max():.3f} (one fit's error up to {errors.std(axis=0).max():.2f})"
        )

    exact = fit(n_iter=51_000, seed=0).summary()[STATISTICS]
    stopped = [fit(ess=400, seed=seed) for seed in range(1, N_FITS + 1)]
    length = round(np.mean([len(f.draws) for f in stopped]) / 4)
    fixed = [fit(n_iter=300 + length, warmup=300, seed=seed) for seed in range(1, N_FITS + 1)]
    print(f"{family} {term}: stopped {worst(stopped)}; set length {worst(fixed)}", flush=True)


def missed_modes(**control):
    """One group's count decides whether sigma is near 0 or near 1. By quadrature the upper mode holds under
    1e-5 of the mass at counts up to 52, 0.3 at 55, and all but 1e-8 from 60."""
    missed = 0
    for count, (low, high) in {
        45: (0, 0.01),
        52: (0, 0.01),
        55: (0.01, 0.99),
        60: (0.99, 1),
        80: (0.99, 1),
    }.items():
        d = {"y": [10**6] * 25 + [count], "e": [1e6] * 25 + [1], "g": range(26)}
        for seed in range(20):
            fit = gibbous.glmm(
                "y ~ (1 | g) + offset(log(e))",
                d,
                "poisson",
                priors={"g": gibbous.prior_half_cauchy(2.5)},
                seed=seed,
                **control,
            )
            missed += not low <= np.mean(fit["g.sigma"] > 0.05) <= high
    return missed


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for model in [("binary", "intercept"), ("poisson", "bym2"), ("neg_binomial", "ar1")]:
        bias(*model)
    shared, apart = missed_modes(ess=400), missed_modes(n_iter=600)
    print(f"Of 100 fits, the modes are wrong in {shared} with a shared search, and in {apart} without")
