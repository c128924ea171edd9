"""Splits a formula into its response and its summands, which formulaic alone cannot: it has no `(1 | g)`."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import pairwise

LONGEST_FORMULA = 100_000
DEEPEST_NESTING = 40

QUOTED = r"""`[^`]*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_TOKEN = re.compile(rf"{QUOTED}|[\w.]+|\|\||\*\*|.", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Bar:
    """`(effects | group)`; with `||`, the effects are not correlated."""

    effects: str
    group: str
    correlated: bool


@dataclass(frozen=True)
class Special:
    """A summand such as `rw1(year)`."""

    function: str
    text: str


@dataclass(frozen=True)
class Parts:
    response: str
    fixed: str  #: the summands that are left, for formulaic
    terms: list[Bar | Special]


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    """Each token with the number of brackets around it. Quoted text is one token."""
    open_brackets: list[str] = []
    for token in _TOKEN.findall(text):
        if token in "`\"'":
            raise ValueError(f"the formula has a {token} that is never closed, in {text!r}")
        if token in _CLOSERS.values() and (not open_brackets or _CLOSERS[open_brackets.pop()] != token):
            raise ValueError(f"the formula has a {token} that closes nothing, in {text!r}")
        yield token, len(open_brackets)
        if token in _CLOSERS:
            open_brackets.append(token)
            if len(open_brackets) > DEEPEST_NESTING:
                raise ValueError(f"a formula may nest brackets at most {DEEPEST_NESTING} deep")
    if open_brackets:
        raise ValueError(f"the formula has a {open_brackets[-1]} that is never closed, in {text!r}")


def split(text: str, separators: Container[str]) -> list[tuple[str, str]]:
    """The stripped pieces between separators outside all brackets, each after its separator ("" at first)."""
    pieces: list[tuple[str, list[str]]] = [("", [])]
    for token, depth in _tokens(text):
        if depth == 0 and token in separators:
            pieces.append((token, []))
        else:
            pieces[-1][1].append(" " if token.isspace() else token)
    return [(separator, "".join(tokens).strip()) for separator, tokens in pieces]


def pieces(text: str, separator: str) -> list[str]:
    return [piece for _, piece in split(text, (separator,))]


def called(text: str) -> tuple[str, str] | None:
    """The function and the arguments, if all of `text` is one call. Plain brackets have the function ""."""
    outer = [token for token, depth in _tokens(text) if depth == 0 and not token.isspace()]
    if outer[-2:] != ["(", ")"] or len(outer) > 3 or not "".join(outer[:-2] or "_").isidentifier():
        return None
    return "".join(outer[:-2]), text[text.index("(") + 1 : text.rindex(")")]


def as_name(text: str) -> str | None:
    """The name, if `text` is just a name or a name in backticks."""
    if re.fullmatch("`[^`]+`", text):
        return text[1:-1]
    return text if re.fullmatch(r"[^\W\d][\w.]*", text) else None


def parse(formula: str, special: Container[str]) -> Parts:
    """`special` holds the functions that make terms of their own."""
    if not isinstance(formula, str):
        raise TypeError(f'formula must be text such as "y ~ x + (1 | g)", not {type(formula).__name__}')
    if len(formula) > LONGEST_FORMULA:
        raise ValueError(f"a formula may have at most {LONGEST_FORMULA:,} characters")
    sides = pieces(formula, "~")
    if len(sides) != 2 or not all(sides):
        raise ValueError(f'the formula must have the form "response ~ terms", but is {formula!r}')
    fixed, terms = ["1"], []
    for position, (sign, summand) in enumerate(split(sides[1], ("+", "-"))):
        if not summand and position > 0:
            raise ValueError(f"the formula has a {sign} with no term after it: {formula!r}")
        term = _as_term(summand, special)
        if term is not None and sign == "-":
            raise ValueError(f"{summand} can only be added to a formula, not taken from it")
        if term is not None:
            terms.append(term)
        elif summand:
            _refuse_buried_terms(summand, special)
            fixed.append(f"{sign or '+'} {summand}")
    return Parts(sides[0], " ".join(fixed), terms)


def _as_term(summand: str, special: Container[str]) -> Bar | Special | None:
    function, inside = called(summand) or (None, "")
    if function is not None and function in special:
        return Special(function, summand)
    if function != "" or len(sides := split(inside, ("|", "||"))) == 1:
        return None
    if len(sides) != 2 or not all(side for _, side in sides):
        raise ValueError(f"{summand} must have the form (effects | group)")
    _refuse_buried_terms(sides[0][1], special)
    if len(split(pieces(sides[1][1], ",")[0], ("+", "*"))) > 1:
        raise ValueError(
            f"in {summand}, join groups with : or /, or give each its own term; arithmetic needs I()"
        )
    return Bar(sides[0][1], sides[1][1], correlated=sides[1][0] == "|")


def tokens_in_code(text: str) -> Iterator[tuple[str, bool]]:
    """Each token of a right-hand side, and whether it is Python: inside a call, an index or braces."""
    previous, in_code = "", [False]
    for token, depth in _tokens(text):
        del in_code[depth + 1 :]
        yield token, in_code[-1]
        if token in _CLOSERS:
            in_code.append(in_code[-1] or token != "(" or as_name(previous) is not None)
        if not token.isspace():
            previous = token


def _refuse_buried_terms(summand: str, special: Container[str]) -> None:
    tokens = [(token, in_code) for token, in_code in tokens_in_code(summand) if not token.isspace()]
    for (previous, _), (token, in_code) in pairwise([("", False), *tokens]):
        if (token == "(" and previous in special) or (token in ("|", "||") and not in_code):
            what = f"{previous}(...)" if token == "(" else "(effects | group), in its brackets,"
            raise ValueError(f"{what} must be a summand of its own, but is part of {summand!r}")
        if token == "." and not in_code:
            raise ValueError("a formula must name its columns; . does not stand for all the others")


def expansion(text: str) -> float:
    """An upper bound on the terms that formulaic goes through to expand `a * b * (c + d) ** 2` and the
    like."""
    if len(summands := split(text, ("+", "-"))) > 1:
        return sum(expansion(summand) for _, summand in summands)
    if len(factors := split(text, ("*", "/", ":", "%"))) > 1:
        count = expansion(factors[0][1])
        for operator, factor in factors[1:]:
            other = expansion(factor)
            count = {"*": count + other + count * other, ":": count * other}.get(operator, count + other)
        return count
    if len(powers := split(text, ("**", "^"))) > 1:
        exponent = powers[1][1] if len(powers) == 2 else ""
        if not re.fullmatch("[1-9]", exponent):
            raise ValueError(f"in {text}, the order of the interactions must be a number from 1 to 9")
        return float(min(expansion(powers[0][1]), 1e9) ** int(exponent))
    function, inside = called(text) or (None, "")
    return expansion(inside) if function == "" else 1.0
