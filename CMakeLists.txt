cmake_minimum_required(VERSION 3.20)
project(gibbous VERSION 0.1.0 LANGUAGES CXX)

option(GIBBOUS_PYTHON "Build the Python extension" ${SKBUILD})
option(GIBBOUS_TESTS "Build the C++ tests" OFF)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(GIBBOUS_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "from importlib.metadata import distribution; print(distribution('cmeel-eigen').locate_file('cmeel.prefix'))"
    OUTPUT_VARIABLE eigen_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(Eigen3 3.4 REQUIRED NO_MODULE HINTS "${eigen_prefix}")
find_package(Threads REQUIRED)

set(warnings -Wall -Wextra)

# Files named *.simd.cpp are compiled once per instruction set; the rest once.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/src/*.cpp)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS cpp/src/*.simd.cpp)
list(FILTER sources EXCLUDE REGEX "\\.simd\\.cpp$")

add_library(gibbous STATIC ${sources})
add_library(gibbous::gibbous ALIAS gibbous)
target_compile_features(gibbous PUBLIC cxx_std_20)
target_compile_options(gibbous PRIVATE ${warnings})
# One alignment whatever the caller's -march, so either side can free the other's matrices.
target_compile_definitions(gibbous PUBLIC EIGEN_MAX_ALIGN_BYTES=64)
target_include_directories(gibbous PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> PRIVATE cpp/src)
target_link_libraries(gibbous PUBLIC Eigen3::Eigen Threads::Threads)

function(gibbous_add_kernels isa)
  add_library(gibbous_${isa} OBJECT ${kernels})
  target_compile_features(gibbous_${isa} PRIVATE cxx_std_20)
  target_compile_definitions(gibbous_${isa} PRIVATE GIBBOUS_ISA=${isa})
  target_compile_options(gibbous_${isa} PRIVATE ${warnings} -ffp-contract=fast -fno-math-errno ${ARGN})
  target_include_directories(gibbous_${isa} PRIVATE cpp/include cpp/src)
  target_sources(gibbous PRIVATE $<TARGET_OBJECTS:gibbous_${isa}>)
endfunction()

gibbous_add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  gibbous_add_kernels(avx2 -mavx2 -mfma)
  gibbous_add_kernels(avx512 -mavx2 -mfma -mavx512f -mavx512dq -mavx512vl)
  target_compile_definitions(gibbous PRIVATE GIBBOUS_X86_KERNELS)
endif()

if(GIBBOUS_PYTHON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  target_compile_options(_core PRIVATE ${warnings} -O1)
  target_link_libraries(_core PRIVATE gibbous)
  install(TARGETS _core DESTINATION gibbous)
endif()

if(GIBBOUS_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
