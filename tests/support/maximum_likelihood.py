"""How far a fit without random terms lies from maximum likelihood."""

import numpy as np
import pandas as pd
from scipy import optimize


def gaps_from_maximum(fit):
    """The posterior mean less the estimate, in the estimate's standard errors. A family's positive parameter
    is compared by its logarithm."""
    model, draws = fit._draws.model, fit.draws.copy()
    own, in_logs = model.parameter_span, not model.likelihood.family.has_cuts
    if in_logs:
        draws[:, own] = np.log(draws[:, own])
    centre, n = draws.mean(axis=0), draws.shape[1]
    root = np.linalg.qr(draws - centre, mode="r") / np.sqrt(len(draws))
    family, rows = model.likelihood.build(), model.observations.build()

    def cost(steps):
        """At each row of `steps`, which are in the posterior's own sds."""
        at, eta = centre + np.atleast_2d(steps) @ root, []
        for predictor in model.predictors:
            shares = (t.predictor(at[:, model.span(t.name)])(slice(None)) for t in predictor.terms)
            eta.append(sum(shares) + (0 if predictor.offset is None else predictor.offset))
        return -family.log_likelihood(rows, eta, np.exp(at[:, own]) if in_logs else at[:, own]).sum(axis=1)

    def slope(steps, h=0.01):
        return (cost(steps + h * np.eye(n)) - cost(steps - h * np.eye(n))) / (2 * h)

    best = optimize.minimize(lambda steps: cost(steps)[0], np.zeros(n), jac=slope, tol=1e-3).x
    curvature = np.array([slope(best + step) - slope(best - step) for step in 0.05 * np.eye(n)]) / 0.1
    errors = np.sqrt(np.einsum("ij,ij->j", root, np.linalg.solve(curvature, root)))
    return pd.Series(-(best @ root) / errors, fit.param_names)
