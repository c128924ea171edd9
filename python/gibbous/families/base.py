"""What a family must say about itself. Defining a subclass with a `name` makes it known everywhere."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gibbous.checks import Floats, one_of
from gibbous.families.observations import Observations
from gibbous.priors import Prior, prior_exponential

FAMILIES: dict[str, Family] = {}
#: The links under which exp(effect) is a ratio: of odds, of hazards or of means.
RATIO_LINKS = ("logit", "cloglog", "log")
#: What to write for the names that other packages use, whose nearest spelling here may be another model.
_OTHER_NAMES = {
    name: ours
    for ours, names in {
        "family='gaussian'": "normal",
        "family='binomial'": "bernoulli",
        "family='neg_binomial_2'": "nbinom2 nbinomial negbinomial negativebinomial negative_binomial",
        "family='categorical'": "multinomial",
        "family='ordinal'": "cumulative",
        "family='poisson', zero_inflation='~ 1'": "zip zero_inflated_poisson",
        "family='neg_binomial_2', zero_inflation='~ 1'": "zinb zero_inflated_negbinomial",
        "gibbous.occupancy(formula, data, detection=..., site=...)": "occupancy",
    }.items()
    for name in names.split()
}


class Scale(NamedTuple):
    """What sizes a predictor's default priors: the arguments of `default_priors.for_predictor`."""

    location: float = 0.0  #: near which it lies
    unit: float = 1.0  #: a notable change in it
    level_sd: float = 10.0  #: how many units from `location` its level may well be


#: For the log odds of something that is not seen directly, such as a structural zero. The likelihood levels
#: off as such a probability nears 0 or 1, so a wide prior would leave most of the posterior out there.
HIDDEN_LOG_ODDS = Scale(0.0, 0.5, 4.0)


class Part(NamedTuple):
    """One of the linear predictors that a likelihood reads."""

    name: str  #: what `predict(part=...)` calls it
    prefix: str  #: of its terms' and coefficients' names
    link: str
    argument: str = "formula"  #: the one that holds its formula


def family_named(name: Any) -> Family:
    """One of those whose rows are independent, which is all but occupancy's."""
    if isinstance(name, str) and name.lower() in _OTHER_NAMES:
        raise ValueError(f"unknown family {name!r}: write {_OTHER_NAMES[name.lower()]}")
    return FAMILIES[one_of(name, "family", [key for key, known in FAMILIES.items() if not known.has_units])]


class Family:
    """The compiled likelihood of the same `name` has the density, the mean and the simulation."""

    name: ClassVar[str]
    title: ClassVar[str]
    #: "counts", "categories", "positive" or "real".
    support: ClassVar[str] = "counts"
    #: The first is the default.
    links: ClassVar[tuple[str, ...]] = ("log",)
    #: The name of its one positive parameter, if it has one.
    parameter: ClassVar[str | None] = None
    has_trials: ClassVar[bool] = False
    #: Whether thresholds between ordered categories take the intercept's place.
    has_cuts: ClassVar[bool] = False
    #: Whether rows come in sites, of which only whole ones are independent.
    has_units: ClassVar[bool] = False
    #: The family to suggest for responses that vary more than this one allows.
    wider: ClassVar[str | None] = None

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            FAMILIES[cls.name] = cls()

    def parts(self, link: str, categories: Sequence[str]) -> list[Part]:
        """Its predictors, in the compiled likelihood's order."""
        return [Part("conditional", "", link)]

    def scale(self, rows: Observations, offset: Floats | None, link: str) -> Scale:
        """Of each of those. It may look at the response only to learn its units."""
        return Scale(unit=0.6 if link == "probit" else 1.0)

    def default_prior(self, scale: Scale) -> Prior:
        """Of `parameter`. This one suits a size or a shape, whose inverse root is a relative sd."""
        return prior_exponential(1).on_power(-0.5).truncated(0, 1e8)

    def dispersion_scale(self, scale: Scale) -> Scale:
        """Of the predictor that stands for log `parameter`."""
        return Scale(1.5, 0.5)

    def variance(self, mean: Floats, parameter: Floats, trials: Floats, eta: list[Floats]) -> Floats:
        """Of a row's response, draws by rows, where `mean` is for one trial. Categories need none."""
        raise NotImplementedError(f"the {self.name} family has no variance")

    def note_on(self, values: Floats, prior: Prior) -> str | None:
        """What the user should be told about these draws of `parameter`."""
        return None

    def sides(self, rows: Observations, lowest: float, highest: Floats | float) -> list[Floats]:
        """For each predictor and row: 1 if the likelihood rises for ever with it, -1 if it does so as it
        falls, 0 if it has a peak, and NaN if it is flat. The response lies from `lowest` to `highest`."""
        at_bottom, at_top = rows.y <= lowest, rows.highest >= highest
        return [np.where(at_bottom & at_top, np.nan, 1.0 * at_top - at_bottom)]
