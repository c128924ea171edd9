cmake_minimum_required(VERSION 3.21)
project(gibbous VERSION 0.1.0 LANGUAGES CXX)

option(GIBBOUS_PYTHON "Build the Python extension, and install into the layout of the wheel" OFF)
option(GIBBOUS_TESTS "Build the C++ tests" OFF)
option(GIBBOUS_INSTALL "Install the library, its headers and its CMake package" ${PROJECT_IS_TOP_LEVEL})
option(GIBBOUS_WERROR "Turn on compiler warnings, and treat them as errors" OFF)
string(COMPARE EQUAL "${CMAKE_CXX_COMPILER_LAUNCHER}" "" is_uncached)
option(GIBBOUS_UNITY "Compile each folder as one unit: a quicker first build, and slower later ones" ${is_uncached})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

if(WIN32 AND NOT (MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang"))
  message(FATAL_ERROR "On Windows gibbous needs Clang for MinGW: MSVC has no vector extensions, and GCC misaligns "
                      "AVX values on the stack. Run `pip install ziglang ninja`, and configure a new folder with "
                      "`-G Ninja --toolchain ${PROJECT_SOURCE_DIR}/cmake/zig.cmake`.")
endif()

if(GIBBOUS_WERROR)
  add_compile_options(-Wall -Wextra -Werror)
endif()
# A parent project's flags must neither leave the samplers unoptimised nor remove their tests for NaN.
add_compile_options($<$<CONFIG:>:-O3> -fno-fast-math)

if(GIBBOUS_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "from importlib.metadata import distribution; print(distribution('cmeel-eigen').locate_file('cmeel.prefix'))"
    OUTPUT_VARIABLE eigen_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 3.4 REQUIRED NO_MODULE HINTS "${eigen_prefix}")
endif()
find_package(Threads REQUIRED)

# Files named *.simd.cpp are compiled once per instruction set; the rest once. Those of the likelihoods hold a class
# beside its kernels, and are compiled in both ways.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/src/*.cpp)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS cpp/src/*.simd.cpp)
list(FILTER sources EXCLUDE REGEX "\\.simd\\.cpp$")
file(GLOB_RECURSE likelihoods CONFIGURE_DEPENDS cpp/src/likelihoods/*.simd.cpp)
list(APPEND sources ${likelihoods})

add_library(gibbous STATIC ${sources})
add_library(gibbous::gibbous ALIAS gibbous)
target_compile_features(gibbous PUBLIC cxx_std_20)
# One alignment whatever the caller's -march, so either side can free the other's matrices.
target_compile_definitions(gibbous PUBLIC EIGEN_MAX_ALIGN_BYTES=64)
target_include_directories(gibbous PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> PRIVATE cpp/src)
target_link_libraries(gibbous PUBLIC Eigen3::Eigen Threads::Threads)

set(instruction_sets baseline)
set(baseline_flags "")
set(avx2_flags -mavx2 -mfma)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512vl)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" GIBBOUS_TARGETS_X86)
if(GIBBOUS_TARGETS_X86)
  list(APPEND instruction_sets avx2 avx512)
  target_compile_definitions(gibbous PRIVATE GIBBOUS_X86_KERNELS)
endif()

function(gibbous_compile_for isa target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_compile_definitions(${target} PRIVATE GIBBOUS_ISA=${isa})
  target_compile_options(${target} PRIVATE -ffp-contract=fast -fno-math-errno ${${isa}_flags})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/include ${PROJECT_SOURCE_DIR}/cpp/src)
endfunction()

foreach(isa IN LISTS instruction_sets)
  add_library(gibbous_${isa} OBJECT ${kernels})
  gibbous_compile_for(${isa} gibbous_${isa})
  target_sources(gibbous PRIVATE $<TARGET_OBJECTS:gibbous_${isa}>)
endforeach()

if(GIBBOUS_PYTHON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  if(APPLE AND GIBBOUS_ZIG)
    set(CMAKE_SHARED_MODULE_CREATE_CXX_FLAGS -shared)  # Zig cannot link a bundle, and Python loads either kind
  endif()
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  target_compile_options(_core PRIVATE -O1)
  target_link_libraries(_core PRIVATE gibbous)
  install(TARGETS _core DESTINATION .)
  set(CMAKE_INSTALL_LIBDIR lib)  # where gibbous.get_cmake_dir() looks
endif()

# Compiling a folder as one unit reads Eigen and pybind11, and instantiates their templates, once in place of once for
# each file. So no two files of a folder may define the same name. A compiler cache does better with single files.
if(GIBBOUS_UNITY)
  foreach(file IN LISTS sources)
    string(REGEX REPLACE ".*/cpp/src/([^/]+)/.*" "\\1" folder "${file}")
    set_source_files_properties("${file}" PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  set_target_properties(gibbous PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes each file of a unit for a header, in which a type of an unnamed namespace would be a mistake.
  target_compile_options(gibbous PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  if(GIBBOUS_PYTHON)
    set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endif()
if(GIBBOUS_TARGETS_X86 AND NOT CMAKE_CXX_COMPILER_LAUNCHER)  # precompiled headers would defeat a compiler cache
  foreach(isa IN LISTS instruction_sets)
    target_precompile_headers(gibbous_${isa} PRIVATE <immintrin.h>)
  endforeach()
endif()

if(GIBBOUS_INSTALL)
  include(cmake/install.cmake)
endif()

if(GIBBOUS_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
