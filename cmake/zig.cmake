# A toolchain file for the Clang in PyPI's ziglang, which carries the headers and libraries of MinGW and macOS.
# It builds for Windows, unless GIBBOUS_ZIG_TARGET names another of Zig's targets.
if(NOT GIBBOUS_ZIG_TARGET)
  set(GIBBOUS_ZIG_TARGET x86_64-windows-gnu)  # with no target, Zig would use every instruction of this processor
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GIBBOUS_ZIG_TARGET)

find_program(GIBBOUS_ZIG python-zig REQUIRED)
set(CMAKE_CXX_COMPILER "${GIBBOUS_ZIG}" c++ --target=${GIBBOUS_ZIG_TARGET})
# Zig would add debugging information and a sanitizer, and it passes Clang options that Clang then warns of.
set(CMAKE_CXX_FLAGS_INIT "-g0 -fno-sanitize=all -Wno-unused-command-line-argument")
set(CMAKE_AR "${GIBBOUS_ZIG}")
set(CMAKE_CXX_CREATE_STATIC_LIBRARY "<CMAKE_COMMAND> -E rm -f <TARGET>" "<CMAKE_AR> ar qcs <TARGET> <OBJECTS>")
set(CMAKE_RC_COMPILER "${GIBBOUS_ZIG}")  # CMake wants one for Windows, though nothing here has resources
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
