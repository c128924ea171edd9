"""Coverage-guided fuzzing of formulas and of `load`. It needs atheris.

usage: python bench/fuzz.py formula|load [libFuzzer's options, such as -max_total_time=600]

An input must work, or raise a ValueError or TypeError of the package's own. Other failures are printed once.
"""

import contextlib
import io
import json
import resource
import sys
import tempfile
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["gibbous"]):
    import gibbous

sys.path += [str(Path(__file__).parents[1] / "tests" / folder) for folder in ("support", "frontends")]
from glmm_support import quick, survey
from test_glmm_properties import PIECES

DATA = survey(30).assign(level=lambda d: d["g"].map(ord), **{"a b": 1.5, "class": lambda d: d["z"]})
PATH = Path(tempfile.mkdtemp()) / "fit"
# A formula is run as Python, so it is spelt from pieces that can name nothing harmful.
WORDS = [
    *PIECES,
    *(f" + {piece}" for piece in PIECES[:22]),
    *(f" {name} " for name in DATA),
    "`a b`",
    "`class`",
]
WORDS += ["log(", "scale(", "poly(", "bs(", "Q(", "partition(", "multiscale_gp(", "seasonal(", "icar(", "(1|"]
WORDS += [",nn=", ",step=", ",name=", ",priors=", ",range=", ",covariates=", ",levels=", "'u'", ">", "&", "2"]
VALUES = [None, True, -1, 0, 1, 2, 7, 1000, 0.5, "", "x", "kind", "log(z)", [], [0], {"float": "nan"}]
counts = Counter()


@contextlib.contextmanager
def judged(what):
    try:
        yield
    except Exception as error:
        ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "/gibbous/" in frame.filename]
        last = traceback.extract_tb(error.__traceback__)[-1]
        if isinstance(error, ValueError | TypeError) and last in ours and last.line.startswith("raise"):
            counts["refused"] += 1
            return
        frame = (ours or [last])[-1]
        place = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        counts[place] += 1
        if counts[place] == 1:
            print(f"FOUND {place}: {str(error)[:150]!r} from {what!r:.250}", flush=True)


def formula(data):
    with judged(data):
        parts = gibbous.formulas.syntax.parse("y ~ " + data.decode(errors="replace"), ["rw1"])
        gibbous.formulas.algebra.expand(parts.fixed)
    text = "y ~ " * (len(data) % 8 > 0) + "".join(WORDS[byte % len(WORDS)] for byte in data[:16])
    with judged(text):
        fit = quick(text, DATA, n_iter=2, n_chains=1)
        counts["fitted"] += 1
        np.testing.assert_allclose(
            fit.predict_draws(DATA[:3], "link"), fit.predict_draws(None, "link")[:, :3]
        )
        fit.save(PATH)
        try:
            gibbous.load(PATH)
        except ValueError as error:
            raise AssertionError(error) from None


def archives():
    fits = [
        quick("y ~ x + (1 | g) + offset(z) + rw1(year)", DATA, n_iter=8, store={"g": 2}),
        gibbous.ppmx(DATA, "hits", ["x"], "binomial", trials="n", n_iter=8, n_chains=1, seed=1),
        gibbous.ppmx(DATA, "z", ["x", "kind"], adjust=["n"], n_iter=8, n_chains=1, seed=1),
        gibbous.load(Path(__file__).parents[1] / "tests/saving/saved/mixed-1.gibbous"),
    ]
    for fit in fits:
        fit.save(PATH)
        with zipfile.ZipFile(PATH) as archive:
            yield {name: archive.read(name) for name in archive.namelist()}


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def edit_manifest(members, choose):
    manifest = json.loads(members["gibbous.json"])
    spots = list(places(manifest))
    (node, key), (other, its_key) = choose.PickValueInList(spots), choose.PickValueInList(spots)
    was, action = json.dumps(node[key])[:60], choose.ConsumeIntInRange(0, 3)
    if action == 0:
        del node[key]
    else:
        node[key] = json.loads(json.dumps(other[its_key] if action == 1 else choose.PickValueInList(VALUES)))
    members["gibbous.json"] = json.dumps(manifest)
    return was, "deleted" if action == 0 else json.dumps(node)[:150]


def edit_array(members, choose):
    name = choose.PickValueInList([name for name in members if name.endswith(".npy")])
    array, value = np.load(io.BytesIO(members[name])), choose.PickValueInList([-1, 0, 99, 0.5, np.nan])
    edits = [array[1:], array.T, array[None], array.astype(int), array + value, np.full_like(array, value)]
    np.save(buffer := io.BytesIO(), edits[action := choose.ConsumeIntInRange(0, 5)])
    members[name] = buffer.getvalue()
    return name, array.shape, action, value


def load(data):
    choose = atheris.FuzzedDataProvider(data)
    number, kind = choose.ConsumeIntInRange(0, len(ARCHIVES) - 1), choose.ConsumeIntInRange(0, 7)
    members = dict(ARCHIVES[number])
    what = "bytes" if kind == 7 else (edit_manifest if kind < 5 else edit_array)(members, choose)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    whole = buffer.getvalue()
    if kind == 7:
        at, length = choose.ConsumeIntInRange(0, len(whole)), choose.ConsumeIntInRange(0, 8)
        whole = whole[:at] + choose.ConsumeBytes(8) + whole[at + length :]
    PATH.write_bytes(whole)
    with judged((number, what)):
        fit = gibbous.load(PATH)
        counts["loaded"] += 1
        repr(fit), fit.summary(), fit.diagnostics(), fit.predict(), fit.predict(DATA[:3].assign(g="new"))
        if isinstance(fit, gibbous.Fit):
            [fit.effects(term) for term in fit.terms], fit.log_likelihood(), fit.posterior_predictive()
        fit.extend(1)


def counted(data):
    counts["inputs"] += 1
    {"formula": formula, "load": load}[sys.argv[1]](data)
    if counts["inputs"] % 1000 == 0:
        print(dict(counts), flush=True)


warnings.simplefilter("ignore")
resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
ARCHIVES = list(archives())
atheris.Setup([sys.argv[0], "-max_len=32", "-len_control=0", "-timeout=20", *sys.argv[2:]], counted)
atheris.Fuzz()
