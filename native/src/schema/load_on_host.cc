// In place of load.cc and what it uses: loading relies on the private parts of the bundled
// libprotobuf.
#include "schema/dynamic_ops.h"
#include "schema/unit.h"
#include "schemas.h"

namespace tfn {

Unit* UnitOf(const proto::FileDescriptor&) { return nullptr; }
// Only a loaded type has extensions as fields.
void ForEachExtension(const Type&, const proto::Message&, absl::FunctionRef<void(const Field&)>) {}
void PrepareExtension(proto::Message&, const Field&) {}

void SwapMaps(proto::Message& first, const Field& ours, proto::Message& second, const Field&) {
  ours.map->mark_changed(first);
  ours.map->mark_changed(second);
  ours.reflection->SwapFields(&first, &second, {ours.descriptor});
}

size_t OffsetOfCase(const Field&) { return 0; }

void EmptyString(proto::Message& message, const Field& field) {
  if (!field.descriptor->has_presence() && field.reflection->HasField(message, field.descriptor))
    field.reflection->SetString(&message, field.descriptor, std::string());
}

// Their callers refuse first.
std::string* ReleaseString(proto::Message&, const Field&) { return nullptr; }
void AdoptString(proto::Message&, const Field&, std::string*) {}

}  // namespace tfn

namespace {

tfn_result RefuseSchemas() {
  return tfn::Guarded([]() -> tfn_result {
    tfn::Fail(TFN_ABI_MISMATCH,
              "a build on a host's libprotobuf cannot load schemas: compile the .proto file with "
              "the host's classes, and name its folder in TFNATIVE_HOST_PROTO_ROOT");
  });
}

}  // namespace

tfn_result tfn_schema_load(const void*, size_t) { return RefuseSchemas(); }
tfn_result tfn_private_schema_imports(const tfn_private_schema_source*, tfn_private_kept*) {
  return RefuseSchemas();
}
tfn_result tfn_private_schema_provides(const char*) { return RefuseSchemas(); }
tfn_result tfn_private_schema_load(const tfn_private_schema_source*, size_t, int32_t,
                                   tfn_private_kept*) {
  return RefuseSchemas();
}
