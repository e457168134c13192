# find_package(tfnative) gives the target tfnative::tfnative. It needs no protobuf.

if(NOT TARGET tfnative::tfnative)
  get_filename_component(_tfnative_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  set(_tfnative_file "libtfnative${CMAKE_SHARED_LIBRARY_SUFFIX}")
  set(_tfnative_soname "${_tfnative_file}")
  if(APPLE)
    set(_tfnative_soname "@rpath/${_tfnative_file}")
  endif()
  add_library(tfnative::tfnative SHARED IMPORTED)
  set_target_properties(
    tfnative::tfnative PROPERTIES IMPORTED_LOCATION "${_tfnative_prefix}/lib/${_tfnative_file}"
    IMPORTED_SONAME "${_tfnative_soname}" INTERFACE_INCLUDE_DIRECTORIES "${_tfnative_prefix}/include")
  unset(_tfnative_prefix)
  unset(_tfnative_file)
  unset(_tfnative_soname)
endif()
