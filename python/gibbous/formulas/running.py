"""Runs an expression so that it means what it seems to: integers never wrap, and transforms remember."""

from __future__ import annotations

import ast
import copy
import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gibbous.formulas.transforms import BUILT_IN, call_with_state, require_enough_values
from gibbous.series import LARGEST_EXACT

_GROWING = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: operator.pow},
    ast.LShift: lambda value, bits: value * 2**bits,
}
_LOGICAL = {ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor}
_OPERATORS: dict[str, Callable[..., Any]] = {
    kind.__name__: function for kind, function in (_GROWING | _LOGICAL | {ast.Invert: operator.inv}).items()
}
_GROWING_UFUNCS = (np.add, np.subtract, np.multiply, np.power, np.square, np.reciprocal)
_GROWING_METHODS = ("add", "sub", "mul", "multiply", "pow", "rpow", "prod", "cumprod")
_LIBRARIES = ("numpy", "pandas", "builtins")


class _Rewriter(ast.NodeTransformer):
    """Sends operators through `__operate`, and calls through `__call`."""

    def __init__(self) -> None:
        self.n_calls = 0

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return self._operate(node, node.left, node.right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return self._operate(node, node.operand)

    def _operate(self, node: ast.BinOp | ast.UnaryOp, *operands: ast.expr) -> ast.AST:
        if (name := type(node.op).__name__) not in _OPERATORS:
            return node
        return ast.Call(ast.Name("__operate", ast.Load()), [ast.Constant(name), *operands], [])

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        self.n_calls += 1
        arguments = [ast.Constant(self.n_calls), node.func, *node.args]
        return ast.Call(ast.Name("__call", ast.Load()), arguments, node.keywords)


@dataclass
class Program:
    """A compiled expression. Its transforms learn from the rows that it is first run on."""

    tree: ast.Expression
    #: Whether to refuse what Python would read otherwise than a statistician.
    strict: bool = False
    _states: dict[int, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        rewritten = ast.fix_missing_locations(_Rewriter().visit(copy.deepcopy(self.tree)))
        self._compiled = compile(rewritten, "<formula>", "eval")

    def run(self, values: Mapping[str, Any]) -> Any:
        namespace = {**values, "__builtins__": {}, "__operate": self._operate, "__call": self._call}
        try:
            with np.errstate(all="ignore"):
                return eval(self._compiled, namespace)
        finally:
            self.strict = False

    def _operate(self, name: str, *operands: Any) -> Any:
        function = _OPERATORS[name]
        if name in ("BitAnd", "BitOr", "BitXor", "Invert"):
            return function(*(map(self._as_truths, operands) if self._logical(operands) else operands))
        if self.strict and name == "Add" and all(_kind(operand) == "b" for operand in operands):
            raise ValueError("True + True is True; to count, write 1 * a + b")
        return _without_wrapping(function, *operands)

    def _logical(self, operands: tuple[Any, ...]) -> bool:
        """Whether the operands are truth values, perhaps held as 0 and 1."""
        numeric = [operand for operand in operands if _kind(operand) in ("i", "u", "f")]
        logical = all((np.isin(operand, (0, 1)) | pd.isna(operand)).all() for operand in numeric)
        if self.strict and not logical:
            raise ValueError(
                "&, | and ~ are for truth values, as in (a > 1) & (b > 2); for bits, use np.bitwise_and"
            )
        return logical

    @staticmethod
    def _as_truths(operand: Any) -> Any:
        return operand != 0 if _kind(operand) in ("i", "u", "f") else operand

    def _call(self, site: int, function: Any, /, *args: Any, **options: Any) -> Any:
        if getattr(function, "__is_stateful_transform__", False):
            if self.strict:
                require_enough_values(function, *args, **options)
            return call_with_state(function, self._states.setdefault(site, {}), *args, **options)
        if any(function is ufunc for ufunc in _GROWING_UFUNCS) and not options:
            return _without_wrapping(function, *args)
        owner = getattr(function, "__self__", None)
        if isinstance(owner, pd.Series | np.ndarray) and function.__name__ in _GROWING_METHODS:
            return getattr(_widened(owner), function.__name__)(*args, **options)
        is_ours = isinstance(function, np.ufunc) or any(function is own for own in BUILT_IN.values())
        if is_ours or (getattr(function, "__module__", None) or "builtins").startswith(_LIBRARIES):
            return function(*args, **options)
        return _call_unseen(function, args, options)


def _kind(value: Any) -> str:
    """NumPy's letter for the type of a number or of an array of them, else "O"."""
    dtype = np.dtype(type(value)) if isinstance(value, bool | int | float) else getattr(value, "dtype", None)
    return dtype.kind if isinstance(dtype, np.dtype) else "O"


def _cast(value: Any, kind: type) -> Any:
    return value.astype(kind) if hasattr(value, "astype") else kind(value)


def _without_wrapping(function: Callable[..., Any], *operands: Any) -> Any:
    """Integers where they hold the result, so that labels and long IDs stay exact, and floats otherwise."""
    kinds = set(map(_kind, operands))
    if not kinds <= {"b", "i", "u"} or kinds == {"b"}:
        return function(*operands)
    rough = function(*(_cast(operand, np.float64) for operand in operands))
    if not np.all((np.abs(rough) < 0.999 * 2**63) & (rough % 1 == 0)):
        return rough
    try:
        return function(*(_cast(operand, np.int64 if np.ndim(operand) else int) for operand in operands))
    except (ValueError, OverflowError):  # a negative power, or a constant beyond 64 bits
        return rough


def _widened(value: Any) -> Any:
    """A column of integers as floats, unless those would round it."""
    is_integer = isinstance(value, pd.Series | np.ndarray) and _kind(value) in ("i", "u")
    return value.astype(np.float64) if is_integer and (np.abs(value) < LARGEST_EXACT).all() else value


def _call_unseen(function: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """A function of the user's may wrap integers out of sight. It does if floats give it other numbers."""
    wide = [_widened(value) for value in (*args, *options.values())]
    if all(map(operator.is_, wide, (*args, *options.values()))):
        return function(*args, **options)
    with_floats = partial(function, *wide[: len(args)], **dict(zip(options, wide[len(args) :], strict=True)))
    try:
        result = function(*args, **options)
    except ValueError:  # such as an integer to a negative power
        return with_floats()
    if _kind(result) in "biuf":
        with suppress(Exception):  # it may need integers, as positions do
            if not np.allclose(result, rough := with_floats(), rtol=1e-9, atol=0, equal_nan=True):
                return rough
    return result
