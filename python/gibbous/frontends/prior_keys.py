"""What each key of `priors=` stands for: a parameter of the family, or something in one of the predictors."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gibbous.families import Likelihood, Part
from gibbous.terms.base import Term


def take_family_priors(likelihood: Likelihood, priors: dict[str, Any]) -> dict[str, Any]:
    """Removes those of the likelihood's own parameters. A dict is for a term of the same name."""
    parameter = likelihood.family.parameter
    if likelihood.has_dispersion and parameter in priors:
        raise ValueError(
            f"with dispersion=, {parameter} is not one number; set the prior of its logarithm, as "
            "priors={'dispersion.Intercept': ...}"
        )
    names = likelihood.parameter_names + ["cut"] * likelihood.family.has_cuts
    return {
        name: priors.pop(name) for name in names if name in priors and not isinstance(priors[name], Mapping)
    }


def priors_of(part: Part, parts: list[Part], priors: Mapping[str, Any]) -> dict[str, Any]:
    """Those whose keys have the part's prefix, less that. The copies of the main formula share the keys that
    have no prefix."""
    prefixes = sorted({"", *(own.prefix for own in parts)}, key=len, reverse=True)
    chosen = {}
    for wanted in ("", part.prefix) if part.argument == "formula" else (part.prefix,):
        for key, prior in priors.items():
            if next(filter(key.startswith, prefixes)) == wanted:
                chosen[key.removeprefix(wanted)] = prior
    return chosen


def require_clear_names(
    terms: list[Term], priors: Mapping[str, Any], of_family: list[str], parts: list[Part]
) -> None:
    """Each key of `priors`, and each parameter's name, must stand for one thing. `of_family` lists the keys
    that went to the family's own parameters."""
    coefficients = [name for term in terms if term.is_fixed for name in term.column_names()]
    others = [term for term in terms if not term.is_fixed]
    rename = "give the term another name, as in (1 | g, name='group')"
    for name in coefficients + [f"{term.name}." for term in others]:
        for part in (part for part in parts if part.prefix and name.startswith(part.prefix)):
            raise ValueError(
                f"names that start with {part.prefix!r} belong to {part.argument}=, but the main formula has "
                f"{name.rstrip('.')!r}; rename that column, or {rename}"
            )
    for term in others:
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
