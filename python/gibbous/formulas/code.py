"""The Python expressions inside a formula: what they name, and which of them a saved fit may hold."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from gibbous.formulas import foreign
from gibbous.formulas.running import Program
from gibbous.formulas.syntax import QUOTED
from gibbous.formulas.transforms import NUMPY_VALUES
from gibbous.labels import require_not_numbers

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
_DEEPEST_TREE = 120
_WORD = re.compile(rf"{QUOTED}|(?<![\w.])[^\W\d][\w.]*")
#: Python's words that have no use in an expression, and so can only be columns.
_FREE_WORDS = ("yield", "class", "return", "pass", "import", "global", "break", "from", "with", "del", "try")


class Use(NamedTuple):
    """A name in an expression, and the part that it plays there.

    A "function" is called, or is `np`. A "lookup" is read whole, as in `g.map(lookup)` or `knots=lookup`.
    "labels" are C()'s, and a value is "compared" (==) or "ranked" (<) with the `constants`.
    """

    name: str
    role: Literal["value", "function", "lookup", "labels", "compared", "ranked"]
    constants: tuple[Any, ...] = ()
    #: With the word after its dot, if it has one.
    dotted: str | None = None

    @property
    def identifier(self) -> str:
        """What stands for it in the code that is run. So a column and a function may share a name."""
        return f"_{'function' if self.role == 'function' else 'value'}_{self.name.encode().hex()}_"


@dataclass(frozen=True)
class Code:
    """A parsed expression. `text` is as the user wrote it, and `tree` has aliases for its `quoted names`."""

    text: str
    tree: ast.Expression

    @classmethod
    def parse(cls, text: str, columns: Container[str] | None = None) -> Code:
        """In the text, `body.mass` and Q("body mass") are names too, if they are among the `columns`."""
        source = _WORD.sub(lambda found: _as_python(found[0]), text).strip()
        try:
            tree = ast.parse(source, mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            hint = foreign.hint_for(re.sub(QUOTED, "", text))
            raise ValueError(f"{text!r} in the formula is not a valid expression ({error}); {hint}") from None
        level: list[ast.AST] = [tree]
        for _ in range(_DEEPEST_TREE):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        if level:
            raise ValueError(f"an expression may be at most {_DEEPEST_TREE} steps deep; make it a column")
        for node in ast.walk(tree):
            if isinstance(node, ast.BinOp):  # for check_meaning
                start, end = source.encode()[: node.col_offset], source.encode()[node.end_col_offset :]
                vars(node)["bracketed"] = start.rstrip().endswith(b"(") and end.lstrip().startswith(b")")
        return cls(text, tree if columns is None else _ColumnNames(columns).visit(tree))

    def spelling(self) -> str:
        """The expression with Python's usual spaces and quotes."""
        return _without_aliases(ast.unparse(self.tree), "`")

    def uses(self) -> list[Use]:
        return [use for _, use in _uses(self.tree)]

    def names(self) -> list[tuple[str, bool]]:
        """Each name that the expression reads, and whether it is a function there."""
        return [(use.name, use.role == "function") for use in self.uses()]

    def compile(self, *, strict: bool = False) -> Program:
        """The program takes its values by the `identifier` of each of `uses()`."""
        tree = ast.parse(ast.unparse(self.tree), mode="eval")
        for node, use in list(_uses(tree)):
            node.id = use.identifier
        try:
            return Program(tree, strict)
        except SyntaxError as error:  # which the parser lets pass, as in f(a=1, a=2)
            raise ValueError(f"{self.text} is not a valid expression: {error.msg}") from None

    def run(self, program: Program, values: Mapping[str, Any], columns: Mapping[str, Any]) -> Any:
        """`columns` are those among the values, by name, for the sake of a message."""
        try:
            return program.run(values)
        except Exception as error:  # from any function in the formula
            reason = f"{type(error).__name__}: {error}"
            raise ValueError(f"{self.text} could not be evaluated: {reason}{_text_in(columns)}") from error

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """The value of an option, such as a graph. `values` has an entry for each of `names()`."""
        return self.run(self.compile(), {use.identifier: values[use.name] for use in self.uses()}, {})

    def check_meaning(self, flags: Container[str]) -> None:
        """Raises where Python would not compute what a formula seems to say. `flags` are the bool columns."""
        for node in ast.walk(self.tree):
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitXor):
                right = _without_aliases(getattr(node.right, "id", ""))
                if not isinstance(node.right, ast.Compare) and right not in flags:
                    raise ValueError(f"in {self.text}, ^ is Python's exclusive or; write a power with **")
            for side in [node.left, *node.comparators] if isinstance(node, ast.Compare) else []:
                is_logic = isinstance(side, ast.BinOp) and isinstance(side.op, ast.BitAnd | ast.BitOr)
                if is_logic and not vars(side)["bracketed"]:
                    raise ValueError(
                        f"in {self.text}, Python does & and | before it compares; write (a > 1) & (b > 2)"
                    )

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
            if fault:
                raise ValueError(f"a saved formula cannot hold {self.text}, which {fault}; make it a column")


