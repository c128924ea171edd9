"""The Python expressions inside a formula: what they name, and which of them a saved fit may hold."""

from __future__ import annotations

import ast
import re
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np

from gibbous.formulas.syntax import QUOTED

_UFUNCS = {name: value for name, value in vars(np).items() if isinstance(value, np.ufunc)}

#: What any expression can use without an import.
BUILT_IN: dict[str, Any] = {
    **{
        name: _UFUNCS[name] for name in ("log", "log2", "log10", "log1p", "exp", "exp2", "sqrt", "sin", "cos")
    },
    **{function.__name__: function for function in (abs, round, bool, int, float, str, list, range)},
    "exp10": lambda x: np.power(10.0, x),
    "I": lambda x: x,
    "np": np,
}
#: What formulaic adds for the fixed effects and random slopes.
TRANSFORMS = frozenset(
    "C Q bs cc center contr cr cs hashed poly scale standardize Treatment Sum Helmert Diff Poly".split()  # noqa: SIM905
)
#: The NumPy names that a saved formula may refer to under a name of the user's.
NUMPY_VALUES: dict[str, Any] = {"np": np, **_UFUNCS, "where": np.where, "clip": np.clip}

_ATTRIBUTES = {
    *NUMPY_VALUES,
    *("pi", "e", "inf", "round", "mean", "median", "std", "min", "max", "astype", "isin", "between"),
    *("dt", "year", "quarter", "month", "day", "dayofweek", "dayofyear", "hour", "cat", "codes"),
    *("treatment", "sum", "helmert", "diff", "poly", "SAS", "custom"),
}
_NODES = (
    *(ast.Expression, ast.Name, ast.Load, ast.Constant, ast.List, ast.Tuple),
    *(ast.Attribute, ast.Call, ast.keyword),
    *(ast.BinOp, ast.operator, ast.UnaryOp, ast.unaryop, ast.Compare, ast.cmpop),
)


def alias(name: str) -> str:
    """The identifier that stands in for `name` in Python code."""
    return f"_quoted_{name.encode().hex()}_"


def with_aliases(token: str) -> str:
    """The alias of a token that is a name in backticks, or any other token as it is."""
    return f" {alias(token[1:-1])} " if token.startswith("`") else token


def without_aliases(text: str, quote: str = "`") -> str:
    return re.sub("_quoted_((?:[0-9a-f]{2})*)_", lambda m: quote + bytes.fromhex(m[1]).decode() + quote, text)


@dataclass(frozen=True)
class Code:
    """A parsed expression. `text` is as the user wrote it, and `tree` has aliases for its `quoted names`."""

    text: str
    tree: ast.Expression

    @classmethod
    def parse(cls, text: str) -> Code:
        return cls(text, _tree(re.sub(QUOTED, lambda match: with_aliases(match[0]), text), text))

    @classmethod
    def parse_factor(cls, factor: str) -> Code:
        """Exactly the code that formulaic will run for this factor."""
        from formulaic.utils.code import sanitize_variable_names

        text = without_aliases(factor)
        return cls(text, _tree(sanitize_variable_names(factor, {}, {}), text))

    def names(self) -> list[tuple[str, bool]]:
        """Each name that the expression reads, and whether it is called there."""
        nodes = list(ast.walk(self.tree))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        functions = {id(call.func) for call in calls}
        local = {node.arg for node in nodes if isinstance(node, ast.arg)}
        local |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        found = [
            (without_aliases(node.id, ""), id(node) in functions)
            for node in nodes
            if isinstance(node, ast.Name) and node.id not in local
        ]
        quoted = [call.args[0] for call in calls if getattr(call.func, "id", "") == "Q" and call.args]
        return found + [(str(node.value), False) for node in quoted if isinstance(node, ast.Constant)]

    def evaluate(self, values: dict[str, Any]) -> Any:
        """`values` has an entry for each of `names()`."""
        namespace = {"__builtins__": {}, **values} | {alias(name): value for name, value in values.items()}
        try:
            with np.errstate(all="ignore"):
                return eval(compile(self.tree, "<formula>", "eval"), namespace)
        except Exception as error:
            raise ValueError(
                f"{self.text} could not be evaluated: {type(error).__name__}: {error}"
            ) from error

    def check_arithmetic(self, flags: Container[str]) -> None:
        """Raises where Python would not compute what a formula seems to say. `flags` are the bool columns."""

        def is_flag(node: ast.expr) -> bool:
            return isinstance(node, ast.Compare) or without_aliases(getattr(node, "id", ""), "") in flags

        for node in (node for node in ast.walk(self.tree) if isinstance(node, ast.BinOp)):
            if isinstance(node.op, ast.BitXor) and not is_flag(node.right):
                raise ValueError(f"in {self.text}, ^ is Python's exclusive or; write a power with **")
            if isinstance(node.op, ast.Add) and is_flag(node.left) and is_flag(node.right):
                raise ValueError(f"in {self.text}, True + True is True; to count, write 1 * a + b")

    def check_savable(self) -> None:
        """Raises unless the expression is arithmetic, comparisons and calls of known, harmless functions."""
        for node in ast.walk(self.tree):
            fault = None
            if not isinstance(node, _NODES):
                fault = f"uses {type(node).__name__} syntax"
            elif isinstance(node, ast.Attribute) and node.attr not in _ATTRIBUTES:
                fault = f"uses .{node.attr}"
            elif isinstance(node, ast.Name) and node.id.startswith("__"):
                fault = f"uses {node.id}"
            elif isinstance(node, ast.Call) and not isinstance(node.func, ast.Name | ast.Attribute):
                fault = "calls the result of an expression"
            elif (
                isinstance(node, ast.Call)
                and getattr(node.func, "id", "I") != "I"
                and '"' in ast.unparse(node)
            ):
                # formulaic pastes the text of such a call between double quotes into code that it runs.
                fault = "passes a function some text that has a quotation mark in it"
            if fault:
                raise ValueError(f"a saved formula cannot hold {self.text}, which {fault}; make it a column")


def _tree(source: str, text: str) -> ast.Expression:
    try:
        return ast.parse(source.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        hint = "write a name with spaces or symbols in `backticks`"
        raise ValueError(f"{text!r} in the formula is not a valid expression ({error}); {hint}") from None
