# Cross-compiles for macOS with the `zig` that is on the PATH.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER zig cc -target aarch64-macos.13.3)
set(CMAKE_CXX_COMPILER zig c++ -target aarch64-macos.13.3)
foreach(language C CXX)
  set(CMAKE_${language}_ARCHIVE_CREATE "zig ar qcs <TARGET> <OBJECTS>")
  set(CMAKE_${language}_ARCHIVE_FINISH "")
  set(CMAKE_${language}_FLAGS_INIT -g0)
endforeach()
# zig makes no bundles, and `dlopen` takes a library as well.
set(CMAKE_MODULE_LINKER_FLAGS_INIT -shared)
# CMake insists on this tool, which only an installation runs.
set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "")
