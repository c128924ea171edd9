"""What random formulas are spelt from, for `glmm_support.survey`."""

#: Each is valid, alone or beside the others.
SUMMANDS = (
    *("x", "0", "kind", "x:kind", "log(z)", "scale(x)", "C(year)", "offset(log(z))", "offset(x)", "(1 | g)"),
    *("(1 | g/kind)", "(x | g)", "(x || year)", "icar(area, W)", "bym2(area, W)", "leroux(area, W)"),
    *("rsr(area, W)", "rw1(year)", "rw2(year)", "ar1(year)", "seasonal(year, 2, step=1)", "gp(east, x)"),
    *("s(x, k=4)", "s(z, by=kind)", "rw1(year, by=x)", "iid(g):ar1(year)", "partition(area)"),
)
PIECES = (
    *SUMMANDS,
    *"yxgW()[]{}`'\"\\~+-*/:|,=.%^#10",
    *("year", "**", "||", "2.5", "name", "graph", "by", "rw1(", "gp(", "s(", "offset(", "I(", "C("),
    *("cbind(", "interval(", "%in%", "lambda", "None", " ", "\n", "\0", "é"),
)
