# The `_tfnative` package: the cffi module beside libtfnative.so. It is apart from `tfnative`, so a
# checkout's Python sources run against an installed build, or against <build folder>/site.

set(package "${PROJECT_BINARY_DIR}/site/_tfnative")
file(GLOB headers CONFIGURE_DEPENDS native/include/tfnative/tfnative.h native/private/*.h)
add_custom_command(
  OUTPUT cffi_module.c
  COMMAND Python::Interpreter "${PROJECT_SOURCE_DIR}/build_ffi.py" cffi_module.c
  DEPENDS build_ffi.py ${headers})

file(GLOB glue CONFIGURE_DEPENDS native/python/*.c)
Python_add_library(tfnative_binding MODULE USE_SABI 3.10 WITH_SOABI
                   "${PROJECT_BINARY_DIR}/cffi_module.c" ${glue})
set_source_files_properties(${glue} PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra")
target_include_directories(tfnative_binding PRIVATE native/python native/private)
target_link_libraries(tfnative_binding PRIVATE tfnative)
set_target_properties(tfnative_binding PROPERTIES OUTPUT_NAME binding INSTALL_RPATH "$ORIGIN/lib"
                      LIBRARY_OUTPUT_DIRECTORY "${package}")
set_target_properties(tfnative PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}/lib")
file(CONFIGURE OUTPUT "${package}/__init__.py" CONTENT "\"\"\"The compiled parts of tfnative.\"\"\"\n")
file(COPY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package}/lib/cmake/tfnative")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/native/include" "${package}/include" SYMBOLIC)

install(TARGETS tfnative_binding DESTINATION _tfnative)
install(FILES "${package}/__init__.py" DESTINATION _tfnative)
