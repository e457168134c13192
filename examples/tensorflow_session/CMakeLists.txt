# It uses the C API in the installed tensorflow-cpu wheel, and no Python at run time.
# cmake -S . -B build -Dtfnative_DIR="$(tfnative config --cmake-dir)" && cmake --build build
# python check.py build/run_callable
cmake_minimum_required(VERSION 3.18)
project(tensorflow_session CXX)
find_package(tfnative 0.3 REQUIRED)

if(NOT TENSORFLOW_DIR)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(*u.find_spec('tensorflow').submodule_search_locations)"
    OUTPUT_VARIABLE TENSORFLOW_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT EXISTS "${TENSORFLOW_DIR}/libtensorflow_cc.so.2")
  message(FATAL_ERROR "Install tensorflow-cpu, or set TENSORFLOW_DIR to its package's folder")
endif()

add_executable(run_callable run_callable.cc)
target_compile_features(run_callable PRIVATE cxx_std_17)
target_include_directories(run_callable SYSTEM PRIVATE "${TENSORFLOW_DIR}/include")
target_link_libraries(run_callable PRIVATE tfnative::tfnative "${TENSORFLOW_DIR}/libtensorflow_cc.so.2"
                      "${TENSORFLOW_DIR}/libtensorflow_framework.so.2")
