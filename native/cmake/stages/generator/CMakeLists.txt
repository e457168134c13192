# protoc's C++ back end alone. It runs once, so it is compiled without optimization.
cmake_minimum_required(VERSION 3.21)
project(tfnative_generator C CXX)
find_package(Threads REQUIRED)

set(protobuf_SOURCE_DIR "${SOURCE}/third_party/protobuf")
include("${protobuf_SOURCE_DIR}/src/file_lists.cmake")
set(sources ${libprotoc_srcs})
list(FILTER sources INCLUDE REGEX
     "/compiler/(cpp/.*|code_generator|code_generator_lite|plugin\\.pb|retention|versions)\\.cc$")

add_executable(generate_classes "${DRIVER}" ${sources})
target_include_directories(generate_classes SYSTEM PRIVATE ${INCLUDES})
target_compile_options(generate_classes PRIVATE -O0)
target_precompile_headers(generate_classes PRIVATE <google/protobuf/compiler/cpp/helpers.h>)
target_link_libraries(generate_classes PRIVATE "${RUNTIME}" Threads::Threads)
install(TARGETS generate_classes DESTINATION .)
