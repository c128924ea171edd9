"""The terms of a formula that are not fixed effects: bars, partitions, and through fields.py the fields."""

from __future__ import annotations

import ast
import builtins
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gibbous import terms
from gibbous.checks import one_of
from gibbous.formulas import algebra, syntax
from gibbous.formulas.code import Code
from gibbous.formulas.fields import add_fields
from gibbous.formulas.matrix import design_matrix
from gibbous.formulas.model_matrix import INTERCEPT
from gibbous.formulas.readers import Frame, Labels, Matrix, Reader
from gibbous.formulas.source import Source
from gibbous.formulas.transforms import BUILT_IN
from gibbous.tables import as_names
from gibbous.terms.base import Term
from gibbous.terms.field import FIELDS
from gibbous.terms.random import MOST_COLUMNS


@dataclass
class Builder:
    """Collects a formula's terms, each with the readers of its per-row arguments."""

    source: Source
    scope: Mapping[str, Any]
    priors: dict[str, Any]  #: by term; each is removed as it is used
    X: Any  #: the fixed effects' design, dense or sparse
    terms: list[Term] = field(default_factory=list)
    readers: dict[str, list[Reader]] = field(default_factory=dict)

    def read(self, reader: Reader) -> Any:
        return reader.read(self.source, self.source.table)

    def keep(self, term: Term, readers: list[Reader]) -> None:
        if term.name in self.readers or term.name == "offset":
            raise ValueError(f"the name {term.name!r} is taken; give that term another name= or column name")
        self.terms.append(term)
        self.readers[term.name] = readers

    def priors_of(self, name: str, written: Any = None) -> Any:
        """What the user gave for the term: under its name, under keys such as "name.sigma", or else `written`
        in the formula."""
        dotted = [key for key in self.priors if key.startswith(f"{name}.") and key not in self.source.table]
        given = self.priors.pop(name, None)
        if dotted and given is not None:
            raise ValueError(f"priors has both {name!r} and {dotted[0]!r}; use one form")
        if dotted:
            given = {key.removeprefix(f"{name}."): self.priors.pop(key) for key in dotted}
        if given is not None and written is not None:
            raise ValueError(f"{name} has priors both in the formula and in priors=")
        return written if given is None else given

    def add(self, make: Callable[..., Term], readers: list[Reader], /, **options: Any) -> None:
        """Adds `make(*per-row data, **options)`. The options hold the term's name."""
        options["priors"] = self.priors_of(options["name"], options.get("priors"))
        self.keep(make(*map(self.read, readers), **options), readers)

    def add_bars(self, bar: syntax.Bar, shared: bool) -> None:
        """`shared` says that the formula has another term for the same group."""
        names = design_matrix(bar.effects, self.source, self.source.table).names
        if not names:
            raise ValueError(f"({bar.effects} | {bar.group}) has no effects")
        if len(names) > MOST_COLUMNS:
            raise ValueError(
                f"({bar.effects} | {bar.group}) must have 1 to {MOST_COLUMNS} coefficients, "
                f"not {len(names):,}; for a factor with many levels, write (1 | group:factor)"
            )
        intercept = names[0] == INTERCEPT
        slopes = names[intercept:]
        call = Call.parse(syntax.Special("", f"({bar.group})"), self)
        levels = algebra.groups(call.positional[0]) if len(call.positional) == 1 else []
        if not levels or set(call.keywords) - ({"name"} if len(levels) == 1 else set()):
            raise ValueError(
                f"({bar.effects} | {bar.group}) takes one group, and name= unless that is nested"
            )
        own = {key: call.value(text) for key, text in call.keywords.items()}
        for factors in map(list, levels):
            name = own.get("name", ":".join(map(syntax.title, factors)))
            if not slopes:
                self.add(terms.RandomIntercept, [Labels(factors)], name=name)
                continue
            name = "_".join([name, *slopes]) if shared and not intercept and not own else name
            options = {"names": slopes, "intercept": intercept, "correlated": bar.correlated}
            self.add(terms.RandomSlopes, [Labels(factors), Matrix(bar.effects, False)], name=name, **options)


