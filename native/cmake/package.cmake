# Installs the library, its headers and its CMake package: inside `_tfnative` for a Python build,
# else straight under the prefix.
include(CMakePackageConfigHelpers)

set(prefix .)
if(POLICY CMP0177)
  cmake_policy(SET CMP0177 NEW)
endif()
if(TFNATIVE_PYTHON)
  set(prefix _tfnative)
endif()
configure_file("${CMAKE_CURRENT_LIST_DIR}/tfnative-config.cmake" package/tfnative-config.cmake COPYONLY)
write_basic_package_version_file(package/tfnative-config-version.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS tfnative DESTINATION "${prefix}/lib")
# gdb looks for a library's script under this name.
install(FILES native/gdb/printers.py DESTINATION "${prefix}/lib" RENAME libtfnative.so-gdb.py)
install(DIRECTORY native/include DESTINATION "${prefix}")
install(FILES "${include_folder}/tfnative/messages.hpp" DESTINATION "${prefix}/include/tfnative")
install(DIRECTORY "${include_folder}/tfnative/typed" DESTINATION "${prefix}/include/tfnative")
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${prefix}/lib/cmake/tfnative")
