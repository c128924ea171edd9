"""The posteriors that every sampler is given, each with the call by which gibbous fits it.

Every sampler reports the same columns on their natural scales: the coefficients, then each term's
hyperparameters and effects, and last the negative binomial's size.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


@dataclass
class Problem:
    fit: Callable[..., Any]
    family: str
    y: np.ndarray
    X: np.ndarray
    trials: np.ndarray | None = None
    offset: np.ndarray | float = 0.0
    factors: list[np.ndarray] = field(default_factory=list)  # 0-based; sigma ~ half-Cauchy(2.5)
    edges: np.ndarray | None = None  # BYM2 on a connected graph, a row for each unit
    coords: np.ndarray | None = None  # an exponential GP, a row for each site
    through_glmm: bool = False  # glmm's priors and columns, and not tulpa_gibbs's

    def coefficient_prior(self) -> tuple[np.ndarray, np.ndarray]:
        """(centre, sd): the coefficients of X - centre are N(0, sd^2). X's first column is ones."""
        slopes = self.X[:, 1:]
        if self.through_glmm:
            return np.r_[0, slopes.mean(axis=0)], np.r_[10, 2.5 / slopes.std(axis=0, ddof=1)]
        return np.zeros(self.X.shape[1]), np.full(self.X.shape[1], 2.5)

    def merged(self) -> "Problem":
        """The same posterior with equal rows as one binomial cell, which makes a gradient cheaper."""
        if self.family != "binomial" or not self.factors:
            return self
        _, first, cell = np.unique(
            np.column_stack([self.X, *self.factors]), axis=0, return_index=True, return_inverse=True
        )
        y, trials = (np.bincount(cell, counts).astype(int) for counts in (self.y, self.trials))
        return replace(self, y=y, trials=trials, X=self.X[first], factors=[g[first] for g in self.factors])

    def effect_columns(self) -> np.ndarray:
        """True for each reported column that is an effect, and not a coefficient or hyperparameter."""
        blocks = [(self.X.shape[1], 0), *((1, g.max() + 1) for g in self.factors)]
        if self.edges is not None or self.coords is not None:
            blocks.append((2, len(self.y) * (1 if self.through_glmm or self.edges is None else 2)))
        blocks.append((int(self.family == "neg_binomial_2"), 0))
        return np.concatenate([np.repeat([False, True], block) for block in blocks])


def from_acceptance(name: str, _data: Path) -> Problem:
    from cases import CASES

    case = CASES[name]()
    edges = None if case.adjacency is None else np.argwhere(np.triu(case.adjacency.toarray()))
    factors = [] if case.group is None else [case.group - 1]
    return Problem(case.fit, case.family, case.y, case.X, case.trials, 0.0, factors, edges, case.coords)


def glmm(*arguments: Any, **keywords: Any) -> Any:
    import gibbous

    return gibbous.glmm(*arguments, **keywords)


def logistic(table: pd.DataFrame, covariates: list[str], groups: list[str]) -> Problem:
    formula = "y ~ " + " + ".join([*covariates, *(f"(1 | {group})" for group in groups)])
    ones = np.ones(len(table), int)
    X = np.column_stack([ones, table[covariates].to_numpy(float)])
    factors = [pd.factorize(table[group], sort=True)[0] for group in groups]
    fit = partial(glmm, formula, table)
    return Problem(fit, "binomial", table.y.to_numpy(), X, ones, factors=factors, through_glmm=True)


def small_groups(_data: Path) -> Problem:
    rng = np.random.default_rng(1)
    group = np.repeat(np.arange(1600), rng.integers(1, 3, 1600))
    x = rng.normal(size=len(group))
    eta = -0.5 + 0.7 * x + rng.normal(0, 1.2, 1600)[group]
    table = pd.DataFrame({"y": rng.binomial(1, 1 / (1 + np.exp(-eta))), "x": x, "group": group})
    return logistic(table, ["x"], ["group"])


def election88_five(data: Path) -> Problem:
    table = pd.read_csv(data / "election88.csv")
    table = table.assign(black_female=table.black * table.female, age_edu=10 * table.age + table.edu)
    covariates = ["black", "female", "black_female", "v_prev_full"]
    return logistic(table, covariates, ["age", "edu", "age_edu", "state", "region_full"])


def insteval(data: Path) -> Problem:
    table = pd.read_csv(data / "insteval.csv")
    return logistic(table.assign(y=(table.y >= 4).astype(int)), ["service"], ["s", "d"])


def nyc_bym2(data: Path) -> Problem:
    table, edges = pd.read_csv(data / "nyc.csv"), pd.read_csv(data / "nyc_edges.csv").to_numpy()

    def fit(**control: Any) -> Any:
        import gibbous

        formula = "injuries ~ offset(log(exposure)) + bym2(unit, graph=W)"
        return gibbous.glmm(
            formula, table, "poisson", scope={"W": gibbous.Graph.from_edges(edges)}, **control
        )

    y, X, offset = table.injuries.to_numpy(), np.ones((len(table), 1)), np.log(table.exposure.to_numpy())
    return Problem(fit, "poisson", y, X, offset=offset, edges=edges - 1, through_glmm=True)


@dataclass(frozen=True)
class Case:
    """A problem and its runs. A peer's run is named "package:option,option"."""

    description: str
    make: Callable[[Path], Problem]
    peers: tuple[str, ...]
    chains: int = 4


def _accepted(name: str, description: str, *peers: str) -> dict[str, Case]:
    return {name: Case(description, partial(from_acceptance, name), peers)}


_NUTPIE = ("nutpie:non-centred", "nutpie:centred")
_LOW_RANK = "nutpie:non-centred,low-rank"
_ALL = (*_NUTPIE, _LOW_RANK, "NumPyro:non-centred", "NumPyro:centred", "Bambi")

CASES = {
    **_accepted("cbpp", "binomial, 56 rows, 15 herds", *_ALL),
    **_accepted("contraception", "0/1, 1,934 rows, 60 districts", *_ALL),
    **_accepted("epilepsy", "negative binomial, 236 rows, 59 patients", *_ALL),
    **_accepted("sids_bym2", "rare binomial events, BYM2 on 100 counties", *_NUTPIE, _LOW_RANK),
    **_accepted("gambia_gp", "binomial, a full GP on 65 villages", *_NUTPIE),
    "small_groups": Case(
        "0/1, simulated, 1,600 groups of one or two rows",
        small_groups,
        ("nutpie:non-centred", "NumPyro:non-centred"),
    ),
    "nyc_bym2": Case("Poisson, BYM2 on 1,921 tracts", nyc_bym2, _NUTPIE, chains=2),
    "election88_five": Case(
        "0/1, 11,566 rows, five crossed factors", election88_five, ("nutpie:non-centred", _LOW_RANK), chains=2
    ),
    "insteval": Case(
        "0/1, 73,421 rows, 2,972 students by 1,128 lecturers",
        insteval,
        ("nutpie:non-centred", "nutpie:last-centred"),
        chains=2,
    ),
}