@dataclass
class Call:
    """A summand such as `gp(x, y, nn=10)`. Its arguments are still text."""

    function: str
    positional: list[str]
    keywords: dict[str, str]
    builder: Builder

    @classmethod
    def parse(cls, special: syntax.Special, builder: Builder) -> Call:
        call = cls(special.function, [], {}, builder)
        _, inside = syntax.called(special.text) or ("", "")
        for argument in syntax.pieces(inside.strip().removesuffix(","), ","):
            key, equals, value = (part.strip() for part in argument.partition("="))
            if equals and key.isidentifier() and not value.startswith("="):
                if key in call.keywords:
                    raise ValueError(f"{special.text} gives {key} twice")
                call.keywords[key] = value
            elif argument and not call.keywords:
                call.positional.append(argument)
            else:
                raise ValueError(f"{special.text} must have its columns first, and then options by name")
        return call

    def bind(
        self,
        make: Callable[..., Any],
        n_columns: int,
        then: Sequence[str] = (),
        unevaluated: Sequence[str] = (),
    ) -> dict[str, Any]:
        """Leaves `n_columns` positional arguments, and returns the options of `make`, with a name.

        Further positional arguments are the options named in `then`. Those in `unevaluated` stay text.
        """
        extra = self.positional[n_columns:]
        if (
            len(self.positional) < n_columns
            or len(extra) > len(then)
            or set(then[: len(extra)]) & {*self.keywords}
        ):
            raise ValueError(f"{self.function}() takes {n_columns} column(s) and then options by name")
        del self.positional[n_columns:]
        for text in self.positional:
            names = [syntax.as_name(piece) for _, piece in syntax.split(text, ("+", "*", "/", ":"))]
            if len(self.positional) == 1 < len(names) and all(n in self.builder.source.table for n in names):
                if len(syntax.pieces(text, ":")) > 1:
                    raise ValueError(
                        f"{self.function}() takes one column, not {text}; give a group as by=, or join two "
                        "fields with ':'"
                    )
                raise ValueError(
                    f"{self.function}({text}) could be arithmetic or several columns; write I({text}), or "
                    "columns with commas between them, or a group as by="
                )
        parameters = list(inspect.signature(make).parameters.values())[1:]
        texts = dict(zip(then, extra, strict=False)) | self.keywords
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            for key in texts:
                one_of(key, f"{self.function}() option", [parameter.name for parameter in parameters])
        for key in then:
            if key not in texts and any(p.name == key and p.default is p.empty for p in parameters):
                raise ValueError(f"{self.function}({', '.join(self.positional)}) needs {key}=")
        name = "_".join([self.function, *map(syntax.title, self.positional)])
        return {"name": name} | {
            key: text if key in unevaluated else self.value(text) for key, text in texts.items()
        }

    def value(self, text: str) -> Any:
        """Evaluated once, in the caller's scope. In a list, a column's bare name stands for the column."""
        code, scope, table = Code.parse(text), self.builder.scope, self.builder.source.table
        values = {}
        for name, _ in code.names():
            if name in table and isinstance(code.tree.body, ast.List | ast.Tuple):
                values[name] = name
            elif name in scope:
                values[name] = scope[name]
            elif name in BUILT_IN or hasattr(builtins, name):
                values[name] = BUILT_IN.get(name) or getattr(builtins, name)
            else:
                raise ValueError(f"{self.function}() uses {name}, which is not defined where glmm was called")
        return code.evaluate(values)


def _partition(call: Call) -> None:
    factors = syntax.pieces(call.positional[0], ":") if call.positional else []
    if factors:
        call.positional[0] = factors[0]
    options = call.bind(terms.Partition, 1, ["covariates"], unevaluated=["covariates"])
    if "name" not in call.keywords:
        options["name"] = ":".join([options["name"], *map(syntax.title, factors[1:])])
    covariates = _covariates(call, options.pop("covariates", "[]"), f"the covariates of {options['name']}")
    call.builder.add(terms.Partition, [Labels(factors), covariates], **options)


def _covariates(call: Call, text: str, argument: str) -> Frame:
    """A list's members that read a column are expressions of the rows. Other values are columns' names."""
    text, table = text.strip(), call.builder.source.table
    if text[:1] + text[-1:] not in ("[]", "()"):
        return Frame(as_names(call.value(text), argument), [])
    names, computed = [], []
    for member in filter(None, syntax.pieces(text[1:-1].strip().removesuffix(","), ",")):
        name = syntax.as_name(member)
        if name is not None and name in table:
            names.append(name)
        elif any(used in table for used, _ in Code.parse(member, table).names()):
            names.append(member)
            computed.append(member)
        else:
            names += call.value(f"[{member}]")
    return Frame(as_names(names, argument), computed)


def special_functions() -> list[str]:
    """The functions that make terms of their own."""
    return [*FIELDS, "multiscale_gp", "partition"]


def add_special(special: syntax.Special, builder: Builder) -> None:
    calls = [
        Call.parse(syntax.Special(function, text), builder)
        for text in syntax.pieces(special.text, ":")
        for function, _ in filter(None, [syntax.called(text)])
    ]
    if [call.function for call in calls] == ["partition"]:
        _partition(calls[0])
    else:
        add_fields(calls)
