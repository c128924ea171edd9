"""Clusters the Palmer penguins by their measurements and sex, missing values and all, without the species."""

import pandas as pd

import gibbous

penguins = gibbous.datasets.penguins()
columns = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "sex"]
fit = gibbous.ppmx(penguins, covariates=columns, seed=1)
print(fit, fit.summary().round(2).to_string(), sep="\n\n")

# Each large cluster is mostly one sex of one species. The two birds with no measurement belong nowhere.
clusters = pd.Series(fit.point_estimate(), name="cluster")
print(pd.crosstab([penguins.species, penguins.sex.fillna("unknown")], clusters))
print(penguins.join(fit.certainty()).nsmallest(5, "certainty").round(2).to_string())

newcomer = pd.DataFrame([[49.0, 15.8, 222, None, None]], columns=columns)
print(fit.predict(newcomer).round(2))
