# cmake -S . -B build -Dtfnative_DIR="$(tfnative config --cmake-dir)" && cmake --build build
# python run.py build/libstage.so
cmake_minimum_required(VERSION 3.18)
project(cpp_stage CXX)
find_package(tfnative 0.3 REQUIRED)

add_library(stage SHARED stage.cc)
target_compile_features(stage PRIVATE cxx_std_17)
target_link_libraries(stage PRIVATE tfnative::tfnative)
