# TensorFlow itself is the host: tfnative is built against the installed tensorflow-cpu wheel.
# cmake -S . -B build && cmake --build build
# PYTHONPATH=build/tfnative/site:../.. python run.py build/libfill.so
cmake_minimum_required(VERSION 3.26)
project(tensorflow_host C CXX)

set(TFNATIVE_HOST_PROTOBUF tensorflow)
set(TFNATIVE_PYTHON ON)
add_subdirectory(../.. tfnative)

add_library(fill SHARED fill.cc)
target_compile_features(fill PRIVATE cxx_std_17)
target_link_libraries(fill PRIVATE tfnative_host)
