# Programs that know tfnative only as an installed CMake package.
cmake_minimum_required(VERSION 3.18)
project(consumer C CXX)
find_package(tfnative 0.3 REQUIRED)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
# Warnings in tfnative's headers count too.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)

add_executable(from_c from_c.c)
set_target_properties(from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(from_c PRIVATE tfnative::tfnative)

add_executable(from_cpp from_cpp.cc)
set_target_properties(from_cpp PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_link_libraries(from_cpp PRIVATE tfnative::tfnative)

# Given another protobuf and its classes, a program that links both.
find_package(host_classes CONFIG QUIET)
if(host_classes_FOUND)
  find_package(protobuf CONFIG REQUIRED)
  add_executable(beside_protobuf beside_protobuf.cc)
  set_target_properties(beside_protobuf PROPERTIES NO_SYSTEM_FROM_IMPORTED OFF)
  target_link_libraries(beside_protobuf PRIVATE tfnative::tfnative host_classes)
endif()
