"""How well the default priors recover a share that is not seen directly, from data that say little of it.

    python bench/hidden_probabilities.py

Each setting is fitted with the default prior, and with one whose intercepts are N(0, 5^2).
"""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

import gibbous

N_TABLES, RUN = 100, {"n_iter": 1300, "warmup": 300, "n_chains": 1}
WIDE = gibbous.prior_normal(0, 5)


def occupied_share(rng, wide, share, n_sites, n_visits, detection):
    site = np.repeat(np.arange(n_sites), n_visits)
    data = {"site": site, "y": (rng.random(n_sites) < share)[site] & (rng.random(len(site)) < detection)}
    priors = dict.fromkeys(["Intercept", "detection.Intercept"], WIDE) if wide else None
    fit = gibbous.occupancy("y ~ 1", data, detection="~ 1", site="site", priors=priors, seed=rng, **RUN)
    return expit(fit["Intercept"])


def structural_zeros(rng, wide, share, n_rows, mean):
    data = {"y": (rng.random(n_rows) >= share) * rng.poisson(mean * rng.gamma(2, 0.5, n_rows))}
    priors = {"zero.Intercept": WIDE} if wide else None
    fit = gibbous.glmm("y ~ 1", data, "neg_binomial_2", zero_inflation="~ 1", priors=priors, seed=rng, **RUN)
    return expit(fit["zero.Intercept"])


SETTINGS = [
    *(
        (occupied_share, *own)
        for own in [(0.2, 80, 3, 0.2), (0.5, 50, 2, 0.3), (0.75, 40, 4, 0.2), (0.95, 60, 3, 0.5)]
    ),
    *((structural_zeros, *own) for own in [(0.05, 200, 3), (0.3, 100, 2), (0.6, 150, 1.5)]),
]


def main():
    warnings.simplefilter("ignore")
    rows = {}
    for draw, share, *sizes in SETTINGS:
        for wide in (False, True):
            draws = np.array(
                [draw(rng, wide, share, *sizes) for rng in map(np.random.default_rng, range(N_TABLES))]
            )
            errors, (lower, upper) = draws.mean(axis=1) - share, np.quantile(draws, [0.05, 0.95], axis=1)
            key = draw.__name__, str((share, *sizes)), "wide" if wide else "default"
            rows[key] = errors.mean(), np.sqrt(np.mean(errors**2)), np.mean((lower < share) & (share < upper))
    print(pd.DataFrame(rows, index=["bias", "rmse", "in 90% interval"]).T.round(2).to_string())


if __name__ == "__main__":
    main()
