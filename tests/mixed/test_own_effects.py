"""LOO integrates out the effects that a row has to itself, and so agrees with exact leave-one-out."""

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick
from scipy import special, stats

import gibbous
from gibbous.mixed.own_effects import conditionals, quadrature

pytestmark = pytest.mark.filterwarnings(
    "ignore::gibbous.ConvergenceWarning", "ignore::gibbous.ParetoWarning", "ignore::gibbous.PriorWarning"
)

N = 12
RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"row": np.arange(N), "x": RNG.normal(size=N), "u": RNG.random(N), "v": RNG.random(N)})
ROWS = ROWS.assign(pair=ROWS.row // 2, some=np.minimum(ROWS.row, 8), gaps=np.cumsum([1, 4, 1, 7] * 3))
LADDER = [(k, k + 1) for k in range(N - 1)] + [(k, k + 3) for k in range(0, N - 3, 2)]
GRAPHS = {
    "W": gibbous.Graph.from_edges(LADDER),
    "island": gibbous.Graph.from_edges([edge for edge in LADDER if 11 not in edge], range(N)),
    "split": gibbous.Graph.from_edges([(a, b) for a, b in LADDER if (a < 7) == (b < 7)]),
    "thirds": gibbous.Graph.from_edges([(a, b) for a, b in LADDER if a // 4 == b // 4]),
    "wider": gibbous.Graph.from_edges([*LADDER, (0, 12), (12, 13), (13, 7)]),
}
MODELS = [
    "(1 | row)",
    "(1 | some)",
    "(1 | row) + (1 | pair)",
    "(1 + x | row)",
    "(1 + x + u | row)",
    "(1 + x | pair)",
    "(1 + x || pair)",
    "icar(row, W)",
    "icar(row, island)",
    "icar(row, split)",
    "icar(row, thirds)",
    "icar(row, wider)",
    "icar(row, W) + (1 | row)",
    "bym2(row, W)",
    "bym2(row, thirds)",
    "leroux(row, W)",
    "rsr(row, W)",
    "gp(u, v)",
    "ar1(row)",
    "rw1(gaps)",
    "rw2(gaps)",
    "rw2(row) + seasonal(row, 4) + ar1(row)",
    "icar(row, W, by=u + 1)",
    "rw1(pair, by=row % 2 > 0)",
    "rw1(row % 3) + rw1(row // 3) + rw1(row % 3):rw1(row // 3)",
]


def fitted(model, y, family="poisson", **options):
    options = {
        "scope": GRAPHS,
        "seed": 1,
        "n_threads": 1,
        "n_chains": 2,
        "n_iter": 1500,
        "warmup": 300,
    } | options
    return gibbous.glmm(f"y ~ x + {model}", ROWS.assign(y=y), family, **options)


def priors_for(model, level, **hyperpriors):
    """These priors for each term that has such a parameter."""
    terms = quick(f"y ~ x + {model}", ROWS.assign(y=1), scope=GRAPHS, n_iter=2).terms
    priors = {"Intercept": gibbous.prior_normal(level, 0.7), "x": gibbous.prior_normal(0, 0.4)}
    for name, term in terms.items():
        keys = {key.partition("[")[0] for key in term.summary_names} | ({"slope"} if "rw2" in name else set())
        if own := {key: prior for key, prior in hyperpriors.items() if key in keys}:
            priors[name] = own
    return priors


def about(value):
    return gibbous.prior_uniform(value, 1.001 * value)


def huge_counts(model):
    """A fit, and its exact LOO. With the hyperparameters known, the log counts are jointly normal.

    Of ten tables from the prior it takes the one with the mildest outlier, so that Pareto k stays low.
    """
    priors = priors_for(
        model,
        16,
        slope=gibbous.prior_normal(0, 0.05),
        sigma=about(0.05 if "rw2" in model else 0.3),
        rho=about(0.7),
        range=about(0.5),
        cor=gibbous.prior_lkj(1e4),
    )
    eta = fitted(model, 1, priors=priors, n_iter=2, warmup=0).prior_predictive(50_000, "link")
    plain = np.linalg.inv(np.cov(eta.T) + np.diag(np.exp(-eta[0])))
    outliers = np.abs((eta[:10] - eta.mean(axis=0)) @ plain / np.sqrt(plain.diagonal())).max(axis=1)
    y = np.round(np.exp(eta[outliers.argmin()]))
    precision = np.linalg.inv(np.cov(eta.T) + np.diag(1 / y))
    variances = 1 / precision.diagonal()
    residuals = variances * (precision @ (np.log(y) - eta.mean(axis=0)))
    return fitted(model, y, priors=priors, n_iter=5000), stats.norm.logpdf(
        residuals, 0, np.sqrt(variances)
    ) - np.log(y)


@pytest.mark.parametrize("model", MODELS)
def test_huge_counts_agree_with_the_closed_form(model):
    fit, exact = huge_counts(model)
    own = slice(8 if "some" in model else N)  # the others' counts decide their shared effect to 4 digits
    np.testing.assert_allclose(fit.loo().pointwise["elpd"][own], exact[own], atol=0.15)


def small_counts(model):
    """Three fits, and their exact LOO: a ratio of two marginal likelihoods, each a mean over prior draws."""
    y = np.array([0, 1, 0, 2, 2, 0, 3, 1, 0, 1, 2, 3])
    scale = gibbous.prior_uniform(0.01, 0.1) if "rw2" in model else gibbous.prior_uniform(0.2, 1.2)
    priors = priors_for(model, 0, sigma=scale)
    fits = [fitted(model, y, priors=priors, n_iter=2000, seed=seed) for seed in range(3)]
    eta = fits[0].prior_predictive(80_000, "link").clip(max=700)  # where the likelihood is 0 anyway
    each = y * eta - np.exp(eta) - special.gammaln(y + 1)
    joint = each.sum(axis=1, keepdims=True)
    return fits, special.logsumexp(joint) - special.logsumexp(joint - each, axis=0)


@pytest.mark.parametrize("model", [model for model in MODELS if "leroux" not in model])  # slow to draw
def test_small_counts_agree_with_marginal_likelihoods(model):
    """Importance ratios have long tails, so one run's k and elpd are now and then far from the usual."""
    fits, exact = small_counts(model)
    found = pd.concat([fit.loo().pointwise for fit in fits]).groupby(level=0).median()
    reliable = found["pareto_k"] < 0.7
    assert reliable.sum() >= N - 2
    np.testing.assert_allclose(found["elpd"][reliable], exact[reliable], atol=0.15)


@pytest.mark.parametrize(
    ("model", "owner", "name", "wrong"),
    [
        ("bym2(row, W)", conditionals, "own_shifts", lambda *_: None),
        (
            "icar(row, thirds)",
            conditionals,
            "mending",
            lambda latent, sums: np.full((latent.size, len(sums)), 1e-12),
        ),
        ("icar(row, thirds)", conditionals._Law, "_spilled_form", lambda law, _: np.zeros((1, N))),
    ],
    ids=["nothing integrated", "sum to zero ignored", "other rows ignored"],
)
def test_wrong_variants_fail(monkeypatch, model, owner, name, wrong):
    fit, exact = huge_counts(model)
    monkeypatch.setattr(owner, name, wrong)
    assert np.abs(fit.loo().pointwise["elpd"] - exact).max() > 0.15


@pytest.mark.parametrize("sd", [0, 1e-6, 0.05, 1, 4])
@pytest.mark.parametrize(("y", "trials"), [(0, 1), (0, 1000), (1, 1000), (30, 100), (10**8, 10**9)])
def test_quadrature_agrees_with_a_fine_grid(y, trials, sd):
    def log_density(eta, draws=None):
        return stats.binom.logpmf(y, trials, special.expit(eta))

    peak, width = special.logit((y + 0.5) / (trials + 1)), (y + 0.5) ** -0.5
    means = peak + np.linspace(-3, 3, 40)[:, None] * np.hypot(sd, min(width, 1))
    if sd == 0:
        found = quadrature.log_integral(log_density, means, 0 * means, 0 * means)
        np.testing.assert_allclose(found, log_density(means), atol=1e-9)
        return
    grid = np.linspace(-10, 10, 4001) * sd + means
    if y > 10 and width < sd:
        grid = np.linspace(-15, 15, 4001) * width + peak + 0 * means
    terms = log_density(grid) + stats.norm.logpdf(grid, means, sd) + np.log(grid[:, 1:2] - grid[:, :1])
    eta = np.take_along_axis(
        grid, (terms + np.random.default_rng(1).gumbel(size=terms.shape)).argmax(1)[:, None], 1
    )
    found = quadrature.log_integral(log_density, eta, means - eta, np.full_like(eta, sd))
    np.testing.assert_allclose(found[:, 0], special.logsumexp(terms, axis=1), atol=2e-3)


def test_an_effect_for_each_row_is_a_new_group():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"y": rng.poisson(np.exp(rng.normal(3, 0.5, 150))), "row": np.arange(150.0)})
    fit = quick("y ~ (1 | row)", data.assign(y=data.y.where(data.row > 0)), "neg_binomial_2", n_iter=1000)
    loo, waic = fit.loo(), fit.waic()
    in_sample = fit.log_predictive_density(data.assign(row=data.row + 150))[1:].sum()
    assert in_sample - 4 < loo.elpd < in_sample
    assert waic.elpd == pytest.approx(loo.elpd, abs=0.2)
    assert loo.p > 20 > 4 > waic.p


def test_tulpas_parts_give_the_same_as_their_sum():
    y, X = np.random.default_rng(2).poisson(np.exp(4 + ROWS.x / 2)), np.ones((N, 1))
    spatial = {"type": "bym2", "adjacency": GRAPHS["W"], "spatial_idx": ROWS.row + 1}
    control = {"seed": 1, "n_iter": 3000, "n_threads": 1}
    fit = gibbous.tulpa_gibbs(y, None, X, None, 0, family="poisson", spatial=spatial, control=control)
    priors = {"Intercept": gibbous.prior_normal(0, 2.5), "bym2_row": fit.terms["spatial"].priors}
    same = gibbous.glmm(
        "y ~ bym2(row, W)", ROWS.assign(y=y), "poisson", scope=GRAPHS, priors=priors, **control
    )
    assert abs(gibbous.compare({"parts": fit, "sum": same})["elpd_diff"]).max() < 0.3
