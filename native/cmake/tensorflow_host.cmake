# For TFNATIVE_HOST_PROTOBUF=tensorflow: the headers and libraries in an installed TensorFlow wheel.

if(NOT TFNATIVE_TENSORFLOW_DIR)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(*u.find_spec('tensorflow').submodule_search_locations)"
    OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(TFNATIVE_TENSORFLOW_DIR "${found}" CACHE PATH "The installed tensorflow package" FORCE)
endif()
if(NOT EXISTS "${TFNATIVE_TENSORFLOW_DIR}/libtensorflow_framework.so.2")
  message(FATAL_ERROR "TensorFlow was not found. Install tensorflow-cpu, or set "
                      "TFNATIVE_TENSORFLOW_DIR to the folder of the tensorflow package.")
endif()

add_library(tfnative_host INTERFACE IMPORTED GLOBAL)
target_include_directories(
  tfnative_host INTERFACE "${TFNATIVE_TENSORFLOW_DIR}/include"
  "${TFNATIVE_TENSORFLOW_DIR}/include/external/com_google_protobuf/third_party/utf8_range")
target_compile_definitions(tfnative_host INTERFACE NDEBUG EIGEN_MAX_ALIGN_BYTES=64)
target_link_libraries(tfnative_host INTERFACE
                      "${TFNATIVE_TENSORFLOW_DIR}/libtensorflow_framework.so.2"
                      "${TFNATIVE_TENSORFLOW_DIR}/libtensorflow_cc.so.2")

# The wheel has no C++ classes for TensorFlow Serving, nor for CheckpointState.
list(FILTER proto_names EXCLUDE REGEX "^(tensorflow_serving|tensorflow/python)/")
