"""PSIS-LOO, WAIC and the comparison of models.

Vehtari, Gelman and Gabry (2017); Pareto smoothing as in Vehtari, Simpson, Gelman, Yao and Gabry (2024), with
the tail fitted by the method of Zhang and Stephens (2009). Matrices here are observations by draws.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core
from gibbous.checks import Floats, Ints, one_of


class ParetoWarning(UserWarning):
    """Importance sampling cannot be trusted to leave some rows out."""


@dataclass(frozen=True, eq=False, repr=False)
class Criterion:
    """An estimate of the expected log predictive density of new data; larger is better.

    `pointwise` has a row for each observed response: `y`, `elpd`, `p`, and for LOO `pareto_k` (NaN
    where the row was refitted) or for K-fold its `fold`. `clusters` numbers the rows held out as one.
    `trials`, `weights`, `upper` (the ends of ranges) and `columns` (the data that the formula used) have the
    same rows, and let `compare` pair them.
    """

    kind: str
    pointwise: pd.DataFrame
    n_draws: int
    trials: Floats | None = None
    columns: pd.DataFrame | None = None
    clusters: Ints | None = None
    cases: str = "rows"  #: what the printout calls those of `pointwise`
    weights: Floats | None = None
    upper: Floats | None = None

    @property
    def elpd(self) -> float:
        """The sum over the rows of their log predictive densities."""
        return float(self.pointwise["elpd"].sum())

    @property
    def se(self) -> float:
        """The standard error of `elpd`."""
        return _standard_error(self.pointwise["elpd"].to_numpy(), self.clusters)

    @property
    def p(self) -> float:
        """The effective number of parameters."""
        return float(self.pointwise["p"].sum())

    @property
    def unreliable(self) -> pd.Series[bool]:
        """Rows whose Pareto k is too high for the number of draws; for WAIC, rows whose p exceeds 0.4."""
        if self.kind == "waic":
            return self.pointwise["p"] > 0.4
        if self.kind == "kfold":
            return pd.Series(False, self.pointwise.index)
        return self.pointwise["pareto_k"] > min(0.7, 1 - 1 / math.log10(self.n_draws))

    @property
    def n_unreliable(self) -> int:
        """The number of `unreliable` rows."""
        return int(self.unreliable.sum())

    def __repr__(self) -> str:
        return (
            f"{self.kind.upper()} from {self.n_draws:,} draws of {len(self.pointwise):,} {self.cases}\n"
            f"elpd {self.elpd:.1f} (se {self.se:.1f}), p {self.p:.1f}, "
            f"unreliable {self.cases} {self.n_unreliable:,}"
        )


def _standard_error(pointwise: Floats, clusters: Ints | None) -> float:
    """Of the sum. The rows of a cluster may be dependent."""
    if clusters is not None:
        pointwise = np.asarray(np.bincount(clusters, pointwise - pointwise.mean()), np.float64)
    return float(np.sqrt(len(pointwise) * pointwise.var(ddof=1))) if len(pointwise) > 1 else math.nan


def log_mean_exp(values: Floats) -> Floats:
    top = np.maximum(values.max(axis=1), -np.finfo(float).max)
    with np.errstate(divide="ignore"):
        return np.asarray(top + np.log(_core.exp_in_place(values - top[:, None]).mean(axis=1)))


def waic_pointwise(log_likelihood: Floats) -> Floats:
    """Rows elpd and p."""
    p = log_likelihood.var(axis=1, ddof=1)
    return np.stack([log_mean_exp(log_likelihood) - p, p])


def loo_pointwise(log_likelihood: Floats, plain: Floats) -> Floats:
    """Rows elpd, p and Pareto k. It reorders each observation's draws in place.

    `plain` is the log likelihood with nothing integrated out, from which p counts a row's own effects too.
    """
    n_draws = log_likelihood.shape[1]
    n_tail = int(min(n_draws / 5, 3 * math.sqrt(n_draws)))
    # The largest importance ratios, 1 / likelihood, are the smallest likelihoods.
    log_likelihood.partition(n_tail, axis=1)
    tail = np.sort(log_likelihood[:, :n_tail], axis=1)[:, ::-1]
    lowest = tail[:, -1:]
    body = _core.exp_in_place(lowest - log_likelihood[:, n_tail:])
    smoothed, k = _smooth(np.exp(lowest - tail), body[:, :1])
    # Weight times likelihood is exp(lowest) for each draw that is not smoothed.
    with np.errstate(divide="ignore"):
        products = np.hstack([np.log(smoothed) + tail, lowest + math.log(n_draws - n_tail)])
    elpd = log_mean_exp(products) + np.log((n_tail + 1) / (body.sum(axis=1) + smoothed.sum(axis=1)))
    return np.stack([elpd, log_mean_exp(plain) - elpd, k])


def _smooth(ratios: Floats, cutoff: Floats) -> tuple[Floats, Floats]:
    """Replaces ascending ratios, the largest 1, by quantiles of a generalised Pareto fit; also gives its
    k."""
    count = ratios.shape[1]
    excess = ratios - cutoff
    quartile = excess[:, int(count / 4 + 0.5) - 1]
    fitted = quartile > 1e-200
    # Without a fit, either the ratios are all but equal, or a few of them dwarf the rest.
    k = np.where(cutoff[:, 0] > 0.5, 0.0, np.inf)
    excess, quartile = excess[fitted], quartile[fitted, None]

    n_grid = 30 + int(math.sqrt(count))
    grid = 1 / excess[:, -1:] + (1 - np.sqrt(n_grid / (np.arange(n_grid) + 0.5))) / (3 * quartile)
    shapes = np.column_stack(
        [_core.log1p_in_place(-theta[:, None] * excess).mean(axis=1) for theta in grid.T]
    )
    with np.errstate(invalid="ignore"):
        profile = np.nan_to_num(count * (np.log(-grid / shapes) - shapes - 1), nan=-np.inf)
    weights = np.exp(profile - profile.max(axis=1, keepdims=True))
    theta = ((grid * weights).sum(axis=1) / weights.sum(axis=1))[:, None]
    shape = np.log1p(-theta * excess).mean(axis=1, keepdims=True)
    scale = -shape / theta
    shape = (count * shape + 5) / (count + 10)  # shrunk towards 0.5 by a prior worth ten draws

    with np.errstate(over="ignore"):
        quantiles = scale * np.expm1(-shape * np.log1p(-(np.arange(count) + 0.5) / count)) / shape
    ratios[fitted] = np.minimum(cutoff[fitted] + quantiles, 1)
    k[fitted] = shape[:, 0]
    return ratios, k


def compare(models: Mapping[str, Any], criterion: str = "loo") -> pd.DataFrame:
    """Ranks fits of one response, best first. Values are fits, or the results of their `loo`, `waic` or
    `kfold`.

    `elpd_diff` is the distance from the best model, and `se_diff` its standard error from the paired rows.
    Rows are paired by their index.
    """
    one_of(criterion, "criterion", ("loo", "waic", "kfold"))
    if not isinstance(models, Mapping) or not models:
        raise TypeError("compare takes a dict from names to fits, such as {'spatial': fit, 'plain': other}")
    results: dict[str, Criterion] = {}
    for name, model in models.items():
        if not isinstance(model, Criterion) and not hasattr(model, criterion):
            raise TypeError(
                f"{name!r} must be a fit or the result of loo, waic or kfold, not {type(model).__name__}"
            )
        results[name] = model if isinstance(model, Criterion) else getattr(model, criterion)()
    ranked = sorted(results, key=lambda name: -results[name].elpd)
    best = results[ranked[0]]
    rows = []
    for name in ranked:
        result = results[name]
        if result.kind != best.kind:
            raise ValueError(
                f"{name!r} has {result.kind} and {ranked[0]!r} has {best.kind}; use one criterion"
            )
        paired = _pair_rows(result, best, f"{name!r} and {ranked[0]!r}")
        gap = result.pointwise["elpd"].to_numpy()[paired] - best.pointwise["elpd"].to_numpy()
        if best.kind == "kfold" and not np.array_equal(
            result.pointwise["fold"].iloc[paired], best.pointwise["fold"]
        ):
            raise ValueError(
                f"{name!r} and {ranked[0]!r} have different folds; give both the same arguments of kfold"
            )
        error = _standard_error(gap, best.clusters)
        rows.append((result.elpd, result.se, result.p, gap.sum(), error, result.n_unreliable))
    columns = ["elpd", "se", "p", "elpd_diff", "se_diff", "n_unreliable"]
    return pd.DataFrame(rows, index=pd.Index(ranked, name="model"), columns=columns)


def _pair_rows(result: Criterion, best: Criterion, both: str) -> Ints:
    """The row of `result` for each row of `best`. A fit from arrays has no index, and pairs by position."""
    index, wanted = result.pointwise.index, best.pointwise.index
    if len(index) != len(wanted):
        raise ValueError(
            f"{both} must be fitted to the same responses, but have {len(index):,} and {len(wanted):,}"
        )
    rows = np.arange(len(index))
    if result.columns is not None and best.columns is not None and not index.equals(wanted):
        if not (index.is_unique and wanted.is_unique) or not wanted.isin(index).all():
            raise ValueError(
                f"the rows of {both} cannot be joined by index, since its labels differ or repeat; fit both "
                "to one table"
            )
        rows = index.get_indexer(wanted)

    def require_equal(own: Any, other: Any, what: str) -> None:
        if (differs := own[rows] != other).any():
            k = int(differs.argmax())
            raise ValueError(
                f"{both} must be fitted to the same {what}, with one index or in one order, but the row "
                f"{wanted[k]} has {own[rows[k]]:.15g} and {other[k]:.15g}"
            )

    require_equal(result.pointwise["y"].to_numpy(), best.pointwise["y"].to_numpy(), "responses")
    for what, own, other in [
        ("trials", result.trials, best.trials),
        ("weights", result.weights, best.weights),
        ("ranges", result.upper, best.upper),
    ]:
        if own is not None and other is not None:
            require_equal(own, other, what)
    if result.columns is not None and best.columns is not None:
        # Tables that were sorted by the response and given a new index differ only in their other columns.
        for name in result.columns.columns.intersection(best.columns.columns):
            codes = pd.factorize(pd.concat([result.columns[name].iloc[rows], best.columns[name]]))[0].reshape(
                2, -1
            )
            if not np.array_equal(*codes) and np.array_equal(*np.sort(codes)):
                raise ValueError(
                    f"{both} have the values of {name!r} in different orders under one index, so their rows "
                    "cannot be paired; fit both to one table, where a shuffled column has a name of its own"
                )
    return rows
