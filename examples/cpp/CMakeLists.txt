# Programs that embed gibbous: the source tree at GIBBOUS_SOURCE if that is set, and else an installation.
cmake_minimum_required(VERSION 3.21)
project(gibbous_examples LANGUAGES CXX)
enable_testing()

if(GIBBOUS_SOURCE)
  add_subdirectory(${GIBBOUS_SOURCE} gibbous)
else()
  find_package(gibbous 0.1 REQUIRED)
endif()

foreach(program mixed_model own_likelihood own_module space_time)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE gibbous::gibbous)
  add_test(NAME ${program} COMMAND ${program})
endforeach()
