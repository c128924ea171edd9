"""Sudden infant deaths in North Carolina, 1974-78. Writes infant_deaths.png to the current folder."""

import matplotlib.pyplot as plt

import gibbous

data = gibbous.datasets.nc_sids()
data["nonwhite"] = data["nonwhite_births"] / data["births"]
W = gibbous.Graph.from_edges(gibbous.datasets.nc_sids_edges())

fit = gibbous.glmm("deaths ~ s(nonwhite) + bym2(county, graph=W)", data, trials="births", seed=1)
print(fit)

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3), width_ratios=[2, 1], layout="constrained")
rate = 1000 * fit.predict(by="county")["median"]
gibbous.plot_map(rate, gibbous.datasets.nc_sids_shapes(), label="deaths in 1,000", ratio=False, ax=left)
fit.plot_curve("nonwhite", reference=0.3, ratio=True, ax=right)
figure.savefig("infant_deaths.png")
