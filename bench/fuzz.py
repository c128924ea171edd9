"""Coverage-guided fuzzing of formulas and of `load`. It needs atheris.

usage: python bench/fuzz.py formula|load [libFuzzer's options, such as -max_total_time=600]

An input must work, or raise a ValueError or TypeError of the package's own. Other failures are printed once.
"""

import contextlib
import io
import json
import re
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
    from gibbous.formulas.special import special_functions

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
import saved_cases
from formula_pieces import PIECES, SUMMANDS
from glmm_support import quick, survey

DATA = survey(30).assign(level=lambda d: d["g"].map(ord), **{"a b": 1.5, "class": lambda d: d["z"]})
DATA["day"] = np.datetime64("2020-01-06") + DATA["n"].to_numpy() * np.timedelta64(7, "D")
PATH = Path(tempfile.mkdtemp()) / "fit"

# A formula is run as Python, so it is spelt from pieces that can name nothing harmful.
COLUMNS = [*(name for name in DATA if " " not in name), "`a b`", "`class`", "C(year)", "x > 0", "g:kind"]
VALUES = ["0", "-1", "2", "2.5", "1e9", "None", "True", "'u'", "W", "[]", "[x]", "(0, 1)", "(1, 0)", "{}"]
FUNCTIONS = [*special_functions(), "offset", "interval", "cbind", "log", "scale", "poly", "bs", "C", "I", "Q"]
OPTIONS = [
    *("by", "k", "cyclic", "straight", "period", "step", "nn", "nu", "cov", "range", "lonlat", "name"),
    *("priors", "graph", "covariates", "levels", "parts", "similarity", "coarsen", "moves", "process"),
    *("projection", "X", "df", "degree", "nn_local", "default_range"),
]
MODELS = [
    ("y", "binomial", {}),
    ("cbind(hits, n - hits)", "beta_binomial", {}),
    ("interval(count, count + 2)", "poisson", {}),
    ("z", "gaussian", {"weights": "n"}),
    ("east", "ordinal", {}),
    ("kind", "categorical", {}),
    ("count", "neg_binomial_2", {"zero_inflation": "~ {}"}),
    ("z", "gamma", {"dispersion": "~ {}"}),
]
JSON_VALUES = [None, True, -1, 0, 1, 2, 7, 1000, 0.5, "", "x", "kind", "log(z)", [], [0], {"float": "nan"}]
counts = Counter()


@contextlib.contextmanager
def judged(what):
    try:
        yield
    except Exception as error:
        ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "/gibbous/" in frame.filename]
        last = traceback.extract_tb(error.__traceback__)[-1]
        is_raised_by_us = last in ours and re.match(r"raise |.*\b_(core|kernel)\.", last.line)
        if isinstance(error, ValueError | TypeError) and is_raised_by_us:
            counts["refused"] += 1
            return
        frame = (ours or [last])[-1]
        place = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        counts[place] += 1
        if counts[place] == 1:
            print(f"FOUND {place}: {str(error)[:150]!r} from {what!r:.250}", flush=True)


def summand(choose, depth=0):
    """Mostly well formed, so that the fuzzer gets past the brackets."""
    pick, kind = choose.PickValueInList, choose.ConsumeIntInRange(0, 9 if depth < 2 else 2)
    if kind < 3:
        return pick([*(COLUMNS, SUMMANDS, PIECES)[kind]])
    if kind < 6:
        form = pick(["{}:{}", "{} * {}", "({} | {})", "({} || {})", "({})/{}", "{} - {}", "{}{}"])
        return form.format(summand(choose, depth + 1), summand(choose, depth + 1))
    arguments = [pick(COLUMNS) for _ in range(pick([1, 1, 1, 1, 2, 0]))]
    arguments += [f"{pick(OPTIONS)}={pick(VALUES + COLUMNS)}" for _ in range(pick([0, 1, 1, 2]))]
    function = pick(FUNCTIONS)
    arguments += ["graph=W"] * (function in ("icar", "bym2", "leroux", "rsr"))
    return f"{function}({', '.join(arguments)})"


