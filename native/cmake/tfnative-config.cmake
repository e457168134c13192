# find_package(tfnative) gives the target tfnative::tfnative. It needs no protobuf.

if(NOT TARGET tfnative::tfnative)
  get_filename_component(_tfnative_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(tfnative::tfnative SHARED IMPORTED)
  set_target_properties(
    tfnative::tfnative PROPERTIES IMPORTED_LOCATION "${_tfnative_prefix}/lib/libtfnative.so"
    IMPORTED_SONAME libtfnative.so INTERFACE_INCLUDE_DIRECTORIES "${_tfnative_prefix}/include")
  unset(_tfnative_prefix)
endif()
