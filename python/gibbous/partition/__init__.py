"""Product partition models with covariates (PPMx; Müller, Quintana and Rosner 2011)."""
