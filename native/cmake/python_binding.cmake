# The `_tfnative` package: the cffi module beside libtfnative. It is apart from `tfnative`, so a
# checkout's Python sources run against an installed build, or against <build folder>/site.

set(package "${PROJECT_BINARY_DIR}/site/_tfnative")
file(GLOB headers CONFIGURE_DEPENDS native/include/tfnative/tfnative.h native/private/*.h)
file(GLOB glue CONFIGURE_DEPENDS native/python/*.c)
add_custom_command(
  OUTPUT cffi_module.c "${package}/declarations.pyi"
  COMMAND Python::Interpreter "${PROJECT_SOURCE_DIR}/build_ffi.py" cffi_module.c
          "${package}/declarations.pyi"
  DEPENDS build_ffi.py ${headers} ${glue})

Python_add_library(tfnative_binding MODULE ${stable_abi} WITH_SOABI
                   "${PROJECT_BINARY_DIR}/cffi_module.c" ${glue})
set_source_files_properties(${glue} PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;${direct_calls}")
target_include_directories(tfnative_binding PRIVATE native/python native/private)
if(can_inline_across_files)
  set_target_properties(tfnative_binding PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
endif()
target_link_libraries(tfnative_binding PRIVATE tfnative)
set(origin "$ORIGIN")
if(APPLE)
  set(origin "@loader_path")
endif()
set_target_properties(tfnative_binding PROPERTIES OUTPUT_NAME binding INSTALL_RPATH "${origin}/lib"
                      LIBRARY_OUTPUT_DIRECTORY "${package}" LINK_DEPENDS_NO_SHARED ON)
set_target_properties(tfnative PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}/lib")
file(CONFIGURE OUTPUT "${package}/__init__.py" CONTENT "\"\"\"The compiled parts of tfnative.\"\"\"\n")
file(CONFIGURE OUTPUT "${package}/py.typed" CONTENT "")
file(COPY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package}/lib/cmake/tfnative")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/native/gdb/printers.py" "${package}/lib/libtfnative.so-gdb.py" SYMBOLIC)
file(CREATE_LINK "${include_folder}" "${package}/include" SYMBOLIC)

install(TARGETS tfnative_binding DESTINATION _tfnative)
install(FILES "${package}/__init__.py" "${package}/py.typed" "${package}/declarations.pyi"
        DESTINATION _tfnative)

# An editable install is this file alone, so it sees each later build, and PYTHONPATH still wins.
file(CONFIGURE OUTPUT tfnative.pth CONTENT "@PROJECT_SOURCE_DIR@\n@PROJECT_BINARY_DIR@/site\n" @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/tfnative.pth" DESTINATION . COMPONENT editable EXCLUDE_FROM_ALL)

# The classes' stubs come from the library that was just built, so they go beside it.
if(TFNATIVE_STUBS)
  file(GLOB_RECURSE stub_sources CONFIGURE_DEPENDS tools/stubs/*.py tfnative/_stubs/*.py tfnative/*naming.py)
  add_custom_command(
    OUTPUT "${package}/typed/__init__.pyi"
    COMMAND "${CMAKE_COMMAND}" -E env --modify "PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/site"
            "${Python_EXECUTABLE}" -B -m tools.stubs "${package}/typed"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    DEPENDS tfnative tfnative_binding ${stub_sources})
  add_custom_target(tfnative_stubs ALL DEPENDS "${package}/typed/__init__.pyi")
  install(DIRECTORY "${package}/typed" DESTINATION _tfnative)
endif()
