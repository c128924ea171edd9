"""Regions of North Carolina that share a risk of sudden infant death, 1974-78."""

import gibbous

counties = gibbous.datasets.nc_sids()
neighbours = gibbous.Graph.from_edges(gibbous.datasets.nc_sids_edges())
fit = gibbous.glmm("deaths ~ partition(county, graph=neighbours)", counties, trials="births", seed=1)
regions = fit.partition
print(regions)

table = regions.summary()
table[["risk", "risk_lower", "risk_upper"]] *= 1000  # deaths in a thousand births
print(table.round(2).to_string())

members = regions.membership()
for cluster in table[table["size"] >= 5].nlargest(2, "risk").index:
    print(f"cluster {cluster}:", ", ".join(members.index[members.cluster == cluster]))
