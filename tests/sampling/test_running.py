"""Seeds, threads, executors, Ctrl-C, storage, extension and limits, through `glmm`."""

import multiprocessing
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from glmm_support import quick, survey

import gibbous
from gibbous.mixed.cautions import judge_draws

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

DATA = survey()
FORMULA = "count ~ x + (1 | g) + bym2(area, graph=W)"


def draws(seed=1, **control):
    return quick(FORMULA, DATA, "neg_binomial_2", seed=seed, **({"n_chains": 4} | control)).draws


def test_one_seed_gives_four_chains_and_the_same_bits_at_any_thread_count():
    expected = draws()
    assert len({chain.tobytes() for chain in np.split(expected, 4)}) == 4
    for n_threads in (2, 3, 8):
        np.testing.assert_array_equal(draws(n_threads=n_threads), expected)


def test_fits_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        together = list(
            pool.map(
                lambda seed: gibbous.glmm("y ~ x * kind + (1 | g)", DATA, seed=seed, n_iter=100), range(6)
            )
        )
    for seed, fit in enumerate(together):
        np.testing.assert_array_equal(
            fit.draws, gibbous.glmm("y ~ x * kind + (1 | g)", DATA, seed=seed, n_iter=100).draws
        )


@pytest.mark.skipif(sys.platform != "linux", reason="Windows has no fork, and on macOS it is unsafe")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fits_and_executors_after_a_fork():
    expected = draws(n_threads=2)
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        np.testing.assert_array_equal(pool.submit(draws, n_threads=2).result(timeout=60), expected)
        np.testing.assert_array_equal(draws(executor=pool), expected)


@pytest.mark.parametrize("on_executor", [False, True])
def test_ctrl_c_keeps_the_draws_so_far_and_leaves_no_thread(on_executor):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    before, sent = threading.active_count(), []

    def interrupt():
        sent.append(time.monotonic())
        signal.raise_signal(signal.SIGINT)  # to this thread: the system may choose any

    timer = threading.Timer(0.6, interrupt)
    with ThreadPoolExecutor(2) as pool:
        control = {"n_iter": 10**8, "warmup": 20, "thin": 50, "n_chains": 3, "n_threads": 2}
        timer.start()
        with pytest.raises(KeyboardInterrupt) as caught:
            quick("y ~ x", DATA, executor=pool if on_executor else None, **control)
    assert time.monotonic() - sent[0] < 0.5
    timer.join()
    assert threading.active_count() == before

    fit = caught.value.fit
    assert fit.n_chains == 2
    assert f"Cut short by Ctrl-C: {len(fit.draws):,} of the 6,000,000 draws" in repr(fit)
    assert np.isfinite(fit.summary()["mean"]).all()
    whole = quick("y ~ x", DATA, **(control | {"n_iter": 20 + 50 * 3}))
    np.testing.assert_array_equal(fit.draws[fit.chain_id == 2][:3], whole.draws[whole.chain_id == 2])
    assert "Cut short" not in repr(whole) + repr(whole.extend(7))
    assert len(fit.extend(100).draws) == len(fit.draws) + 4


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_partition_fit_that_was_cut_short_says_so_even_after_loading(family, tmp_path):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    whole = gibbous.ppmx(DATA[:10], "count", ["x"], family, n_iter=10, seed=1)
    assert "Cut short" not in repr(whole)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(gibbous.Interrupted) as caught:
        gibbous.ppmx(DATA[:10], "count", ["x"], family, n_iter=10**7, warmup=5, thin=50, n_threads=1, seed=1)
    caught.value.fit.save(tmp_path / "fit")
    assert f"Cut short by Ctrl-C: {len(caught.value.fit.labels):,} of" in repr(gibbous.load(tmp_path / "fit"))


def test_an_executor_that_cancels_its_tasks_raises():
    with ThreadPoolExecutor(1) as pool:
        threading.Timer(0.2, lambda: pool.shutdown(wait=False, cancel_futures=True)).start()
        with pytest.raises(CancelledError, match="the executor cancelled a chain"):
            draws(n_iter=10**8, thin=10**5, executor=pool)


