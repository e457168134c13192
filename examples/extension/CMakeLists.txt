# pip install scikit-build-core pybind11 && pip install --no-build-isolation .
cmake_minimum_required(VERSION 3.18)
project(scaling_stage CXX)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
execute_process(COMMAND "${Python_EXECUTABLE}" -m tfnative config --cmake-dir
                OUTPUT_VARIABLE tfnative_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(tfnative 0.3 REQUIRED)

pybind11_add_module(_native stage.cc)
target_compile_features(_native PRIVATE cxx_std_17)
target_link_libraries(_native PRIVATE tfnative::tfnative)
# The library is not copied in: Python and this module must share one.
set(origin "$ORIGIN")
if(APPLE)
  set(origin "@loader_path")
endif()
set_target_properties(_native PROPERTIES INSTALL_RPATH "${origin}/../_tfnative/lib")
install(TARGETS _native DESTINATION scaling_stage)
