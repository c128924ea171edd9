"""What ArviZ gets can be plotted as counts, and written to netCDF."""

import numpy as np
import pytest
from glmm_support import quick
from label_kinds import LABELS, labelled

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


def test_counts_are_integers():
    fit = quick("y ~ 1", labelled("bool"), "poisson")
    tree = fit.to_arviz(log_likelihood=True, posterior_predictive=True)
    assert tree.observed_data["y"].dtype == tree.posterior_predictive["y"].dtype == np.int64
    np.testing.assert_array_equal(
        np.vstack(tree.posterior_predictive["y"].values), fit.posterior_predictive()
    )
    np.testing.assert_array_equal(np.vstack(tree.log_likelihood["y"].values), fit.log_likelihood())


@pytest.mark.parametrize("kind", LABELS)
def test_any_labels_go_to_netcdf(kind, tmp_path):
    import xarray

    fit = quick("y ~ (1 | group)", labelled(kind), "poisson", n_iter=8)
    fit.to_arviz().to_netcdf(str(tmp_path / "fit.nc"), engine="h5netcdf")
    read = xarray.load_dataset(tmp_path / "fit.nc", group="posterior", engine="h5netcdf")
    expected = fit.effect_draws("group")
    np.testing.assert_array_equal(np.vstack(read["group"].values), expected)
    assert list(map(str, read.indexes["group.level"])) == list(map(str, expected.columns))
