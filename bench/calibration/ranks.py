"""The rank of a true value among its posterior draws, for one case."""

import warnings
from itertools import islice

import numpy as np

import gibbous
from gibbous.mixed.rows import Parameters

N_RANKS = 100
LARGEST, SMALLEST, FEWEST_OTHERS = 5000, 1e-6, 4


def linear_predictors(model, draws):
    return [
        sum(term.predictor(draws[:, model.span(term.name)])(slice(None)) for term in predictor.terms)
        + (0 if predictor.offset is None else predictor.offset)
        for predictor in model.predictors
    ]


def is_usable(y, model):
    """A rule on the response alone, which leaves the posterior of each replicate as it is."""
    rows, categories, sizes = model.observations, model.likelihood.categories, np.abs(y[y != 0])
    shares = y if rows.trials is None else y / rows.trials
    counts = np.unique(shares, return_counts=True)[1]
    return (
        len(y) - counts.max() >= FEWEST_OTHERS
        and SMALLEST < sizes.min() <= sizes.max() <= LARGEST
        and (categories is None or len(counts) == len(categories))
    )


def simulate(case, model, rng):
    """Yields draws from the prior, each with the table of its own responses."""
    family, rows = model.likelihood.build(), model.observations.build()
    while True:
        prior = Parameters.prior(model, 100, rng)
        draws = np.hstack([*(values for own in prior.terms for _, values in own), prior.own])
        eta = [np.minimum(own, 600) for own in linear_predictors(model, draws)]
        responses = family.simulate(rows, eta, prior.own, int(rng.integers(2**63)))
        for draw, table in zip(draws, map(case.seen, responses), strict=True):
            if is_usable(table["y"].to_numpy(), model):
                yield draw, table


def quantities(model, draws):
    """The coefficients; each term's hyperparameters and its first and last effects; the family's parameters;
    one row's eta; and the log likelihood, which notices a fit that ignores its data."""
    names, values = model.column_names(), {}
    for term in model.terms:
        columns = range(model.n_columns)[model.span(term.name)]
        for column in columns if term.is_fixed else [*columns[: len(term.summary_names) + 1], columns[-1]]:
            values[names[column]] = draws[:, column]
    eta, own = linear_predictors(model, draws), draws[:, model.parameter_span]
    values |= dict(zip(model.likelihood.priors, own.T, strict=True))
    log_likelihood = model.likelihood.build().log_likelihood(model.observations.build(), eta, own)
    return values | {"eta": eta[0][:, 0], "log likelihood": log_likelihood.sum(axis=1)}


def ranks_of(truth, fit, rng):
    """By quantity, how many of 99 evenly spaced draws lie below the truth. Ties are broken at random."""
    draws = fit.draws[np.linspace(0, len(fit.draws) - 1, N_RANKS - 1).astype(int)]
    named = quantities(fit._draws.model, np.vstack([truth, draws]))
    values = np.column_stack(list(named.values()))
    below, tied = (values[1:] < values[0]).sum(axis=0), (values[1:] == values[0]).sum(axis=0)
    return dict(zip(named, (below + rng.integers(tied + 1)).tolist(), strict=True))


def model_of(case):
    """The case's model, from a token fit to some valid responses."""
    y = np.resize([0.0, 1, 2] if case.family in ("ordinal", "categorical") else [0.0, 1], len(case.table))
    y = y + (case.family in ("lognormal", "gamma"))
    with warnings.catch_warnings(action="ignore"):
        return case.fit(case.seen(y), n_iter=2, n_chains=1, seed=1)._draws.model


def replicates(case, count, seed):
    """For each: the `ranks` by quantity and whether the fit `warned` of poor convergence, or its `error`."""
    rng, true = np.random.default_rng([seed, *case.name.encode()]), model_of(case)
    for truth, table in islice(simulate(case, true, rng), count):
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                fit = case.as_fitted().fit(table, seed=rng)
        except (ValueError, RuntimeError) as error:
            yield {"error": str(error)}
            continue
        if case.wrong is None and fit._draws.model.describe_priors() != true.describe_priors():
            raise RuntimeError(f"the priors of {case.name} follow its response; give them")
        warned = any(issubclass(own.category, gibbous.ConvergenceWarning) for own in caught)
        yield {"ranks": ranks_of(truth, fit, rng), "warned": warned}
