"""What is worked out from a fitted mixed model. Nothing here names a family.

methods                      the fit's methods, each a thin call of what follows
curves, scenario, histogram  mean responses with a column set to chosen values, and their contrasts
residuals                    quantile, Pearson and response residuals
checks, layout, statistics   tests of a model against replicated data: the report, what is tested, and how
predictive                   the numbers behind `plot_predictive_check`
folds, refits                cross-validation by fitting again
variance                     shares of the predictor's variance, and R-squared
sensitivity                  power-scaling of the priors and the likelihood
standardisation              expected counts, for the offset of a disease map
blocks, columns              the fitted rows a few draws at a time, and the columns that each term reads
"""
