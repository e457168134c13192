# The host example, and beside it the C++ half of checks.py.
cmake_minimum_required(VERSION 3.26)
project(host_checks C CXX)
find_package(protobuf CONFIG REQUIRED)
find_package(host_classes CONFIG REQUIRED)
add_subdirectory(../../../examples/host_classes example)

add_library(checks SHARED checks.cc)
target_link_libraries(checks PRIVATE host_classes tfnative::tfnative)
