# Stands for what a host has already: TensorFlow's messages from its own protoc, in one shared
# library. As in TensorFlow itself, tensor_content is a std::string here.
cmake_minimum_required(VERSION 3.26)
project(host_classes CXX)
find_package(protobuf CONFIG REQUIRED)

set(schema "${PROJECT_SOURCE_DIR}/../../../native/protos")
file(GLOB_RECURSE names RELATIVE "${schema}" "${schema}/*.proto")
foreach(name IN LISTS names)
  file(READ "${schema}/${name}" text)
  string(REPLACE " [ctype = CORD]" "" text "${text}")
  file(CONFIGURE OUTPUT "protos/${name}" CONTENT "${text}" @ONLY)
endforeach()

list(TRANSFORM names REPLACE "(.*)\\.proto$" "${PROJECT_BINARY_DIR}/include/\\1.pb.cc"
     OUTPUT_VARIABLE sources)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include")
add_custom_command(OUTPUT ${sources} COMMAND protobuf::protoc -Iprotos --cpp_out=include ${names})

add_library(host_classes SHARED ${sources})
target_include_directories(host_classes PRIVATE "${PROJECT_BINARY_DIR}/include"
                           INTERFACE "$<INSTALL_INTERFACE:include>")
target_compile_definitions(host_classes PUBLIC NDEBUG)
target_compile_options(host_classes PRIVATE -w)
target_precompile_headers(
  host_classes PRIVATE <google/protobuf/generated_message_tctable_impl.h>
  <google/protobuf/message.h> <google/protobuf/map_field.h> <google/protobuf/wire_format.h>)
target_link_libraries(host_classes PUBLIC protobuf::libprotobuf)
set_target_properties(host_classes PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS host_classes EXPORT host_classes DESTINATION lib)
install(EXPORT host_classes FILE host_classes-config.cmake DESTINATION lib/cmake/host_classes)
install(DIRECTORY "${PROJECT_BINARY_DIR}/include" DESTINATION . FILES_MATCHING PATTERN "*.pb.h")
