"""The models that gibbous and its peers are given, and the peers that each is given to."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from . import data


class Term(NamedTuple):
    kind: str  # a key of FORMULAS
    column: str  # of levels, numbered from 0
    slopes: tuple[str, ...] = ()  # the columns whose coefficients vary

    @property
    def name(self) -> str:
        return self.column if self.kind in ("intercepts", "slopes") else self.kind

    @property
    def formula(self) -> str:
        slopes = " + ".join(self.slopes)
        slopes = slopes.replace("Intercept", "1") if "Intercept" in self.slopes else f"0 + {slopes}"
        return FORMULAS[self.kind].format(self.column, slopes)


FORMULAS = {
    "intercepts": "(1 | {})",
    "slopes": "({1} | {0})",
    "bym2": "bym2({}, graph=W, name='bym2')",
    "rw1": "rw1({}, name='rw1')",
    "seasonal": "seasonal({}, period=12, name='seasonal')",
    "ar1": "ar1({}, name='ar1')",
    "full_gp": "gp(east, north, nn=100, name='full_gp')",
    "gp": "gp(east, north, name='gp')",
    "product": "icar({}, graph=W, name='product'):rw1(t)",
}


@dataclass(frozen=True)
class Case:
    description: str
    family: str
    make: Callable[[], pd.DataFrame]  # see data.py
    terms: tuple[Term, ...]
    nuts: tuple[str, ...] = ()  # see pymc_model.py for the options
    approximations: tuple[str, ...] = ()
    edges: Callable[[], np.ndarray | None] = lambda: None  # the pairs of neighbours in the graph W
    zero_inflated: bool = False
    nuts_chains: int = 4
    source: str | None = None  # of real data

    def formula(self, table: pd.DataFrame) -> str:
        return "y ~ " + " + ".join(["1", *covariates(table), *(term.formula for term in self.terms)])


def covariates(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name.startswith("x")]


def design(table: pd.DataFrame, columns: list[str] | tuple[str, ...]) -> np.ndarray:
    return table.assign(Intercept=1.0)[list(columns)].to_numpy(float)


def intercepts(*groups: str) -> tuple[Term, ...]:
    return tuple(Term("intercepts", group) for group in groups)


NUTPIE = ("nutpie:centred", "nutpie:non-centred")
NON_CENTRED = ("nutpie:non-centred", "NumPyro:non-centred")
LAPLACE = ("glmmTMB", "lme4", "GPBoost")

CASES = {
    "contraception": Case(
        "0/1, 1,934 rows in 60 districts",
        "binomial",
        data.contraception,
        intercepts("district"),
        (*NUTPIE, "NumPyro:non-centred"),
        LAPLACE,
        source="mlmRev::Contraception",
    ),
    "epilepsy": Case(
        "Poisson, 236 rows of 59 patients",
        "poisson",
        data.epilepsy,
        intercepts("subject"),
        (*NUTPIE, "NumPyro:centred"),
        LAPLACE,
        source="MASS::epil",
    ),
    "sleepstudy": Case(
        "Gaussian, 180 rows, a correlated intercept and slope",
        "gaussian",
        data.sleepstudy,
        (Term("slopes", "Subject", ("Intercept", "x0")),),
        (*NUTPIE, "nutpie:non-centred,low-rank"),
        ("glmmTMB", "lme4"),
        source="lme4::sleepstudy",
    ),
    "verbagg": Case(
        "0/1, 7,584 rows, 316 people by 24 items",
        "binomial",
        data.verbagg,
        intercepts("id", "item"),
        ("nutpie:centred", "nutpie:centred,low-rank", "NumPyro:centred"),
        LAPLACE,
        source="lme4::VerbAgg",
    ),
    "insteval": Case(
        "0/1, 73,421 rows, 2,972 students by 1,128 lecturers",
        "binomial",
        data.insteval,
        intercepts("s", "d"),
        ("nutpie:last-centred",),
        ("glmmTMB", "GPBoost"),
        nuts_chains=1,
        source="lme4::InstEval",
    ),
    "soup": Case(
        "ordinal, 1,847 rows of 185 tasters",
        "ordinal",
        data.soup,
        intercepts("RESP"),
        NON_CENTRED,
        source="ordinal::soup",
    ),
    "households": Case(
        "0/1, 2,000 households of one or two in 100 villages",
        "binomial",
        data.households,
        intercepts("house", "village"),
        NON_CENTRED,
        LAPLACE,
    ),
    "row_effects": Case(
        "Poisson, 2,000 rows with an effect each",
        "poisson",
        data.row_effects,
        intercepts("row"),
        ("nutpie:non-centred",),
        LAPLACE,
    ),
    "excess_zeros": Case(
        "zero-inflated negative binomial, 1,500 rows at 50 sites",
        "neg_binomial_2",
        data.excess_zeros,
        intercepts("site"),
        ("nutpie:centred", "NumPyro:centred"),
        ("glmmTMB",),
        zero_inflated=True,
    ),
    "seven_slopes": Case(
        "Poisson, 1,120 rows, seven correlated effects at 40 sites",
        "poisson",
        data.species,
        (Term("slopes", "site", tuple(f"species{k}" for k in range(7))),),
        NUTPIE,
        ("glmmTMB", "lme4"),
    ),
    "wide": Case("0/1, 2,000 rows, 300 covariates", "binomial", data.wide, (), ("nutpie", "NumPyro")),
    "sids": Case(
        "Poisson, BYM2 on 100 counties",
        "poisson",
        data.sids,
        (Term("bym2", "area"),),
        ("nutpie:non-centred",),
        edges=data.sids_edges,
        source="gibbous.datasets.nc_sids",
    ),
    "large_map": Case(
        "Poisson, BYM2 on 2,000 areas",
        "poisson",
        partial(data.panel, 2000, 1),
        (Term("bym2", "area"),),
        NUTPIE,
        edges=partial(data.panel_edges, 2000),
    ),
    "space_time": Case(
        "Poisson, BYM2, RW1 and ICAR by RW1, on 150 areas by 8 years",
        "poisson",
        partial(data.panel, 150, 8),
        (Term("bym2", "area"), Term("rw1", "t"), Term("product", "area")),
        NUTPIE,
        edges=partial(data.panel_edges, 150),
    ),
    "seatbelts": Case(
        "Poisson, RW1 and a season on 192 months",
        "poisson",
        data.seatbelts,
        (Term("rw1", "t"), Term("seasonal", "t")),
        (*NUTPIE, "nutpie:centred,low-rank"),
        source="datasets::Seatbelts",
    ),
    "binary_series": Case(
        "0/1, AR1 on 500 times", "binomial", data.binary_series, (Term("ar1", "t"),), NON_CENTRED
    ),
    "two_trends": Case(
        "negative binomial, RW1 and AR1 on 300 times",
        "neg_binomial_2",
        data.two_trends,
        (Term("rw1", "t"), Term("ar1", "t")),
        ("nutpie:non-centred", "nutpie:non-centred,low-rank"),
    ),
    "small_gp": Case(
        "Poisson, a full GP on 80 sites",
        "poisson",
        data.few_sites,
        (Term("full_gp", "site"),),
        (*NUTPIE, "nutpie:centred,low-rank"),
    ),
    "large_gp": Case(
        "0/1, a nearest-neighbour GP on 2,000 sites",
        "binomial",
        data.many_sites,
        (Term("gp", "site"),),
        approximations=("GPBoost",),
    ),
}
