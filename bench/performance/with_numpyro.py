"""NumPyro's NUTS in double precision, on random-intercept models. Options: "centred" or "non-centred"."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist
from numpyro.infer import MCMC, NUTS

from .problems import Problem
from .run import Stopwatch, as_columns

VERSION = f"NumPyro {numpyro.__version__} with JAX {jax.__version__}"


def sample(problem: Problem, options: list[str], chains: int, seed: int, watch: Stopwatch) -> np.ndarray:
    numpyro.enable_x64()
    (centre, sd), problem = problem.coefficient_prior(), problem.merged()

    def model() -> None:
        beta = numpyro.sample("beta", dist.Normal(0, sd))
        eta, reported = (problem.X - centre) @ beta, [beta[0] - centre @ beta, beta[1:]]
        for k, group in enumerate(problem.factors):
            sigma = numpyro.sample(f"sigma{k}", dist.HalfCauchy(2.5))
            inner, outer = (sigma, 1) if "centred" in options else (1, sigma)
            effects = outer * numpyro.sample(f"factor{k}", dist.Normal(jnp.zeros(group.max() + 1), inner))
            eta, reported = eta + effects[group], [*reported, sigma, effects]
        if problem.family == "binomial":
            numpyro.factor("y", jnp.sum(problem.y * eta - problem.trials * jax.nn.softplus(eta)))
        else:
            reported.append(numpyro.sample("r", dist.Exponential(0.1)))
            numpyro.sample("y", dist.NegativeBinomial2(jnp.exp(eta), reported[-1]), obs=problem.y)
        numpyro.deterministic("reported", jnp.hstack(reported))

    def chain(key: Any) -> tuple[Any, Any]:
        mcmc = MCMC(NUTS(model), num_warmup=500, num_samples=1000, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples()["reported"], mcmc.get_extra_fields()["diverging"].sum()

    keys = list(jax.random.split(jax.random.PRNGKey(seed), chains))
    compiled = jax.jit(chain).lower(keys[0]).compile()
    with watch:
        draws, divergences = zip(*(jax.block_until_ready(compiled(key)) for key in keys), strict=True)
    watch.divergences = int(sum(divergences))
    return as_columns([np.stack(draws)])
