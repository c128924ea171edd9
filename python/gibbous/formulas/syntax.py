"""Splits a formula into its response and its summands: fixed effects, bars and calls of fields."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import pairwise

LONGEST_FORMULA = 100_000
DEEPEST_NESTING = 40

QUOTED = r"""`[^`]*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_TOKEN = re.compile(rf"{QUOTED}|[\w.]+|\|\||\*\*|%in%|.", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
#: R's packages write a structured random effect as one of these round a bar.
_STRUCTURES = ("us", "diag", "homdiag", "cs", "toep", "ou", "exp", "gau", "mat", "rr", "Matern", "AR1", "ar1")


@dataclass(frozen=True)
class Bar:
    """`(effects | group)`; with `||`, the effects are not correlated."""

    effects: str
    group: str
    correlated: bool


@dataclass(frozen=True)
class Special:
    """A summand such as `rw1(year)`, or a product of such, of which `function` is the first."""

    function: str
    text: str


@dataclass(frozen=True)
class Parts:
    response: str
    fixed: str  #: the summands that are left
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


def names_in(text: str) -> list[str]:
    """Every word that could be a column's name, in or out of backticks."""
    return list(filter(None, map(as_name, re.findall(r"`[^`]+`|[\w.]+", text))))


def title(text: str) -> str:
    """How a term's name shows a column or an expression."""
    return as_name(text) or text


def is_one_operand(text: str) -> bool:
    """Whether the text is a name with any calls, indexes and attributes after it, and so has no operator."""
    outer = [token for token, depth in _tokens(text) if depth == 0 and not token.isspace()]
    return all(token in "()[]" or token[0] == "." for token in outer[1:])


def parse(formula: str, special: Container[str]) -> Parts:
    """`special` holds the functions that make terms of their own."""
    if not isinstance(formula, str):
        raise TypeError(f'formula must be text such as "y ~ x + (1 | g)", not {type(formula).__name__}')
    if len(formula) > LONGEST_FORMULA:
        raise ValueError(f"a formula may have at most {LONGEST_FORMULA:,} characters")
    sides = pieces(formula, "~")
    if len(sides) != 2 or not all(sides):
        raise ValueError(f'the formula must have the form "response ~ terms", but is {formula!r}')
    if len(extras := pieces(sides[0], "|")) == 2 and (called(extras[1]) or ("",))[0] in ("trials", "weights"):
        raise ValueError(f"in place of | {extras[1]}, pass the argument {extras[1].partition('(')[0]}=")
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
    calls = [called(factor) or ("", "") for factor in pieces(summand, ":")]
    if len(calls) > 1 and all(function in special and function != "offset" for function, _ in calls):
        for call in calls:
            _refuse_bar_in_call(*call, is_ours=True)
        return Special(calls[0][0], summand)
    function, inside = called(summand) or (None, "")
    if function == "" and called(inside.strip()):
        return _as_term(inside.strip(), special)
    if function and function != "offset" and (function in special or function in _STRUCTURES):
        _refuse_bar_in_call(function, inside, function in special)
    if function is not None and function in special:
        return Special(function, summand)
    if function != "" or len(sides := split(inside, ("|", "||"))) == 1:
        return None
    if len(sides) != 2 or not all(side for _, side in sides):
        raise ValueError(f"{summand} must have the form (effects | group)")
    _refuse_buried_terms(sides[0][1], special)
    return Bar(sides[0][1], sides[1][1], correlated=sides[1][0] == "|")


def _refuse_bar_in_call(function: str, inside: str, is_ours: bool) -> None:
    sides = split(pieces(inside, ",")[0], ("|", "||"))
    if len(sides) == 2 and not sides[1][1].startswith("("):
        columns = ", ".join(text for _, text in split(sides[0][1], ("+", "-")) if text not in ("", "0", "1"))
        ours = f"{function}({columns}, by={sides[1][1]}), with C({sides[1][1]}) if that holds numbers"
        if not (is_ours and columns):
            ours = "(effects | group), (effects || group), or a field such as gp(x, y, by=group)"
        raise ValueError(f"{function}({inside}) is R's spelling; write {ours}")


def refuse_powers_of_one_term(text: str) -> None:
    """`x ^ 2` is all interactions of x with itself, which is x: never what was meant."""
    for _, operand in split(text, ("+", "-", "*", "/", ":", "%in%")):
        base, *powers = (piece for _, piece in split(operand, ("**", "^")))
        function, inside = called(base) or (None, "")
        if powers and (function != "" or is_one_operand(inside)):
            raise ValueError(
                f"in a formula, {operand} is just {base}; write a power as I({base} ** {powers[0]})"
            )
        if function == "":
            refuse_powers_of_one_term(inside)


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
            hint = "; a field takes another column as by=, and another field after a :" * (
                token == "(" and previous != "offset"
            )
            raise ValueError(f"{what} must be a summand of its own, but is part of {summand!r}{hint}")
        if token == "." and not in_code:
            raise ValueError("a formula must name its columns; . does not stand for all the others")
