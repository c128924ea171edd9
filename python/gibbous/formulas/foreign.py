"""What people bring from R's formulas, and our spelling of it."""

from __future__ import annotations

import re

_FUNCTIONS = {
    **dict.fromkeys(("factor", "as.factor", "ordered", "as.ordered", "as.character"), "C(column)"),
    **dict.fromkeys(("as.numeric", "as.integer", "as.double"), "column.astype(float)"),
    "relevel": "C(column, Treatment('baseline'))",
    "interaction": "a:b",
    "ifelse": "np.where(condition, a, b)",
    "c": "a list, [a, b]",
    "ns": "cr(x, df=4, constraints='center')",
    **dict.fromkeys(("te", "t2"), "s(a, k=8) + s(b, k=8) + s(a, k=8):s(b, k=8)"),
    "ti": "s(a, k=8):s(b, k=8)",
    "cut": "pd.cut(x, [0, 10, 20])",
    "pmin": "np.minimum(a, b)",
    "pmax": "np.maximum(a, b)",
    "mean": "center(x), or x.mean()",
    "sd": "scale(x), or x.std()",
    "floor": "np.floor(x)",
    "ceiling": "np.ceil(x)",
    "trials": "the argument trials=",
    "cens": "interval(low, high) as the response",
    "car": "icar(area, graph=W), bym2(area, graph=W) or leroux(area, graph=W)",
    "ar": "ar1(time), or ar1(time, by=C(group))",
    "f": "the model's own term, such as (1 | g), icar(area, graph=W), bym2(area, graph=W) or rw1(time)",
}
_CONSTANTS = {"TRUE": "True", "T": "True", "FALSE": "False", "F": "False", "pi": "np.pi", "NULL": "None"}
_OPERATORS = {
    r"%in%": "column.isin([a, b]) for %in%",
    r"%/%": "// for %/%",
    r"%%": "% for %%",
    r"&&|\|\|": "& and | for && and ||",
    r"!(?!=)": "~ for !",
    r"^[\w.]+:[\w.]+$": "a column that joins the two; a:b joins groups only after a bar",
    r"\$": "the column's name alone for data$column",
}


def spelling_of(name: str, called: bool) -> str | None:
    """Our spelling of one of R's functions or constants."""
    return (_FUNCTIONS if called else _CONSTANTS).get(name)


def hint_for(code: str) -> str:
    """How to mend text that is not Python."""
    for pattern, ours in _OPERATORS.items():
        if re.search(pattern, code):
            return f"write {ours}"
    if (found := re.search(r"([\w.]+)\(", code)) and found[1] in _FUNCTIONS:
        return f"for R's {found[1]}(), write {_FUNCTIONS[found[1]]}"
    return "write a name that has spaces or symbols, or is a word of Python's, in `backticks`"
