"""The models that are calibrated, as the calls that a user would write, and the table that they share."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

import gibbous
from gibbous import prior_half_normal, prior_normal

N_ROWS, N_SITES, N_LARGE = 48, 16, 500
#: Two components, an island (7) and an area without rows (8).
GRAPH = gibbous.Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 0), (3, 4), (4, 8), (5, 6)], ids=range(9))


def small_table():
    """Three rows for each site. Only `t`, `z`, `f` and `n` vary within one. The times have a gap."""
    rng, row = np.random.default_rng(0), np.arange(N_ROWS)
    site = row % N_SITES
    of_site = {"x": rng.normal(2, 1, N_SITES), "u": rng.random(N_SITES), "v": rng.random(N_SITES)}
    return pd.DataFrame({name: values[site] for name, values in of_site.items()}).assign(
        site=site,
        area=site % 8,
        age=rng.normal(size=8)[site % 8],
        g=site // 3,
        t=np.array([0, 1, 2, 3, 5, 6])[row // 8],
        z=rng.normal(size=N_ROWS),
        f=np.array(["a", "b", "c"])[row % 3],
        n=np.resize([1, 5, 20], N_ROWS),
    )


def large_table():
    """The fewest sites that get an incomplete factor."""
    return pd.DataFrame(np.random.default_rng(1).random((N_LARGE, 2)), columns=["u", "v"])


SMALL, LARGE = small_table(), large_table()


@dataclass
class Case:
    """`options` go to `glmm`, or to `occupancy`."""

    family: str
    terms: str
    options: dict = field(default_factory=dict)
    #: Responses in this range are known only to lie in it.
    hidden: tuple[float, float] | None = None
    table: pd.DataFrame = field(default_factory=lambda: SMALL)
    #: It has one replicate for every so many of the others'.
    rarity: int = 1
    #: For a control: the options that the fit gets in place of the true ones, and what that does.
    wrong: dict | None = None
    fault: str = ""

    @property
    def name(self):
        """Such as "poisson, hurdle ~ z: x + (1 | g)"."""
        shown = {key: value for key, value in self.options.items() if key not in ("priors", "trials")}
        words = [self.family, *(f"{key} {value}" for key, value in shown.items())]
        words += ["censored"] * bool(self.hidden) + [f"{len(self.table)} sites"] * (self.table is LARGE)
        return f"{', '.join(words + [self.fault] * bool(self.fault))}: {self.terms}"

    def as_fitted(self):
        return self if self.wrong is None else replace(self, options=self.wrong)

    def seen(self, y):
        """The table that shows these responses. The weighted rows of a site, whose weights add up to 1, all
        show the response of the first."""
        if self.options.get("weights") == "share":
            return self.table.assign(y=y[self.table["site"]], share=np.repeat([0.25, 0.25, 0.5], N_SITES))
        if self.hidden is None:
            return self.table.assign(y=y)
        low, high = self.hidden
        inside = (low <= y) & (y <= high)
        return self.table.assign(y=np.where(inside, low, y), high=np.where(inside, high, y))

    def fit(self, table, **control):
        formula = f"{'interval(y, high)' if self.hidden else 'y'} ~ {self.terms}"
        options = {"scope": {"W": GRAPH}, "n_threads": 1, "verbose": False} | self.options | control
        if self.family == "occupancy":
            return gibbous.occupancy(formula, table, site="site", **options)
        return gibbous.glmm(formula, table, self.family, **options)


def given(coefficients, scales, **options):
    """Options with priors of unit size, for the families whose defaults would follow the response."""
    priors = dict.fromkeys(coefficients.split(), prior_normal(0, 1))
    return options | {"priors": priors | dict.fromkeys(scales.split(), prior_half_normal(1))}


TRIALS = {"trials": "n"}
ICAR, BYM2, LEROUX = (f"{kind}(area, graph=W)" for kind in ("icar", "bym2", "leroux"))
MODELS = [
    Case("binomial", "x + z + f"),
    Case("binomial", "x + (1 | g) + (1 | area)", TRIALS),
    Case("binomial", "z + (1 + z | g)", TRIALS),
    Case("binomial", f"x + {BYM2} + rw1(t)", TRIALS),
    Case("binomial", f"x + {ICAR}:rw1(t)", TRIALS),
    Case("binomial", "x + partition(area, covariates=[age])", TRIALS),
    Case("binomial", "x + gp(u, v)", TRIALS | {"link": "probit"}),
    Case("binomial", "s(z, k=6)", TRIALS | {"link": "cloglog"}),
    Case("beta_binomial", f"x + {LEROUX}", TRIALS),
    Case("poisson", f"x + offset(log(n)) + {BYM2}"),
    Case("poisson", "x + rsr(area, graph=W) + seasonal(t, period=3)"),
    Case("poisson", "x + multiscale_gp(u, v)"),
    Case("poisson", "f + rw1(t, by=f)"),
    Case("poisson", "x + gp(u, v):ar1(t)", rarity=5),
    Case("poisson", "u + gp(u, v)", table=LARGE, rarity=10),
    Case("poisson", "x + (1 | g)", {"weights": "share"}),
    Case("poisson", "x + rw2(t)", hidden=(1, 4)),
    Case("poisson", f"x + {ICAR}", {"zero_inflation": "~ 1"}),
    Case("poisson", "x + ar1(t)", {"hurdle": "~ (1 | g)"}),
    Case("neg_binomial_2", "z + (1 + z || g)"),
    Case("neg_binomial_2", "x + partition(area, graph=W)"),
    Case("neg_binomial_2", "x + (1 | g)", {"zero_inflation": "~ z"}),
    Case("neg_binomial_2", "x + iid(area)", {"dispersion": "~ z"}),
    Case("ordinal", f"x + {ICAR}"),
    Case("categorical", "x + (1 | g)"),
    Case("occupancy", "x + (1 | g)", {"detection": "~ z"}),
    Case("gaussian", "x + z + (1 + x + z | area)", given("Intercept x z", "area sigma")),
    Case(
        "gaussian", "f + s(z, k=5, by=f, straight=False)", given("Intercept f[T.b] f[T.c]", "s_z_by_f sigma")
    ),
    Case("gaussian", "s(z, k=4):s(x, k=4)", given("Intercept", "s_z:s_x sigma")),
    Case(
        "gaussian", "rw1(t)", given("Intercept dispersion.Intercept dispersion.z", "rw1_t", dispersion="~ z")
    ),
    Case("lognormal", "z + icar(area, graph=W, by=z)", given("Intercept z", "icar_area_by_z sigma")),
    Case("lognormal", "x + (1 | g)", given("Intercept x", "g sigma"), hidden=(2, np.inf)),
    Case("gamma", "x + s(u, k=5, cyclic=(0, 1))", given("Intercept", "")),
    Case("gamma", "x + gp(u, v, cov='matern')", given("Intercept", "", hurdle="~ z"), rarity=2),
]
CONTROLS = [
    Case("poisson", "x + (1 | g)", wrong={"weights": 2}, fault="each row counted twice"),
    Case(
        "poisson",
        "x + rw1(t)",
        given("", "rw1_t"),
        wrong={"priors": {"rw1_t": prior_half_normal(0.4)}},
        fault="a prior too narrow",
    ),
]
