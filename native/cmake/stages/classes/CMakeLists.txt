# The generated message classes, as a static library with its headers.
cmake_minimum_required(VERSION 3.21)
project(tfnative_classes CXX)
include(../units.cmake)

set(generated "${CMAKE_BINARY_DIR}/generated")
file(REMOVE_RECURSE "${generated}")
file(GLOB_RECURSE protos RELATIVE "${PROTOS}" "${PROTOS}/*.proto")
execute_process(COMMAND "${GENERATOR}" "${PROTOS}" "${SOURCE}/third_party/protobuf/src"
                        "${generated}" ${protos} COMMAND_ERROR_IS_FATAL ANY)

file(GLOB_RECURSE sources "${generated}/*.pb.cc")
tfn_take_unit(framework "tensorflow/core/framework/[^/]+")
tfn_take_unit(calls "tensorflow/core/protobuf/(config|master|rewriter_config|worker)\\.pb")
tfn_take_unit(models "tensorflow/core/protobuf/[^/]+")
tfn_add_unit(rest ${sources})
add_library(classes STATIC ${units})
target_include_directories(classes SYSTEM PRIVATE ${INCLUDES} "${generated}")
# If memory is refused halfway through a copy, the members' destructors would free an arena's memory
# or a table that was never made. With these flags, the exception passes without running them.
target_compile_options(classes PRIVATE -fno-exceptions -funwind-tables)
install(TARGETS classes DESTINATION .)
install(DIRECTORY "${generated}/" DESTINATION include FILES_MATCHING PATTERN "*.pb.h")
