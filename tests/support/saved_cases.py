"""A small fit of every kind that can be saved, and what is remembered of each.

Saved files are read with these rows for ever, so the data never change. The tables are small, so that the
posteriors depend on their priors.
"""

import datetime

import numpy as np
import pandas as pd

import gibbous
from gibbous import terms

N = 24
_random = np.random.RandomState(0)  # its stream is frozen, unlike a Generator's
_row = np.arange(N)
_month = pd.date_range("2020-01-01", periods=6, freq="MS")[_row % 6]
PATH = {"a": ["b"], "b": ["a", "c"], "c": ["b", "d"], "d": ["c"], "island": []}
RING = np.roll(np.eye(N), 1, axis=0) + np.roll(np.eye(N), -1, axis=0)
DATA = pd.DataFrame(
    {
        "x": _random.normal(size=N).round(2),
        "z": _random.uniform(1, 3, N).round(2),
        "far": (500 + 20 * _random.normal(size=N)).round(1),
        "kind": np.array(["u", "v", "w"])[_row % 3],
        "flag": _row % 5 < 2,
        "g": np.array(list("pqrs"))[_row // 6],
        "level": _row // 6 * 1.5,
        "area": np.array(list(PATH))[_row % 5],
        "year": np.array([2016, 2017, 2018, 2021])[_row % 4],
        "east": _row % 3 * 1.0,
        "north": _row // 12 * 1.5,
        "n": _random.randint(2, 6, N),
        "y": _random.binomial(1, 0.4, N),
        "hits": _random.binomial(2, 0.5, N),
        "count": _random.poisson(2, N),
        "month": _month,
        "date": _month.date,
        "zoned": _month.tz_localize("Europe/Paris"),
        "period": _month.to_period("M"),
        "lag": pd.to_timedelta(_row % 3, unit="D"),
        "band": pd.cut(_row % 4, [-1, 0, 1, 3]),
        "grade": pd.Categorical.from_codes(_row % 3, ["low", "mid", "high"], ordered=True),
        "half": _row % 3 / 2,
        "code": pd.array(_row % 3, "Int64"),
    }
)
DATA = DATA.assign(
    answer=np.where(DATA["y"], "yes", "no"),
    outcome=np.where(DATA["y"], "alive", "dead"),
    gappy=DATA["count"].where(_row % 7 > 0),
    patchy=DATA["x"].where(_row % 7 > 0),
    unknown=np.nan,
    spelt=np.array(["A", "A ", "a", ""])[_row % 4],
    numerals=np.array(["1.5", "2", "10", "n/a"])[_row % 4],
    yyyymm=np.array([201911, 201912, 202001])[_row % 3],
    lon=_row % 3 * 1.0,
    lat=_row // 12 + 50.0,
    r=np.array(list("ab"))[_row % 2],
    serial=_row + 1000,
    long_id=2.0**60 * (1 + _row % 3),
    detected=np.where(DATA["y"], "Detected", "Not detected"),
)
#: New rows with fitted labels, times and places, whose predictions involve no random numbers.
NEW = DATA[3:9].assign(x=lambda d: d["x"] / 2, z=2.0, far=520.0)
#: New rows that need random numbers.
UNSEEN = DATA[:2].assign(g="new", year=2023, east=0.5, month=pd.Timestamp("2020-09-01"))

RUN = {"n_iter": 204, "warmup": 200, "n_chains": 2, "n_threads": 1, "seed": 1}
_SCOPE = {"W": PATH, "knots": [0.0], "k": 10, "ln": np.log, "np": np, "gibbous": gibbous}
_X = np.column_stack([np.ones(N), DATA["x"]])
_AREAS = {"adjacency": np.eye(5, k=1) + np.eye(5, k=-1), "spatial_idx": _row % 5 + 1}
_COORDS = DATA[["east", "north"]].to_numpy()
_POINTS = DATA[["x", "z"]].to_numpy().T
_FIRM = gibbous.prior_half_normal(0.7)


def _glmm(formula, family="binomial", data=DATA, **options):
    return lambda: gibbous.glmm(formula, data, family, scope=_SCOPE, **RUN | options)


def _tulpa(family="binomial", **options):
    y, trials = (DATA["hits"], DATA["n"]) if family == "binomial" else (DATA["count"], None)
    return lambda: gibbous.tulpa_gibbs(y, trials, _X, _row // 6 + 1, 4, family, control=RUN, **options)


def _ppmx(*arguments, **options):
    return lambda: gibbous.ppmx(DATA, *arguments, **RUN | options)


def _kernel():
    own = [
        terms.IID(DATA["year"]),
        terms.BYM2(DATA["area"], PATH, parts=True),
        terms.RandomIntercept(DATA["g"], levels=list("srqpo")),
        terms.RandomSlopes(DATA["kind"], DATA[["z"]], name="slopes"),
    ]
    options = {"y": DATA["hits"], "trials": DATA["n"], "offset": DATA["half"], "moves": "polya_gamma"}
    return gibbous.PolyaGammaGibbs("binomial", _X, own, **options).run(**RUN)


class _Flat(gibbous.Module):
    def __init__(self, data):
        super().__init__()
        self.data = data

    def compute_similarity_cls(self, cls_idx, old_allo=False):
        return 0.0

    def compute_similarity_obs(self, obs_idx, cls_idx=None):
        return np.zeros(self.data.get_K()) if cls_idx is None else 0.0


def _modules(process, *, written=False, **options):
    def fit():
        data = gibbous.Data(np.zeros(N, int))
        modules = [
            gibbous.ContinuosCovariatesModule(data, DATA["x"], True, 0, 2, 0.5),
            gibbous.ContinuosCovariatesModule(data, DATA["patchy"], False, 0, 3, nu=2, S0=0.5),
            gibbous.BinaryCovariatesModule(data, DATA["flag"], 0.5, 2),
            gibbous.CategoricalCovariatesModule(data, _row % 3, 0.7),
            gibbous.SpatialModule(data, RING, 0.8, 0.05),
        ]
        return gibbous.sample_partitions(
            data, [_Flat(data)] if written else modules, process, **RUN | options
        )

    return fit


CASES = {
    "complexity_priors": _glmm(
        "count ~ bym2(area, graph=W) + gp(east, north)",
        "poisson",
        priors={
            "bym2_area.rho": gibbous.prior_pc_rho(0.5, 2 / 3, PATH),
            "gp_east_north.range": gibbous.prior_pc_range(1, 0.05),
        },
    ),
    "default_priors": _glmm("unknown ~ far + I(far**2) + kind + flag + x:z"),
    "default_priors_of_dummies": _glmm("unknown ~ 0 + kind + far"),
    "default_priors_without_level": _glmm("unknown ~ 0 + far + x"),
    "given_slope_prior": _glmm("unknown ~ far + x", priors={"far": gibbous.prior_normal(0.1, 0.02)}),
    "given_intercept_prior": _glmm("unknown ~ far", priors={"Intercept": gibbous.prior_normal(1, 2)}),
    "transforms": _glmm(
        "count ~ bs(x, knots=knots) + C(kind, contr.sum) + ln(z) + np.sqrt(n) + scale(far) + poly(level, 2)"
        " + offset(log(n / k))",
        "poisson",
    ),
    "factors": _glmm("y ~ C(year) + grade + flag * x + C(g, Treatment('q'))"),
    "groups": _glmm("cbind(hits, n - hits) ~ x + (1 | g/kind) + (1 | round(z))"),
    "slopes": _glmm("hits ~ z + (1 + z | g) + (1 + x || kind) + (0 + x | area)", trials="n"),
    "areal": _glmm("gappy ~ x + icar(area, graph=W) + bym2(area, graph=W) + offset(log(n))", "poisson"),
    "leroux_rsr": _glmm("count ~ x + leroux(area, graph=W) + rsr(area, graph=W)", "neg_binomial_2"),
    "gp": _glmm(
        "hits ~ gp(east, north, cov='matern') + gp(east, north, lonlat=True, name='globe')", trials=2
    ),
    "multiscale_gp": _glmm("hits ~ multiscale_gp(east, north)", trials=DATA["n"].to_numpy()),
    "times": _glmm("count ~ rw2(year) + ar1(year) + seasonal(year, 3) + rw1(month)", "poisson"),
    "smooths": _glmm(
        "count ~ s(x, k=5, by=kind) + s(month, k=4, cyclic=(0, 365.25)) + rw1(year, by=z)", "poisson"
    ),
    "products": _glmm(
        "count ~ icar(area, graph=W):ar1(year) + iid(g):seasonal(year, 2.5, step=1)", "poisson"
    ),
    "dates_as_times": _glmm("y ~ rw1(date) + rw1(zoned) + rw1(period)"),
    "other_times": _glmm("y ~ rw1(band) + rw1(grade) + rw1(half, step=0.25)"),
    "dates_as_labels": _glmm("y ~ (1 | month) + (1 | date) + (1 | zoned)"),
    "spans_as_labels": _glmm("y ~ (1 | period) + (1 | lag) + (1 | band)"),
    "numbers_as_labels": _glmm("y ~ (1 | half) + (1 | code) + (1 | year)"),
    "other_labels": _glmm(
        "y ~ (1 | grade) + (1 | flag)", data=DATA.set_axis(pd.MultiIndex.from_arrays([DATA["g"], _row]))
    ),
    "yes_no": _glmm("answer ~ x", data=DATA.set_axis(pd.date_range(datetime.date(2020, 1, 1), periods=N))),
    "two_labels": _glmm("outcome ~ x", success="dead"),
    "chosen_success": _glmm("outcome ~ x", success="alive", beta_prior=gibbous.prior_normal(0.5, 0.3)),
    "comparison": _glmm("count >= 2 ~ 0 + (1 | g)", thin=2),
    "given_priors": _glmm(
        "count ~ (1 | g) + (1 + x | kind) + leroux(area, graph=W) + rw2(year) + gp(east, north)",
        "neg_binomial_2",
        priors={
            "g": {"tau": gibbous.prior_gamma(2, 0.5)},
            "kind": {"sigma": gibbous.prior_exponential(2).truncated(0.1, 1), "cor": gibbous.prior_lkj(4)},
            "leroux_area": {"sigma": gibbous.prior_log_normal(-1, 0.3), "rho": gibbous.prior_beta(5, 2)},
            "rw2_year": {"sigma": _FIRM, "slope": gibbous.prior_normal(0.2, 0.05)},
            "gp_east_north": {"range": gibbous.prior_uniform(1, 2)},
            "r": gibbous.prior_gamma(8, 2),
        },
    ),
    "thinned_effects": _glmm("y ~ x + (1 | g) + rw1(year)", store={"g": 3}),
    "unstored_effects": _glmm("y ~ x + (1 | g) + rw1(year)", store={"rw1_year": False}),
    "extended": lambda: _glmm("y ~ x + (1 | g)", store={"g": 3})().extend(2),
    "partition_term": _glmm(
        "count ~ x + partition(g, covariates=[level], process=gibbous.NGGP(1, 0.3, 1))"
        " + partition(area, graph=W)",
        "poisson",
    ),
    "partition_of_a_model": lambda: _glmm("y ~ partition(g, covariates=[level])")().partition,
    "zero_inflation": _glmm("count ~ x", "neg_binomial_2", zero_inflation="~ (1 | g)", dispersion="~ z"),
    "hurdle": _glmm("I(count * z) ~ x", "gamma", hurdle="~ x + offset(half)", weights="n"),
    "ranges": _glmm("interval(hits, n) ~ x", "beta_binomial", trials=6, link="probit"),
    "ordinal": _glmm("grade ~ far + (1 | g)", "ordinal"),
    "categorical": _glmm("kind ~ x + (1 | g)", "categorical"),
    "occupancy": lambda: gibbous.occupancy("y ~ level", DATA, detection="~ x", site="g", **RUN),
    "kernel": _kernel,
    "tulpa": _tulpa(),
    "tulpa_icar": _tulpa("neg_binomial_2", spatial={"type": "icar"} | _AREAS),
    "tulpa_bym2": _tulpa("poisson", spatial={"type": "bym2"} | _AREAS, offset=DATA["half"]),
    "tulpa_rsr": _tulpa(spatial={"type": "rsr", "rsr_projection": np.eye(5) - 0.2} | _AREAS),
    "tulpa_gp": _tulpa(
        spatial=gibbous.spatial_gp(_COORDS), temporal=gibbous.temporal_multiscale(DATA["year"], seasonal=3)
    ),
    "tulpa_multiscale": _tulpa(
        spatial=gibbous.spatial_multiscale(_COORDS),
        temporal=gibbous.temporal_multiscale(DATA["year"], "rw2", short_term="iid"),
    ),
    "ppmx": _ppmx(None, ["patchy", "z", "kind", "flag", "unknown"]),
    "ppmx_gaussian": _ppmx("z", ["x", "kind", "flag"], adjust=["far", "grade"]),
    "ppmx_graph": _ppmx(
        "z", ["x"], graph=RING, process=gibbous.PitmanYor(1, 0.2), similarity={"x": {"nu": 3}}, coarsen=0.5
    ),
    "ppmx_binomial": _ppmx("hits", ["x", "kind"], "binomial", ["z"], trials="n"),
    "ppmx_poisson": _ppmx("count", [], "poisson", offset="half", graph=PATH, unit="area"),
    "ppmx_neg_binomial": _ppmx("count", ["level"], "neg_binomial_2", unit="g"),
    "dirichlet_process": _modules(gibbous.DirichletProcess(2)),
    "pitman_yor": _modules(gibbous.PitmanYor(1, 0.3), moves="gibbs", powers=[1, 0.5, 0.5, 1, 0.2]),
    "nggp": _modules(gibbous.NGGP(1, 0.4, 1)),
    "finite_mixtures": lambda: _modules(gibbous.MixtureOfFiniteMixtures(4))(),
    "distances": _ppmx(None, ["x"], distances=np.hypot(*(_POINTS[:, :, None] - _POINTS[:, None]))),
    "wide_table": lambda: gibbous.ppmx(pd.DataFrame(np.sin(np.outer(_row, range(1, 18)))), **RUN),
    "python_module": _modules(gibbous.DirichletProcess(1), written=True),
}
#: What 0.1.0 fitted, and later releases may refuse or read otherwise. Only format 1 has files of these.
FORMAT_1_CASES = {
    "old_spellings": _glmm("y ~ spelt + (1 | spelt:kind) + (1 | long_id)"),
    "old_numerals": _glmm("detected ~ numerals + (1 | spelt)"),
    "old_times_and_degrees": _glmm("y ~ rw1(yyyymm) + gp(lon, lat)"),
    "old_shared_names": _glmm("count ~ 0 + g + (1 | g) + (1 | r)", "neg_binomial_2"),
    "old_aliased_columns": _glmm("y ~ x + I(2 * x) + level + g * kind + I(0 * x)"),
    "old_splines": _glmm("y ~ cr(x, df=3) + cc(z, df=3) + center(far) + standardize(n) + Q('half')"),
    "old_contrasts": _glmm(
        "y ~ C(kind, contr.poly) + C(g, contr.helmert) + C(area, contr.diff) + C(year, contr.SAS)"
    ),
    "old_expressions": _glmm(
        "y ~ I(month.dt.month) + I(kind.isin(['u'])) + I(z.between(1, 2)) + np.where(x > 0, x, 0)"
        " + I(flag.astype(int) * n)"
    ),
    "old_algebra": _glmm("y ~ (x + z + kind) ** 2 - x:z + g / half"),
    "ppmx_of_counts_and_ids": _ppmx("count", ["serial", "spelt", "numerals"]),
}


def _mixed_model_of(fit):
    model = getattr(fit, "model", fit)
    return model if isinstance(model, gibbous.Fit) else None


def _unstored(name):
    return ["rw1_year"] if name == "unstored_effects" else []


def _new_rows(name, rows):
    """None for a fit that cannot read new rows. A graph without IDs takes its nodes by position."""
    if name.startswith("tulpa") or name == "kernel":
        return None
    return DATA if name == "ppmx_graph" else rows


def printed_model(fit):
    """The printout's lines on the priors, or for a partition on its process and modules."""
    if model := _mixed_model_of(fit):
        text = repr(model)
        success = [line for line in text.splitlines() if line.startswith("Success")]
        return success + [line.strip() for line in text.split("Priors:\n")[1].split("\n\n")[0].splitlines()]
    lines = repr(fit).splitlines()
    return lines[: next(k for k, line in enumerate(lines) if " draws from " in line)]


def results(name, fit):
    """Series of numbers that follow from the saved draws alone, by topic."""
    found, new = {}, _new_rows(name, NEW)
    if model := _mixed_model_of(fit):
        found |= {"means": model.means, "summary": model.summary()["median"]}
        for term in sorted(model.terms.keys() - _unstored(name)):
            found[f"effects of {term}"] = model.effects(term)["mean"]
        found["fitted"] = model.predict(scale="link", exclude=_unstored(name))["mean"]
        if new is not None and "ppmx_binomial" not in name:  # whose every new row is a new unit
            found["new"] = model.predict(new, exclude=_unstored(name))["mean"]
        if not _unstored(name):
            found["log likelihood"] = pd.Series(model.log_likelihood().mean(axis=0))
    if isinstance(fit, gibbous.PartitionFit):
        found |= {"traces": fit.traces.mean(), "together": pd.Series(fit.coclustering().mean(axis=0))}
        if name in ("ppmx_gaussian", "ppmx_graph"):
            found |= {"fitted": fit.predict()["mean"], "new": fit.predict(new)["log_density"]}
        if name.startswith("ppmx"):
            found["opens a cluster"] = fit.predict()["p_new"] if not model else fit.coef()
    # A response with categories has a column for each.
    return {topic: own if own.ndim == 1 else pd.concat(dict(own.items())) for topic, own in found.items()}


def posterior_draws(name, fit):
    """Draws of quantities that pin the posterior down, by name."""
    if not (model := _mixed_model_of(fit)):
        return fit.traces
    skipped = _unstored(name) + ["g"] * (name in ("thinned_effects", "extended"))
    draws = dict(zip(model.param_names, model.draws.T, strict=True))
    one = {"category": model.categories[-1]} if name == "categorical" else {}
    links = model.predict_draws(scale="link", exclude=skipped, **one)[:, :4]
    draws |= {f"link of row {k}": column for k, column in enumerate(links.T)}
    if (
        (unseen := _new_rows(name, UNSEEN)) is not None
        and name not in ("factors", "ppmx_binomial")
        and not name.startswith("old_")
    ):
        draws["link of an unseen row"] = model.predict_draws(unseen, "link", exclude=skipped, **one)[:, 0]
    return pd.DataFrame(draws)
