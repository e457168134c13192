# The typed table over the generated classes, as a static library.
cmake_minimum_required(VERSION 3.21)
project(tfnative_table CXX)
include(../../typed_table.cmake)

# The cache key covers this one of the shim's headers, so the table is given no others.
configure_file("${HEADERS}/typed_table.h" schema/typed_table.h COPYONLY)

file(GLOB_RECURSE protos RELATIVE "${PROTOS}" "${PROTOS}/*.proto")
tfn_typed_table_sources(sources "${PROTOS}" ${protos})
add_library(table STATIC ${sources})
target_include_directories(table SYSTEM PRIVATE ${INCLUDES} "${CMAKE_BINARY_DIR}")
install(TARGETS table DESTINATION .)
