"""What the families promise beyond their densities: refusals, weights, units, names and priors."""

import warnings

import numpy as np
import pandas as pd
import pytest
from family_cases import DATA, SHORT, N, fit_model
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import gibbous
from gibbous import prior_normal, terms
from gibbous.families import cuts

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
LONG = {"n_iter": 2500, "warmup": 500}


def with_value(column, value, row=3):
    values = DATA[column].to_numpy(float).copy()
    values[row] = value
    return DATA.assign(**{column: values})


def assert_same_posterior(one, other):
    """Of two matrices of draws, whose ESS is taken to be at least a fifth of their number."""
    error = np.hypot(one.std(axis=0), other.std(axis=0)) / np.sqrt(len(one) / 5)
    assert (np.abs(one.mean(axis=0) - other.mean(axis=0)) < 4 * error).all()
    assert_allclose(one.std(axis=0), other.std(axis=0), rtol=0.15)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("gamma", with_value("size", 0), r'size must be positive.*hurdle="~ 1".*row 3 '),
        ("delta", with_value("catch", -1), r"catch must not be negative.*row 3 "),
        ("gaussian", with_value("value", np.inf), r"value must be finite.*row 3 "),
        ("gaussian", DATA.assign(value=3.0), "value is 3 in every row"),
        ("inflated", with_value("count", 0.5), r"whole numbers \(measurements.*row 3 "),
        ("suppressed", with_value("low", 99), r"low must not be above high, but row 3 "),
        ("suppressed", with_value("high", np.nan), r"high must not be missing.*write inf.*row 3 "),
        ("weighted", with_value("w", -1), r"w must lie between 0 and.*row 3 "),
        ("weighted", with_value("w", np.nan), r"w must lie between 0 and.*row 3 "),
        ("ordinal", DATA.astype({"grade": str}), r"ordered=True.*row 0 "),
        ("ordinal", DATA.assign(grade=DATA.grade.cat.as_unordered()), r"ordered=True.*row 0 "),
        ("stars", with_value("stars", 2.5), r"whole numbers or labels.*row 3 "),
        ("stars", DATA.assign(stars=1), "2 to 32 categories, but has 1"),
        ("stars", DATA.assign(stars=range(N)), "2 to 32 categories, but has 120"),
        ("beta_binomial", DATA.assign(hits=DATA.seen, n=1), "needs trials= above 1"),
        ("occupancy", with_value("height", 9, 119), r"'height' must be the same.*detection=.*row 119 "),
        ("occupancy", with_value("seen", 2), r"seen must be 0 or 1.*row 3 "),
        ("occupancy", DATA.assign(site=range(N)), "no site has two visits"),
        ("occupancy", pd.concat([DATA] * 3).assign(site=1), "at most 256 rows"),
    ],
)
def test_an_impossible_response_names_the_row_and_the_way_out(name, data, message):
    with pytest.raises(ValueError, match=message):
        fit_model(name, data=data)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gamma", {"zero_inflation": "~ 1"}, "zero_inflation= is for counts.*use hurdle="),
        ("gaussian", {"hurdle": "~ 1"}, "hurdle= is for counts and positive"),
        ("ordinal", {"hurdle": "~ 1"}, "not for the ordinal family"),
        ("hurdle", {"zero_inflation": "~ 1"}, "give one of them"),
        ("hurdle", {"dispersion": "~ 1"}, "dispersion= needs a family with a parameter"),
        ("hurdle", {"link": "probit"}, "link of the poisson family"),
        ("hurdle", {"hurdle": "count ~ x"}, "hurdle must be a formula without a response"),
        ("hurdle", {"hurdle": "x"}, "hurdle must be a formula without a response"),
        ("hurdle", {"priors": {"zero.xx": prior_normal()}}, "Did you mean 'zero.x'"),
        ("hurdle", {"terms": "(1 | g, name='zero')"}, "belong to hurdle="),
        ("dispersion", {"priors": {"sigma": gibbous.prior_half_normal(1)}}, "dispersion.Intercept"),
        ("occupancy", {"terms": "n", "trials": "n"}, "'n' must be the same on all visits"),
        ("gaussian", {"trials": "n"}, "for the gaussian family"),
        ("probit", {"zero_inflation": "~ 1", "data": DATA.assign(hits=DATA.seen, n=1)}, "gibbous.occupancy"),
    ],
)
def test_a_combination_without_meaning_is_refused_by_name(name, options, message):
    with pytest.raises(ValueError, match=message):
        fit_model(name, **options)


