"""One fit through the C++ interface and through Python, from the same library, data and seed."""

import os
import subprocess
import tempfile
import time
from argparse import Namespace
from pathlib import Path

import numpy as np

import gibbous

from . import simulated
from .store import ROOT, Record, Results

ROWS = {"1,000 rows": 1000, "10,000 rows": 10_000}


def build(library: Path, program: Path) -> None:
    eigen = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
    flags = ["-std=c++20", "-O2", "-pthread", "-DEIGEN_MAX_ALIGN_BYTES=64", f"-I{ROOT}/cpp/include", *eigen]
    source = Path(__file__).with_suffix(".cpp")
    subprocess.run([os.environ.get("CXX", "c++"), *flags, source, library, "-o", program], check=True)


def compare(program: Path, n_rows: int) -> Record:
    """The best of three turns each."""
    model = simulated.grouped(n_rows)
    table = np.column_stack([model.y, model.make_terms()[0].codes, model.X])
    cpp, python = [], []
    for _ in range(3):
        output = subprocess.check_output([program, *map(str, table.shape)], input=table.tobytes("F"))
        seconds, mean = map(float, output.split())
        cpp.append(seconds)
        start = time.process_time()
        fit = model.sampler().run(n_iter=2000, n_threads=1, seed=1)
        python.append(time.process_time() - start)
    same = bool(np.isclose(mean, fit.draws.mean(), rtol=1e-10, atol=0))
    return {"cpp": min(cpp), "python": min(python), "same_draws": same}


def measure(results: Results, options: Namespace) -> None:
    names = [name for name in options.chosen(ROWS) if results.wants("cpp", name)]
    if not names:
        return
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "interface"
        build(options.library or Path(gibbous.get_cmake_dir()).parents[1] / "libgibbous.a", program)
        for name in names:
            results.add("cpp", name, compare(program, ROWS[name]))
