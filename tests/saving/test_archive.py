import io
import json
import pickle
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dateutil.tz import gettz, tzfile
from glmm_support import PATH, quick, survey

import gibbous

DATA = survey().assign(
    month=lambda d: pd.to_datetime({"year": 2020, "month": d["n"] % 12 + 1, "day": 1}),
    band=lambda d: pd.cut(d["z"], [1, 1.5, 2, 3]),
)
NEW = DATA[:9].assign(g="new", year=2024, east=lambda d: d["east"] + 0.5)


@pytest.fixture(scope="module")
def fit():
    formula = (
        "count ~ bs(x, knots=knots) + C(kind, contr.sum) + ln(z) + np.sqrt(n) + (1 + x | g)"
        " + bym2(area, graph=W) + rw1(year) + ar1(month) + rw1(band) + gp(east, north)"
        " + offset(log(n / k))"
    )
    return quick(
        formula, DATA, "neg_binomial_2", scope={"W": PATH, "knots": [0.0], "k": 10, "ln": np.log, "np": np}
    )


def rewrite(path, change):
    """Applies `change` to the dict of the file's entries."""
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    change(entries)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


def test_another_process_predicts_the_same(fit, tmp_path):
    fit.save(tmp_path / "fit")
    (tmp_path / "pickled").write_bytes(pickle.dumps((fit, NEW)))
    script = """if True:
        import pickle, numpy, gibbous
        pickled, new = pickle.load(open("pickled", "rb"))
        numpy.save("both", [fit.predict(new, "count") for fit in (pickled, gibbous.load("fit"))])
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "both.npy"), [fit.predict(NEW, "count")] * 2)


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
def test_a_loaded_fit_is_the_same_fit(fit, tmp_path):
    fit.save(tmp_path / "fit")
    gibbous.load(tmp_path / "fit").save(tmp_path / "fit")
    loaded = gibbous.load(tmp_path / "fit")
    assert repr(loaded) == repr(fit)
    for term in fit.terms:
        pd.testing.assert_frame_equal(loaded.effects(term), fit.effects(term), check_freq=False)
    np.testing.assert_array_equal(loaded.extend(10).draws, fit.extend(10).draws)


@pytest.mark.parametrize(
    "index",
    [
        pd.MultiIndex.from_frame(DATA[["g", "year"]]),
        pd.date_range("2020", periods=len(DATA), tz="Europe/Paris"),
        pd.period_range("2020", periods=len(DATA), freq="M"),
        pd.Index(DATA["month"].dt.date),
    ],
)
def test_the_index_is_kept(index, tmp_path):
    quick("y ~ x", DATA.set_axis(index), n_iter=4).save(tmp_path / "fit")
    assert gibbous.load(tmp_path / "fit").predict().index.equals(index)


@pytest.mark.skipif(pd.__version__ < "3", reason="pandas 2 cannot read the zones of dateutil 4")
def test_a_time_zone_is_kept_unless_it_has_no_name(tmp_path):
    index = pd.date_range("2020", periods=len(DATA), tz="dateutil/Europe/London")
    quick("y ~ x", DATA.set_axis(index), n_iter=4).save(tmp_path / "fit")
    assert gibbous.load(tmp_path / "fit").predict().index.equals(index.tz_convert("Europe/London"))

    nameless = tzfile(str(shutil.copy(gettz("Europe/London")._filename, tmp_path / "zone")))
    index = pd.date_range("2020", periods=len(DATA), tz=nameless)
    with pytest.raises(TypeError, match="time zone"):
        quick("y ~ x", DATA.set_axis(index), n_iter=4).save(tmp_path / "fit")


def test_only_a_regular_file_is_replaced(tmp_path):
    with pytest.raises(FileExistsError, match="not a regular file"):
        quick("y ~ x", DATA, n_iter=4).save(tmp_path)


def test_unused_data_and_variables_are_not_kept(tmp_path):
    fit = quick("y ~ log(z)", DATA.assign(patient="Private Name"), scope={"password": "Private Word"})
    fit.save(tmp_path / "fit")
    assert b"Private" not in (tmp_path / "fit").read_bytes() + pickle.dumps(fit)


@pytest.mark.parametrize(
    ("right", "message"),
    [("mine(x)", "uses mine, which is code"), ("pd.cut(x, 3)", "uses pd"), ("I(x.map(abs))", r"uses \.map")],
)
def test_the_users_code_is_refused_by_name(right, message, tmp_path):
    fit = quick(f"y ~ {right}", DATA, scope={"mine": lambda x: x, "pd": pd})
    with pytest.raises(ValueError, match=message):
        fit.save(tmp_path / "fit")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("right", ["log(z)", "offset(log(z))", "(1 | round(log(z)))"])
@pytest.mark.parametrize(
    "edit",
    [
        "open('marker', 'w')",
        "np.save('marker', z)",
        "z.to_csv('marker')",
        "I([open('marker', 'w') for _ in [1]])",
        "log(z.__class__)",
    ],
)
def test_an_edited_formula_is_not_run(right, edit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quick(f"y ~ {right}", DATA, n_iter=4).save("fit")

    def change(entries):
        entries["gibbous.json"] = entries["gibbous.json"].decode().replace("log(z)", json.dumps(edit)[1:-1])

    rewrite("fit", change)
    with pytest.raises(ValueError, match=r"saved formula cannot hold|neither a column nor a known function"):
        gibbous.load("fit").predict(DATA)
    assert [path.name for path in tmp_path.iterdir()] == ["fit"]


def as_npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda entries: entries.pop("gibbous.json"), "gibbous.json"),
        (lambda entries: entries.update({"gibbous.json": '{"format": 3}'}), "format 3"),
        (lambda entries: entries.update({"gibbous.json": '{"format": 1, "fit": 3}'}), "not a complete"),
        (lambda entries: entries.update({"gibbous.json": "[" * 100_000}), "not a complete"),
        (lambda entries: entries.update({"0.npy": as_npy(np.array([print]))}), "not the numeric array"),
        (lambda entries: entries.update({"0.npy": entries["0.npy"][:-8]}), "not the numeric array"),
        (lambda entries: entries.update({"0.npy": as_npy(np.zeros(3))}), "there are 3 rows"),
    ],
)
def test_foreign_files_get_a_clear_error(fit, change, message, tmp_path):
    fit.save(tmp_path / "fit")
    rewrite(tmp_path / "fit", change)
    with pytest.raises(ValueError, match=message):
        gibbous.load(tmp_path / "fit")


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("mixed", '["family", "neg_binomial_2"]', '["family", "gamma"]'),
        ("mixed", '["period", 3]', '["period", 4]'),
        ("mixed", '["covariance", ', '["kernel", '),
        ("mixed", '["thin", 1]', '["thin", 0]'),
        ("mixed", '["texts", ["area"]]', '["texts", ["nowhere"]]'),
        ("mixed", '"log(n)"', '"log(nowhere)"'),
        ("mixed", '"range": [0, 30, 1]', '"range": [0, 0, 1]'),
        ("mixed", '["caller", null]', '["cache", null]'),
        ("partition", '["kind", "regression"]', '["kind", "spatial"]'),
        ("partition", '["centre", ', '["middle", '),
        ("partition", '["nu", 2.0], ', ""),
    ],
)
def test_an_edit_under_valid_checksums_is_refused_by_load(kind, old, new, tmp_path):
    path = shutil.copy(Path(__file__).parent / "saved" / f"{kind}-1.gibbous", tmp_path)

    def change(entries):
        entries["gibbous.json"] = entries["gibbous.json"].decode().replace(old, new)

    rewrite(path, change)
    with pytest.raises(ValueError, match="not a complete gibbous fit"):
        gibbous.load(path)


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
@pytest.mark.parametrize(
    ("family", "edit"),
    [
        ("poisson", lambda fit: setattr(fit.model._reader, "n_fitted", None)),
        ("poisson", lambda fit: fit.model.draws.fill(0)),
        ("poisson", lambda fit: fit._term.codes.fill(0)),
        ("gaussian", lambda fit: fit._response.adjust.pop()),
        ("gaussian", lambda fit: setattr(fit._response.adjust[0], "centre", None)),
    ],
)
def test_a_partition_fit_whose_parts_disagree_is_refused(family, edit, tmp_path):
    fit = gibbous.ppmx(DATA[:20], "count", ["x"], family, ["n"], n_iter=10, seed=1)
    edit(fit)
    fit.save(tmp_path / "fit")
    with pytest.raises(ValueError, match="not a complete gibbous fit"):
        gibbous.load(tmp_path / "fit")


def test_names_that_are_not_text_are_refused(tmp_path):
    path = shutil.copy(Path(__file__).parent / "saved" / "format-2" / "tulpa.gibbous", tmp_path)
    rewrite(path, lambda own: own.update({"gibbous.json": own["gibbous.json"].replace(b'"re[1]"', b"[0]")}))
    with pytest.raises(ValueError, match="draws do not match its model"):
        gibbous.load(path)


def test_damaged_files_get_a_clear_error(fit, tmp_path):
    path = tmp_path / "fit"
    fit.save(path)
    whole = path.read_bytes()
    at = whole.index(fit.draws[50].tobytes())
    flipped = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
    for content in (b"", whole[:100], whole[:-1], flipped, pickle.dumps(fit)):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a complete gibbous fit"):
            gibbous.load(path)


def test_a_failed_save_leaves_the_old_file(fit, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("no space left")

    (tmp_path / "fit").write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        fit.save(tmp_path / "fit")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
