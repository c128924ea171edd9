"""Tries what the manual's tables say: each spelling for users of R, and each family with each feature."""

import re
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import gibbous

matplotlib.use("Agg")
pytestmark = [
    pytest.mark.filterwarnings(f"ignore::gibbous.{kind}Warning")
    for kind in ("Convergence", "Pareto", "Prior")
]

DOCS = Path(__file__).parents[2] / "docs"
SHORT = {"n_iter": 20, "n_chains": 1, "seed": 1}


def make_data():
    rng, row = np.random.default_rng(1), np.arange(144)
    data = pd.DataFrame(rng.normal(size=(144, 4)), columns=["x", "z", "east", "north"])
    data = data.assign(a=rng.choice(list("uvw"), 144), b=row % 2, g=row % 6, area=row % 12, t=row // 12)
    data = data.assign(y=rng.integers(0, 4, 144), n=5, e=rng.uniform(1, 2, 144), w=rng.integers(1, 3, 144))
    return data.assign(share=data.y / 5, flag=data.z > 0, low=data.e, high=data.e + data.b)


DATA = make_data()
PATH = gibbous.Graph.from_edges([(k, k + 1) for k in range(11)])
SCOPE = vars(gibbous) | {"data": DATA, "W": PATH, "path": PATH}


def table_rows(page):
    """Each row of each of the page's tables, as a dict by heading."""
    for table in re.findall(r"(?:^\|.*\n)+", (DOCS / page).read_text("utf-8"), re.MULTILINE):
        headings, _, *rows = (re.split(r"(?<!\\)\|", line)[1:-1] for line in table.splitlines())
        for row in rows:
            yield {h.strip(): cell.strip().replace(r"\|", "|") for h, cell in zip(headings, row, strict=True)}


def response_for(family, options):
    if family == "binomial" and "trials" not in options:
        return DATA["b"]
    if family in ("lognormal", "gamma"):
        return DATA["e"] * ((DATA["y"] > 0) | ("hurdle" not in options))
    return DATA["y"]


def fit_model(formula, family="poisson", **options):
    data = DATA.assign(y=response_for(family, options))
    return gibbous.glmm(formula, data, family, scope={"W": PATH, "path": PATH}, **(SHORT | options))


@pytest.fixture(scope="module")
def fit():
    return fit_model("y ~ x + z + (1 | g)", n_iter=500)


SPELLINGS = {
    row["Here"]
    for page in ("coming-from-lme4.md", "coming-from-inla.md")
    for row in table_rows(page)
    if "Here" in row
}


@pytest.mark.parametrize("cell", sorted(SPELLINGS))
def test_each_spelling_runs(cell, fit):
    spans = re.findall("`(.*?)`", cell)
    if cell.startswith("`fit."):
        assert all(eval(span, SCOPE | {"fit": fit}) is not None for span in spans)
        pyplot.close("all")
        return
    formula, options = "y ~ x", {}
    for span in spans:
        if re.match(r"\w+=", span):
            options |= eval(f"dict({span})", dict(SCOPE))
        else:
            formula = span if " ~ " in span else f"y ~ {span}"
    assert np.isfinite(fit_model(formula, **options).draws).all()


FAMILIES = [row for row in table_rows("families.md") if "Links" in row]
FEATURES = {
    "`zero_inflation`": lambda family, own: fit_model("y ~ x", family, zero_inflation="~ x", **own),
    "`hurdle`": lambda family, own: fit_model("y ~ x", family, hurdle="~ x", **own),
    "`dispersion`": lambda family, own: fit_model("y ~ x", family, dispersion="~ x", **own),
    "`interval`": lambda family, own: fit_model("interval(y, y + (y < 1)) ~ x", family, **own),
    "`weights`": lambda family, own: fit_model("y ~ x", family, weights="w", **own),
    "`ratios`": lambda family, own: fit_model("y ~ x", family, **own).ratios(),
    "`ppmx`": lambda family, own: gibbous.ppmx(
        DATA.assign(y=response_for(family, own)), "y", ["x"], family, **own, **SHORT
    ),
    "`tulpa_gibbs`": lambda family, own: gibbous.tulpa_gibbs(
        response_for(family, own), 5 if own else None, np.ones((144, 1)), None, 0, family, control=SHORT
    ),
}
EVERY_KIND_OF_TERM = (
    "y ~ offset(z) + s(x, k=5) + (z | g) + bym2(area, graph=W) + gp(east, north) + seasonal(t, period=4)"
    " + icar(area, graph=W):rw1(t) + ar1(t, by=a) + partition(area)"
)


def family_of(row):
    own = {"trials": "n"} if "trials" in row["Family"] else {}
    return re.search('"(.*?)"', row["Family"])[1], own


@pytest.mark.parametrize("row", FAMILIES, ids=lambda row: row["Family"])
def test_a_family_has_exactly_the_features_that_are_marked(row):
    family, own = family_of(row)
    assert set(row) == {"Family", "Links", *FEATURES}
    for heading, attempt in FEATURES.items():
        if row[heading] == "yes":
            attempt(family, own)
        else:
            with pytest.raises(ValueError, match=f"{family}|0/1|identity"):
                attempt(family, own)
    for link in ("logit", "probit", "cloglog", "log", "identity"):
        if link in row["Links"].split(", "):
            fit_model("y ~ x", family, link=link, **own)
        else:
            with pytest.raises(ValueError, match="unknown link"):
                fit_model("y ~ x", family, link=link, **own)


@pytest.mark.parametrize("row", FAMILIES, ids=lambda row: row["Family"])
def test_every_family_takes_the_terms_and_the_analyses(row):
    family, own = family_of(row)
    assert np.isfinite(fit_model(EVERY_KIND_OF_TERM, family, **own).predict_draws(DATA[:3])).all()
    fit = fit_model("y ~ x + (1 | g)", family, n_iter=400, **own)
    tables = [
        fit.curve("x"),
        fit.r2(),
        fit.variance_shares(),
        fit.sensitivity()[["prior"]],
        fit.check().table,
    ]
    assert all(np.isfinite(table.to_numpy(float)).all() for table in tables)
    assert np.isfinite([fit.loo().elpd, *fit.residuals()]).all()
