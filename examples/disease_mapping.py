"""Disease mapping on simulated data: 80 districts and an island, over six years.

Writes districts.gal and disease_map.png to the current folder.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import gibbous


def simulate(rng):
    """Writes the graph file, and returns the districts' positions and the cases."""
    cells = [(x, y) for x in range(10) for y in range(8)] + [(12, 1)]
    places = pd.DataFrame(cells, columns=["east", "north"], index=[f"D{k:02}" for k in range(len(cells))])
    lines = [str(len(places))]
    for district, position in places.iterrows():
        neighbours = places.index[(places - position).abs().sum(axis=1) == 1]
        lines += [f"{district} {len(neighbours)}", " ".join(neighbours)]
    Path("districts.gal").write_text("\n".join(lines) + "\n")

    field = 0.4 * np.sin(places["east"] / 2) * np.cos(places["north"] / 3) + rng.normal(0, 0.08, len(places))
    districts = pd.DataFrame({"deprivation": rng.normal(size=len(places)), "field": field})
    districts["expected"] = rng.uniform(5, 40, len(places))
    data = districts.reset_index(names="district").merge(pd.Series(range(2018, 2024), name="year"), "cross")
    log_risk = data.pop("field") + 0.15 * data["deprivation"] - 0.04 * (data["year"] - 2020.5)
    return places, data.assign(cases=rng.poisson(data["expected"] * np.exp(log_risk)))


places, data = simulate(np.random.default_rng(1))
W = gibbous.Graph.read("districts.gal")

plain = "cases ~ deprivation + rw1(year) + offset(log(expected))"
fit = gibbous.glmm(plain + " + bym2(district, graph=W)", data, "poisson", seed=1)
print(fit)
print(fit.ratios())

ranking = gibbous.compare({"spatial": fit, "plain": gibbous.glmm(plain, data, "poisson", seed=1)})
print(ranking)

# Without the offset, the expected count is the relative risk.
risk = fit.predict(by="district", exclude="offset", threshold=1)
print(risk.sort_values("mean").tail())
gibbous.plot_map(risk["prob_above"], places, label="P(relative risk > 1)").figure.savefig("disease_map.png")
