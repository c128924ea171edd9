# A project that embeds gibbous. It uses the source tree at GIBBOUS_SOURCE if that is set, and else an installation.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
enable_testing()

if(GIBBOUS_SOURCE)
  add_subdirectory(${GIBBOUS_SOURCE} gibbous)
else()
  find_package(gibbous 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE gibbous::gibbous)
add_test(NAME consumer COMMAND consumer)
