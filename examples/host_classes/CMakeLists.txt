# A host with its own libprotobuf and generated classes (see classes/) builds tfnative against them.
# cmake -S . -B build -DCMAKE_PREFIX_PATH="<protobuf>;<installed classes>" && cmake --build build
# PYTHONPATH=build/tfnative/site:../.. python run.py build/libhost.so
cmake_minimum_required(VERSION 3.26)
project(host_example C CXX)
find_package(protobuf CONFIG REQUIRED)
find_package(host_classes CONFIG REQUIRED)

set(TFNATIVE_HOST_PROTOBUF host_classes)
set(TFNATIVE_PYTHON ON)
add_subdirectory(../.. tfnative)

add_library(host SHARED host.cc)
target_link_libraries(host PRIVATE host_classes tfnative::tfnative)
