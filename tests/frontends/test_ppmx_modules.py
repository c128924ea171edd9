import numpy as np
import pytest
from enumeration import distance, law, normal_normal

import gibbous

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

FRAME = {"x": np.array([1.0, 2, 6, 7])}
CLASSICAL = {
    "similarity": {"x": {"fixed_v": True, "m": 0, "B": 1, "v": 0.5}},
    "process": gibbous.DirichletProcess(),
}


class Small(gibbous.Module):
    """log g(S) = -|S|^2 / 3. `slips` are added to the predictive of one cluster, of all, and of a new one."""

    def __init__(self, data, slips=(0, 0, 0)):
        self.data, self.slips = data, slips

    def compute_similarity_cls(self, cls_idx, old_allo=False):
        return -(self.data.get_cluster_size(cls_idx) ** 2) / 3

    def compute_similarity_obs(self, obs_idx, cls_idx=None):
        gains = -(2 * np.array([*map(self.data.get_cluster_size, range(self.data.get_K())), 0]) + 1) / 3
        return (
            gains[:-1] + self.slips[1] if cls_idx is None else gains[cls_idx] + self.slips[2 * (cls_idx < 0)]
        )


@pytest.mark.parametrize("module", [Small, Small(gibbous.Data([0, 1, 0, 1]))], ids=["builder", "module"])
def test_a_users_module_joins_the_model(module):
    fit = gibbous.ppmx(FRAME, modules=[module], **CLASSICAL, n_iter=2500, warmup=10, n_chains=1, seed=1)
    x = (FRAME["x"] - 4) / FRAME["x"].std(ddof=1)
    right, without = (
        law(4, CLASSICAL["process"], lambda s, on=on: normal_normal(x[s], 0, 1, 0.5) - on * len(s) ** 2 / 3)
        for on in (1, 0)
    )
    assert distance(fit.labels, right) < 0.05 < 0.15 < distance(fit.labels, without)
    assert "Further modules: Small" in repr(fit)
    with pytest.raises(ValueError, match="Small cannot score new rows"):
        fit.predict(FRAME)


@pytest.mark.parametrize("slips", 0.01 * np.eye(3))
def test_a_predictive_that_is_not_a_ratio_of_marginals_is_refused(slips):
    data = gibbous.Data([0, 1, 0, 1])
    with pytest.raises(ValueError, match=r"Small\.compute_similarity_obs.* less that without it"):
        gibbous.ppmx(FRAME, modules=[Small(data, slips)])
    assert data.get_allocations().tolist() == [0, 1, 0, 1]


def test_a_module_on_other_items_is_refused():
    with pytest.raises(ValueError, match="has 3 items, but the frame has 4 rows"):
        gibbous.ppmx(FRAME, modules=[Small(gibbous.Data([0, 0, 0]))])
