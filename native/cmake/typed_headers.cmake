# <build folder>/include: the typed classes, written from the library that was just built, beside
# links to the headers in native/include.

set(include_folder "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${include_folder}/tfnative")
file(GLOB entries CONFIGURE_DEPENDS native/include/tfnative/*)
foreach(entry IN LISTS entries)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK "${entry}" "${include_folder}/tfnative/${name}" SYMBOLIC)
endforeach()
target_include_directories(tfnative INTERFACE "$<BUILD_INTERFACE:${include_folder}>")

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR AND NOT TFNATIVE_HOST_PROTOBUF)
  # The headers hold no layout, so the library of any machine writes the same ones.
  set(writer "${native_build}/tfnative_write_headers")
  add_custom_target(tfnative_write_headers BYPRODUCTS "${writer}"
                    COMMAND "${CMAKE_COMMAND}" --build "${native_build}" --target tfnative_write_headers)
else()
  set(writer tfnative_write_headers)
  add_executable(tfnative_write_headers native/codegen/write_headers.cc)
  target_include_directories(tfnative_write_headers PRIVATE native/private)
  target_compile_options(tfnative_write_headers PRIVATE -O0 -Wall -Wextra)
  target_link_libraries(tfnative_write_headers PRIVATE tfnative)
  if(TFNATIVE_HOST_PROTOBUF)  # its folder may have the libstdc++ that it needs
    target_link_libraries(tfnative_write_headers PRIVATE tfnative_protobuf)
  endif()
endif()

add_custom_command(
  OUTPUT "${include_folder}/tfnative/messages.hpp"
  COMMAND "${writer}" "${proto_root}" "${include_folder}" ${proto_names}
  DEPENDS "${writer}" COMMENT "Writing the typed C++ classes" VERBATIM)
# A target in the same build that includes them must depend on this one.
add_custom_target(tfnative_headers ALL DEPENDS "${include_folder}/tfnative/messages.hpp")
