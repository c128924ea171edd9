"""The formula interface."""

from __future__ import annotations

import sys
from collections import ChainMap, Counter
from collections.abc import Mapping
from typing import Any

from gibbous import default_priors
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
    priors: by any row of `summary()`, or by a term's name (a prior for its scale, or a dict by parameter).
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
    matrix = design_matrix(parts.fixed, source, table)
    builder = Builder(source, scope, unused, matrix.array())
    design = Design(" ".join(formula.split()), source, response, _offsets(parts, builder), builder.readers)
    offset = design.offset(table)
    size_prior = (
        unused.pop("r", None)
        if family == "neg_binomial_2" and not isinstance(unused.get("r"), Mapping)
        else None
    )
    with default_priors.for_predictor(offset=offset):
        _add_terms(builder, parts, matrix.names, beta_prior)
    _require_clear_names(builder, priors or {}, ["r"] * (size_prior is not None))

    y, sizes = (response.read(source, table), trials) if response.trials is True else design.outcomes(table)
    model = Model(
        family,
        y,
        sizes,
        offset,
        builder.terms,
        size_prior,
        names=(response.text, trials if isinstance(trials, str) else "trials", "the offset"),
    )
    source.seal()
    return sample(model, settings, Columns.choose(model, store), design)


def _offsets(parts: syntax.Parts, builder: Builder) -> list[str]:
    """The text of each offset."""
    offsets = []
    for term in parts.terms:
        if isinstance(term, syntax.Special) and term.function == "offset":
            call = Call.parse(term, builder)
            if len(call.positional) != 1 or call.keywords:
                raise ValueError(f"{term.text} must hold one expression, such as offset(log(exposure))")
            offsets += call.positional
    return offsets


def _add_terms(builder: Builder, parts: syntax.Parts, coefficients: list[str], beta_prior: Any) -> None:
    """The fixed effects, and then the other terms."""
    priors = builder.priors
    own = {name: priors.pop(name) for name in coefficients if isinstance(priors.get(name), Normal)}
    if own and beta_prior is not None:
        raise ValueError(
            f"beta_prior covers every coefficient, so priors cannot also have {next(iter(own))!r}"
        )
    if coefficients:
        builder.keep(FixedEffects(builder.X, coefficients, own or beta_prior), [Matrix(parts.fixed)])
    uses = Counter(term.group for term in parts.terms if isinstance(term, syntax.Bar))
    for term in parts.terms:
        if isinstance(term, syntax.Bar):
            builder.add_bars(term, shared=uses[term.group] > 1)
        elif term.function != "offset":
            SPECIAL_TERMS[term.function](Call.parse(term, builder))


def _require_clear_names(builder: Builder, priors: Mapping[str, Any], of_family: list[str]) -> None:
    """Each key of `priors`, and each parameter's name, must stand for one thing. `of_family` lists the keys
    that went to the family's own parameters."""
    coefficients = [name for term in builder.terms if term.is_fixed for name in term.column_names()]
    others = [term for term in builder.terms if not term.is_fixed]
    for key, prior in builder.priors.items():
        one_of(key, "name in priors", coefficients + [term.name for term in others])
        raise TypeError(f"the prior of the coefficient {key} must be prior_normal(mean, sd), not {prior!r}")
    for term in others:
        rename = "give the term another name, as in (1 | g, name='group')"
        if term.name in of_family and not any(key.startswith(f"{term.name}.") for key in priors):
            raise ValueError(
                f"{term.name!r} in priors could be the family's parameter or the term; write "
                f"'{term.name}.sigma' for the term, or {rename}"
            )
        alike = {name for name in coefficients if name.startswith((f"{term.name}[", f"{term.name}."))}
        if alike and (shared := sorted(alike.intersection(term.column_names()))):
            raise ValueError(
                f"{shared[0]} would name both a coefficient and a parameter of the term {term.name}; "
                f"drop one of them, or {rename}"
            )
