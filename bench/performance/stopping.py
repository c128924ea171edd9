"""What stopping at an ESS does to the answer, and to the search for a second mode."""

import numpy as np
from sweep import FAMILIES, TERMS, simulate

import gibbous

from .store import Job, Record

N_FITS = 200
STATISTICS = ["mean", "sd", "lower", "upper"]
#: The family and the term, in bench/sweep.py.
MODELS = {
    "0/1, random intercept": ("binary", "intercept"),
    "Poisson, BYM2": ("poisson", "bym2"),
    "negative binomial, AR1": ("neg_binomial", "ar1"),
}
#: One group's count decides whether sigma is near 0 or near 1. By quadrature the upper mode holds under 1e-5
#: of the mass at counts up to 52, 0.3 at 55, and all but 1e-8 from 60. A fit's share must be in these bounds.
UPPER_MODE = {45: (0, 0.01), 52: (0, 0.01), 55: (0.01, 0.99), 60: (0.99, 1), 80: (0.99, 1)}
JOBS = [Job("stopping", name) for name in (*MODELS, "modes")]


def bias(family: str, term: str) -> Record:
    """Runs of a set length, as long on average, show how much of the bias any short run has."""
    rng = np.random.default_rng(1)
    (options, respond), (formula, truth), (d, graph) = FAMILIES[family], TERMS[term], simulate(200, rng)
    d["y"] = respond((0.4 * d.x + d[truth]).to_numpy(), rng)

    def fit(**control):
        return gibbous.glmm(f"y ~ x + {formula}", d, scope={"W": graph}, n_threads=1, **options, **control)

    def worst(fits):
        errors = np.array([(f.summary()[STATISTICS] - exact).div(exact["sd"], axis=0) for f in fits])
        return {"bias": np.abs(errors.mean(axis=0)).max(), "error": errors.std(axis=0).max()}

    exact = fit(n_iter=51_000, seed=0).summary()[STATISTICS]
    stopped = [fit(ess=400, seed=seed) for seed in range(1, N_FITS + 1)]
    length = round(np.mean([len(f.draws) for f in stopped]) / 4)
    fixed = [fit(n_iter=300 + length, warmup=300, seed=seed) for seed in range(1, N_FITS + 1)]
    return {"stopped": worst(stopped), "fixed": worst(fixed)}


def missed_modes(**control: int) -> int:
    """Of 100 fits."""
    missed, priors = 0, {"g": gibbous.prior_half_cauchy(2.5)}
    for count, (low, high) in UPPER_MODE.items():
        d = {"y": [10**6] * 25 + [count], "e": [1e6] * 25 + [1], "g": range(26)}
        for seed in range(20):
            fit = gibbous.glmm(
                "y ~ (1 | g) + offset(log(e))", d, "poisson", priors=priors, seed=seed, **control
            )
            missed += not low <= np.mean(fit["g.sigma"] > 0.05) <= high
    return missed


def measure(name: str, _sampler: str) -> Record:
    if name in MODELS:
        return bias(*MODELS[name])
    return {"stopped": missed_modes(ess=400), "fixed": missed_modes(n_iter=600)}
