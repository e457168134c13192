# abseil, utf8_range and libprotobuf as one static library.
cmake_minimum_required(VERSION 3.21)
project(tfnative_runtime C CXX)

set(protobuf_SOURCE_DIR "${SOURCE}/third_party/protobuf")
include("${protobuf_SOURCE_DIR}/src/file_lists.cmake")

# The archive has no CMake files for abseil; gRPC's list names the sources that protobuf needs.
file(READ "${SOURCE}/protoc_lib_deps.py" listing)
string(REGEX MATCHALL "third_party/abseil-cpp/absl/[a-z0-9_/]+\\.cc" abseil_sources "${listing}")
list(FILTER abseil_sources EXCLUDE REGEX "_win\\.cc$")
list(TRANSFORM abseil_sources PREPEND "${SOURCE}/")

add_library(runtime STATIC ${libprotobuf_srcs} ${abseil_sources}
            "${protobuf_SOURCE_DIR}/third_party/utf8_range/utf8_range.c")
target_include_directories(runtime SYSTEM PRIVATE ${INCLUDES})

# abseil compiles its CRC32C instructions only with these flags. It does not test the CPU for
# them, so callers of absl/crc must.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties("${SOURCE}/third_party/abseil-cpp/absl/crc/internal/crc_x86_arm_combined.cc"
                              PROPERTIES COMPILE_OPTIONS "-msse4.2;-mpclmul")
endif()
install(TARGETS runtime DESTINATION .)
