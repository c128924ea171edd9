"""Prevalence mapping on simulated data: 120 villages, each visited three times by one of eight observers.

usage: prevalence_mapping.py [CELLS A SIDE]      1000 gives a million cells

Writes prevalence_map.png to the current folder.
"""

import sys

import numpy as np
import pandas as pd

import gibbous


def elevation(lon, lat):
    return 600 + 400 * np.sin(3 * lon) * np.cos(2 * lat)


def simulate(rng):
    villages = pd.DataFrame({"lon": rng.uniform(10, 13, 120), "lat": rng.uniform(4, 7, 120)})
    km = 111 * np.linalg.norm(villages.to_numpy()[:, None] - villages.to_numpy(), axis=2)
    villages["field"] = 0.6 * np.linalg.cholesky(np.exp(-km / 60)) @ rng.normal(size=120)
    data = villages.loc[villages.index.repeat(3)].reset_index(drop=True)
    data = data.assign(elevation=elevation(data["lon"], data["lat"]), observer=rng.integers(0, 8, len(data)))
    eta = data.pop("field") - 0.0015 * data["elevation"] + rng.normal(0, 0.3, 8)[data["observer"]]
    data["examined"] = rng.integers(20, 60, len(data))
    return data.assign(infected=rng.binomial(data["examined"], 1 / (1 + np.exp(-eta))))


data = simulate(np.random.default_rng(1))

plain = "infected ~ elevation + (1 | observer)"
fit = gibbous.glmm(plain + " + gp(lon, lat, lonlat=True)", data, trials="examined", seed=1)
print(fit)  # gp_lon_lat.range is in km
print(fit.ratios(unit={"elevation": 100}))
print(fit.contrast("elevation", 400, 800))

fits = {"spatial": fit, "plain": gibbous.glmm(plain, data, trials="examined", seed=1)}
ranking = gibbous.compare({name: own.kfold(5, by=["lon", "lat"], ess=400) for name, own in fits.items()})
print(ranking)

side = int(sys.argv[1]) if len(sys.argv) > 1 else 50
grid = pd.MultiIndex.from_product([np.linspace(10, 13, side), np.linspace(4, 7, side)], names=["lon", "lat"])
cells = grid.to_frame().assign(elevation=lambda d: elevation(d["lon"], d["lat"]), people=2e6 / side**2)
surface = fit.predict(cells, exclude="observer", n_draws=200)
gibbous.plot_map(surface["mean"], label="prevalence").figure.savefig("prevalence_map.png")

total = fit.predict(cells, weights="people", aggregate="sum", exclude="observer", n_draws=200)
print("People infected, of two million:", total.round(-2), sep="\n")
