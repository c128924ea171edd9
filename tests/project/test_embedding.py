"""The C++ examples, built on the installed package. .ci/cpp builds them by the other two routes."""

import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import cmake
import pytest

import gibbous

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples" / "cpp"
PACKAGE = Path(gibbous.__file__).resolve().parent


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_type_information_ships():
    assert (PACKAGE / "py.typed").is_file()
    assert (PACKAGE / "_core.pyi").is_file()


def test_the_umbrella_header_includes_every_public_header():
    headers = ROOT / "cpp" / "include"
    text = (headers / "gibbous" / "gibbous.hpp").read_text("utf-8")
    names = [path.relative_to(headers).as_posix() for path in headers.rglob("*.hpp")]
    assert [name for name in names if f'#include "{name}"' not in text] == ["gibbous/gibbous.hpp"]


@pytest.mark.skipif(
    Path(gibbous._core.__file__).resolve().is_relative_to(ROOT / "python"),
    reason="a build in the source tree has no CMake package",
)
@pytest.mark.skipif(sys.platform == "win32", reason="needs the Clang that built the wheel")
def test_native_programs_build_on_the_wheel(tmp_path):
    program = Path(cmake.CMAKE_BIN_DIR) / "cmake"
    run(
        program,
        f"-S{EXAMPLES}",
        f"-B{tmp_path}",
        f"-Dgibbous_DIR={gibbous.get_cmake_dir()}",
        f"-DCMAKE_PREFIX_PATH={distribution('cmeel-eigen').locate_file('cmeel.prefix')}",
        "-DCMAKE_CXX_FLAGS=-O1 -march=native",
    )
    run(program, "--build", tmp_path, "--parallel", "2")
    for source in EXAMPLES.glob("*.cpp"):
        run(tmp_path / source.stem)


def test_the_manual_quotes_the_examples():
    programs = " ".join(word for path in EXAMPLES.glob("*.cpp") for word in path.read_text("utf-8").split())
    blocks = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs" / "cpp.md").read_text("utf-8"), re.DOTALL)
    assert blocks
    assert [block for block in blocks if " ".join(block.split()) not in programs] == []
