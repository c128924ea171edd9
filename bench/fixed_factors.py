"""CPU seconds of a fit with a factor as fixed effects, and as a random intercept."""

import warnings

import numpy as np
from measuring import timed

import gibbous

if __name__ == "__main__":
    warnings.simplefilter("ignore", gibbous.PriorWarning)
    rng = np.random.default_rng(0)
    for n_levels in (50, 316, 5000):
        level = np.repeat(np.arange(n_levels), 10)
        x = rng.normal(size=len(level))
        data = {"g": level, "x": x, "y": rng.poisson(np.exp(1 + x / 2 + rng.normal(size=n_levels)[level]))}
        for formula in ("y ~ x + (1 | g)", "y ~ x + C(g)"):
            fit, seconds = timed(gibbous.glmm, formula, data, "poisson", seed=1, n_iter=2000, n_threads=1)
            ess = fit.diagnostics()["ess_bulk"].min()
            print(f"{n_levels:5} levels  {formula:16} {seconds:6.2f} s, least bulk ESS {ess:.0f}", flush=True)
