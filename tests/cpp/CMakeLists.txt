# Each test_*.cpp is a program. Each test_*.simd.cpp is one for every instruction set that this machine runs.
file(GLOB_RECURSE tests CONFIGURE_DEPENDS test_*.cpp)
file(GLOB_RECURSE kernel_tests CONFIGURE_DEPENDS test_*.simd.cpp)
list(FILTER tests EXCLUDE REGEX "\\.simd\\.cpp$")

find_package(doctest 2.4.9 REQUIRED)
add_library(gibbous_test_main OBJECT main.cpp)
target_link_libraries(gibbous_test_main PUBLIC doctest::doctest)
target_include_directories(gibbous_test_main PUBLIC .)
target_compile_definitions(gibbous_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)  # faster to compile
target_compile_options(gibbous_test_main PRIVATE -O0)
target_compile_features(gibbous_test_main PUBLIC cxx_std_20)

include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { __asm__(\"vpaddq %ymm0, %ymm0, %ymm0\"); }" GIBBOUS_RUNS_avx2)
check_cxx_source_runs("int main() { __asm__(\"vpabsq %ymm0, %ymm0\"); }" GIBBOUS_RUNS_avx512)
set(runnable_sets baseline)
foreach(isa IN LISTS instruction_sets)
  if(GIBBOUS_RUNS_${isa})
    list(APPEND runnable_sets ${isa})
  endif()
endforeach()

foreach(file IN LISTS tests)
  cmake_path(GET file STEM name)
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE gibbous gibbous_test_main)
  target_compile_options(${name} PRIVATE -O0)  # optimising the dense references takes longer than running them
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:gibbous,COMPILE_DEFINITIONS>)
  foreach(isa IN LISTS runnable_sets)
    add_test(NAME ${name}.${isa} COMMAND ${name})
    set_tests_properties(${name}.${isa} PROPERTIES ENVIRONMENT GIBBOUS_SIMD=${isa} TIMEOUT 600)
  endforeach()
endforeach()

foreach(file IN LISTS kernel_tests)
  cmake_path(GET file STEM name)
  foreach(isa IN LISTS runnable_sets)
    add_executable(${name}_${isa} ${file})
    gibbous_compile_for(${isa} ${name}_${isa})
    target_link_libraries(${name}_${isa} PRIVATE gibbous_test_main)
    add_test(NAME ${name}.${isa} COMMAND ${name}_${isa})
  endforeach()
endforeach()

foreach(isa IN LISTS instruction_sets)
  add_test(NAME kernel_symbols.${isa}
           COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=${isa} "-DOBJECTS=$<TARGET_OBJECTS:gibbous_${isa}>"
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/kernel_symbols.cmake)
endforeach()
# The same check must fail on ordinary code.
add_test(NAME kernel_symbols.control
         COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=avx2 "-DOBJECTS=$<TARGET_OBJECTS:gibbous_test_main>"
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/kernel_symbols.cmake)
set_tests_properties(kernel_symbols.control PROPERTIES PASS_REGULAR_EXPRESSION "outside gibbous::avx2")
