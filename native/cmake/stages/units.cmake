# Most of a file's compile time goes to protobuf's and abseil's headers. So the stages compile many
# files as one unit, which reads those headers once.

# Writes the unit <name> from the given sources, and appends its path to `units`. Each source gets
# its own spelling of the names in `clashing`, which several files define for themselves.
function(tfn_add_unit name)
  set(text "")
  foreach(source IN LISTS ARGN)
    set(renamed ${clashing})
    if(source MATCHES "^(.*)\\.pb\\.cc$")
      # protoc defines these in every file. A field may have such a name, so the header comes first.
      set(renamed schemas file_message_globals file_reflection_data _static_init2_)
      string(APPEND text "#include \"${CMAKE_MATCH_1}.pb.h\"\n")
    endif()
    list(FIND ARGN "${source}" index)
    list(TRANSFORM renamed REPLACE ".+" "#define \\0 \\0_${index}\n" OUTPUT_VARIABLE before)
    list(TRANSFORM renamed REPLACE ".+" "#undef \\0\n" OUTPUT_VARIABLE after)
    string(APPEND text ${before} "#include \"${source}\"\n" ${after})
  endforeach()
  file(CONFIGURE OUTPUT "${name}.cc" CONTENT "@text@" @ONLY)
  set(units ${units} "${CMAKE_CURRENT_BINARY_DIR}/${name}.cc" PARENT_SCOPE)
endfunction()

# Moves files from `sources` to a new unit: those whose paths end in one of the patterns and `.cc`.
function(tfn_take_unit name)
  set(taken "")
  foreach(pattern IN LISTS ARGN)
    set(found ${sources})
    list(FILTER found INCLUDE REGEX "/(${pattern})\\.cc$")
    if(NOT found)
      message(FATAL_ERROR "No source matches ${pattern}, for the unit ${name}.")
    endif()
    list(APPEND taken ${found})
    list(REMOVE_ITEM sources ${found})
  endforeach()
  tfn_add_unit(${name} ${taken})
  set(sources ${sources} PARENT_SCOPE)
  set(units ${units} PARENT_SCOPE)
endfunction()
