import numpy as np
import pytest
from enumeration import distance, law, log_process, normal_normal
from scipy import special

import gibbous
from gibbous import NGGP, Data, DirichletProcess, MixtureOfFiniteMixtures, PitmanYor, prior_gamma

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

AGE = np.array([21.0, 30, 33, 48, 59, 66])
VAGUE = prior_gamma(0.8, 0.5)
# Each process, and a near miss that the same draws must reject.
PROCESSES = [
    (MixtureOfFiniteMixtures(), DirichletProcess(4)),
    (MixtureOfFiniteMixtures(3, 0.4, 0), MixtureOfFiniteMixtures(3, 0.4)),
    (MixtureOfFiniteMixtures(4, 3), MixtureOfFiniteMixtures(4, 1)),
    (DirichletProcess(VAGUE), DirichletProcess(1.6)),
    (PitmanYor(gibbous.prior_exponential(0.3), 0.3), PitmanYor(1 / 0.3, 0.3)),
    (NGGP(VAGUE, 0.35, 2.0), NGGP(1.6, 0.35, 2.0)),
]


@pytest.mark.parametrize("move", ["gibbs", "split_merge"])
@pytest.mark.parametrize(("process", "wrong"), PROCESSES, ids=str)
def test_each_move_alone_is_exact(process, wrong, move):
    data, thin = Data(np.zeros(6, int)), 1 if move == "gibbs" else 6
    module = gibbous.ContinuosCovariatesModule(data, AGE, True, m=45, B=400, v=120)
    fit = gibbous.sample_partitions(
        data, [module], process, move, n_iter=100_000 * thin, thin=thin, n_chains=1, seed=1
    )
    right, near = (law(6, p, lambda s: normal_normal(AGE[s], 45, 400, 120)) for p in (process, wrong))
    assert distance(fit.labels, right) < 0.025 < 0.05 < distance(fit.labels, near)


def test_with_no_data_the_concentration_keeps_its_prior():
    process = DirichletProcess(prior_gamma(3, 2))
    fit = gibbous.sample_partitions(Data(np.zeros(30, int)), [], process, n_iter=10_000, seed=1)
    a = np.exp(fit.traces["log_a"])
    assert (a.mean(), a.var()) == pytest.approx((1.5, 0.75), rel=0.06)


def test_many_items_fill_every_component():
    process = MixtureOfFiniteMixtures(2.5, 20, 0)
    counts = gibbous.prior_n_clusters({"x": np.zeros(100)}, [], process=process, n_iter=4000, seed=1)
    assert counts.index.to_numpy() @ counts == pytest.approx(2.5, abs=0.15)


def test_a_new_row_opens_a_cluster_as_one_more_item_would():
    process = MixtureOfFiniteMixtures(4, 0.7, 0.4)
    fit = gibbous.ppmx({"x": np.zeros(5)}, process=process, n_iter=100, n_chains=1, seed=1)
    chances = []
    for labels in fit.labels:
        sizes = np.append(np.bincount(labels), 0)
        grown = sizes + np.eye(len(sizes), dtype=int)
        chances.append(special.softmax([log_process(process, row[row > 0]) for row in grown])[-1])
    for n_new in (1, 40):
        np.testing.assert_allclose(fit.predict({"x": np.zeros(n_new)})["p_new"], np.mean(chances), rtol=1e-9)


@pytest.mark.parametrize("process", [MixtureOfFiniteMixtures(5, 2, 0.3), PitmanYor(VAGUE, 0.1)])
def test_a_saved_fit_goes_on_as_it_would_have(process, tmp_path):
    fit = gibbous.ppmx({"age": AGE}, process=process, n_iter=40, seed=1)
    fit.save(tmp_path / "fit")
    assert gibbous.load(tmp_path / "fit").extend(10).traces.equals(fit.extend(10).traces)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: MixtureOfFiniteMixtures(1), "components must be above 1"),
        (lambda: MixtureOfFiniteMixtures(gamma=0), "gamma must be positive"),
        (lambda: MixtureOfFiniteMixtures(spread=2), "spread must be between"),
        (lambda: DirichletProcess(gibbous.prior_half_normal(1)), "prior_gamma"),
        (lambda: DirichletProcess(VAGUE.truncated(1, 2)), "prior_gamma"),
        (lambda: NGGP(prior_gamma(1e5, 1e-3), 0.5, 1), "mean of at most"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()
