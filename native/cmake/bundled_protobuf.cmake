# Defines `tfnative_protobuf` and sets `typed_table`, from a private, static libprotobuf and our own
# generated classes.
include("${CMAKE_CURRENT_LIST_DIR}/cache.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/protobuf_source.cmake")

set(includes "${protobuf_source}/third_party/protobuf/src"
             "${protobuf_source}/third_party/protobuf/third_party/utf8_range"
             "${protobuf_source}/third_party/abseil-cpp")
set(common_flags "${CMAKE_CXX_FLAGS} -DNDEBUG -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections")
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # Only a block that is freed with its size can be cached, and GCC always gives that.
  string(APPEND common_flags " -fsized-deallocation")
endif()
set(plain_flags "${common_flags} -O2")
set(flags "${plain_flags}")
if(TFNATIVE_SANITIZE)
  # Sanitizers change the layout of abseil's and protobuf's classes, so all code shares the flags.
  list(JOIN sanitizer_flags " " joined)
  set(flags "${common_flags} ${joined}")
endif()

set(shared INCLUDES ${includes} DEFINE "SOURCE=${protobuf_source}")
set(driver "${PROJECT_SOURCE_DIR}/native/codegen/generate_classes.cc")
tfn_cached_stage(runtime plain_runtime TITLE "libprotobuf (stage 1 of 5)" FLAGS "${plain_flags}"
                 KEY "${protobuf_key}" ${shared})
tfn_cached_stage(runtime runtime TITLE "libprotobuf with the sanitizer" FLAGS "${flags}"
                 KEY "${protobuf_key}" ${shared})
if(CMAKE_CROSSCOMPILING)
  include("${CMAKE_CURRENT_LIST_DIR}/cross.cmake")
  tfn_use_native_generator()
else()
  tfn_cached_stage(generator generator TITLE "the class generator (stage 2 of 5)"
                   FLAGS "${plain_flags}" KEY "${plain_runtime_key}" INPUTS "${driver}" ${shared}
                   "DRIVER=${driver}" "RUNTIME=${plain_runtime}/libruntime.a")
  set(TFNATIVE_GENERATOR "${generator}" CACHE INTERNAL "For a cross build to read")
endif()
tfn_cached_stage(classes classes TITLE "the message classes (stage 3 of 5)" FLAGS "${flags}"
                 KEY "${generator_key} ${proto_names}" INPUTS ${proto_files} ${shared}
                 "PROTOS=${proto_root}" "GENERATOR=${generator}/generate_classes")
set(table_headers "${PROJECT_SOURCE_DIR}/native/src/schema")
tfn_cached_stage(table table TITLE "the table of fields (stage 4 of 5)" FLAGS "${flags}"
                 KEY "${classes_key}" INCLUDES ${includes} "${classes}/include"
                 INPUTS "${table_headers}/typed_table.h"
                 "${CMAKE_CURRENT_LIST_DIR}/typed_table.cmake"
                 "${PROJECT_SOURCE_DIR}/native/codegen/generate_table.cmake"
                 DEFINE "PROTOS=${proto_root}" "HEADERS=${table_headers}")
set(typed_table "${table}/libtable.a")
message(STATUS "tfnative: compiling the library (stage 5 of 5)")

add_library(tfnative_protobuf INTERFACE)
target_include_directories(tfnative_protobuf SYSTEM INTERFACE ${includes} "${classes}/include")
target_compile_definitions(tfnative_protobuf INTERFACE NDEBUG)
target_link_libraries(tfnative_protobuf INTERFACE "${classes}/libclasses.a" "${runtime}/libruntime.a")
