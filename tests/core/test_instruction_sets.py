import os
import subprocess
import sys
from pathlib import Path

import pytest

from gibbous import _core

SETS = ["baseline", "avx2", "avx512"]
KERNEL_TESTS = ["core/test_polyagamma.py", "sampling/test_convergence.py", "terms/test_kriging.py"]


def run_capped(cap, *arguments):
    environment = os.environ | {"GIBBOUS_SIMD": cap}
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("cap", SETS[: SETS.index(_core.instruction_set)])
def test_the_kernels_pass_on_each_narrower_set(cap):
    chosen = run_capped(cap, "-c", "from gibbous import _core; print(_core.instruction_set)")
    assert chosen.stdout.strip() == cap
    files = [str(Path(__file__).parents[1] / name) for name in KERNEL_TESTS]
    run = run_capped(cap, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files)
    assert run.returncode == 0, run.stdout


def test_an_unknown_cap_is_an_error():
    assert "GIBBOUS_SIMD must be baseline, avx2 or avx512" in run_capped("sse", "-c", "import gibbous").stderr
