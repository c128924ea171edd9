import numpy as np
import pytest
from enumeration import partitions
from scipy import stats

import gibbous


def loss_of(estimate, draw, loss):
    if loss == "binder":
        return ((estimate[:, None] == estimate) != (draw[:, None] == draw)).mean()
    bits = [stats.entropy(np.bincount(labels), base=2) for labels in (estimate, draw, estimate * 50 + draw)]
    return 2 * bits[2] - bits[0] - bits[1]


def noisy_draws(rng, truth, n_draws, noise):
    shape = (n_draws, len(truth))
    return np.where(rng.random(shape) < noise, rng.integers(0, truth.max() + 2, shape), truth)


@pytest.mark.parametrize("loss", ["vi", "binder"])
@pytest.mark.parametrize("seed", range(6))
def test_the_search_finds_the_best_of_all_partitions(loss, seed):
    rng = np.random.default_rng(seed)
    draws = noisy_draws(rng, rng.integers(0, 3, 7), 15, 0.5)
    found = gibbous.point_estimate(draws, loss)
    reached = gibbous.expected_loss(draws, found, loss)
    assert reached == pytest.approx(np.mean([loss_of(found, draw, loss) for draw in draws]))
    assert reached == pytest.approx(min(gibbous.expected_loss(draws, p, loss) for p in partitions(7)))


def test_any_labels_will_do_and_the_largest_cluster_comes_first():
    rng = np.random.default_rng(7)
    truth = np.repeat([2, 0, 1], [20, 90, 40])
    draws = noisy_draws(rng, truth, 101, 0.1)
    names = np.array(["a", "b", "c", "d"])
    for labels in (
        draws,
        1000 - 7 * draws,
        draws.astype(float),
        names[draws],
        draws.tolist(),
        np.asfortranarray(draws),
    ):
        assert gibbous.point_estimate(labels).tolist() == truth.tolist()
    assert gibbous.point_estimate(draws, max_clusters=2).max() == 1


def test_extremes():
    assert gibbous.point_estimate([[5]]).tolist() == [0]
    assert gibbous.point_estimate([np.arange(300)], "binder").tolist() == list(range(300))
    with pytest.raises(ValueError, match="fewer draws"):
        gibbous.point_estimate(np.tile(np.arange(20_000), (2, 1)))


@pytest.mark.parametrize("labels", [[], [0, 1], [[0, np.nan]], [[0, 0.5]], np.zeros((0, 3))])
def test_bad_labels(labels):
    with pytest.raises(ValueError, match="labels"):
        gibbous.point_estimate(labels)
