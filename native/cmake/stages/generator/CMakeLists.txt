# protoc's C++ back end alone. It runs once, so it is compiled without optimization.
cmake_minimum_required(VERSION 3.21)
project(tfnative_generator CXX)
find_package(Threads REQUIRED)
include(../units.cmake)

set(protobuf_SOURCE_DIR "${SOURCE}/third_party/protobuf")
include("${protobuf_SOURCE_DIR}/src/file_lists.cmake")
set(sources ${libprotoc_srcs})
set(clashing Vars UpdateHasbitSet ArgsForSetter)
# file.cc and the files outside cpp/ come last: they declare an `internal` that hides protobuf's own.
tfn_take_unit(messages "cpp/(helpers|message|message_layout_helper|parse_function_generator)" cpp/file)
tfn_take_unit(fields "compiler/cpp/.*" code_generator code_generator_lite "plugin\\.pb" retention versions)

add_executable(generate_classes "${DRIVER}" ${units})
target_include_directories(generate_classes SYSTEM PRIVATE ${INCLUDES})
target_compile_options(generate_classes PRIVATE -O0)
target_link_libraries(generate_classes PRIVATE "${RUNTIME}" Threads::Threads)
install(TARGETS generate_classes DESTINATION .)
