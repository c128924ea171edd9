"""Disease mapping on simulated data: 80 districts and an island, over six years.

Writes districts.gal, disease_checks.png and disease_map.png to the current folder.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import gibbous


def simulate(rng):
    """Writes the graph file, and returns the districts' positions and the cases by district, year and age."""
    cells = [(x, y) for x in range(10) for y in range(8)] + [(12, 1)]
    places = pd.DataFrame(cells, columns=["east", "north"], index=[f"D{k:02}" for k in range(len(cells))])
    lines = [str(len(places))]
    for district, position in places.iterrows():
        neighbours = places.index[(places - position).abs().sum(axis=1) == 1]
        lines += [f"{district} {len(neighbours)}", " ".join(neighbours)]
    Path("districts.gal").write_text("\n".join(lines) + "\n")

    field = 0.4 * np.sin(places["east"] / 2) * np.cos(places["north"] / 3) + rng.normal(0, 0.08, len(places))
    districts = pd.DataFrame({"deprivation": rng.normal(size=len(places)), "field": field})
    districts["people"] = rng.integers(2000, 16_000, len(places))
    data = districts.reset_index(names="district").merge(pd.Series(range(2018, 2024), name="year"), "cross")
    log_risk = data.pop("field") + 0.15 * data["deprivation"] - 0.04 * (data["year"] - 2020.5)
    data = data.assign(risk=np.exp(log_risk), old=rng.uniform(0.1, 0.3, len(places)).repeat(6))
    data = data.merge(pd.DataFrame({"age": ["young", "old"], "rate": [0.001, 0.008]}), "cross")
    data["people"] = (data["people"] * data["old"].where(data["age"] == "old", 1 - data.pop("old"))).round()
    return places, data.assign(cases=rng.poisson(data["people"] * data.pop("rate") * data.pop("risk")))


places, by_age = simulate(np.random.default_rng(1))
W = gibbous.Graph.read("districts.gal")

by_age["expected"] = gibbous.expected_counts(by_age, "cases", "people", strata="age")
data = by_age.groupby(["district", "year", "deprivation"], as_index=False)[["cases", "expected"]].sum()

formula = "cases ~ deprivation + rw1(year) + offset(log(expected))"
plain = gibbous.glmm(formula, data, "poisson", seed=1)
check = plain.check(graph=W, area="district")
print(check)
check.plot()[0].figure.savefig("disease_checks.png")

fit = gibbous.glmm(formula + " + bym2(district, graph=W)", data, "poisson", seed=1)
print(fit, fit.check(), fit.ratios(), fit.variance_shares(), sep="\n\n")

ranking = gibbous.compare({"spatial": fit.loo(refit=True), "plain": plain.loo(refit=True)})
print(ranking)

# Without the offset, the expected count is the relative risk.
risk = fit.predict(by="district", exclude="offset", threshold=1)
print(risk.sort_values("median").tail())
gibbous.plot_map(risk["median"], places, label="relative risk").figure.savefig("disease_map.png")
