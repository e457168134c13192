# cmake -S . -B build -Dtfnative_DIR="$(tfnative config --cmake-dir)" && cmake --build build
# build/pipeline
cmake_minimum_required(VERSION 3.18)
project(embed_python C CXX)
find_package(tfnative 0.3 REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Embed)
find_package(Threads REQUIRED)

add_executable(pipeline pipeline.cc)
target_compile_features(pipeline PRIVATE cxx_std_17)
target_compile_definitions(pipeline PRIVATE "PYTHON=\"${Python_EXECUTABLE}\""
                           "STAGE=\"${PROJECT_SOURCE_DIR}/stage.py\"")
target_link_libraries(pipeline PRIVATE tfnative::tfnative Python::Python Threads::Threads)
# Extension modules look for a static libpython's symbols in the program.
set_target_properties(pipeline PROPERTIES ENABLE_EXPORTS ON)
