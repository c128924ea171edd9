"""Effects that are independent between groups."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core, default_priors
from gibbous.checks import Floats, Ints, as_flag, as_floats
from gibbous.labels import as_ids, as_text, factorize, match, shown
from gibbous.priors import Prior, prior_lkj
from gibbous.saving.records import record
from gibbous.terms.base import Pattern, Priors, Term, choose_priors, keyed_normals, look_up
from gibbous.terms.field import FieldTerm, Loading, Spelling
from gibbous.terms.fixed import as_design, name_columns
from gibbous.terms.shares import Predictor, Share

MOST_COLUMNS = 16


def _number_groups(group: Any, levels: Any, name: str) -> tuple[Ints, pd.Index[Any]]:
    if levels is None:
        return factorize(group, name)
    known = levels if isinstance(levels, pd.RangeIndex) else as_ids(levels, "levels")
    codes, unknown = match(group, known, name)
    if unknown:
        raise ValueError(f"{name} has {shown(unknown)}, which levels lacks")
    return codes, known


@record("random_intercept", "codes levels")
class RandomIntercept(FieldTerm):
    """One effect for each group, N(0, sigma^2). `levels` orders the groups, and may add some without rows."""

    kind, spelling = "iid", Spelling()

    def __init__(self, group: Any, *, levels: Any = None, name: str = "group", priors: Priors = None) -> None:
        self.codes, self.levels = _number_groups(group, levels, name)
        super().__init__(name, len(self.codes), choose_priors(name, priors, sigma=self.default_scale()))

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return _core.fields.iid(self.n_levels)

    @property
    def labels(self) -> pd.Index[Any]:
        return self.levels

    def pattern(self) -> Pattern:
        """Arbitrary effects, which are the same for any two terms that group the rows alike."""
        effects = np.random.default_rng(0).standard_normal(self.n_effects)
        return Pattern(f"{self.name}.sigma", effects[pd.factorize(self.codes)[0]])

    def default_scale(self, factor: float = 1) -> Prior:
        return default_priors.scale(int(np.count_nonzero(np.bincount(self.codes))), factor)

    def loading(self, *new: Any) -> Loading:
        return Loading.of(*match(new[0], self.levels, self.name)) if new else Loading.of(self.codes)

    def extend(self, hyper: Floats, values: Floats, new: Any, shocks: Floats) -> Floats:
        return shocks

    def share_at(self, loading: Loading, hyper: Floats, values: Floats, seed: int) -> Share:
        """New groups may be too many to hold, so they are drawn as rows ask for them."""
        return loading.share(values, lambda keys: hyper * keyed_normals(seed, keys, len(values)))


@record("random_slopes", "codes levels intercept names Z lkj_eta")
class RandomSlopes(Term):
    """For each group, normal coefficients on the columns of X, after an intercept if `intercept`.

    `priors` takes "sigma" for every scale, `"sigma[column]"` for one, and "cor" for an LKJ prior. By default
    a scale is half-normal over its column's spread, and the correlations are LKJ(2). With a correlated
    intercept, the priors are on the effects at the columns' means; what is reported belongs to the columns as
    given.
    """

    def __init__(
        self,
        group: Any,
        X: Any,
        *,
        names: Sequence[str] | None = None,
        intercept: bool = True,
        correlated: bool = True,
        levels: Any = None,
        name: str = "group",
        priors: Priors = None,
    ) -> None:
        self.codes, self.levels = _number_groups(group, levels, name)
        matrix, own_names = as_design(X)
        self.intercept = as_flag(intercept, "intercept")
        slopes = name_columns(own_names if names is None else names, matrix.shape[1], "x")
        self.names = name_columns(["Intercept"] * self.intercept + slopes, len(slopes) + self.intercept, "x")
        if not 1 <= len(self.names) <= MOST_COLUMNS:
            raise ValueError(f"{name} must have 1 to {MOST_COLUMNS} coefficients, not {len(self.names)}")
        self.Z = self._with_intercept(matrix, len(self.codes))

        scales = [f"sigma[{column}]" for column in self.names]
        n_groups = int(np.count_nonzero(np.bincount(self.codes)))
        defaults: dict[str, Any] = {
            key: default_priors.slope_scale(n_groups, column)
            for key, column in zip(scales, self.Z.T, strict=True)
        }
        if as_flag(correlated, "correlated") and len(scales) > 1:
            defaults["cor"] = prior_lkj(2)
        if isinstance(priors, Prior):
            priors = {"sigma": priors}
        if isinstance(priors, Mapping) and "sigma" in priors:
            priors = dict.fromkeys(scales, priors["sigma"]) | {
                k: v for k, v in priors.items() if k != "sigma"
            }
        if isinstance(priors, Mapping):  # a row of the summary, such as "cor[x,z]", stands for them all
            pairs = {f"cor[{first},{second}]" for first, second in combinations(self.names, 2)}
            if len({repr(prior) for key, prior in priors.items() if key in pairs or key == "cor"}) > 1:
                raise ValueError(f"the correlations of {name} share one prior, but several are given")
            priors = {"cor" if key in pairs else key: prior for key, prior in priors.items()}
        chosen = choose_priors(name, priors, **defaults)
        self.lkj_eta: float = chosen.pop("cor").eta if "cor" in chosen else 0.0
        super().__init__(name, len(self.codes), chosen)

    def _with_intercept(self, X: Floats, n_rows: int) -> Floats:
        return np.hstack([np.ones((n_rows, int(self.intercept))), as_floats(X, "X", ndim=2, length=n_rows)])

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.names)), 2)) if self.lkj_eta else []

    def build(self) -> _core.Term:
        sigmas = self._built_priors()
        return _core.random_slopes(self.name, self.codes, len(self.levels), self.Z, sigmas, self.lkj_eta)

    @property
    def summary_names(self) -> list[str]:
        return [*self.priors, *(f"cor[{self.names[j]},{self.names[i]}]" for j, i in self._pairs())]

    @property
    def labels(self) -> pd.Index[Any]:
        return pd.MultiIndex.from_product([self.levels, self.names], names=[self.name, "coefficient"])

    @property
    def n_effects(self) -> int:
        return len(self.levels) * len(self.names)

    def effect_names(self) -> list[str]:
        return [f"{self.name}[{level},{column}]" for level in as_text(self.levels) for column in self.names]

    def priors_as_reported(self) -> dict[str, Prior]:
        return dict(list(self.priors.items())[bool(self.lkj_eta and self.intercept) :])

    def log_priors(self, draws: Floats) -> dict[str, Floats]:
        if not self.lkj_eta:
            return super().log_priors(draws)
        roots = self._covariance_roots(draws)
        if self.intercept:
            roots[:, 0] = self.Z.mean(axis=0) @ roots
        scales = np.linalg.norm(roots, axis=2)
        log_determinant = 2 * np.linalg.slogdet(roots / scales[..., None])[1].clip(min=-100)
        return super().log_priors(scales) | {f"{self.name}.cor": (self.lkj_eta - 1) * log_determinant}

    def describe_priors(self) -> list[str]:
        if not self.lkj_eta:
            return super().describe_priors()
        lines = [*super().describe_priors(), f"{self.name}.cor ~ LKJ(eta={self.lkj_eta:g})"]
        for k in (0, -1) if self.intercept else ():
            lines[k] += ", for the effects at the covariates' means"
        return lines

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        built, width = self.build(), len(self.names)
        hyper = self._draw_hyperparameters(n_draws, rng)
        factor = hyper[:, :, None] * np.eye(width)
        for j, i in self._pairs():
            shape = self.lkj_eta + (width - 2 - j) / 2
            partial = 2 * rng.beta(shape, shape, n_draws) - 1
            hyper = np.column_stack([hyper, partial])
            factor[:, i, j] = partial * factor[:, i, i]
            factor[:, i, i] *= np.sqrt(1 - partial**2)
        latent = rng.standard_normal((n_draws, len(self.levels), width)) @ factor.mT
        return np.array([_core.term_report(built, *state) for state in zip(hyper, latent, strict=True)])

    def _covariance_roots(self, draws: Floats) -> Floats:
        width = len(self.names)
        correlation = np.tile(np.eye(width), (len(draws), 1, 1))
        for k, (j, i) in enumerate(self._pairs()):
            correlation[:, i, j] = draws[:, width + k]
        values, vectors = np.linalg.eigh(correlation)
        return np.asarray(draws[:, :width, None] * vectors * np.sqrt(values.clip(min=0))[:, None, :])

    def predictor(self, draws: Floats, *new: Any, seed: int = 0) -> Predictor:
        codes, Z, width = self.codes, self.Z, len(self.names)
        if new:
            codes = match(new[0], self.levels, self.name)[0]
            Z = self._with_intercept(as_design(new[1], columns=self.names[self.intercept :])[0], len(codes))
        roots = (
            self._covariance_roots(draws)
            if (codes >= len(self.levels)).any()
            else np.empty((0, width, width))
        )

        def coefficient(k: int) -> Predictor:
            def for_new_groups(keys: Any) -> Floats:
                return np.asarray((roots[:, k, None] @ keyed_normals(seed, keys, len(draws), width))[:, 0])

            return look_up(self.effects(draws)[:, k::width], codes, for_new_groups)

        coefficients = [coefficient(k) for k in range(width)]
        return lambda rows: np.asarray(sum(own(rows) * Z[rows, k] for k, own in enumerate(coefficients)))