def formula(data):
    with judged(data):
        parts = gibbous.formulas.syntax.parse("y ~ " + data.decode(errors="replace"), special_functions())
        gibbous.formulas.algebra.expand(parts.fixed)
    choose = atheris.FuzzedDataProvider(data)
    response, family, options = choose.PickValueInList(MODELS)
    response = summand(choose) if choose.ConsumeIntInRange(0, 9) == 9 else response
    right = " + ".join(summand(choose) for _ in range(choose.ConsumeIntInRange(1, 2)))
    options = {key: text.replace("{}", right) for key, text in options.items()}
    with judged((f"{response} ~ {right}", family)):
        fit = quick(f"{response} ~ {right}", DATA, family, n_iter=2, n_chains=1, **options)
        counts["fitted"] += 1
        repr(fit), [fit.effects(term) for term in fit.terms]
        np.testing.assert_allclose(
            fit.predict_draws(DATA[:3], "link"), fit.predict_draws(None, "link")[:, :3], atol=1e-8
        )
        fit.save(PATH)
        try:
            gibbous.load(PATH)
        except ValueError as error:
            raise AssertionError(error) from None


def archives():
    """The tests' saved fits: every kind, in both formats."""
    for path in sorted(Path(__file__).parents[1].glob("tests/saving/saved/format-*/*.gibbous")):
        with zipfile.ZipFile(path) as archive:
            yield path, {name: archive.read(name) for name in archive.namelist()}


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def edit_manifest(members, choose):
    manifest = json.loads(members["gibbous.json"])
    spots = list(places(manifest))
    (node, key), (other, its_key) = choose.PickValueInList(spots), choose.PickValueInList(spots)
    was, action = f"{key}: {json.dumps(node[key]):.60}", choose.ConsumeIntInRange(0, 3)
    if action == 0:
        del node[key]
    else:
        node[key] = json.loads(
            json.dumps(other[its_key] if action == 1 else choose.PickValueInList(JSON_VALUES))
        )
    members["gibbous.json"] = json.dumps(manifest)
    return was, "deleted" if action == 0 else json.dumps(node[key])[:60]


def edit_array(members, choose):
    name = choose.PickValueInList([name for name in members if name.endswith(".npy")])
    array, value = np.load(io.BytesIO(members[name])), choose.PickValueInList([-1, 0, 99, 0.5, np.nan])
    numbers = array.astype(int) if array.dtype.kind in "mM" else array
    edits = [array[1:], array.T, array[None], array.astype(int)]
    edits += [np.add(numbers, value), np.full_like(numbers, value)]
    np.save(buffer := io.BytesIO(), edits[action := choose.ConsumeIntInRange(0, 5)])
    members[name] = buffer.getvalue()
    return name, array.shape, action, value


def load(data):
    choose = atheris.FuzzedDataProvider(data)
    (path, members), kind = choose.PickValueInList(ARCHIVES), choose.ConsumeIntInRange(0, 7)
    members = dict(members)
    what = "bytes" if kind == 7 else (edit_manifest if kind < 5 else edit_array)(members, choose)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    whole = buffer.getvalue()
    if kind == 7:
        at, length = choose.ConsumeIntInRange(0, len(whole)), choose.ConsumeIntInRange(0, 8)
        whole = whole[:at] + choose.ConsumeBytes(8) + whole[at + length :]
    PATH.write_bytes(whole)
    with judged((path.parent.name, path.stem, what)):
        fit = gibbous.load(PATH)
        counts["loaded"] += 1
        repr(fit), fit.summary(), fit.diagnostics(), saved_cases.results(path.stem, fit)
        saved_cases.posterior_draws(path.stem, fit.extend(1))


def counted(data):
    counts["inputs"] += 1
    {"formula": formula, "load": load}[sys.argv[1]](data)
    if counts["inputs"] % 500 == 0:
        print(dict(counts), flush=True)


warnings.simplefilter("ignore")
resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
ARCHIVES = list(archives())
SETTINGS = ["-max_len=32", "-len_control=0", "-timeout=20", f"-artifact_prefix={PATH.parent}/"]
atheris.Setup([sys.argv[0], *SETTINGS, *sys.argv[2:]], counted)
atheris.Fuzz()
