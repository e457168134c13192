# abseil, utf8_range and libprotobuf as one static library.
cmake_minimum_required(VERSION 3.21)
project(tfnative_runtime C CXX)
include(../units.cmake)

set(protobuf_SOURCE_DIR "${SOURCE}/third_party/protobuf")
include("${protobuf_SOURCE_DIR}/src/file_lists.cmake")

# The archive has no CMake files for abseil; gRPC's list names the sources that protobuf needs.
file(READ "${SOURCE}/protoc_lib_deps.py" listing)
string(REGEX MATCHALL "third_party/abseil-cpp/absl/[a-z0-9_/]+\\.cc" abseil_sources "${listing}")
list(FILTER abseil_sources EXCLUDE REGEX "_win\\.cc$")
list(TRANSFORM abseil_sources PREPEND "${SOURCE}/")

set(sources ${libprotobuf_srcs})
# Neither the library nor the generator calls these, and a link fails if one starts to.
list(FILTER sources EXCLUDE REGEX "/(json/(internal/)?[a-z_]+|util/[a-z_]+|service|gzip_stream|io_win32)\\.cc$")
set(clashing IsMapFieldInApi)
tfn_take_unit(descriptors descriptor descriptor_database feature_resolver symbol_checker)
tfn_take_unit(messages "[a-z_]+\\.pb")
tfn_take_unit(text importer parser text_format printer tokenizer strtod)
tfn_take_unit(reflection any dynamic_message extension_set_heavy internal_feature_helper map_field
              "generated_message_(bases|reflection|tctable_full|tctable_gen)" message
              reflection_mode unknown_field_set wire_format)
tfn_add_unit(wire ${sources})

set(sources ${abseil_sources})
list(FILTER sources EXCLUDE REGEX "/(barrier|blocking_counter|notification|vlog_config)\\.cc$")
set(clashing kAsciiToInt kDigits kMaxCodePoint unix_epoch)
tfn_take_unit(abseil_strings "absl/strings/.*")
# abseil compiles its CRC32C instructions only with these flags. It does not test the CPU for
# them, so callers of absl/crc must.
tfn_take_unit(abseil_crc crc_x86_arm_combined)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties("${CMAKE_BINARY_DIR}/abseil_crc.cc" PROPERTIES COMPILE_OPTIONS "-msse4.2;-mpclmul")
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")  # Apple's compilers have them by default
  # abseil also looks for a macro that only Clang defines.
  set_source_files_properties("${CMAKE_BINARY_DIR}/abseil_crc.cc" PROPERTIES
                              COMPILE_OPTIONS "-march=armv8-a+crc+crypto;-D__LITTLE_ENDIAN__=1")
endif()
if(APPLE)
  # This file would ask CoreFoundation for the time zone, which is unsafe after a fork. Only
  # abseil's logging wants the zone, and /etc/localtime gives it too.
  list(FILTER sources EXCLUDE REGEX "/time_zone_lookup\\.cc$")
  file(CONFIGURE OUTPUT time_zone.cc CONTENT [[
#include "absl/time/internal/cctz/src/time_zone_impl.h"
#undef __APPLE__
#include "absl/time/internal/cctz/src/time_zone_lookup.cc"
]])
  list(APPEND units "${CMAKE_BINARY_DIR}/time_zone.cc")
endif()
tfn_add_unit(abseil_rest ${sources})

add_library(runtime STATIC ${units} "${protobuf_SOURCE_DIR}/third_party/utf8_range/utf8_range.c")
target_include_directories(runtime SYSTEM PRIVATE ${INCLUDES})
install(TARGETS runtime DESTINATION .)
