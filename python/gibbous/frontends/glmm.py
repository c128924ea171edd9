"""The formula interface."""

from __future__ import annotations

import sys
from collections import ChainMap, Counter
from collections.abc import Mapping
from typing import Any

from gibbous.checks import FAMILIES, one_of
from gibbous.formulas import syntax
from gibbous.formulas.design import Design
from gibbous.formulas.matrix import design_matrix
from gibbous.formulas.readers import Matrix
from gibbous.formulas.response import Response
from gibbous.formulas.source import Source
from gibbous.formulas.special import SPECIAL_TERMS, Builder, Call
from gibbous.mixed.draws import Columns
from gibbous.mixed.fit import Fit, sample
from gibbous.mixed.model import Model
from gibbous.priors import Normal
from gibbous.sampling.control import Control
from gibbous.tables import Table
from gibbous.terms import FixedEffects


def glmm(
    formula: str,
    data: Any,
    family: str = "binomial",
    *,
    trials: Any = None,
    beta_prior: Normal | Mapping[str, Any] | None = None,
    priors: Mapping[str, Any] | None = None,
    success: Any = None,
    store: Mapping[str, bool | int] | None = None,
    scope: Mapping[str, Any] | None = None,
    **control: Any,
) -> Fit:
    """Fits a mixed model such as "deaths ~ x + bym2(county, graph=W) + rw1(year) + (1 | region)".

    data: a pandas or polars frame, or a dict of columns. A missing response is predicted, not fitted.
    family: "binomial", "neg_binomial_2" or "poisson".
    trials: a column's name, one number, or a number for each row. Without it a binomial response is 0/1.
    beta_prior: a normal prior on the coefficients as they are reported, in place of the unit-free default.
    priors: by the name of a term (a prior for its scale, or a dict by parameter), of a coefficient, or "r".
    success: the label that counts as 1 in a yes/no response.
    store: by the name of a term, False to keep none of its effects, or k to keep every k-th draw of them.
    scope: values for the formula's names that are not columns; by default the caller's variables.
    control: n_iter, warmup, thin, seed, n_chains, n_threads, verbose, executor.
    """
    if "offset" in control:
        raise TypeError('an offset goes in the formula, as in "y ~ x + offset(log(exposure))"')
    settings = Control.parse(control)
    if scope is None:
        caller = sys._getframe(1)
        scope = ChainMap(caller.f_locals, caller.f_globals)
    if not isinstance(scope, Mapping):
        raise TypeError(f"scope must be a dict keyed by names, not {scope!r}")
    if not isinstance(priors, Mapping | None) or not all(isinstance(key, str) for key in priors or {}):
        raise TypeError(f"priors must be a dict keyed by names, not {priors!r}")
    one_of(family, "family", FAMILIES)
    parts = syntax.parse(formula, [*SPECIAL_TERMS, "offset"])
    table = Table(data)
    if len(table) == 0:
        raise ValueError("data must have at least one row")
    source, trials = Source(table, scope), table.aligned(trials, "trials")
    response = Response.learn(parts.response, family, trials, success, source)

    unused = dict(priors or {})
    size_prior = unused.pop("r", None) if family == "neg_binomial_2" else None
    builder, offsets = _build_terms(parts, source, scope, unused, beta_prior)
    for key in unused:
        known = [
            n for term in builder.terms for n in ([term.name] if term.summary_names else term.column_names())
        ]
        one_of(key, "name in priors", known)
        raise TypeError(
            f"the prior of the coefficient {key} must be prior_normal(mean, sd), not {unused[key]!r}"
        )

    design = Design(" ".join(formula.split()), source, response, offsets, builder.readers)
    y, sizes = (response.read(source, table), trials) if response.trials is True else design.outcomes(table)
    model = Model(
        family,
        y,
        sizes,
        design.offset(table),
        builder.terms,
        size_prior,
        names=(response.text, trials if isinstance(trials, str) else "trials", "the offset"),
    )
    source.seal()
    return sample(model, settings, Columns.choose(model, store), design)


def _build_terms(
    parts: syntax.Parts, source: Source, scope: Mapping[str, Any], priors: dict[str, Any], beta_prior: Any
) -> tuple[Builder, list[str]]:
    """The terms, fixed effects first, and the text of each offset."""
    matrix = design_matrix(parts.fixed, source, source.table)
    X, names = matrix.array(), matrix.names
    builder, offsets = Builder(source, scope, priors, X), []
    own = {name: priors.pop(name) for name in names if isinstance(priors.get(name), Normal)}
    if own and beta_prior is not None:
        raise ValueError(
            f"beta_prior covers every coefficient, so priors cannot also have {next(iter(own))!r}"
        )
    if names:
        builder.keep(FixedEffects(X, names=names, prior=own or beta_prior), [Matrix(parts.fixed)])
    uses = Counter(term.group for term in parts.terms if isinstance(term, syntax.Bar))
    for term in parts.terms:
        if isinstance(term, syntax.Bar):
            builder.add_bars(term, shared=uses[term.group] > 1)
            continue
        call = Call.parse(term, builder)
        if call.function != "offset":
            SPECIAL_TERMS[call.function](call)
        elif len(call.positional) == 1 and not call.keywords:
            offsets += call.positional
        else:
            raise ValueError(f"{term.text} must hold one expression, such as offset(log(exposure))")
    return builder, offsets
