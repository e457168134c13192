# The generated message classes, as a static library with its headers.
cmake_minimum_required(VERSION 3.21)
project(tfnative_classes C CXX)

set(generated "${CMAKE_BINARY_DIR}/generated")
file(REMOVE_RECURSE "${generated}")
file(GLOB_RECURSE protos RELATIVE "${PROTOS}" "${PROTOS}/*.proto")
execute_process(COMMAND "${GENERATOR}" "${PROTOS}" "${SOURCE}/third_party/protobuf/src"
                        "${generated}" ${protos} COMMAND_ERROR_IS_FATAL ANY)

file(GLOB_RECURSE sources "${generated}/*.pb.cc")
add_library(classes STATIC ${sources})
target_include_directories(classes SYSTEM PRIVATE ${INCLUDES} "${generated}")
# If memory is refused halfway through a copy, the members' destructors would free an arena's memory
# or a table that was never made. With these flags, the exception passes without running them.
target_compile_options(classes PRIVATE -fno-exceptions -funwind-tables)
target_precompile_headers(
  classes PRIVATE <google/protobuf/generated_message_tctable_impl.h> <google/protobuf/message.h>
  <google/protobuf/map_field.h> <google/protobuf/wire_format.h>)
install(TARGETS classes DESTINATION .)
install(DIRECTORY "${generated}/" DESTINATION include FILES_MATCHING PATTERN "*.pb.h")
