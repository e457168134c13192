# cmake -S . -B build -Dtfnative_DIR="$(tfnative config --cmake-dir)" && cmake --build build
# python producer.py build/consumer
cmake_minimum_required(VERSION 3.18)
project(shared_memory CXX)
find_package(tfnative 0.3 REQUIRED)

add_executable(consumer consumer.cc)
target_compile_features(consumer PRIVATE cxx_std_17)
target_link_libraries(consumer PRIVATE tfnative::tfnative rt)
