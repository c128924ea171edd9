"""Sudden infant deaths in North Carolina, 1974-78. Writes infant_deaths.png to the current folder."""

import matplotlib.pyplot as plt

import gibbous

data = gibbous.datasets.nc_sids()
data["nonwhite"] = data["nonwhite_births"] / data["births"]
W = gibbous.Graph.from_edges(gibbous.datasets.nc_sids_edges())

fit = gibbous.glmm("deaths ~ s(nonwhite) + bym2(county, graph=W)", data, trials="births", seed=1)
print(fit)

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3), width_ratios=[2, 1], layout="constrained")
gibbous.plot_map(fit.predict(by="county")["mean"], gibbous.datasets.nc_sids_shapes(), label="risk", ax=left)
fit.plot_curve("nonwhite", ax=right)
figure.savefig("infant_deaths.png")
