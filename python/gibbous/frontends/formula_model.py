"""Builds a mixed model from formulas and a table: what `glmm` and `occupancy` share."""

from __future__ import annotations

import sys
from collections import ChainMap, Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gibbous import default_priors
from gibbous.checks import Floats, one_of, require_rows
from gibbous.families import FAMILIES, Likelihood, Observations, Part, observe
from gibbous.families.responses import require_estimable
from gibbous.formulas import syntax
from gibbous.formulas.design import Design
from gibbous.formulas.matrix import design_matrix
from gibbous.formulas.readers import Matrix
from gibbous.formulas.response import Response
from gibbous.formulas.source import Source
from gibbous.formulas.special import Builder, Call, add_special, special_functions
from gibbous.frontends.prior_keys import priors_of, require_clear_names, take_family_priors
from gibbous.labels import factorize
from gibbous.mixed.model import LinearPredictor, Model, with_family_priors
from gibbous.priors import Normal
from gibbous.tables import Table
from gibbous.terms import FixedEffects
from gibbous.terms.base import Term


def scope_of_caller(scope: Mapping[str, Any] | None) -> Mapping[str, Any]:
    """`scope`, or by default the variables of whoever called the function that calls this."""
    if scope is None:
        caller = sys._getframe(2)
        return ChainMap(caller.f_locals, caller.f_globals)
    if not isinstance(scope, Mapping):
        raise TypeError(f"scope must be a dict keyed by names, not {scope!r}")
    return scope


def build_model(
    formulas: Mapping[str, Any],
    table: Table,
    family: str,
    link: str | None,
    beta_prior: Any,
    priors: Mapping[str, Any] | None,
    scope: Mapping[str, Any],
    **of_response: Any,
) -> tuple[Model, Design]:
    """`formulas` are by argument, the main one under "formula". The rest is for `Response.learn`."""
    if not isinstance(priors, Mapping | None) or not all(isinstance(key, str) for key in priors or {}):
        raise TypeError(f"priors must be a dict keyed by names, not {priors!r}")
    parsed = {argument: _parse(argument, text) for argument, text in formulas.items()}
    if len(table) == 0:
        raise ValueError("data must have at least one row")
    source = Source(table, scope)
    by_row = {key: table.aligned(of_response.get(key), key) for key in ("trials", "weights")}
    response = Response.learn(parsed["formula"].response, FAMILIES[family], source, **(of_response | by_row))
    wrappers = {key: key in formulas for key in ("dispersion", "zero_inflation", "hurdle")}
    likelihood = Likelihood.of(
        family, link, response.categories, censored=response.upper is not None, **wrappers
    )
    texts = {argument: " ".join(text.split()) for argument, text in formulas.items()}
    design = Design(texts.pop("formula"), texts, source, response, {}, {})

    unused = dict(priors or {})
    of_family = take_family_priors(likelihood, unused)
    parts = likelihood.parts
    for part in parts:
        design.offsets[f"{part.prefix}offset"] = _offsets(
            parsed[part.argument], Builder(source, scope, {}, None)
        )
    offsets = [design.offset(f"{part.prefix}offset", table) for part in parts]
    columns = response.read_all(source, table, **by_row)
    rows = observe(likelihood, **columns, offset=offsets[0], names=response.names())
    require_estimable(likelihood, rows, response.text)

    # What the response and the offsets read, unless the main formula does too, as it may the trials.
    by_visit = set(source.columns) - set(syntax.names_in(design.formula.partition("~")[2]))
    scales, predictors = likelihood.scales(rows, offsets[0]), []
    for part, offset, scale in zip(parts, offsets, scales, strict=True):
        is_main = part.argument == "formula"
        own = _Predictor(part, parsed[part.argument], priors_of(part, parts, unused), design, scope)
        with default_priors.for_predictor(*scale, offset):
            terms = own.build(beta_prior if is_main else None, likelihood.family.has_cuts)
        if not part.prefix:
            require_clear_names(terms, priors or {}, list(of_family), parts)
        if is_main and rows.units is not None:
            of_site = [name for name in source.columns if name not in by_visit]
            _require_one_value_at_each_site(source, of_site, rows, offset)
        predictors.append(LinearPredictor(offset, terms))
    source.seal()
    likelihood = with_family_priors(likelihood, of_family, scales[0], predictors[0])
    return Model(likelihood, rows, predictors), design


