// In place of load.cc: loading relies on the private parts of the bundled libprotobuf.
#include "schema/schema.h"
#include "schemas.h"

namespace {

tfn_result RefuseSchemas() {
  return tfn::Guarded([]() -> tfn_result {
    tfn::Fail(TFN_ABI_MISMATCH,
              "a build on a host's libprotobuf cannot load schemas: compile the .proto file with "
              "the host's classes, and name its folder in TFNATIVE_HOST_PROTO_ROOT");
  });
}

}  // namespace

tfn_result tfn_private_schema_imports(const tfn_private_schema_source*, const char**) {
  return RefuseSchemas();
}
tfn_result tfn_private_schema_provides(const char*) { return RefuseSchemas(); }
tfn_result tfn_private_schema_load(const tfn_private_schema_source*, size_t) {
  return RefuseSchemas();
}
