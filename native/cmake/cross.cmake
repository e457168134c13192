# A cross build takes the programs that it must run from a plain build for this machine.

set(native_build "${PROJECT_BINARY_DIR}/native")

# Sets `generator` and `generator_key`. Configuring is enough, as that fills the cache.
function(tfn_use_native_generator)
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env --unset=CC --unset=CXX --unset=CFLAGS --unset=CXXFLAGS
            --unset=LDFLAGS --unset=CMAKE_TOOLCHAIN_FILE
            "${CMAKE_COMMAND}" -S "${PROJECT_SOURCE_DIR}" -B "${native_build}" -G "${CMAKE_GENERATOR}"
            "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}" -DCMAKE_BUILD_TYPE=None
            "-DTFNATIVE_CACHE_DIR=${TFNATIVE_CACHE_DIR}"
            "-DTFNATIVE_PROTOBUF_ARCHIVE=${TFNATIVE_PROTOBUF_ARCHIVE}"
    COMMAND_ERROR_IS_FATAL ANY)
  load_cache("${native_build}" READ_WITH_PREFIX native_ TFNATIVE_GENERATOR)
  cmake_path(GET native_TFNATIVE_GENERATOR FILENAME key)
  set(generator "${native_TFNATIVE_GENERATOR}" PARENT_SCOPE)
  set(generator_key "${key}" PARENT_SCOPE)
endfunction()
