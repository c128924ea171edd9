"""Fields in a formula: alone, as `A(...):B(...)`, and with `by=`. Every kind in `FIELDS` is read here."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gibbous import terms
from gibbous.checks import Floats
from gibbous.formulas import syntax
from gibbous.formulas.readers import Labels, Numbers, Reader
from gibbous.formulas.values import Factor
from gibbous.terms.base import SCALE_KEYS, Priors
from gibbous.terms.by_column import multiplies
from gibbous.terms.field import FIELDS, FieldTerm

if TYPE_CHECKING:
    from gibbous.formulas.special import Builder, Call

_MOST_ROWS, _MOST_COLUMNS = 5000, 300  # of the fixed effects, where they are searched for a straight part


@dataclass
class _Factor:
    """One call, with its options evaluated. `make` gives one field, or several by the ends of their names."""

    make: Callable[..., Any]
    reader: Reader
    options: dict[str, Any]
    axis: str

    @classmethod
    def read(cls, call: Call) -> _Factor:
        several = call.function == "multiscale_gp"
        kind = FIELDS["gp" if several else call.function]
        make: Callable[..., Any] = terms.multiscale_gp if several else kind
        if kind is terms.Smooth and (call.positional[1:] or "bs" in call.keywords):
            raise ValueError(
                "s() is a cubic spline in one column, with its options by name; for mgcv's s(a, b), write "
                "gp(a, b) or s(a):s(b); for bs='cc', cyclic=(start, end); for bs='re', (1 | g)"
            )
        most = kind.spelling.most_numbers
        options = call.bind(make, max(1, min(len(call.positional), most)), kind.spelling.then)
        if kind.spelling.design_option and options.get("projection") is None:
            options.setdefault(kind.spelling.design_option, call.builder.X)
        reader = Numbers(call.positional) if most else Labels(call.positional)
        return cls(make, reader, options, _column_title(call.positional[0]))


def _column_title(text: str) -> str:
    """C(year) is still called year."""
    function, inside = syntax.called(text) or (None, "")
    return syntax.title(syntax.pieces(inside, ",")[0] if function == "C" else text)


def add_fields(calls: list[Call]) -> None:
    """Adds one field, or the product of two. `by=`, `name=` and `priors=` belong to the whole term."""
    builder, text = calls[0].builder, ":".join(f"{call.function}(...)" for call in calls)
    if len(calls) > 2 or (len(calls) == 2 and any(call.function not in FIELDS for call in calls)):
        raise ValueError(f"{text} is not a product that can be fitted: join two of {', '.join(FIELDS)}")
    whole: dict[str, str] = {}
    for key in ("by", "name", "priors"):
        given = [call.keywords.pop(key) for call in calls if key in call.keywords]
        if len(given) > 1:
            raise ValueError(f"{text} is one term, so only one of its factors takes {key}=")
        whole |= {key: given[0]} if given else {}
    factors = [_Factor.read(call) for call in calls]
    by = whole.get("by")
    name = ":".join(own.options["name"] for own in factors) + (f"_by_{_column_title(by)}" if by else "")
    name = calls[0].value(whole["name"]) if "name" in whole else name
    written = calls[0].value(whole["priors"]) if "priors" in whole else None
    readers = [own.reader for own in factors] + ([Labels([by])] if by else [])
    columns = [builder.read(reader) for reader in readers]
    if by and isinstance(builder.source.value(by, builder.source.table), Factor):
        columns[-1] = columns[-1].astype("category")
    if calls[0].function == "multiscale_gp":
        fields = _multiscale(factors[0], columns[0], name, written, builder)
    else:
        priors = builder.priors_of(name, written)
        if len(factors) == 1:
            fields = [(_field(factors[0], columns, builder, name, priors), priors)]
        else:
            fields = [(_product(factors, columns, name, priors), priors)]
    for field, priors in fields:
        if by:
            axes = [_column_title(by), factors[0].axis]
            field = terms.by(field, columns[-1], name=field.name, priors=priors, axes=axes)
        builder.keep(field, readers)


def _field(factor: _Factor, columns: list[Any], builder: Builder, name: str, priors: Priors) -> FieldTerm:
    """`columns` holds its own, and perhaps then by's. A smooth leaves its line to fixed effects that have
    it."""
    options = factor.options | {"name": name, "priors": priors}
    term: FieldTerm = factor.make(columns[0], **options)
    given_slope = isinstance(priors, Mapping) and "slope" in priors
    if term.is_smooth and term.slope and "straight" not in options and not given_slope:
        line = term.loading().share(np.array([term.line()]))(slice(None))[0]
        if _spans(builder.X, line * (_arbitrary_weights(columns[1]) if columns[1:] else 1)):
            term = factor.make(columns[0], **options, straight=False)
    return term


def _product(factors: list[_Factor], columns: list[Any], name: str, priors: Priors) -> FieldTerm:
    """The factors are told of a given scale, for then a graph's weights are taken as they stand."""
    scale = {k: v for k, v in priors.items() if k in SCALE_KEYS} if isinstance(priors, Mapping) else priors
    first, second = (
        own.make(column, **own.options, priors=scale) for own, column in zip(factors, columns, strict=False)
    )
    return terms.Product(first, second, name=name, priors=priors, axes=[own.axis for own in factors])


def _multiscale(
    factor: _Factor, coords: Any, name: str, written: Any, builder: Builder
) -> list[tuple[FieldTerm, Priors]]:
    both = builder.priors_of(name)
    priors = {scale: builder.priors_of(f"{name}_{scale}") or both for scale in ("local", "regional")}
    if written is not None and any(priors.values()):
        raise ValueError(f"{name} has priors both in the formula and in priors=")
    options = factor.options | {"name": name, "priors": written or priors}
    return [(field, None) for field in factor.make(coords, **options)]


def _arbitrary_weights(by: pd.Series[Any]) -> Floats:
    """The numbers of a by= column, or some number for each of its levels."""
    if multiplies(by):
        return np.asarray(by, np.float64)
    codes, levels = pd.factorize(by)
    return np.random.default_rng(0).uniform(1, 2, len(levels))[codes]


def _spans(X: Any, column: Floats) -> bool:
    """Whether a constant and the columns of X, dense or sparse, can make this column."""
    rows = np.random.default_rng(0).permutation(len(column))[:_MOST_ROWS]
    sample = X[rows]
    sample = sample[:, np.argsort(-(sample != 0).sum(axis=0), kind="stable")[:_MOST_COLUMNS]]
    both = np.column_stack([sample.toarray() if hasattr(sample, "toarray") else sample, column[rows]])
    both -= both.mean(axis=0)
    both /= np.abs(both).max(axis=0).clip(min=1e-300)
    design, target = both[:, :-1], both[:, -1]
    return bool(np.abs(target - design @ np.linalg.lstsq(design, target)[0]).max() < 1e-7)
