# Writes the typed table: what the shim needs from generated classes and reflection cannot give.
# Usage: cmake -DINDEX=index.cc "-DPARTS=1.cc;2.cc" -DROOT=folder "-DNAMES=a.proto;b.proto" -P this
# The fields are slow to compile, so the PARTS share them. The INDEX lists the classes and enums.
# It follows imports. Only names are read; the templates in typed_table.h deduce the types.
cmake_minimum_required(VERSION 3.26)

# libprotobuf compiles these itself, and a host may not ship their .proto files.
set(well_known_any Any)
set(well_known_duration Duration)
set(well_known_empty Empty)
set(well_known_timestamp Timestamp)
set(well_known_wrappers DoubleValue FloatValue Int64Value UInt64Value Int32Value UInt32Value
    BoolValue StringValue BytesValue)

set(keywords auto class const default delete export inline namespace new operator private public
    register signed static template this union virtual)

function(read_proto name result)
  if(name MATCHES "^google/protobuf/(.*)\\.proto$")
    list(TRANSFORM well_known_${CMAKE_MATCH_1} REPLACE "(.+)" "message \\1 {}" OUTPUT_VARIABLE text)
    set(text "package google.protobuf; ${text}")
  else()
    file(READ "${ROOT}/${name}" text)
    # Drops comments and keeps strings, either of which may hold the other's marks.
    string(REGEX REPLACE "(\"[^\"\n]*\")|//[^\n]*|/\\*[^*]*\\*+([^/*][^*]*\\*+)*/|( )" "\\1 " text "${text}")
  endif()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Adds to `messages` and `enums`, and sets cpp_, fields_ and include_<full name>.
macro(scan_definitions)
  string(REGEX REPLACE "\"[^\"]*\"" "" text "${text}")
  string(REGEX REPLACE "\\[[^]]*\\]" "" text "${text}")
  string(REGEX MATCHALL "[^;{}]*[{}]|[^;{}]+" statements "${text}")
  set(scope "")
  set(outer_scopes "")
  foreach(statement IN LISTS statements)
    string(REGEX REPLACE "[ \t\r\n]+" " " statement " ${statement}")
    if(statement MATCHES "}$")
      list(POP_BACK outer_scopes scope)
    elseif(statement MATCHES "{$")
      list(APPEND outer_scopes "${scope}")
      if(statement MATCHES "^ (message|enum) ([A-Za-z0-9_]+)")
        set(cpp_${scope}.${CMAKE_MATCH_2} "${prefix_${scope}}${CMAKE_MATCH_2}")
        string(APPEND scope ".${CMAKE_MATCH_2}")
        set(prefix_${scope} "${cpp_${scope}}_")
        set(include_${scope} "${include}")
        list(APPEND ${CMAKE_MATCH_1}s "${scope}")
      endif()
    elseif(statement MATCHES "^ package ([A-Za-z0-9_.]+)")
      set(scope "${CMAKE_MATCH_1}")
      string(REPLACE "." "::" prefix_${scope} ".${scope}.")
    elseif(statement MATCHES "^ (map ?<.*> ?|repeated [^ ]+ )([A-Za-z0-9_]+) ?= ?([0-9]+)")
      string(TOLOWER "${CMAKE_MATCH_2}" accessor)
      string(APPEND fields_${scope} "TFN_TYPED_FIELD(${cpp_${scope}}, ${accessor}, ${CMAKE_MATCH_3}), ")
    elseif(statement MATCHES "^ (u?int32|u?int64|bool|string) ([a-z0-9_]+) ?= ?([0-9]+)")
      set(row "(${cpp_${scope}}, ${CMAKE_MATCH_2}, ${CMAKE_MATCH_3}) ")
      if(CMAKE_MATCH_2 IN_LIST keywords)  # their accessors are renamed, and reflection will do
      elseif(CMAKE_MATCH_1 STREQUAL "string")
        string(APPEND fields_${scope} "TFN_TYPED_TEXT${row}")
      else()
        string(APPEND fields_${scope} "TFN_TYPED_INTEGER${row}")
      endif()
    endif()
  endforeach()
endmacro()

while(NAMES)
  list(POP_FRONT NAMES name)
  if(name IN_LIST scanned)
    continue()
  endif()
  list(APPEND scanned "${name}")
  string(REGEX REPLACE "(.*)\\.proto$" "#include \"\\1.pb.h\"\n" include "${name}")
  string(APPEND all_includes "${include}")
  read_proto("${name}" text)
  string(REGEX MATCHALL "import +(public +)?\"[^\"]+" imports "${text}")
  list(TRANSFORM imports REPLACE ".*\"" "")
  list(APPEND NAMES ${imports})
  scan_definitions()
endwhile()

list(SORT messages)
list(SORT enums)
list(LENGTH messages message_count)
list(LENGTH enums enum_count)
list(LENGTH PARTS part_count)
set(index 0)
foreach(name IN LISTS messages)
  math(EXPR part "${index} * ${part_count} / ${message_count}")
  list(GET PARTS ${part} part)
  list(APPEND includes_${part} "${include_${name}}")
  string(APPEND rows_${part} "extern constexpr TypedField kFields${index}[] = {${fields_${name}}{}};\n")
  string(APPEND declarations "extern const TypedField kFields${index}[];\n")
  string(APPEND class_rows "TypedClassFor<${cpp_${name}}>(\"${name}\", kFields${index}),\n")
  math(EXPR index "${index} + 1")
endforeach()
foreach(name IN LISTS enums)
  string(APPEND enum_rows "{\"${name}\", &${cpp_${name}}_descriptor},\n")
endforeach()

set(head "#include \"schema/typed_table.h\"\n")
foreach(part IN LISTS PARTS)
  list(REMOVE_DUPLICATES includes_${part})
  list(JOIN includes_${part} "" includes)
  file(WRITE "${part}" "${head}${includes}namespace tfn {\n${rows_${part}}}\n")
endforeach()
file(WRITE "${INDEX}" "${head}${all_includes}namespace tfn {\n${declarations}\
constexpr TypedClass kClasses[] = {\n${class_rows}};
constexpr TypedEnum kEnums[] = {\n${enum_rows}{}};
absl::Span<const TypedClass> TypedClasses() { return kClasses; }
absl::Span<const TypedEnum> TypedEnums() { return {kEnums, ${enum_count}}; }
}  // namespace tfn
")
