# Defines `tfnative_protobuf` and sets `typed_table`, from the host's libprotobuf and generated
# classes. Both must be in shared libraries, so that the process has one copy of each.

set(TFNATIVE_HOST_PROTO_ROOT "" CACHE PATH "The host's .proto files, if they are not tfnative's own")
set(TFNATIVE_HOST_PROTOS "" CACHE STRING "The .proto files that the host has classes for; empty for all")

set(host "${TFNATIVE_HOST_PROTOBUF}")
if(host STREQUAL "tensorflow" AND NOT TARGET tensorflow)
  set(host "${CMAKE_CURRENT_LIST_DIR}/tensorflow_host.cmake")
endif()
if(NOT TARGET "${host}")
  cmake_path(ABSOLUTE_PATH host BASE_DIRECTORY "${CMAKE_SOURCE_DIR}")
  if(EXISTS "${host}" AND NOT IS_DIRECTORY "${host}")
    include("${host}")
  endif()
  set(host tfnative_host)
endif()
if(NOT TARGET "${host}")
  message(FATAL_ERROR "TFNATIVE_HOST_PROTOBUF is \"${TFNATIVE_HOST_PROTOBUF}\", which is not a CMake "
                      "target, a file that defines the target tfnative_host, or \"tensorflow\".")
endif()
get_target_property(host_type "${host}" TYPE)
if(host_type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
  message(FATAL_ERROR "${host} is not a shared library, so libtfnative would get its own copy of "
                      "the classes, and protobuf aborts when a .proto file is registered twice.")
endif()

if(TFNATIVE_HOST_PROTO_ROOT)
  set(proto_root "${TFNATIVE_HOST_PROTO_ROOT}")
  file(GLOB_RECURSE proto_names CONFIGURE_DEPENDS RELATIVE "${proto_root}" "${proto_root}/*.proto")
  list(TRANSFORM proto_names PREPEND "${proto_root}/" OUTPUT_VARIABLE proto_files)
endif()
if(TFNATIVE_HOST_PROTOS)
  set(proto_names ${TFNATIVE_HOST_PROTOS})
endif()

add_library(tfnative_protobuf INTERFACE)
target_compile_definitions(tfnative_protobuf INTERFACE TFN_HOST_PROTOBUF)
target_link_libraries(tfnative_protobuf INTERFACE "${host}")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include("${CMAKE_CURRENT_LIST_DIR}/typed_table.cmake")
tfn_typed_table_sources(table_sources "${proto_root}" ${proto_names})
set(typed_table tfnative_table)
add_library(tfnative_table OBJECT ${table_sources})
target_include_directories(tfnative_table PRIVATE native/src)
target_compile_options(tfnative_table PRIVATE -w)
target_link_libraries(tfnative_table PRIVATE tfnative_protobuf)
