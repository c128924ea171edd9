"""The methods by which a fit is checked, validated and interpreted."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from gibbous.analysis import curves, folds, predictive, refits, residuals, sensitivity, variance
from gibbous.analysis.layout import Layout
from gibbous.checks import as_flag, as_integer, warn_caller
from gibbous.mixed import criteria
from gibbous.mixed.predicting_fit import Seed
from gibbous.mixed.scored_fit import Scored
from gibbous.plots import mixed as plots
from gibbous.sampling.control import resolve_seed

if TYPE_CHECKING:
    from gibbous.analysis.checks import Check


class Analysed(Scored):
    """`n_draws`, `seed` and `n_threads` are as for `predict`."""

    def curve(
        self,
        column: str,
        at: Any = None,
        by: Any = None,
        *,
        reference: Any = None,
        ratio: bool = False,
        level: float = 0.95,
        threshold: float | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """The mean response over the fitted rows, with `column` set to each value of `at` in all of them.

        Args:
            column: a column of the data that the model reads.
            at: by default the column's own values, or 40 of them that are about evenly spaced.
            by: as for `predict`. Each group's rows give a curve, and the group comes first in the index.
            reference: a value of the column. The curve is then its difference from that value's mean within
                each draw.
            ratio: makes that a ratio.
            **options: `predict`'s `scale`, `aggregate`, `part`, `category`, `exclude` and `n_draws`.

        Keyword Args:
            given: other columns to hold at chosen values, as in `{"sex": "male"}`.
            newdata: rows to average over, in place of the fitted ones.
            weights: of the rows; by default the fit's own. Rows with more trials do not count for more unless
                you name them here.
        """
        return curves.curve(self, column, at, by, reference, ratio, level, threshold, options)

    def contrast(
        self,
        column: str,
        a: Any,
        b: Any,
        ratio: bool = False,
        by: Any = None,
        *,
        level: float = 0.95,
        **options: Any,
    ) -> pd.DataFrame:
        """`curve` at b less `curve` at a, or with `ratio` over it, within each draw, with its options.
        `prob_positive` is the probability that the mean at b is the larger."""
        return curves.contrast(self, column, a, b, ratio, by, level, options)

    def plot_curve(
        self,
        column: str,
        at: Any = None,
        by: Any = None,
        *,
        level: float = 0.95,
        ax: Any = None,
        **options: Any,
    ) -> Any:
        """`curve`, with a rug of the fitted values. A ratio is on a log scale."""
        table, label = self.curve(column, at, by, level=level, **options), self._title(options)
        null = None if options.get("reference") is None else float(options.get("ratio", False))
        if null is not None:
            label += f", {'ratio to' if null else 'difference from'} {column} = {options['reference']}"
        rug = pd.Index(self._formula().source.columns[column].dropna())
        return plots.curves(table, column, label, level, ax, null=null, rug=rug)

    def plot_contrast(
        self,
        column: str,
        a: Any,
        b: Any,
        ratio: bool = False,
        by: Any = None,
        *,
        level: float = 0.95,
        ax: Any = None,
        **options: Any,
    ) -> Any:
        """`contrast`, with a line for each group."""
        table = self.contrast(column, a, b, ratio, by, level=level, **options)
        label = f"{self._title(options)} at {column} = {b}, {'over' if ratio else 'less'} that at {a}"
        return plots.forest(table, label, level, ax, ratio=ratio)

    def _title(self, options: dict[str, Any]) -> str:
        """What a plot calls the quantity that `predict` gives with these options."""
        likelihood = self._draws.model.likelihood
        name = "response" if self._design is None else self._design.response.text
        if options.get("part") is not None:
            name = f"{options['part']} part of {name}"
        elif options.get("category") is not None:
            name = f"P({name} = {options['category']})"
        elif likelihood.categories is not None or likelihood.family.has_trials:
            name = f"probability of {name}"
        return name + ", on the link scale" * (options.get("scale") == "link")

    def residuals(
        self,
        kind: str = "quantile",
        *,
        n_draws: int | None = None,
        seed: Seed = None,
        n_threads: int | None = None,
    ) -> pd.Series[float]:
        """A residual for each fitted row; NaN where the response is missing or could not have been otherwise.

        `kind` is one of these. Ranges and unordered categories have only the first.

        - "quantile": the normal score of the response under its distribution given all the other rows, from
          500 draws by default, and within ±8.2. A count or a range gets a random place within its step. They
          are N(0, 1) if the model is right, even where each row has an effect of its own.
        - "response": the response less its posterior mean, in successes if there are trials, and in scores
          for ordered categories.
        - "pearson": that over the root of the posterior mean of its variance.
        """
        return residuals.residuals(self, kind, n_draws, seed, n_threads)

    def check(
        self,
        covariates: Any = None,
        *,
        graph: Any = None,
        area: Any = None,
        coords: Any = None,
        lonlat: bool | None = None,
        time: Any = None,
        series: Any = None,
        alpha: float = 0.01,
        n_draws: int | None = None,
        seed: Seed = None,
        n_threads: int | None = None,
    ) -> Check:
        """Compares the data with replicates, for dispersion, zeros, outliers, patterns against covariates,
        and correlation in space and time. Print the result, or call its `plot`.

        Args:
            covariates: columns, in the model or not, or a dict of values for each row. By default the
                model's.
            graph: who is a neighbour. Without this or `coords`, the places are those of the model's spatial
                term.
            area: the column that names each row's node of `graph`.
            coords: the columns of each row's point.
            lonlat: whether those are degrees.
            time: a column; by default the times of the model's temporal term.
            series: the column that says which rows follow one another in time; by default their place.
            alpha: the p-value at which a check fails.
            n_draws: by default 500, or 200 from 20,000 rows on; more if `alpha` needs them.
        """
        from gibbous.analysis.checks import check  # SciPy is slow to import

        layout = Layout.read(self, covariates, graph, area, coords, lonlat, time, series)
        return check(self, layout, alpha, n_draws, self._seed(seed), self._threads(n_threads))

    def plot_predictive_check(self, n_draws: int = 200, *, seed: Seed = None, ax: Any = None) -> Any:
        """The data beside replicates: a rootogram of counts, a calibration plot of 0/1 outcomes, densities of
        measurements, bars of categories, or for ranges the distribution function."""
        name = "response" if self._design is None else self._design.response.text
        return predictive.plot_predictive_check(
            self._draws, name, n_draws, self._seed(seed), self._threads(None), ax
        )

    def loo(
        self,
        *,
        refit: bool | int = False,
        n_draws: int | None = None,
        n_threads: int | None = None,
        **control: Any,
    ) -> criteria.Criterion:
        """Cross-validation that leaves out one row, or one site in a model with sites. Effects that it has to
        itself are integrated out, and the other parameters are reweighted by Pareto-smoothed importance
        sampling.

        `refit` fits the model again without each row for which that is unreliable: True allows 30 such rows,
        and a number that many. The refits take `control` as in `kfold`.
        """
        most = (
            refits.MOST_REFITS * as_flag(refit, "refit")
            if isinstance(refit, bool)
            else as_integer(refit, "refit")
        )
        if control and not most:
            raise TypeError(f"loo takes {next(iter(control))}= only with refit=True")
        result = self._criterion("loo", criteria.loo_pointwise, ["elpd", "p", "pareto_k"], n_draws, n_threads)
        if most:
            return refits.refit_unreliable(self, result, most, control | {"n_threads": n_threads})
        if result.n_unreliable:
            warn_caller(
                f"{result.n_unreliable:,} of {len(result.pointwise):,} rows have a Pareto k too high for "
                "LOO to be reliable there, as for an outlier or a row that decides an effect nearly alone; "
                "elpd then tends to be optimistic. For a close comparison, use loo(refit=True) if they are "
                "few, and else kfold().",
                criteria.ParetoWarning,
            )
        return result

    def kfold(
        self,
        k: int = 10,
        by: Any = None,
        *,
        blocks: Any = None,
        lonlat: bool | None = None,
        seed: Seed = 0,
        **control: Any,
    ) -> criteria.Criterion:
        """Like `loo`, from k refits that each hold out a share of the rows, or of the sites if there are any.

        Args:
            k: the number of folds.
            by: as for `predict`. Its levels are held out whole, and one at a time if there are at most k.
            blocks: columns of coordinates. The folds are then k compact regions of about equal size.
            lonlat: whether those are degrees.
            seed: deals the folds. It is not the fit's, so that fits to one table get the same folds to
                `compare`.
            **control: the refits' settings, where they are not the fit's. On an `executor`, each refit is a
                task.
        """
        return refits.kfold(self, folds.deal(self, k, by, blocks, lonlat, resolve_seed(seed)), control)

    def variance_shares(
        self, level: float = 0.95, *, n_draws: int | None = None, n_threads: int | None = None
    ) -> pd.DataFrame:
        """Each term's variance over the observed rows, as a share of the sum of all the terms' in its
        predictor, within each draw. `variance` is its posterior mean. Offsets are left out."""
        return variance.variance_shares(self._draws, level, n_draws, self._threads(n_threads))

    def r2(
        self, level: float = 0.95, *, n_draws: int | None = None, n_threads: int | None = None
    ) -> pd.DataFrame:
        """The Bayesian R-squared: the variance of the rows' means, over that plus their mean variance."""
        return variance.r2(self._draws, level, n_draws, self._threads(n_threads))

    def sensitivity(self, of: Any = None, *, n_threads: int | None = None) -> pd.DataFrame:
        """How each row of `summary` responds when the priors, or the likelihood, are raised to a power.

        `prior` and `likelihood` are notable from 0.05. `shift` is about how many sds the mean would move if
        the priors counted twice, and `strongest` names the prior that moves it most. `of` takes other results
        in their place, as a dict or a data frame of draws, such as `effect_draws` gives.
        """
        return sensitivity.sensitivity(self, of, self._threads(n_threads))