@pytest.mark.parametrize(("quota", "expected"), [(0.2, 1), (2.5, 3), (np.inf, 8)])
def test_the_default_threads_keep_to_a_cpu_quota(quota, expected, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr("gibbous._core.cpu_quota", lambda: quota)
    assert quick("y ~ x", DATA, n_iter=4, n_threads=None).control.n_threads == expected


@pytest.mark.parametrize("name", ["x", "g.sigma"])
def test_a_coefficient_or_hyperparameter_is_not_lost_among_many_effects(name):
    fit = quick("y ~ x + (1 | g)", survey(1000).assign(g=range(1000)), n_iter=1002, warmup=2, n_chains=4)
    rng = np.random.default_rng(0)
    fit.draws[:] = rng.uniform(1, 2, fit.draws.shape)
    assert judge_draws(fit._draws, 1, 0).problem is None
    fit[name][:] = np.repeat(rng.uniform(1, 2, 334), 12)[:4000]
    assert 290 < fit.summary().loc[name, ["ess_bulk", "ess_tail"]].min() < 400  # an effect would pass
    assert f"converged: {name} " in judge_draws(fit._draws, 1, 0).problem


def test_progress_is_shown_only_on_request(capsys):
    draws()
    assert capsys.readouterr().err == ""
    draws(verbose=True)
    assert "480/480" in capsys.readouterr().err


def test_effects_can_be_left_out_or_thinned_more():
    whole = quick(FORMULA, DATA, "poisson")
    thinned = quick(FORMULA, DATA, "poisson", store={"bym2_area": 7})
    assert "bym2_area.sigma" in thinned.param_names
    assert "bym2_area[a]" not in thinned.param_names
    assert thinned.summary().equals(whole.summary())
    rows = np.r_[0:60:7, 60:120:7]
    np.testing.assert_allclose(thinned.predict_draws(), whole.predict_draws()[rows])
    np.testing.assert_allclose(
        thinned.extend(10).predict_draws(),
        whole.extend(10).predict_draws()[np.r_[0:60:7, 60, 67, 70:130:7, 130, 137]],
    )

    dropped = quick(FORMULA, DATA, "poisson", store={"bym2_area": False})
    assert dropped.predict(exclude="bym2_area").equals(whole.predict(exclude="bym2_area"))
    with pytest.raises(ValueError, match="bym2_area were not stored"):
        dropped.predict()


def test_thinned_effects_are_checked_for_convergence():
    fit = gibbous.glmm("hits ~ x + (1 | g)", DATA, trials="n", store={"g": 10}, seed=1)  # no warning
    fit._draws.thinned[:100, 2] += 2
    with pytest.warns(gibbous.ConvergenceWarning, match=r"converged: g\[r\] \(R-hat"):
        fit.extend(10)


def test_an_extension_adds_new_draws_to_each_chain():
    fit = quick(FORMULA, DATA, "poisson", thin=2)
    longer = fit.extend(40).extend(40)
    chains = longer.draws.reshape(2, 70, -1)
    np.testing.assert_array_equal(chains[:, :30].reshape(60, -1), fit.draws)
    assert not np.isin(chains[:, 50:, 0], chains[:, :50, 0]).any()
    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal(fit.extend(40, executor=pool).extend(40).draws, longer.draws)


def test_the_sampler_steps_repeats_and_takes_new_data():
    X, terms = DATA[["x"]].assign(one=1), [gibbous.terms.RandomIntercept(DATA["g"], name="g")]
    first, second = (gibbous.PolyaGammaGibbs("poisson", X, terms, y=DATA["count"], seed=1) for _ in range(2))
    for sampler in (first, second):
        sampler.warm_up(100)
        sampler.step()
    np.testing.assert_array_equal(first.parameters(), second.parameters())
    before, state = first.parameters(), first.state
    first.step()
    first.state = state
    np.testing.assert_allclose(first.parameters(), before)
    value = dict(zip(first.param_names, before, strict=True))
    eta = value["one"] + value["x"] * DATA["x"] + [value[f"g[{g}]"] for g in DATA["g"]]
    first.set_offset(DATA["z"])
    np.testing.assert_allclose(first.linear_predictor(), eta + DATA["z"])

    fit = second.run(n_iter=200)
    second.set_response(np.full(len(DATA), 100))
    assert second.run(n_iter=200).predict()["mean"].mean() == pytest.approx(100, rel=0.02)
    assert fit.waic().pointwise["y"].tolist() == DATA["count"].tolist()
    with pytest.raises(ValueError, match="negative"):
        second.set_response(-DATA["n"])


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_input_past_the_limits_is_refused_under_a_memory_cap():
    script = """if True:
        import resource, warnings, numpy as np, pytest, gibbous
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        warnings.simplefilter("ignore")
        data = {"y": np.arange(100_000) % 2, "g": np.arange(100_000), "t": np.arange(100_000) ** 2}
        with pytest.raises(ValueError, match=r"156.8 GB.*thin=\\d+ would fit"):
            gibbous.glmm("y ~ (1 | g)", data, n_iter=50_000)
        with pytest.raises(ValueError, match="limit is 100,000"):
            gibbous.glmm("y ~ C(g) + C(t)", data)
        with pytest.raises(ValueError, match="rw1_t"):
            gibbous.glmm("y ~ rw1(t)", data)
        W = gibbous.Graph.from_edges(np.random.default_rng(0).integers(0, 25_000, (10**5, 2)), range(25_000))
        with pytest.raises(ValueError, match="too densely connected.*MB, more than half"):
            gibbous.glmm("y ~ icar(g % 25_000, graph=W)", data)
        with pytest.raises(ValueError, match="3.2 GB.*n_draws"):
            gibbous.glmm("y ~ 1", {"y": [0, 1]}, n_iter=2000, n_threads=1).predict_draws(data, n_threads=1)
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_import_and_a_plain_fit_load_no_heavy_library():
    script = """if True:
        import sys, gibbous
        gibbous.glmm("deaths ~ nonwhite_births + (1 | county) + offset(log(births))",
                     gibbous.datasets.nc_sids(), "poisson", n_iter=20).summary()
        print(*{"scipy", "formulaic", "narwhals", "tqdm", "arviz", "matplotlib"} & set(sys.modules))
    """
    assert (
        subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout.strip() == b""
    )