def _parse(argument: str, text: Any) -> syntax.Parts:
    special = [*special_functions(), "offset"]
    if argument == "formula":
        return syntax.parse(text, special)
    rule = f'{argument} must be a formula without a response, such as "~ 1" or "~ x + (1 | g)", not {text!r}'
    if not isinstance(text, str):
        raise TypeError(rule)
    left, *right = syntax.pieces(text, "~")
    if left or len(right) != 1 or not right[0]:
        raise ValueError(rule)
    return syntax.parse(f"{argument} {text}", special)


def _offsets(formula: syntax.Parts, builder: Builder) -> list[str]:
    """The text of each offset."""
    offsets = []
    for term in formula.terms:
        if isinstance(term, syntax.Special) and term.function == "offset":
            call = Call.parse(term, builder)
            if len(call.positional) != 1 or call.keywords:
                raise ValueError(f"{term.text} must hold one expression, such as offset(log(exposure))")
            offsets += call.positional
    return offsets


@dataclass
class _Predictor:
    """Builds one formula's terms under their plain names, and then gives them the part's prefix."""

    part: Part
    formula: syntax.Parts
    priors: dict[str, Any]
    design: Design
    scope: Mapping[str, Any]

    def build(self, beta_prior: Any, has_cuts: bool) -> list[Term]:
        """Beside cuts, factors are coded as for an intercept, which is then left out."""
        source, prefix = self.design.source, self.part.prefix
        fixed = self.formula.fixed + " + 1" * has_cuts
        matrix = design_matrix(fixed, source, source.table)
        builder = Builder(source, self.scope, self.priors, matrix.array())
        coefficients = matrix.names[has_cuts:]
        own = {
            prefix + name: self.priors.pop(name)
            for name in coefficients
            if isinstance(self.priors.get(name), Normal)
        }
        if own and beta_prior is not None:
            raise ValueError(
                f"beta_prior covers every coefficient, so priors cannot also have {next(iter(own))!r}"
            )
        if coefficients:
            X, names = builder.X[:, 1:] if has_cuts else builder.X, [prefix + name for name in coefficients]
            term = FixedEffects(X, names, own or beta_prior, beside_cuts=has_cuts)
            builder.keep(term, [Matrix(fixed, not has_cuts)])
        self._add_other_terms(builder)
        for key, prior in self.priors.items():
            known = coefficients + [term.name for term in builder.terms if not term.is_fixed]
            one_of(prefix + key, "name in priors", [prefix + name for name in known])
            raise TypeError(
                f"the prior of the coefficient {prefix}{key} must be prior_normal(mean, sd), not {prior!r}"
            )
        self.design.readers.update({prefix + name: readers for name, readers in builder.readers.items()})
        for made in builder.terms:
            made.name = prefix + made.name
        return builder.terms

    def _add_other_terms(self, builder: Builder) -> None:
        uses = Counter(term.group for term in self.formula.terms if isinstance(term, syntax.Bar))
        for term in self.formula.terms:
            if isinstance(term, syntax.Bar):
                builder.add_bars(term, shared=uses[term.group] > 1)
            elif term.function != "offset":
                add_special(term, builder)


def _require_one_value_at_each_site(
    source: Source, names: list[Any], rows: Observations, offset: Floats | None
) -> None:
    """Of the columns with these names, and of the offset. A missing value differs from all but itself."""
    assert rows.units is not None
    first = np.unique(rows.units, return_index=True)[1][rows.units]
    columns: dict[str, Any] = {f"column {name!r}": source.columns[name] for name in names}
    for name, column in (columns | ({} if offset is None else {"the offset": offset})).items():
        codes = factorize(column, name, sort=False, as_is=True, missing=True)[0]
        rule = (
            "be the same on all visits to a site, since it is in the formula of occupancy (move it to "
            "detection=, or use its mean at each site)"
        )
        require_rows(codes == codes[first], name, rule, np.asarray(column))
