# libtfnative: the shim, the typed table and protobuf, exporting only tfn_*.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/src/*.cc)
if(TFNATIVE_HOST_PROTOBUF)
  list(FILTER sources EXCLUDE REGEX "/schema/(agreement|draft|dynamic_ops|limits|load|proto_file|prune|sharing)\\.cc$")
else()
  list(FILTER sources EXCLUDE REGEX "/schema/load_on_host\\.cc$")
  # This is the one file that protoc provides and libprotobuf has no descriptor of.
  file(READ "${protobuf_source}/third_party/protobuf/src/google/protobuf/compiler/plugin.proto" text)
  string(REGEX REPLACE " *//[^\n]*" "" text "${text}")
  file(CONFIGURE OUTPUT plugin_proto.cc @ONLY CONTENT
       "namespace tfn {\nextern const char* const kPluginProto = R\"proto(@text@)proto\";\n}\n")
  list(APPEND sources "${PROJECT_BINARY_DIR}/plugin_proto.cc")
endif()
if(LINUX AND NOT TFNATIVE_POSIX)
  list(FILTER sources EXCLUDE REGEX "/base/platform_posix\\.cc$")
  set(platform TFN_LINUX_CALLS)
else()
  list(FILTER sources EXCLUDE REGEX "/base/platform_linux\\.cc$")
  set(platform "")
endif()
# A sanitizer must see each block, and a host frees blocks in code of its own. On macOS, a library's
# `new` can become the whole process's.
if(TFNATIVE_HOST_PROTOBUF OR TFNATIVE_SANITIZE OR APPLE)
  list(FILTER sources EXCLUDE REGEX "/base/new_and_delete\\.cc$")
endif()
add_library(tfnative SHARED ${sources})
# Its strings must be compiled in full, whatever another file in its unit has used of them.
set_source_files_properties(native/src/base/new_and_delete.cc PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
if(NOT TFNATIVE_HOST_PROTOBUF)
  set_source_files_properties(
    native/src/schema/dynamic_ops.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-fno-access-control;-Wno-deprecated-declarations")
endif()
add_library(tfnative::tfnative ALIAS tfnative)
target_include_directories(tfnative PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/native/include>"
                           PRIVATE native/src native/private)
target_compile_definitions(tfnative PRIVATE ${platform})
set(direct_calls "$<$<PLATFORM_ID:Linux>:-fno-plt>")
target_compile_options(tfnative PRIVATE -Wall -Wextra ${direct_calls} -fsized-deallocation)
# The mutants and the fuzzer replace single object files of a sanitizer build.
if(TFNATIVE_UNITY AND NOT TFNATIVE_SANITIZE)
  set_target_properties(tfnative PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20)
else()
  target_precompile_headers(
    tfnative PRIVATE <google/protobuf/message.h> <google/protobuf/map.h> <absl/strings/str_cat.h>
    <google/protobuf/repeated_field.h> <absl/container/inlined_vector.h>)
endif()
# A short call passes through several of the shim's files.
include(CheckIPOSupported)
if(NOT TFNATIVE_SANITIZE)
  check_ipo_supported(RESULT can_inline_across_files LANGUAGES CXX)
  set_target_properties(tfnative PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ${can_inline_across_files})
endif()
target_link_libraries(tfnative PRIVATE ${typed_table} tfnative_protobuf Threads::Threads ${CMAKE_DL_LIBS})
if(APPLE)
  # A library that has thread-local variables is never unloaded there.
  target_link_options(tfnative PRIVATE "LINKER:-dead_strip"
                      "LINKER:-exported_symbols_list,${CMAKE_CURRENT_LIST_DIR}/exports.txt")
else()
  target_link_options(tfnative PRIVATE "LINKER:--gc-sections" "LINKER:-z,nodelete"
                      "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map")
  # A symbol that libprotobuf lacks should fail the build, not the first import.
  if(NOT TFNATIVE_SANITIZE)
    target_link_options(tfnative PRIVATE "LINKER:--no-undefined")
  endif()
endif()
if(TFNATIVE_SANITIZE STREQUAL "address")
  # GCC's null checks stop abseil's constant expressions from compiling; ASan catches those faults.
  target_compile_options(tfnative PRIVATE -fsanitize=undefined -fno-sanitize-recover=all
                         -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
  target_link_options(tfnative PRIVATE -fsanitize=undefined)
endif()
