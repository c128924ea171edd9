"""Runs of no set length: the driver on a toy sampler whose answer is known, and `glmm` on it."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from glmm_support import PATH, survey
from scipy import signal

import gibbous
from gibbous.sampling.chains import Chains, Stack
from gibbous.sampling.control import Control
from gibbous.sampling.convergence import Verdict, judge
from gibbous.sampling.running import run_chains
from gibbous.sampling.sampler import Sampler, Settled


class Autoregression(Sampler):
    """Its draws are standard normal."""

    bytes_per_draw = 8

    def __init__(self, rho):
        self.rho = rho

    def settle(self, control, ess, progress):
        return Settled(list(np.random.default_rng(control.seed).normal(size=control.n_chains)), 7, 0), None

    def run(self, control, starts, progress):
        rng = np.random.default_rng([control.seed, 1 + control.first_chain])
        noise = rng.normal(0, np.sqrt(1 - self.rho**2), (control.n_chains, control.n_iter))
        paths = signal.lfilter([1], [1, -self.rho], noise, zi=self.rho * np.c_[starts])[0]
        stack = Stack(paths.reshape(-1, 1), [control.n_iter] * control.n_chains)
        return Chains({"x": stack}, list(paths[:, -1])), None


def by_ess(chains, enough):
    return judge(chains.stacks["x"].values, len(chains.lengths), ["x"], 1, enough)


def toy(rho, rule=by_ess, **control):
    settings = Control.parse({"n_threads": 1, "seed": 1} | control)
    return run_chains(Autoregression(rho), settings, rule, lambda c, run: (c.stacks["x"].values[:, 0], run))


def largest_bias(rule, n_runs):
    """Of the mean, the variance and a tail's probability, in one run's Monte Carlo standard errors."""
    runs = [toy(0.5, rule, ess=400, seed=seed)[0] for seed in range(n_runs)]
    errors = np.array([[x.mean(), (x**2).mean() - 1, (x > 1.644854).mean() - 0.05] for x in runs])
    return np.abs(errors.mean(axis=0) / errors.std(axis=0)).max()


def test_stopping_adds_no_visible_bias():
    assert largest_bias(by_ess, 1500) < 0.15


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
def test_a_rule_that_looks_at_the_answer_does():
    def once_positive(chains, enough):
        return Verdict(enough if chains.stacks["x"].values.mean() > 0 else 100, "x", None)

    assert largest_bias(once_positive, 200) > 0.3


@pytest.mark.parametrize(("rho", "ess"), [(0, 400), (0.8, 1000), (0.5, 5000)])
def test_a_run_is_about_as_long_as_it_needs_to_be(rho, ess):
    x, run = toy(rho, ess=ess)
    assert judge(x[:, None], 4, ["x"], 1).ess >= ess
    assert len(x) < 2.2 * ess * (1 + rho) / (1 - rho)
    assert (run.warmup, 4 * run.n_saved) == (7, len(x))


@pytest.mark.parametrize(("rho", "words"), [(0.93, r"x has an ESS of \d+, short of 1,000"), (0.999, "R-hat")])
def test_only_the_cap_warns(rho, words):
    with pytest.warns(
        gibbous.ConvergenceWarning, match=f"its cap, with 5,000 draws in each chain.*{words}"
    ) as heard:
        assert len(toy(rho)[0]) == 20_000
    assert len(heard) == 1


def test_a_sampler_may_give_up_on_chains_that_stay_apart(monkeypatch):
    monkeypatch.setattr(Autoregression, "hopeless_share", 0.05)
    with pytest.warns(gibbous.ConvergenceWarning, match="would not suffice.*R-hat"):
        assert len(toy(0.99999)[0]) <= 3000
    assert judge(toy(0.85)[0][:, None], 4, ["x"], 1).ess >= 1000


def test_ctrl_c_during_the_check_keeps_the_draws():
    def interrupted(chains, enough):
        raise KeyboardInterrupt

    with pytest.raises(gibbous.Interrupted) as stopped:
        toy(0, interrupted)
    assert len(stopped.value.fit[0]) == 1500


def fit(**control):
    formula, settings = "count ~ x + (1 | g) + bym2(area, graph=W)", {"seed": 1, "n_threads": 1} | control
    return gibbous.glmm(formula, survey(), "poisson", scope={"W": PATH}, **settings)


def least_ess(fitted):
    return fitted.summary()[["ess_bulk", "ess_tail"]].min(axis=None)


@pytest.mark.parametrize(
    "control", [{}, {"ess": 2500, "thin": 2}, {"ess": 500, "warmup": 150}, {"n_chains": 1}]
)
def test_a_fit_reaches_its_target(control):
    fitted = fit(**control)
    assert least_ess(fitted) >= control.get("ess", 1000)
    assert len(fitted.draws) == fitted.n_chains * fitted.control.n_saved
    assert fitted.control.warmup == control.get("warmup", fitted.control.warmup)
    assert "Cut short" not in str(fitted)


def test_a_seed_gives_the_same_run_wherever_it_runs():
    expected = fit()
    assert len(expected.draws) > 1500  # so there were several rounds
    with ThreadPoolExecutor(2) as executor:
        for control in ({"n_threads": 3}, {"n_threads": 8}, {"executor": executor}):
            np.testing.assert_array_equal(fit(**control).draws, expected.draws)


@pytest.mark.parametrize("control", [{"ess": 400}, {"n_iter": 2000}])
def test_extend_keeps_the_tuning_and_a_loaded_fit_finds_it_again(control, tmp_path):
    first = fit(**control)
    longer = first.extend(ess=4000)
    assert least_ess(longer) >= 4000
    assert longer.warmup_report()["step_size"].equals(first.warmup_report()["step_size"])
    assert len(longer.extend(ess=4000).draws) == len(longer.draws) == 4 * longer.control.n_saved
    first.save(tmp_path / "fit")
    np.testing.assert_array_equal(gibbous.load(tmp_path / "fit").extend(ess=4000).draws, longer.draws)


def test_the_bar_shows_the_ess(capsys):
    fit(verbose=True)
    assert " of 1,000" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("control", "error"),
    [({"ess": 400, "n_iter": 500}, "not both"), ({"ess": 0}, "ess"), ({"ess": 10**9}, "memory")],
)
def test_impossible_targets_are_refused(control, error):
    with pytest.raises(ValueError, match=error):
        fit(**control)


def test_a_tuning_for_another_model_is_refused():
    small, large = (gibbous.glmm("y ~ x", survey(n), seed=1)._draws for n in (50, 60))
    control = Control.parse({"n_iter": 10}).to_core()
    with pytest.raises(ValueError, match="not made for this model"):
        small.model.build().run(control, None, None, small.last, [], 1, large.tunings)


def with_outlier(count, **control):
    """Either sigma is near 0, or it is large enough for the last group."""
    data = {"y": [10**6] * 25 + [count], "e": [1e6] * 25 + [1], "g": range(26)}
    priors = {"g": gibbous.prior_half_cauchy(2.5)}
    with warnings.catch_warnings(record=True, action="always") as heard:
        fitted = gibbous.glmm("y ~ (1 | g) + offset(log(e))", data, "poisson", priors=priors, **control)
    return np.mean(fitted["g.sigma"] > 0.05), any(w.category is gibbous.ConvergenceWarning for w in heard)


@pytest.mark.parametrize(("count", "share"), [(45, 0), (60, 1)])
def test_chains_leave_a_negligible_mode(count, share):
    """By quadrature the other mode holds under 1e-8 of the mass."""
    for seed in range(12):
        assert with_outlier(count, seed=seed) == (pytest.approx(share, abs=0.01), False)


def test_chains_search_apart_where_two_modes_matter():
    """At 55 the upper mode holds 0.30 of the mass, and a move seldom crosses the valley."""
    for seed in range(4):
        share, warned = with_outlier(55, seed=seed)
        assert 0 < share < 1
        assert warned
