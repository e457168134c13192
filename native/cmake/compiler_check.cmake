# Refuses a compiler now that would otherwise fail after protobuf's long build.
include(CheckCXXSourceCompiles)

check_cxx_source_compiles([[
  #include <charconv>
  #include <filesystem>
  int main() {
    char text[32];
    return std::to_chars(text, text + 32, 0.1).ptr == text || std::filesystem::exists(text);
  }]] TFNATIVE_COMPILER_WORKS)
if(NOT TFNATIVE_COMPILER_WORKS)
  unset(TFNATIVE_COMPILER_WORKS CACHE)
  message(FATAL_ERROR "tfnative cannot be built with ${CMAKE_CXX_COMPILER} (${CMAKE_CXX_COMPILER_ID} "
                      "${CMAKE_CXX_COMPILER_VERSION}): its C++17 library lacks std::to_chars for "
                      "floats, or std::filesystem. Set CC and CXX to GCC 11 or later, or to a Clang "
                      "with libstdc++ 11 or later.")
endif()
