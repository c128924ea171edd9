"""The array interfaces have no table to join by, so their pandas arguments must share an index."""

import pickle

import pytest
from glmm_support import PATH, survey

import gibbous
from gibbous import terms

DATA = survey(30).assign(one=1, group=lambda d: d["n"] % 3 + 1, shift=0.1).sort_values("z")
OTHER = DATA.sort_values("x")
SHORT = {"n_iter": 4, "seed": 1}

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")


def tulpa_arguments(d):
    return {
        **{
            "y": d["hits"],
            "n_trials": d["n"],
            "X": d[["one", "x"]],
            "group": d["group"],
            "offset": d["shift"],
        },
        "spatial": gibbous.spatial_gp(d[["east", "north"]]),
        "temporal": gibbous.temporal_multiscale(d["year"], short_term=None),
    }


@pytest.mark.parametrize("moved", ["y", "n_trials", "X", "group", "offset", "spatial", "temporal"])
def test_tulpa_gibbs(moved):
    arguments = tulpa_arguments(DATA) | {"n_groups": 3, "control": SHORT}
    gibbous.tulpa_gibbs(**arguments)
    with pytest.raises(ValueError, match="another index"):
        gibbous.tulpa_gibbs(**arguments | {moved: tulpa_arguments(OTHER)[moved]})


@pytest.mark.parametrize(
    "make",
    [
        lambda d: terms.RandomIntercept(d["g"]),
        lambda d: terms.RandomSlopes(DATA["g"], d[["x"]]),
        lambda d: terms.ICAR(unit=d["area"], graph=PATH),
        lambda d: terms.RW1(d["year"]),
        lambda d: terms.GP(d[["east", "north"]]),
        lambda d: terms.Partition(DATA["x"], {"z": d["z"]}),
    ],
)
def test_terms_in_a_kernel(make):
    gibbous.PolyaGammaGibbs("binomial", DATA[["one"]], [pickle.loads(pickle.dumps(make(DATA)))], y=DATA["y"])
    gibbous.PolyaGammaGibbs("binomial", DATA[["one"]], [make(DATA)], y=OTHER["y"].to_numpy())
    with pytest.raises(ValueError, match="another index"):
        gibbous.PolyaGammaGibbs("binomial", None, [make(OTHER)], y=DATA["y"])


def test_new_data_for_a_kernel():
    kernel = gibbous.PolyaGammaGibbs("binomial", DATA[["one"]])
    kernel.set_response(DATA["y"])
    for call, column in [(kernel.set_response, "y"), (kernel.set_offset, "shift")]:
        with pytest.raises(ValueError, match="another index"):
            call(OTHER[column])
    with pytest.raises(ValueError, match=r"by has an index.*to_numpy"):
        kernel.run(**SHORT).predict(by=OTHER["g"])
