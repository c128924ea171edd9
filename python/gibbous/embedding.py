"""Where the C++ library is installed."""

from pathlib import Path

from gibbous import _core


def get_cmake_dir() -> str:
    """The folder to give CMake as `gibbous_DIR`, so that `find_package(gibbous)` finds this installation."""
    return str(Path(_core.__file__).parent / "lib" / "cmake" / "gibbous")
