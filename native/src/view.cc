#include "view.h"

#include "handle.h"
#include "payload.h"
#include "value.h"

namespace tfn {
namespace {

// Writing to a varint could change its size on the wire while another thread serializes it.
bool IsFixedWidth(const Field& field) {
  switch (field.value->type()) {
    case Descriptor::TYPE_FLOAT:
    case Descriptor::TYPE_DOUBLE:
    case Descriptor::TYPE_FIXED32:
    case Descriptor::TYPE_FIXED64:
    case Descriptor::TYPE_SFIXED32:
    case Descriptor::TYPE_SFIXED64:
      return true;
    default:
      return false;
  }
}

Ref<View> ViewNumbers(Node& node, const Field& field, bool writable) {
  if (writable && !IsFixedWidth(field)) {
    Fail(TFN_READ_ONLY, field.label, " holds varints, so its views are read-only");
  }
  const size_t size = ValueCount(*node.message, field) * field.numbers->item_size;
  auto view =
      MakeRef<View>(size > 0 ? field.numbers->data(*node.message) : nullptr, size, writable);
  view->Pin(node, field);
  return view;
}

}  // namespace

View::View(const void* data, size_t size, bool writable) : Object(kView) {
  alignas(64) static char no_bytes;
  span_ = {size > 0 ? const_cast<void*>(data) : &no_bytes, size, writable ? 1 : 0, 0};
}

View::View(absl::Cord payload, bool writable) : View(nullptr, 0, writable) {
  if (payload.empty()) return;
  if (writable) AddWriter(payload.Flatten().data());
  payload_ = std::move(payload);
  const absl::string_view bytes = payload_.Flatten();
  span_.data = const_cast<char*>(bytes.data());
  span_.size = bytes.size();
}

View::~View() {
  if (span_.writable != 0 && !payload_.empty()) RemoveWriter(span_.data);
  if (pinned_) pinned_->Unpin(*pinned_field_);
}

void View::Pin(Node& node, const Field& field) {
  if (&node == node.type->default_node) return;
  node.Pin(field);
  pinned_ = Ref<Node>(&node);
  pinned_field_ = &field;
  span_.pins = 1;
}

View& ViewOf(tfn_handle handle) {
  Object& object = ObjectOf(handle);
  if (object.family() != Object::kView) Fail(TFN_BAD_TYPE, "the handle does not name a view");
  return static_cast<View&>(object);
}

absl::Cord Adopt(std::string bytes) {
  auto owned = std::make_unique<std::string>(std::move(bytes));
  const absl::string_view data = *owned;
  return absl::MakeCordFromExternal(data, [owned = std::move(owned)] {});
}

absl::Cord FlatPayload(Node& node, const Field& field) {
  absl::Cord payload = node.reflection().GetCord(*node.message, field.descriptor);
  if (payload.TryFlat()) return payload;
  payload = CopyToPayload(payload);
  // Keeping the flat form changes no value, so even a const message may, unless it is being read.
  if (node.Root().readers == 0)
    node.reflection().SetString(node.message, field.descriptor, payload);
  return payload;
}

Ref<View> ViewBytes(Node& node, const Place& place) {
  const Field& field = place.field;
  if (field.value_type != Descriptor::CPPTYPE_STRING || field.map != nullptr) {
    Fail(TFN_BAD_TYPE, field.label, " is not a bytes or string field");
  }
  if (field.is_cord) return MakeRef<View>(FlatPayload(node, field), false);
  std::string scratch;
  const absl::string_view bytes = TextOf(ReadValue(*node.message, place, scratch));
  // libprotobuf hands out a copy of a string that it stores in some other form.
  if (!scratch.empty()) return MakeRef<View>(Adopt(std::move(scratch)), false);
  auto view = MakeRef<View>(bytes.data(), bytes.size(), false);
  view->Pin(node, field);
  return view;
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_view(tfn_handle message, int32_t field, const tfn_value* key, uint32_t flags) {
  return Locked([&] {
    const bool writable = (flags & TFN_WRITABLE) != 0;
    Node& node = writable ? Writable(message) : Readable(message);
    const Field& found = node.type->field(field);
    if (found.numbers != nullptr && key == nullptr)
      return NewHandle(*ViewNumbers(node, found, writable));
    if (writable) Fail(TFN_READ_ONLY, "views of ", found.label, " are read-only");
    return NewHandle(*ViewBytes(node, CheckedPlace(*node.message, found, key)));
  });
}

tfn_result tfn_view_new(size_t size) {
  return Locked([&] {
    char* data = nullptr;
    return NewHandle(*MakeRef<View>(NewPayload(size, &data), true));
  });
}

tfn_result tfn_view_span(tfn_handle view, tfn_span* span) {
  return Locked([&] {
    Required(span, "span") = ViewOf(view).span();
    return TFN_OK;
  });
}
