"""Sudden infant deaths in North Carolina, 1974-78. Writes infant_deaths.png to the current folder."""

import gibbous

data = gibbous.datasets.nc_sids()
data["nonwhite"] = data["nonwhite_births"] / data["births"]
W = gibbous.Graph.from_edges(gibbous.datasets.nc_sids_edges())

fit = gibbous.glmm("deaths ~ nonwhite + bym2(county, graph=W)", data, trials="births", seed=1)
print(fit)
fit.plot_trace().flat[0].figure.savefig("infant_deaths.png")
