# Sets <result> to the generated sources of the typed table, for the named .proto files under <root>.
function(tfn_typed_table_sources result root)
  set(generator "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../codegen/generate_table.cmake")
  set(parts typed_fields_1.cc typed_fields_2.cc typed_fields_3.cc)
  file(GLOB_RECURSE protos "${root}/*.proto")
  add_custom_command(
    OUTPUT ${parts} typed_index.cc
    COMMAND "${CMAKE_COMMAND}" -DINDEX=typed_index.cc "-DPARTS=${parts}" "-DROOT=${root}"
            "-DNAMES=${ARGN}" -P "${generator}"
    DEPENDS "${generator}" ${protos} VERBATIM)
  set(${result} ${parts} typed_index.cc PARENT_SCOPE)
endfunction()
