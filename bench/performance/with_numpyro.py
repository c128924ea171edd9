"""NumPyro's NUTS in double precision, on the PyMC model as a JAX function. A whole chain is compiled."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import numpyro
import pandas as pd
from numpyro.infer import MCMC, NUTS
from pymc.sampling.jax import get_jaxified_graph, get_jaxified_logp

from . import pymc_model
from .cases import Case

VERSION = f"NumPyro {numpyro.__version__} with JAX {jax.__version__}"


def sampler(case: Case, table: pd.DataFrame, options: list[str]) -> tuple[Callable, Callable]:
    model = pymc_model.build(case, table, options)
    point, names = model.initial_point(), [variable.name for variable in model.deterministics]
    potential = get_jaxified_logp(model, negative_logp=False)
    reported = get_jaxified_graph(model.value_vars, model.replace_rvs_by_values(model.deterministics))

    def chain(key: Any) -> tuple[Any, Any]:
        mcmc = MCMC(NUTS(potential_fn=potential), num_warmup=500, num_samples=1000, progress_bar=False)
        mcmc.run(key, init_params=[point[variable.name] for variable in model.value_vars])
        return jax.vmap(reported)(*mcmc.get_samples()), mcmc.get_extra_fields()["diverging"].sum()

    compiled = jax.jit(chain).lower(jax.random.key(0)).compile()

    def sample(seed: int) -> list:
        keys = jax.random.split(jax.random.key(seed), case.nuts_chains)
        return [jax.block_until_ready(compiled(key)) for key in keys]

    def read(chains: list) -> tuple[dict, int]:
        draws, divergences = jax.tree.map(lambda *each: np.stack(each), *chains)
        return pymc_model.by_name(dict(zip(names, draws, strict=True))), int(divergences.sum())

    return sample, read
