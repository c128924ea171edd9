"""What `+`, `-`, `:`, `*`, `/`, `%in%` and `^` make of a formula's columns and expressions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TypeAlias

from gibbous.formulas import syntax

#: The texts of the variables that an interaction multiplies. The intercept has none.
Product: TypeAlias = tuple[str, ...]

_MOST_PRODUCTS = 20_000


def expand(text: str, spell: Callable[[str], str] = str) -> list[Product]:
    """The distinct products in `text`, in the order in which they arise.

    `spell` gives a variable's usual spelling, by which it is known again elsewhere in the text.
    """
    if len(summands := syntax.split(text, ("+", "-"))) > 1 or text == "0":
        return _sum(summands, spell)
    if len(operands := syntax.split(text, ("*", "/", "%in%"))) > 1:
        products = expand(operands[0][1], spell)
        for operator, operand in operands[1:]:
            left, right = products, expand(operand, spell)
            if operator == "%in%":
                left, right = right, left
            outer = left if operator == "*" else [_joined(*left)]
            products = _distinct([*left, *(right if operator == "*" else []), *_cross(outer, right)])
        return products
    if len(factors := syntax.pieces(text, ":")) > 1:
        products = [()]
        for factor in factors:
            products = _cross(products, expand(factor, spell))
        return products
    if len(powers := syntax.split(text, ("**", "^"))) > 1:
        if len(powers) != 2 or not re.fullmatch("[1-9]", powers[1][1]):
            raise ValueError(
                f"in {text}, the order of the interactions must be a number from 1 to 9; a power is I(x ** 2)"
            )
        products = base = expand(powers[0][1], spell)
        for _ in range(1, int(powers[1][1])):
            products = _cross(products, base)
        return products
    function, inside = syntax.called(text) or (None, "")
    if function == "":
        return expand(inside.strip(), spell)
    if not text:
        raise ValueError("the formula lacks a term beside an operator or in brackets; arithmetic needs I()")
    return [()] if text == "1" else [(spell(text),)]


def groups(text: str) -> list[Product]:
    """What stands after a bar: `a`, `a:b`, or `a/b`, which is both."""
    for token, in_code in syntax.tokens_in_code(text):
        if token in ("+", "-", "*", "**", "^") and not in_code:
            raise ValueError(
                f"in ( | {text}), join groups with : or /, or give each its own term; arithmetic needs I()"
            )
    products = expand(text)
    if not products or not all(products):
        raise ValueError(f"( | {text}) must have a column after its bar")
    return products


def _sum(summands: list[tuple[str, str]], spell: Callable[[str], str]) -> list[Product]:
    kept: dict[frozenset[str], Product] = {}
    adding = True
    for sign, summand in summands:
        adding ^= sign == "-"
        if not summand:  # as between the signs of `x + -1`
            continue
        if summand == "0":
            adding, summand = not adding, "1"
        for product in expand(summand, spell):
            if adding:
                kept.setdefault(frozenset(product), product)
            else:
                kept.pop(frozenset(product), None)
        _require_few(len(kept))
        adding = True
    return list(kept.values())


def _joined(*products: Product) -> Product:
    return tuple(dict.fromkeys(variable for product in products for variable in product))


def _cross(left: list[Product], right: list[Product]) -> list[Product]:
    _require_few(len(left) * len(right))
    return _distinct(_joined(first, second) for first in left for second in right)


def _distinct(products: Iterable[Product]) -> list[Product]:
    kept: dict[frozenset[str], Product] = {}
    for product in products:
        kept.setdefault(frozenset(product), product)
    return list(kept.values())


def _require_few(count: int) -> None:
    if count > _MOST_PRODUCTS:
        raise ValueError(f"the formula expands to too many terms; the limit is {_MOST_PRODUCTS:,}")