def test_requests_without_meaning_are_refused():
    with pytest.raises(ValueError, match=r"interval\(low, high\) is for counts and measurements"):
        gibbous.glmm("interval(low, high) ~ x", DATA, "ordinal")
    with pytest.raises(ValueError, match="write family='gaussian'"):
        gibbous.glmm("value ~ x", DATA, "normal")
    gaussian, ordinal, hurdle = (fit_model(name, n_iter=40) for name in ("gaussian", "ordinal", "hurdle"))
    for call, message in [
        (gaussian.ratios, "identity link"),
        (lambda: gaussian.effects("g", exponentiate=True), "identity link"),
        (lambda: gaussian.predict(part="zero"), "unknown part 'zero'"),
        (lambda: gaussian.predict(category=1), "category= is for"),
        (lambda: ordinal.predict(category="hihg"), "Did you mean 'high'"),
        (lambda: ordinal.log_likelihood(DATA.assign(grade="other")), "its fitted categories"),
        (lambda: hurdle.posterior_predictive(part="zero"), "no observations of its own"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("name", ["gaussian", "ordinal", "inflated", "suppressed"])
def test_a_weight_is_so_many_copies_of_the_row(name):
    weighted = fit_model(name, "x", weights=DATA.w.sample(frac=1, random_state=0), **LONG)
    copied = fit_model(name, "x", DATA.loc[DATA.index.repeat(DATA.w)], **LONG)
    assert_same_posterior(*(fit.predict_draws(DATA.head(3), "link") for fit in (weighted, copied)))


@pytest.mark.parametrize(
    ("name", "column", "n_rows"),
    [("dispersion", "value", 25), ("gaussian", "value", 25), ("delta", "catch", 60)],
)
def test_the_units_of_a_response_do_not_matter(name, column, n_rows):
    """The rows are few, so that the priors count; but enough of them are positive to leave no funnel."""
    shift, few = 1e9 * (column == "value"), DATA.head(n_rows)
    plain, moved = (
        fit_model(name, data=few.assign(**{column: values}), **LONG)
        for values in (few[column], 1e5 * few[column] + shift)
    )
    draws = plain.predict_draws(), (moved.predict_draws() - shift) / 1e5
    assert_same_posterior(*(draws if shift else np.log(draws)))


def test_cuts_do_not_depend_on_a_columns_origin_or_on_an_offset():
    formulas = ["x + height", "I(x + 2000) + height", "x + height + offset(0 * x + 50)"]
    fits = [fit_model("ordinal", formula, DATA.head(25), **LONG) for formula in formulas]
    for fit in fits[1:]:
        assert_same_posterior(fits[0].predict_draws()[:, :3], fit.predict_draws()[:, :3])
        assert_same_posterior(*(own.prior_predictive(4000, "response")[:, :3] for own in (fits[0], fit)))


def test_every_chain_starts_its_cuts_where_an_offset_puts_them():
    fit = fit_model("ordinal", "x + height + offset(0 * x + 50)", DATA.head(25), n_chains=16)
    assert fit["cut[low|mid]"].min() > 40


def test_the_prior_of_the_cuts_is_the_one_that_is_sampled():
    X = DATA[["x"]].head(3) + 40
    fit = gibbous.PolyaGammaGibbs("ordinal", X, n_categories=4).run(**SHORT | LONG)
    assert_same_posterior(fit.predict_draws(), fit.prior_predictive(4000, "response"))


def test_increasing_draws_agree_with_rejection():
    rng, means, sds = np.random.default_rng(0), [1, 0, 0.5], [2, 0.1, 1]
    free = rng.normal(means, sds, (60_000, 3))
    drawn = cuts.draw_increasing(list(map(cuts.normal, means, sds)), 20_000, rng)
    assert (np.diff(drawn) >= 0).all()
    assert stats.ks_2samp(drawn, free[(np.diff(free) > 0).all(axis=1)]).pvalue.min() > 1e-3


@pytest.mark.parametrize("name", ["ordinal", "categorical", "inflated", "delta", "occupancy", "gaussian"])
@pytest.mark.filterwarnings("ignore::gibbous.PriorWarning")
def test_every_row_of_the_summary_takes_a_prior(name):
    names = fit_model(name, n_iter=10).summary().index
    values = 0.3 + np.arange(len(names)) / 10
    priors = {
        key: gibbous.prior_log_normal(np.log(value), 1e-3)
        if key.endswith(("sigma", "r"))
        else prior_normal(value, 1e-3)
        for key, value in zip(names, values, strict=True)
    }
    assert_allclose(fit_model(name, priors=priors).summary()["mean"], values, rtol=0.1)


def test_open_and_overlong_ranges_are_cut_to_what_can_be():
    data = pd.DataFrame({"low": [-np.inf, 1, 2, 3], "high": [1, 4, np.inf, 3], "n": 3})
    cut = data.assign(low=[0, 1, 2, 3], high=[1, 3, 3, 3])
    one, other = (gibbous.glmm("interval(low, high) ~ 1", own, trials="n", **SHORT) for own in (data, cut))
    assert_array_equal(one.draws, other.draws)
    assert "3 known only as a range" in repr(one)


@pytest.mark.parametrize(
    ("name", "options", "named"),
    [
        ("hurdle", {"hurdle": "~ I(count == 0)"}, r"separated.*zero\."),
        ("hurdle", {"hurdle": "~ x + I(2 * x)"}, r"cannot determine zero\.x"),
        ("ordinal", {"terms": "I(stars > 1)"}, "separated.*the cuts"),
        ("categorical", {"terms": "I(stars == 5)"}, r"separated.*high\."),
        ("gaussian", {"priors": {"sigma": gibbous.prior_half_normal(1)}}, "contradict the prior sigma"),
        ("hurdle", {"priors": {"zero.x": prior_normal(-9, 0.3)}}, r"contradict the prior zero\.x"),
    ],
)
def test_each_predictor_has_its_warnings(name, options, named):
    with warnings.catch_warnings(record=True, action="always") as heard:
        fit_model(name, **options)
    assert pd.Series([str(own.message) for own in heard], dtype=str).str.contains(named).any()


def test_the_sampler_object_takes_the_same_models():
    X = pd.DataFrame({"Intercept": 1.0, "x": DATA.x})
    zero = [terms.FixedEffects(X)]
    sampler = gibbous.PolyaGammaGibbs("gamma", X, y=DATA["catch"], hurdle=zero, weights=DATA.w, seed=1)
    fit = gibbous.glmm("catch ~ x", DATA, "gamma", hurdle="~ x", weights="w", **SHORT)
    assert sampler.param_names == fit.param_names
    assert_array_equal(sampler.run(**SHORT).draws, fit.draws)
    sampler.set_response(DATA["size"])
    sampler.step()
    assert_allclose(sampler.linear_predictor("zero"), X @ sampler.parameters()[2:4])
