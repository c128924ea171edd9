"""Turns a right-hand side into columns: which of them there are, their names, and how factors are coded.

The columns and names are formulaic's. New rows are coded as the fitted ones were.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from gibbous.checks import as_floats
from gibbous.formulas import algebra, syntax
from gibbous.formulas.code import Code
from gibbous.formulas.model_matrix import Coded, ModelMatrix
from gibbous.formulas.source import Source
from gibbous.formulas.transforms import MOST_COLUMNS, MOST_DUMMIES
from gibbous.formulas.values import Basis, Factor
from gibbous.labels import factorize, match_known, require_not_numbers, shown
from gibbous.series import holds_numbers
from gibbous.tables import Table

_MOST_FACTORS = 10
_NUMBER = re.compile(r"[0-9.]+")

#: Some variables to multiply, each with whether it goes without the column that the intercept stands for.
Block: TypeAlias = dict[str, bool]


def design_matrix(text: str, source: Source, table: Table) -> ModelMatrix:
    """The columns of a right-hand side. None is built until the result is asked for its values."""
    if ("layout", text) not in source.cache:
        source.cache["layout", text] = _lay_out(text, source)
    variables, blocks = source.cache["layout", text]
    used = dict.fromkeys(item for block in blocks for item in block.items())
    values = {key: variable.read(source, table) for key, variable in variables.items()}
    coded = {(key, reduced): variables[key].code(values[key], reduced) for key, reduced in used}
    return ModelMatrix(len(table), [[coded[item] for item in block.items()] for block in blocks])


def variables_in(text: str) -> list[str]:
    """The text of each column or expression that a right-hand side reads."""
    return list(dict.fromkeys(itertools.chain(*_products(text))))


def _products(text: str) -> list[algebra.Product]:
    """The intercept, unless it is taken out, then main effects, then interactions by their order."""
    return sorted(algebra.expand(f"1 + {text}", _spelt), key=lambda product: len(_variables(product)))


def _variables(keys: Iterable[str]) -> frozenset[str]:
    """Less any constant, as in `2:x`."""
    return frozenset(key for key in keys if not _NUMBER.fullmatch(key))


def _refuse_misleading(text: str, products: list[algebra.Product]) -> None:
    syntax.refuse_powers_of_one_term(text)
    for number in filter(_NUMBER.fullmatch, itertools.chain(*products)):
        raise ValueError(
            f"{number} is not a term; write arithmetic inside I(), and such a name in `backticks`"
        )
    for _, summand in syntax.split(text, ("+", "-")):
        function, inside = syntax.called(summand) or (None, "")
        if function == "" and () not in algebra.expand(f"1 + {inside}"):
            raise ValueError(f"to leave out the intercept, write 0 or - 1 outside the brackets of {summand}")


def _spelt(text: str) -> str:
    if _NUMBER.fullmatch(text):
        return text
    if name := syntax.as_name(text) or (re.fullmatch(r"[\w.]+", text) and text):
        return name if syntax.as_name(name) == name else f"`{name}`"
    in_braces = text[0] == "{" and text[-1] == "}"
    code = Code.parse(text[1:-1] if in_braces else text)
    if not in_braces and not syntax.is_one_operand(text):
        raise ValueError(f"{text} is not a term; write arithmetic and comparisons as I({text})")
    return code.spelling()


@dataclass(frozen=True)
class _Numeric:
    text: str
    name: str
    #: The names of several columns, as in poly(x, 2)[1].
    labels: list[str] | None = None
    spans_intercept: bool = False

    def width(self, reduced: bool) -> int:
        return 1 if self.labels is None else len(self.labels) - reduced

    def has_dummies(self) -> bool:
        return False

    def read(self, source: Source, table: Table) -> Any:
        value = source.value(self.text, table)
        if not isinstance(value, Basis):
            return as_floats(value, self.name if source.code(self.text) else f"column {self.name!r}")[:, None]
        return as_floats(value.columns, self.name, ndim=2)

    def code(self, numbers: Any, reduced: bool) -> Coded:
        names = [self.name] if self.labels is None else [f"{self.name}[{k}]" for k in self.labels[reduced:]]
        return Coded(names, numbers[:, reduced:])


@dataclass(frozen=True)
class _Categorical:
    text: str
    name: str
    levels: pd.Index[Any]
    #: One of formulaic's `Contrasts`. None compares each level with the first.
    contrasts: Any
    spans_intercept: bool

    def width(self, reduced: bool) -> int:
        return len(self._names(reduced)) if self.contrasts else len(self.levels) - reduced

    def has_dummies(self) -> bool:
        """Whether each column is one level's indicator, as under treatment contrasts with any baseline."""
        return self.contrasts is None or hasattr(self.contrasts, "base")

    def read(self, source: Source, table: Table) -> Any:
        value = source.value(self.text, table)
        labels = value.labels if isinstance(value, Factor) else value
        rule = "hold only its fitted levels, since it is a fixed factor"
        return match_known(labels, self.levels, self.name, rule)

    def code(self, codes: Any, reduced: bool) -> Coded:
        if not self.has_dummies():
            coding = self.contrasts.get_coding_matrix(self.levels.tolist(), reduced_rank=reduced)
            return Coded(self._names(reduced), np.asarray(coding, np.float64), codes)
        column_of = {level: column for column, level in enumerate(self._fields(reduced))}
        columns = np.array([column_of.get(level, -1) for level in self.levels.tolist()], np.int64)
        return Coded(self._names(reduced), None, columns[codes])

    def _fields(self, reduced: bool) -> list[Any]:
        levels = self.levels.tolist()
        if self.contrasts is None:
            return levels[reduced:]
        try:
            return list(self.contrasts.get_coding_column_names(levels, reduced_rank=reduced))
        except ValueError:
            raise ValueError(f"the baseline of {self.name} must be one of {shown(levels)}") from None

    def _names(self, reduced: bool) -> list[str]:
        form = "{name}[T.{field}]" if reduced else "{name}[{field}]"
        if self.contrasts is not None:
            form = self.contrasts.get_factor_format(self.levels.tolist(), reduced_rank=reduced)
        return [form.format(name=self.name, field=field) for field in self._fields(reduced)]


