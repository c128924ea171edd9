"""`tulpa_gibbs`: a list of terms for the one sampler, stored under tulpa's names, in its order and scales."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core, terms
from gibbous.checks import (
    Floats,
    as_counts,
    as_integer,
    as_number,
    as_offset,
    as_positions,
    one_of,
    require_rows,
)
from gibbous.families import Likelihood, Scale, observe
from gibbous.frontends.tulpa_specs import Block, spatial_blocks, temporal_blocks
from gibbous.graphs.edges import MOST_NODES
from gibbous.labels import as_ids
from gibbous.mixed.draws import Columns
from gibbous.mixed.fit import Fit, sample
from gibbous.mixed.model import LinearPredictor, Model
from gibbous.priors import Normal, Prior, as_normal, prior_gamma, prior_half_cauchy
from gibbous.sampling.control import Control
from gibbous.tables import index_of, require_one_index

_FAMILIES = ("binomial", "neg_binomial_2", "poisson")
_SIZE_PRIOR = prior_gamma(1, 0.1).truncated(0.1, 500)


def tulpa_gibbs(
    y: Any,
    n_trials: Any,
    X: Any,
    group: Any,
    n_groups: int,
    family: str = "binomial",
    beta_prior: Normal | Mapping[str, Any] | None = None,
    prior_sigma_scale: float | Prior = 2.5,
    spatial: Mapping[str, Any] | None = None,
    temporal: Mapping[str, Any] | None = None,
    control: Mapping[str, Any] | None = None,
    *,
    offset: Any = None,
    size_prior: Prior | None = None,
) -> Fit:
    """Fits `eta = offset + X beta + re[group]`, plus a spatial field and a temporal one, from arrays.

    Args:
        y: the counts.
        n_trials: their numbers of trials, or one number; None for 0/1 outcomes and for the count families.
        X: the design, as an array or a data frame. With a field or the negative binomial, its first column
            must be all ones.
        group: each row's group, from 1 to `n_groups`; None for no random intercept.
        n_groups: their number, or 0.
        family: "binomial", "neg_binomial_2" or "poisson".
        beta_prior: `prior_normal(mean, sd)` or `{"mean": ..., "sd": ...}`; N(0, 2.5^2) by default.
        prior_sigma_scale: the scale of the half-Cauchy prior on the random intercepts' sd, or any other prior
            for it.
        spatial: `{"type": "icar" | "bym2" | "rsr", "adjacency": W, "spatial_idx": unit}` with 1-based units
            and optional "priors" and "rsr_projection"; or the result of `spatial_gp` or `spatial_multiscale`.
        temporal: the result of `temporal_multiscale`.
        control: a dict of `n_iter` (2000), `warmup` (1000), `thin` (1), `seed`, `n_chains` (1), `n_threads`
            (1), `verbose` (False), `executor`; or `ess` in place of `n_iter`.
        offset: an addition to each row's eta.
        size_prior: the prior of the negative binomial's r; Gamma(1, 0.1) within [0.1, 500] by default.
    """
    settings = Control.parse(control, n_iter=2000, n_chains=1, n_threads=1, verbose=False)
    likelihood = Likelihood.of(one_of(family, "family", _FAMILIES))
    by_row = {"y": y, "n_trials": n_trials, "X": X, "group": group, "offset": offset}
    for spec in (spec for spec in (spatial, temporal) if isinstance(spec, Mapping)):
        by_row |= {key: spec.get(key) for key in ("spatial_idx", "coords", "time") if key in spec}
    require_one_index({name: index_of(values) for name, values in by_row.items()})
    y = as_counts(y, "y")
    fixed = terms.FixedEffects(X, prior=as_normal({} if beta_prior is None else beta_prior))
    if fixed.n_rows != len(y):
        raise ValueError(f"X has {fixed.n_rows:,} rows, but y has length {len(y):,}")
    groups = _group_blocks(group, n_groups, prior_sigma_scale, len(y))
    fields = [] if spatial is None else spatial_blocks(spatial, fixed.X)
    fields += [] if temporal is None else temporal_blocks(temporal)
    for block in fields:
        if block.term.n_rows != len(y):
            argument = "coords" if isinstance(block.term, terms.GP) else "time"
            raise ValueError(f"{argument} has length {block.term.n_rows:,}, but there are {len(y):,} rows")

    every = [fixed, *(block.term for block in groups + fields)]
    likelihood = likelihood.with_priors({"r": _SIZE_PRIOR if size_prior is None else size_prior}, Scale())
    offset = None if offset is None else as_offset(offset, len(y)).copy()
    rows = observe(likelihood, y, n_trials, offset=offset, names={"trials": "n_trials"})
    model = Model(likelihood, rows, [LinearPredictor(offset, every)])
    if fields or likelihood.priors:
        _require_intercept(fixed.X, "a spatial or temporal field" if fields else "the negative binomial")
    _core.check_draws_fit(settings.to_core(), 8 * model.n_columns)  # before naming millions of columns
    return sample(model, settings, _lay_out(model, fixed.names, groups, fields), argument=_argument_for)


def _argument_for(term: str, parameter: str) -> str:
    """The argument that sets a term's priors."""
    if term in ("trend", "seasonal", "short_term"):
        return "the priors of temporal="
    return {"beta": "beta_prior=", "re": "prior_sigma_scale=", "": "size_prior="}.get(
        term, "the priors of spatial="
    )


def _require_intercept(X: Floats, because: str) -> None:
    require_rows(
        X[:, 0] == 1, f"with {because}, the first column of X", "be an intercept of all ones", X[:, 0]
    )


def _group_blocks(group: Any, n_groups: Any, scale: float | Prior, n_rows: int) -> list[Block]:
    if not isinstance(scale, Prior):
        scale = prior_half_cauchy(as_number(scale, "prior_sigma_scale", positive=True))
    count = 0 if n_groups is None and group is None else as_integer(n_groups, "n_groups", 0, MOST_NODES)
    if (group is None) != (count == 0):
        raise ValueError(
            f"n_groups is {count}, but group is {'None' if group is None else 'given'}; "
            "for no random intercept, pass group=None and n_groups=0"
        )
    if group is None:
        return []
    labels = as_positions(group, "group", count, length=n_rows) + 1
    term = terms.RandomIntercept(labels, levels=pd.RangeIndex(1, count + 1), name="re", priors=scale)
    return [Block(term, [("log_sigma_re", "log")], ["re"])]


def _lay_out(model: Model, coefficients: list[str], groups: list[Block], fields: list[Block]) -> Columns:
    positions, names, scales = [np.arange(len(coefficients))], list(coefficients), {}

    def add_summaries(start: int, summaries: Any) -> None:
        positions.append(start + np.arange(len(summaries)))
        for name, scale in summaries:
            scales[len(names)] = scale
            names.append(name)

    def add_blocks(blocks: list[Block]) -> None:
        for term, first, stems, last in blocks:
            span = model.span(term.name)
            add_summaries(span.start, first)
            positions.append(np.arange(span.stop - term.n_effects, span.stop))
            names.extend(f"{stem}[{k + 1}]" for stem in stems for k in range(term.n_effects // len(stems)))
            add_summaries(span.start + len(first), last)

    add_blocks(groups)
    add_summaries(model.n_columns - 1, [("log_phi", "log")] * len(model.likelihood.priors))
    add_blocks(fields)
    if not set(coefficients).isdisjoint(names[len(coefficients) :]):
        as_ids(names, "the names of X's columns and the other parameters")
    return Columns(np.concatenate(positions), names, scales)
