"""nutpie. Beside the model's options it takes "low-rank", for the mass matrix."""

from collections.abc import Callable
from functools import partial
from typing import Any

import nutpie
import pandas as pd
import pymc as pm

from . import pymc_model
from .cases import Case

VERSION = f"nutpie {nutpie.__version__} with PyMC {pm.__version__}"


def sampler(case: Case, table: pd.DataFrame, options: list[str]) -> tuple[Callable, Callable]:
    model = pymc_model.build(case, table, options)
    names = [variable.name for variable in model.deterministics]
    compiled = nutpie.compile_pymc_model(model, var_names=names)
    sample = partial(nutpie.sample, compiled, cores=1, progress_bar=False, save_warmup=False)
    sample(chains=1, tune=10, draws=2, maxdepth=2)  # finishes compiling

    def read(trace: Any) -> tuple[dict, int]:
        draws = pymc_model.by_name({name: trace.posterior[name] for name in names})
        return draws, int(trace.sample_stats.diverging.sum())

    return partial(sample, chains=case.nuts_chains, low_rank_modified_mass_matrix="low-rank" in options), read
