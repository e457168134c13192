// A std::string passes between a field and the program as itself, so references to it stay valid.
#include "messages/repeated.h"
#include "objects/lives.h"
#include "ownership/edit.h"
#include "ownership/handle.h"
#include "schema/dynamic_ops.h"
#include "values/elements.h"
#include "values/value.h"

namespace tfn {
namespace {

void RequireStrings(const Field& field) {
  if (field.value_type != Descriptor::CPPTYPE_STRING || field.is_cord || field.map != nullptr)
    Fail(TFN_BAD_TYPE, field.label, " does not hold std::strings");
}

void RequireSingularString(const Field& field) {
  RequireStrings(field);
  field.Require(TFN_SINGULAR);
  if (field.is_extension) Fail(TFN_BAD_TYPE, field.label, " is an extension");
#ifdef TFN_HOST_PROTOBUF
  Fail(TFN_ABI_MISMATCH, field.label,
       ": a build on a host's libprotobuf cannot release or adopt the std::string itself: "
       "std::move its text");
#endif
}

// The last step that can fail before a field takes the string.
void PrepareToAdopt(Node& node, const Field& field, std::string& text) {
  const tfn_value value{TFN_BYTES, 0, 0, text.data(), text.size()};
  CheckedValue(field, &value);
  if (node.arena() != nullptr) node.arena()->Own(&text);
  node.tree().lends_text = true;
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_object_release_text(tfn_facade* facade, int32_t field) {
  return Locked([&] {
    Node& node = Writable(Behind(facade).Raised(), 0);
    const Field& found = node.type->field(field);
    RequireSingularString(found);
    Edit("release_%()", &found).Resizes(node, found);
    return AddressOf(ReleaseString(*node.message, found));
  });
}

tfn_result tfn_object_adopt_text(tfn_facade* facade, int32_t field, void* string) {
  return Locked([&] {
    std::string& text = Required(static_cast<std::string*>(string), "string");
    Node& node = Writable(Behind(facade).Raised(), text.size());
    const Field& found = node.type->field(field);
    RequireSingularString(found);
    Edit edit("set_allocated_%()", &found);
    edit.Selects(node, found).Resizes(node, found);
    PrepareToAdopt(node, found, text);
    edit.Commit();
    AdoptString(*node.message, found, &text);
    return TFN_OK;
  });
}

tfn_result tfn_field_release(tfn_field* field, int64_t start, int64_t count, void* released) {
  return Locked([&] {
    const Elements elements(Behind(field).facade().Raised(), field->number, TFN_END);
    const auto& [node, found, size] = elements;
    RequireStrings(found);
    if (node.arena() != nullptr) return 0;
    elements.RequireRange(start, count);
    Edit("mutable_%()->ExtractSubrange()", &found).Resizes(node, found);
    PointersOf<std::string>(*node.message, found)
        .UnsafeArenaExtractSubrange(static_cast<int>(start), static_cast<int>(count),
                                    &Required(static_cast<std::string**>(released), "released"));
    return 1;
  });
}

tfn_result tfn_field_adopt(tfn_field* field, void* string) {
  return Locked([&] {
    std::string& text = Required(static_cast<std::string*>(string), "string");
    const Elements elements(Behind(field).facade().Raised(), field->number, TFN_END);
    const auto& [node, found, size] = elements;
    RequireStrings(found);
    Edit("mutable_%()->AddAllocated()", &found).Resizes(node, found);
    elements.Reserve(elements.GrownSize(1));
    auto& strings = PointersOf<std::string>(*node.message, found);
    PrepareToAdopt(node, found, text);
    node.tree().Grow(text.size());
    strings.UnsafeArenaAddAllocated(&text);
    return TFN_OK;
  });
}
