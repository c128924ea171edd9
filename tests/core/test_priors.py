"""The densities that the sampler uses, and the draws that Python makes, against SciPy."""

import numpy as np
import pytest
from scipy import integrate, stats

import gibbous
from gibbous import terms
from gibbous.frontends import tulpa_gibbs as gibbs
from gibbous.frontends import tulpa_specs as specs

TIME, RING = np.arange(5), np.roll(np.eye(5), 1, axis=0) + np.roll(np.eye(5), -1, axis=0)
COORDS = np.array([[0, 0], [3, 0], [0, 4], [3, 4], [3, 4.0]])
SPREAD = np.sqrt((3 + 16 / 3) / 2)


def tulpa_priors(spec, block=0):
    return specs.spatial_blocks(spec, np.ones((5, 1)))[block].term.priors


def areal(kind):
    return tulpa_priors({"type": kind, "adjacency": RING, "spatial_idx": TIME + 1})


def tulpa_trend(kind):
    return specs.temporal_blocks(gibbous.temporal_multiscale(TIME, trend=kind))[0].term


def on_power(distribution, power):
    return lambda value: distribution.logpdf(value**power) + (power - 1) * np.log(value)


GP_SCALE = stats.expon(scale=-1 / np.log(0.01)).logpdf
HALF_NORMAL, OF_FIVE = stats.halfnorm(scale=2.5).logpdf, stats.halfnorm(scale=5 / 6).logpdf
FLAT, POSITIVE = np.zeros_like, (0, np.inf)
DEFAULTS = {
    "intercept": (terms.RandomIntercept(TIME).priors["sigma"], OF_FIVE, POSITIVE),
    "slope": (
        terms.RandomSlopes(TIME, TIME / 10).priors["sigma[x[1]]"],
        stats.halfnorm(scale=5 / 6 / np.std(TIME / 10, ddof=1)).logpdf,
        POSITIVE,
    ),
    "icar": (terms.ICAR(TIME, RING).priors["sigma"], OF_FIVE, POSITIVE),
    "leroux": (terms.Leroux(TIME, RING).priors["sigma"], OF_FIVE, POSITIVE),
    "leroux rho": (terms.Leroux(TIME, RING).priors["rho"], FLAT, (0, 1)),
    "gp": (terms.GP(COORDS).priors["sigma"], stats.halfnorm(scale=4 / 6).logpdf, POSITIVE),
    "rw1": (terms.RW1(TIME).priors["sigma"], OF_FIVE, POSITIVE),
    "rw2": (terms.RW2(TIME).priors["sigma"], OF_FIVE, POSITIVE),
    "seasonal": (terms.Seasonal(TIME, 20).priors["sigma"], HALF_NORMAL, POSITIVE),
    "ar1": (terms.AR1(TIME).priors["sigma"], OF_FIVE, POSITIVE),
    "ar1 rho": (terms.AR1(TIME).priors["rho"], FLAT, (-1, 1)),
    "tulpa trend": (tulpa_trend("rw1").priors["sigma"], stats.halfcauchy().logpdf, POSITIVE),
    "tulpa r": (gibbs._SIZE_PRIOR, stats.gamma(1, scale=10).logpdf, (0.1, 500)),
    "tulpa icar": (areal("icar")["sigma"], on_power(stats.gamma(1, scale=100), -2), POSITIVE),
    "tulpa rsr": (areal("rsr")["sigma"], on_power(stats.gamma(1, scale=100), -2), POSITIVE),
    "tulpa bym2": (areal("bym2")["sigma"], HALF_NORMAL, POSITIVE),
    "tulpa bym2 rho": (areal("bym2")["rho"], stats.beta(0.5, 0.5).logpdf, (0, 1)),
    "tulpa gp": (tulpa_priors(gibbous.spatial_gp(COORDS))["sigma"], GP_SCALE, POSITIVE),
    "tulpa range": (tulpa_priors(gibbous.spatial_gp(COORDS))["range"], FLAT, (0.01 * SPREAD, 10 * SPREAD)),
    "tulpa local": (tulpa_priors(gibbous.spatial_multiscale(COORDS))["range"], FLAT, (0.01 * SPREAD, SPREAD)),
    "tulpa regional": (
        tulpa_priors(gibbous.spatial_multiscale(COORDS), 1)["range"],
        FLAT,
        (SPREAD, 10 * SPREAD),
    ),
    "tulpa regional scale": (
        tulpa_priors(gibbous.spatial_multiscale(COORDS), 1)["sigma"],
        GP_SCALE,
        POSITIVE,
    ),
    "log-normal variance": (
        terms.RW1(TIME, priors={"sigma2": gibbous.prior_log_normal(1, 2)}).priors["sigma"],
        on_power(stats.lognorm(2, scale=np.e), 2),
        POSITIVE,
    ),
    "truncated precision": (
        terms.RW1(TIME, priors={"tau": gibbous.prior_gamma(2, 1).truncated(4, 25)}).priors["sigma"],
        on_power(stats.gamma(2), -2),
        (0.2, 0.5),
    ),
}
every_prior = pytest.mark.parametrize(("prior", "log_density", "support"), DEFAULTS.values(), ids=DEFAULTS)