_Variable: TypeAlias = _Numeric | _Categorical


def _learn(text: str, source: Source) -> _Variable:
    name, value = syntax.as_name(text) or text, source.value(text, source.table)
    if isinstance(value, Basis):
        return _Numeric(text, name, value.labels, value.spans_intercept)
    if not isinstance(value, Factor):
        if holds_numbers(value):
            return _Numeric(text, name)
        value = _as_factor(value, name, source.is_learning)
    if value.levels is not None:
        levels = _as_stored(
            factorize(value.levels, f"the levels of {name}", sort=False, as_is=True)[1],
            pd.Series(value.levels),
        )
    else:
        levels = _as_stored(factorize(value.labels, name, as_is=not source.is_learning)[1], value.labels)
    return _Categorical(text, name, levels, value.contrasts, value.spans_intercept)


def _as_factor(values: pd.Series[Any], name: str, is_learning: bool) -> Factor:
    if values.dtype.kind in "mM" or isinstance(values.dtype, pd.PeriodDtype):
        raise TypeError(f"column {name!r} holds times; make it a number, or use C() or a term such as rw1")
    if values.dtype.kind == "c":
        raise TypeError(f"{name} must hold real numbers, not complex ones")
    if is_learning:
        require_not_numbers(values, name)
    return Factor(values)


def _as_stored(levels: pd.Index[Any], values: pd.Series[Any]) -> pd.Index[Any]:
    """A float's level is named 2.0, not 2."""
    dtype = values.cat.categories.dtype if isinstance(values.dtype, pd.CategoricalDtype) else values.dtype
    return levels.astype(np.float64) if dtype.kind == "f" else levels


def _lay_out(text: str, source: Source) -> tuple[dict[str, _Variable], list[Block]]:
    products = _products(text)
    if source.is_learning:
        _refuse_misleading(text, products)
    variables = {key: _learn(key, source) for key in dict.fromkeys(itertools.chain(*products))}
    blocks, dense, dummies = [], 0, 0
    for block in _full_rank_blocks(products, variables):
        blocks.append(block)
        width = math.prod(variables[key].width(reduced) for key, reduced in block.items())
        if any(variables[key].has_dummies() for key in block):
            dummies += width
        elif block:
            dense += width
        _require_few(dense, MOST_COLUMNS)
        _require_few(dummies, MOST_DUMMIES)
    return variables, blocks


def _full_rank_blocks(products: list[algebra.Product], variables: Mapping[str, _Variable]) -> Iterator[Block]:
    """Blocks that span the products, and no column twice.

    A factor is 1 + (its reduced coding), so a product is a sum of pieces, one for each subset of its factors.
    It adds the pieces that no earlier product has. Two that differ by one factor merge into its full coding.
    """
    spanned: set[frozenset[str]] = set()
    for product in products:
        factors = [key for key in product if variables[key].spans_intercept]
        if len(factors) > _MOST_FACTORS:
            raise ValueError(f"an interaction may have at most {_MOST_FACTORS} factors, not {len(factors)}")
        pieces = []
        for absent in itertools.product((False, True), repeat=len(factors)):
            left_out = set(itertools.compress(factors, absent))
            piece = {key: key in factors for key in product if key not in left_out}
            if _variables(piece) not in spanned:
                spanned.add(_variables(piece))
                pieces.append(piece)
        yield from _merged(pieces)


def _merged(pieces: list[Block]) -> list[Block]:
    merged: list[Block] = []
    for piece in sorted(pieces, key=len):
        for smaller in merged:
            if len(piece) == len(smaller) + 1 and smaller.items() <= piece.items():
                (extra,) = piece.keys() - smaller.keys()
                if piece[extra]:
                    merged = _merged([*(b for b in merged if b is not smaller), piece | {extra: False}])
                    break
        else:
            merged.append(piece)
    return merged


def _require_few(n_columns: int, most: int) -> None:
    if n_columns > most:
        raise ValueError(
            f"the formula makes {n_columns:,} or more fixed effects, and the limit is {most:,}; "
            "write a factor with many levels as (1 | factor)"
        )