def _text_in(columns: Mapping[str, Any]) -> str:
    """A hint, if a column that should hold numbers holds text."""
    for name, column in columns.items():
        try:
            if column.dtype.kind == "O":
                require_not_numbers(column, f"column {name!r}")
        except ValueError as error:
            return f"; {error}"
    return ""


def _as_python(word: str) -> str:
    """An alias for a name that Python cannot read: one in backticks, or such as yield, x.1 or depth.in."""
    if word[0] in "`'\"":
        return f" {_alias(word[1:-1])} " if word[0] == "`" else word
    is_python = all(part.isidentifier() and not keyword.iskeyword(part) for part in word.split(".")[1:])
    return word if is_python and word not in _FREE_WORDS else f" {_alias(word)} "


def _alias(name: str) -> str:
    return f"_quoted_{name.encode().hex()}_"


def _without_aliases(text: str, quote: str = "") -> str:
    return re.sub("_quoted_((?:[0-9a-f]{2})*)_", lambda m: quote + bytes.fromhex(m[1]).decode() + quote, text)


@dataclass
class _ColumnNames(ast.NodeTransformer):
    columns: Container[str]

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        dotted = _without_aliases(ast.unparse(node))
        return ast.Name(_alias(dotted), ast.Load()) if dotted in self.columns else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
                return ast.Name(_alias(name), ast.Load())
            case ast.Call(ast.Attribute(owner) as method):  # a method's name is no part of a column's
                method.value, node.func = self.visit(owner), ast.Constant(None)
                self.generic_visit(node)
                node.func = method
                return node
        return self.generic_visit(node)


def _uses(tree: ast.AST) -> Iterator[tuple[ast.Name, Use]]:
    nodes = list(ast.walk(tree))
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    roles: dict[ast.AST, tuple[Any, ...]] = {}
    for node in nodes:
        match node:
            case ast.Call(ast.Name("C"), [first, *_]):
                roles[first] = ("labels",)
            case ast.Call(ast.Attribute(owner, "isin"), [first]):
                roles |= {owner: ("compared", _constants(first)), first: ("lookup",)}
            case ast.Call(ast.Attribute(_, "map" | "replace"), [first]):
                roles[first] = ("lookup",)
            case ast.Compare(left, [comparison], [right]):
                role = "compared" if isinstance(comparison, ast.Eq | ast.NotEq) else "ranked"
                roles |= {left: (role, _constants(right)), right: (role, _constants(left))}
            case ast.Subscript(ast.Attribute(owner, "loc" | "iloc" | "at")):
                roles[owner] = ("lookup",)
            case ast.Subscript(owner, ast.Name()):
                roles[owner.value if isinstance(owner, ast.Attribute) else owner] = ("lookup",)
            case ast.Attribute(ast.Name("np" | "contr") as module):
                roles[module] = ("function",)
            case ast.Attribute(ast.Name(name) as owner, word):
                roles.setdefault(owner, ("value", (), _without_aliases(f"{name}.{word}")))
            case ast.keyword("knots" | "levels" | "bins", value):
                roles[value] = ("lookup",)
        if isinstance(node, ast.Call):
            roles[node.func] = ("function",)
        if isinstance(node, ast.Name) and node.id not in local:
            yield node, Use(_without_aliases(node.id), *roles.get(node, ("value",)))


def _constants(node: ast.expr) -> tuple[Any, ...]:
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    return tuple(item.value for item in items if isinstance(item, ast.Constant) and item.value is not None)
