"""Any label that a fit accepts can be saved."""

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick
from label_kinds import LABELS, Plot, labelled

import gibbous


@pytest.mark.parametrize("kind", LABELS)
def test_labels_come_back_and_new_rows_find_them(kind, tmp_path):
    data = labelled(kind)
    data = data.set_axis(pd.Index(data["label"], data["label"].dtype, name="row"))
    fit = quick("y ~ C(label) + (1 | group) + (1 | group:y)", data, "poisson", n_iter=8)
    fit.save(tmp_path / "fit")
    gibbous.load(tmp_path / "fit").save(tmp_path / "fit")
    loaded = gibbous.load(tmp_path / "fit")
    assert loaded.param_names == fit.param_names
    np.testing.assert_array_equal(loaded.predict(data[1:3]), fit.predict(data[1:3]))
    assert list(map(str, loaded.predict().index)) == list(map(str, data.index))
    if kind not in ("enum", "path", "address", "own_class", "named_tuple"):
        assert loaded.effects("group").index.tolist() == fit.effects("group").index.tolist()


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["uuid", "time", "enum", "own_class"])
def test_a_partitions_covariates_come_back(kind, tmp_path):
    data = labelled(kind)
    fit = gibbous.ppmx(data, "y", ["label"], n_iter=8, seed=1)
    fit.save(tmp_path / "fit")
    np.testing.assert_array_equal(gibbous.load(tmp_path / "fit").predict(data[:3]), fit.predict(data[:3]))


def test_a_responses_labels_come_back(tmp_path):
    data = pd.DataFrame({"y": pd.Categorical([Plot(2), Plot(1)] * 3, [Plot(1), Plot(2)], ordered=True)})
    fit = quick("y ~ 1", data, n_iter=8)
    fit.save(tmp_path / "fit")
    np.testing.assert_array_equal(gibbous.load(tmp_path / "fit").log_likelihood(data), fit.log_likelihood())


def test_only_a_label_gets_a_stand_in(tmp_path):
    data = labelled("own_class")
    fit = quick("y ~ I(label.isin(chosen))", data, "poisson", n_iter=8, scope={"chosen": [Plot(2)]})
    with pytest.raises(TypeError, match="a Plot cannot be saved"):
        fit.save(tmp_path / "fit")
