"""The cost of space-time products and of graphs with many components, on simulated counts.

python bench/space_time.py sweeps       # a sweep's cost as the periods grow
python bench/space_time.py type4        # Knorr-Held's type IV on 3,000 areas by 20 periods
python bench/space_time.py components   # ICAR beside Leroux, on a graph with 271 components
"""

import sys
import warnings

import numpy as np
import pandas as pd
from measuring import megabytes, timed
from simulated import random_map

import gibbous
from gibbous import terms

TYPE_IV = "y ~ x + offset(log(expected)) + bym2(area, graph=W) + rw1(year) + icar(area, graph=W):rw1(year)"


def draw(term, sigma, rng):
    """Its share of the predictor, drawn from its prior at this scale."""
    draws = term.draw_prior(1, rng)
    return term.predictor(draws)(slice(None))[0] * sigma / draws[0, 0]


def panel(n_areas, n_periods):
    """Populations differ by a factor of about 10, and a cell expects about 20 cases."""
    rng = np.random.default_rng(1)
    W = gibbous.Graph.from_edges(random_map(n_areas, rng))
    area, year = np.divmod(np.arange(n_areas * n_periods), n_periods)
    x, expected = rng.normal(size=len(area)), rng.lognormal(3, 0.6, n_areas)[area] * 1.01**year
    space, trend = terms.ICAR(area, W), terms.RW1(year)
    eta = 0.1 * x + draw(space, 0.4, rng) + rng.normal(0, 0.1, n_areas)[area] + draw(trend, 0.05, rng)
    eta += draw(terms.Product(space, trend), 0.1, rng)
    y = rng.poisson(expected * np.exp(eta))
    return pd.DataFrame({"area": area, "year": year, "x": x, "expected": expected, "y": y}), W


def timed_fit(formula, data, W, **control):
    return timed(gibbous.glmm, formula, data, "poisson", scope={"W": W}, seed=1, **control)


def smallest_ess(fit):
    return fit.summary()[["ess_bulk", "ess_tail"]].min(axis=None)


def sweeps():
    """Through the kernel class, after a warm-up too short to make a step more than one sweep."""
    for n_periods in (5, 10, 20, 40):
        data, W = panel(3000, n_periods)
        product = terms.Product(terms.ICAR(data.area, W), terms.RW1(data.year))
        X, offset = np.column_stack([np.ones(len(data)), data.x]), np.log(data.expected)
        fields = [terms.BYM2(data.area, W), terms.RW1(data.year), product]
        sampler = gibbous.PolyaGammaGibbs("poisson", X, fields, y=data.y, offset=offset, seed=1)
        sampler.warm_up(9)
        seconds = np.mean([timed(sampler.step)[1] for _ in range(20)])
        print(f"{n_periods} periods: {seconds * 1e3:.0f} ms a step", flush=True)


def type4(n_areas=3000, n_periods=20):
    fit, seconds = timed_fit(TYPE_IV, *panel(n_areas, n_periods), ess=400)
    print(fit.summary().to_string(), fit.warmup_report().to_string(), sep="\n")
    print(f"{seconds:.0f} CPU s, {megabytes() / 1000:.2f} GB, smallest ESS {smallest_ess(fit):.0f}")


def components():
    rng = np.random.default_rng(1)
    W = gibbous.Graph.from_edges(np.vstack([random_map(10, rng, 10 * k) for k in range(271)]))
    data = pd.DataFrame({"area": np.arange(2710)})
    data["y"] = rng.poisson(np.exp(2 + draw(terms.ICAR(data.area, W), 0.5, rng)))
    for kind in ("icar", "leroux"):
        fit, seconds = timed_fit(f"y ~ {kind}(area, graph=W)", data, W, n_iter=1000, warmup=500, n_chains=2)
        print(f"{kind}: {seconds:.2f} CPU s, smallest ESS {smallest_ess(fit):.0f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", gibbous.ConvergenceWarning)
    {"sweeps": sweeps, "type4": type4, "components": components}[sys.argv[1]](*map(int, sys.argv[2:]))
