# Builds slow, rarely changing parts once, in the user's cache folder.

if(DEFINED ENV{TFNATIVE_CACHE_DIR})
  set(default_cache "$ENV{TFNATIVE_CACHE_DIR}")
elseif(DEFINED ENV{XDG_CACHE_HOME})
  set(default_cache "$ENV{XDG_CACHE_HOME}/tfnative")
elseif(DEFINED ENV{HOME})
  set(default_cache "$ENV{HOME}/.cache/tfnative")
else()
  set(default_cache "${PROJECT_BINARY_DIR}/cache")
endif()
set(TFNATIVE_CACHE_DIR "${default_cache}" CACHE PATH "Where libprotobuf is built once and kept")

# pip hides a build's output, so a long wait is also announced on the terminal, if there is one.
function(tfn_announce text)
  message(STATUS "${text}")
  if(SKBUILD AND NOT "$ENV{PIP_VERBOSE}")
    execute_process(COMMAND sh -c "printf '\\n%s\\n' \"$1\" > /dev/tty" sh "${text}" ERROR_QUIET)
  endif()
endfunction()

# Builds stages/<stage> unless the cache has it, and sets <result> to the folder of its products.
# The cache key covers the compiler, its target,
# FLAGS, KEY, the stage's CMake files and the contents of INPUTS.
function(tfn_cached_stage stage result)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "TITLE;FLAGS;KEY" "INPUTS;DEFINE;INCLUDES")
  set(stages "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/stages")
  set(project "${stages}/${stage}")
  set(key "${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
  set(target "")
  if(CMAKE_TOOLCHAIN_FILE)
    list(APPEND target "-DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE}")
  else()
    list(APPEND target "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}")
  endif()
  if(APPLE)
    foreach(name CMAKE_OSX_ARCHITECTURES CMAKE_OSX_DEPLOYMENT_TARGET CMAKE_OSX_SYSROOT)
      list(APPEND target "-D${name}=${${name}}")
      string(APPEND key " ${${name}}")
    endforeach()
  endif()
  string(APPEND key " ${arg_FLAGS} ${arg_KEY}")
  # A stopped or failed build resumes in this folder.
  string(MD5 work "${key} ${project} ${CMAKE_GENERATOR}")
  set(work "${TFNATIVE_CACHE_DIR}/${stage}-work-${work}")
  foreach(input "${project}/CMakeLists.txt" "${stages}/units.cmake" ${arg_INPUTS})
    file(SHA256 "${input}" digest)
    string(APPEND key " ${digest}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${input}")
  endforeach()
  string(SHA256 key "${key}")
  string(SUBSTRING "${key}" 0 16 key)
  set(products "${TFNATIVE_CACHE_DIR}/${stage}-${key}")
  set(${result} "${products}" PARENT_SCOPE)
  set(${result}_key "${key}" PARENT_SCOPE)
  # A build folder outlives a deleted cache, and must then fill it again.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${products}")
  if(EXISTS "${products}")
    return()
  endif()
  file(LOCK "${products}.lock" GUARD FUNCTION)
  if(EXISTS "${products}")
    return()
  endif()

  tfn_announce("tfnative: compiling ${arg_TITLE}, once, into ${TFNATIVE_CACHE_DIR}")
  list(TRANSFORM arg_DEFINE PREPEND "-D")
  cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
  if(DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
    set(jobs "$ENV{CMAKE_BUILD_PARALLEL_LEVEL}")
  endif()
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -S "${project}" -B "${work}" -G "${CMAKE_GENERATOR}"
            --no-warn-unused-cli "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
            ${target} "-DCMAKE_C_FLAGS=${arg_FLAGS}" "-DCMAKE_CXX_FLAGS=${arg_FLAGS} -w"
            -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_STANDARD=17 "-DCMAKE_INSTALL_PREFIX=${work}/products"
            "-DINCLUDES=${arg_INCLUDES}" ${arg_DEFINE}
    COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND "${CMAKE_COMMAND}" --build "${work}" --parallel ${jobs} --target install
                  COMMAND_ERROR_IS_FATAL ANY)
  # The rename is what marks the stage as done, so an interrupted build leaves nothing half made.
  file(RENAME "${work}/products" "${products}")
  file(REMOVE_RECURSE "${work}")
endfunction()
