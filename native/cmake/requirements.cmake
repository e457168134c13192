# Refuses at once a system that would otherwise fail, or give wrong values, after protobuf's build.

# This runs before project(), whose search for a compiler would fail first on some systems.
function(tfn_require_system)
  set(system "${CMAKE_SYSTEM_NAME}")
  if(NOT system)
    set(system "${CMAKE_HOST_SYSTEM_NAME}")
  endif()
  set(refusal "tfnative runs only on Linux and macOS, and this system is ${system}.")
  if(system MATCHES "Windows|CYGWIN|MSYS")
    message(FATAL_ERROR "${refusal} Use WSL.")
  elseif(NOT system MATCHES "^(Linux|Darwin)$")
    message(FATAL_ERROR "${refusal}")
  endif()
endfunction()

function(tfn_require_to_compile name source reason)
  include(CheckCXXSourceCompiles)
  check_cxx_source_compiles("${source}" TFNATIVE_HAS_${name})
  if(NOT TFNATIVE_HAS_${name})
    unset(TFNATIVE_HAS_${name} CACHE)
    message(FATAL_ERROR "tfnative cannot be built with ${CMAKE_CXX_COMPILER} "
                        "(${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}): ${reason}")
  endif()
endfunction()

function(tfn_require_compiler)
  tfn_require_to_compile(PROCESSOR [[
    static_assert(__SIZEOF_POINTER__ == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    int main() {}]] "its target is not a 64-bit, little-endian processor.")
  if(NOT APPLE)
    tfn_require_to_compile(GLIBC [[
      #include <gnu/libc-version.h>
      int main() { return gnu_get_libc_version() == nullptr; }]]
      "its C library is not glibc. Alpine's musl is not supported; use a system such as Debian.")
  endif()
  tfn_require_to_compile(CXX17 [[
    #include <charconv>
    #include <filesystem>
    int main() {
      char text[32];
      return std::to_chars(text, text + 32, 0.1).ptr == text || std::filesystem::exists(text);
    }]] "its C++17 library lacks std::to_chars for floats, or std::filesystem. Set CC and CXX to \
GCC 11 or later, or to a Clang with libstdc++ 11 or later. On macOS, MACOSX_DEPLOYMENT_TARGET must be \
13.3 or later.")
endfunction()

function(tfn_require_cpython)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import sys; print(sys.implementation.name)"
    OUTPUT_VARIABLE name OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  if(NOT name STREQUAL "cpython")
    message(FATAL_ERROR "tfnative needs CPython, and ${Python_EXECUTABLE} is ${name}.")
  endif()
endfunction()