@every_prior
def test_densities(prior, log_density, support):
    built, free = prior.build(), np.linspace(-8, 8, 33)
    value = np.vectorize(built.constrain)
    inside = (support[0] < value(free)) & (value(free) < support[1])
    assert np.isneginf([built.log_density(point) for point in free[~inside]]).all()
    free = free[inside]
    assert len(free) >= 4
    jacobian = (value(free + 1e-5) - value(free - 1e-5)) / 2e-5
    assert prior.support == pytest.approx(support)
    assert np.ptp(np.vectorize(built.log_density)(free) - log_density(value(free)) - np.log(jacobian)) < 1e-7


@every_prior
def test_draws(prior, log_density, support):
    built, free = prior.build(), np.linspace(-20, 20, 4001)
    mass = integrate.cumulative_trapezoid(np.exp(np.vectorize(built.log_density)(free)), initial=0)
    values = np.vectorize(built.constrain)(free)
    draws = prior.draw(4000, np.random.default_rng(0))
    assert stats.kstest(draws, lambda x: np.interp(x, values, mass / mass[-1])).pvalue > 1e-3


def test_descriptions():
    assert repr(tulpa_trend("rw2").slope) == "Normal(mean=0, sd=1.581)"
    assert areal("icar")["sigma"].describe("s") == "1 / s^2 ~ Gamma(shape=1, rate=0.01)"
    assert gibbs._SIZE_PRIOR.describe("r") == "r ~ Gamma(shape=1, rate=0.1), 0.1 <= r <= 500"
    assert repr(gibbous.prior_normal([0, 1], 2)) == "Normal(mean=[0, 1], sd=2)"


def test_quantiles_far_in_a_tail():
    built = gibbous.prior_half_normal(1).truncated(12, 13).build()
    assert built.quantile([0.1, 0.9]) == pytest.approx(stats.truncnorm(12, 13).ppf([0.1, 0.9]))


def test_a_pc_prior_has_its_stated_tail():
    assert gibbous.prior_pc(2, 0.05).build().cdf(2) == pytest.approx(0.95)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: gibbous.prior_half_normal(0), ValueError, "scale must be positive"),
        (lambda: gibbous.prior_gamma("1", 1), TypeError, "shape must be a number"),
        (lambda: gibbous.prior_uniform(1, 1), ValueError, "increasing"),
        (lambda: gibbous.prior_uniform(0, 1).truncated(2, 3), ValueError, "no mass"),
        (lambda: gibbous.prior_normal(np.nan), ValueError, "mean must be finite"),
        (lambda: gibbous.prior_normal(0, [1, -1]), ValueError, "sd must be positive"),
        (lambda: gibbous.prior_pc(1, 1), ValueError, "between 0 and 1"),
        (lambda: gibbous.prior_lkj(0), ValueError, "eta must be positive"),
        (lambda: terms.RW1(TIME, priors={"rho": gibbous.prior_beta(1, 1)}), ValueError, "no parameter 'rho'"),
        (lambda: terms.RW1(TIME, priors=gibbous.prior_uniform(-1, 1)), ValueError, "between 0 and inf"),
        (lambda: terms.RW1(TIME, priors={"sigma": gibbous.prior_normal()}), TypeError, "prior_half_normal"),
        (lambda: terms.AR1(TIME, priors={"rho": gibbous.prior_gamma(1, 1)}), ValueError, "between -1 and 1"),
        (
            lambda: terms.RW1(TIME, priors=dict.fromkeys(["tau", "sigma"], gibbs._SIZE_PRIOR)),
            ValueError,
            "two priors",
        ),
    ],
)
def test_bad_priors(make, error, message):
    with pytest.raises(error, match=message):
        make()
