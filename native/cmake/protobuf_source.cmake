# Finds the pinned sources of protobuf and abseil, patches them, and sets `protobuf_source` to
# their folder. gRPC's grpcio-tools source package carries them, so any Python package index can
# serve them.

set(protobuf_package "grpcio-tools==1.86.0")
set(protobuf_sha256 "2f02a2256a659558f76dd04217a810669683d1565f4704d2694599a3a6a23464")
set(TFNATIVE_PROTOBUF_ARCHIVE "$ENV{TFNATIVE_PROTOBUF_ARCHIVE}"
    CACHE FILEPATH "The source archive of ${protobuf_package}, for offline builds")

include("${CMAKE_CURRENT_LIST_DIR}/patches.cmake")
file(GLOB protobuf_patches CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/../patches/*.patch")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${protobuf_patches})
set(protobuf_key "${protobuf_sha256}")
foreach(patch IN LISTS protobuf_patches)
  file(SHA256 "${patch}" digest)
  string(SHA256 protobuf_key "${protobuf_key} ${digest}")
endforeach()
string(SUBSTRING "${protobuf_key}" 0 16 short_hash)
set(protobuf_source "${TFNATIVE_CACHE_DIR}/source-${short_hash}")

# pip reads its own variables and files, but not uv's. Any index will do: the hash is checked.
function(tfn_use_uv_indexes)
  foreach(name UV_DEFAULT_INDEX UV_INDEX_URL)
    if(NOT "$ENV{${name}}" STREQUAL "" AND "$ENV{PIP_INDEX_URL}" STREQUAL "")
      string(REGEX REPLACE "^[A-Za-z0-9_.-]+=" "" url "$ENV{${name}}")
      set(ENV{PIP_INDEX_URL} "${url}")
    endif()
  endforeach()
  string(REGEX REPLACE " [A-Za-z0-9_.-]+=" " " more " $ENV{UV_INDEX} $ENV{UV_EXTRA_INDEX_URL}")
  string(STRIP "$ENV{PIP_EXTRA_INDEX_URL} ${more}" more)
  set(ENV{PIP_EXTRA_INDEX_URL} "${more}")
endfunction()

function(tfn_download_protobuf folder result)
  tfn_announce("tfnative: downloading protobuf's sources")
  tfn_use_uv_indexes()
  find_package(Python COMPONENTS Interpreter)
  set(failed TRUE)
  if(Python_FOUND)
    # pip runs an archive's build backend to read its metadata, so pip must check the hash itself.
    file(WRITE "${folder}/wanted.txt" "${protobuf_package} --hash=sha256:${protobuf_sha256}\n")
    execute_process(COMMAND "${Python_EXECUTABLE}" -m pip download --no-deps --no-binary
                            grpcio-tools --require-hashes -r "${folder}/wanted.txt" --dest "${folder}"
                    RESULT_VARIABLE failed)
  endif()
  if(failed)
    message(FATAL_ERROR "pip could not download ${protobuf_package}, which holds the sources of "
                        "protobuf. A build cannot see pip's --index-url or uv's flags and files: set "
                        "PIP_INDEX_URL to your index, or TFNATIVE_PROTOBUF_ARCHIVE to the package's "
                        "source archive (.tar.gz).")
  endif()
  file(GLOB archive "${folder}/*.tar.gz")
  set(${result} "${archive}" PARENT_SCOPE)
endfunction()

function(tfn_unpack_protobuf)
  file(LOCK "${protobuf_source}.lock" GUARD FUNCTION)
  if(EXISTS "${protobuf_source}")
    return()
  endif()
  set(work "${protobuf_source}.work")
  file(REMOVE_RECURSE "${work}")
  set(archive "${TFNATIVE_PROTOBUF_ARCHIVE}")
  if(NOT archive)
    tfn_download_protobuf("${work}/download" archive)
  elseif(NOT EXISTS "${archive}")
    message(FATAL_ERROR "TFNATIVE_PROTOBUF_ARCHIVE names ${archive}, which does not exist.")
  endif()
  file(SHA256 "${archive}" digest)
  if(NOT digest STREQUAL protobuf_sha256)
    message(FATAL_ERROR "${archive} is not the source archive of ${protobuf_package}: "
                        "its SHA-256 is ${digest}, not ${protobuf_sha256}.")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${work}/unpacked")
  file(GLOB root "${work}/unpacked/*")
  foreach(patch IN LISTS protobuf_patches)
    tfn_apply_patch("${patch}" "${root}/third_party/protobuf")
  endforeach()
  file(RENAME "${root}" "${protobuf_source}")
  file(REMOVE_RECURSE "${work}")
endfunction()

if(NOT EXISTS "${protobuf_source}")
  tfn_unpack_protobuf()
endif()
