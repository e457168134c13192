#include "ownership/view.h"

#include <absl/base/no_destructor.h>

#include <map>
#include <optional>

#include "base/accounting.h"
#include "copies.h"
#include "ownership/handle.h"
#include "ownership/idle_node.h"
#include "ownership/loan.h"
#include "pointers.h"
#include "values/payload_places.h"
#include "values/value.h"

namespace tfn {
namespace {

// For the views that were made under Terms::kTakesOver, the string that will take their bytes.
absl::NoDestructor<Sharded<std::map<const void*, std::weak_ptr<std::string>>>> takers;

// The std::string of a field that has a view at `data`, or null.
std::string* StringAt(const Node& node, const Field& field, const void* data, int first_index) {
  std::string unused;
  for (int i = first_index, count = ValueCount(*node.message, field); i < count; ++i) {
    const std::string& text =
        field.cardinality == TFN_REPEATED
            ? node.reflection().GetRepeatedStringReference(*node.message, field.descriptor, i,
                                                           &unused)
            : node.reflection().GetStringReference(*node.message, field.descriptor, &unused);
    // Reflection has no mutable form of these, and the message is not const.
    if (text.data() == data) return const_cast<std::string*>(&text);
  }
  return nullptr;
}

// Gives bytes that a view can take over. A short string has them inside itself until it grows.
std::optional<absl::string_view> MovableBytes(Node& node, const Place& place,
                                              absl::string_view bytes) {
  std::string* text = StringAt(node, place.field, bytes.data(), place.index());
  if (text == nullptr) return std::nullopt;
  constexpr size_t kPastInline = sizeof(std::string);
  if (text->capacity() < kPastInline) {
    if (IsLent(node, Access::kWrite)) return std::nullopt;
    RequireNoReaders(node.tree());
    text->reserve(kPastInline);
  }
  return *text;
}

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
  view->Hold(node, {field, {}});
  if (writable) node.tree().has_writers = true;
  return view;
}

absl::Cord FlatPayload(Node& node, const Place& place) {
  absl::Cord payload = PayloadAt(*node.message, place);
  if (payload.TryFlat()) return payload;
  payload = CopyToPayload(payload);
  // Keeping the flat form changes no value, so even a const message may, unless it is being read.
  if (node.tree().readers == 0 && node.Root().kind != Node::kLoan && !IsLent(node, Access::kWrite))
    SetPayload(*node.message, place, payload);
  return payload;
}

}  // namespace

View::View(const void* data, size_t size, bool writable) : Pin(kView, NewTree(0)) {
  span_ = {size > 0 ? const_cast<void*>(data) : NoBytes(), size, writable ? 1 : 0, 0};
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
  if (!taken_over_) return;
  taken_over_.reset();
  takers->At(span_.data, [&](auto& here) {
    const auto found = here.find(span_.data);
    if (found != here.end() && found->second.expired()) here.erase(found);
  });
}

void* View::operator new(size_t size) {
  auto& spares = ThisThread().spare_views;
  if (spares.empty()) return ::operator new(size);
  void* memory = spares.back();
  spares.pop_back();
  ASAN_UNPOISON_MEMORY_REGION(memory, size);
  return memory;
}

void View::operator delete(void* memory) {
  auto& spares = ThisThread().spare_views;
  if (spares.size() == kMostSpares) return ::operator delete(memory, sizeof(View));
  ASAN_POISON_MEMORY_REGION(memory, sizeof(View));
  spares.push_back(memory);
}

void View::Hold(Node& node, const Place& place) {
  const Field& field = place.field;
  if (node.is_default) return;
  if (const Terms terms = ViewTermsOf(node); terms != Terms::kPins) {
    if (span_.size == 0) return;
    if (terms == Terms::kCopies || field.numbers != nullptr) {
      if (span_.writable != 0) {
        Fail(TFN_PINNED, "a writable view of ", field.label,
             " could outlive the host's loan: set its values, or ",
             InCallersWords("borrow with an owner", "Borrow() a shared_ptr"));
      }
      payload_ = CopyToPayload(absl::string_view(static_cast<char*>(span_.data), span_.size));
      span_.data = const_cast<char*>(payload_.Flatten().data());
      return;
    }
    // Ending the loan must not fail, so the string that will take the bytes over is made now.
    taken_over_ = takers->At(span_.data, [&](auto& here) {
      auto taker = std::make_shared<std::string>();
      std::weak_ptr<std::string>& shared = here[span_.data];
      if (auto twin = shared.lock()) return twin;
      shared = taker;
      return taker;
    });
    index_ = place.index();
  }
  Attach(node, field);
  span_.pins = 1;
}

bool View::TakeOver() {
  bool intact = true;
  // A view holds a Cord itself, and finds no string if another view has taken the buffer.
  if (!field().is_cord && taken_over_->empty()) {
    std::string* text = StringAt(*node(), field(), span_.data, index_);
    if (text == nullptr) text = StringAt(*node(), field(), span_.data, 0);  // it was reordered
    if (text != nullptr) {
      NoteWork(span_.size);
      text->swap(*taken_over_);
      CountCopy(span_.size, field().name.c_str());
      try {
        *text = *taken_over_;
      } catch (const std::bad_alloc&) {
        intact = false;  // the loan has to end all the same
      }
    }
  }
  Detach();
  span_.pins = 0;
  return intact;
}

bool View::LeaveLoan(Node& loan) {
  bool intact = true;
  for (Pin* next = loan.first_pin; next != nullptr;) {
    auto* view = dynamic_cast<View*>(std::exchange(next, next->next()));
    if (view != nullptr && view->taken_over_) intact = view->TakeOver() && intact;
  }
  // A child may go with its last pin, and erase its own entry, which the loop has passed.
  for (auto next = loan.children.begin(); next != loan.children.end();) {
    intact = LeaveLoan(*Ref<Node>((next++)->second)) && intact;
  }
  return intact;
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

void RequireViewFlags(uint32_t flags, uint32_t allowed, const char* user) {
  if ((flags & ~allowed) != 0) {
    Fail(TFN_BAD_VALUE, user, " takes no view flag ", flags & ~allowed,
         (flags & ~kViewFlags) != 0 ? ": compile the program with this library's headers" : "");
  }
  if ((flags & TFN_ALWAYS_COPY) != 0 && (flags & (TFN_WRITABLE | TFN_NEVER_COPY)) != 0)
    Fail(TFN_BAD_VALUE, "a copy cannot also be a view of the tensor's own storage");
}

Ref<View> ViewBytes(Node& node, const Place& place) {
  const Field& field = place.field;
  if (field.value_type != Descriptor::CPPTYPE_STRING || field.map != nullptr) {
    Fail(TFN_BAD_TYPE, field.label, " is not a bytes or string field");
  }
  if (field.is_cord) return MakeRef<View>(FlatPayload(node, place), false);
  std::string scratch;
  absl::string_view bytes = TextOf(ReadValue(*node.message, place, scratch));
  // libprotobuf hands out a copy of a string that it stores in some other form.
  if (!scratch.empty()) return MakeRef<View>(Adopt(std::move(scratch)), false);
  // No pin could stop a write through a std::string*.
  if (node.tree().lends_text) return MakeRef<View>(CopyToPayload(bytes), false);
  if (!bytes.empty() && ViewTermsOf(node) == Terms::kTakesOver) {
    const auto movable = MovableBytes(node, place, bytes);
    if (!movable) return MakeRef<View>(CopyToPayload(bytes), false);
    bytes = *movable;
  }
  auto view = MakeRef<View>(bytes.data(), bytes.size(), false);
  view->Hold(node, place);
  return view;
}

}  // namespace tfn

using namespace tfn;

tfn_handle tfn_view(tfn_handle message, int32_t field, const tfn_value* key, uint32_t flags) {
  return Locked([&] {
    RequireViewFlags(flags, kViewFlags, "tfn_view()");
    const bool writable = (flags & TFN_WRITABLE) != 0;
    Node& node = writable ? Writable(message) : Readable(message);
    const Field& found = writable ? node.FieldToChange(field) : node.type->field(field);
    if (found.numbers != nullptr && key == nullptr)
      return NewHandle(*ViewNumbers(node, found, writable));
    if (writable) Fail(TFN_READ_ONLY, "views of ", found.label, " are read-only");
    return NewHandle(*ViewBytes(node, CheckedPlace(*node.message, found, key)));
  });
}

tfn_handle tfn_private_view_frozen(tfn_handle message, int32_t field, const tfn_value* key) {
  return Locked([&] {
    Node& node = Readable(message);
    Ref<View> view = ViewBytes(node, CheckedPlace(*node.message, node.type->field(field), key));
    if (IsMutable(view->payload())) view = MakeRef<View>(CopyToPayload(view->payload()), false);
    return NewHandle(*view);
  });
}

tfn_result tfn_locate(tfn_handle message, int32_t field, const tfn_value* key, tfn_value* value) {
  return Locked([&] {
    Node& node = Readable(message);
    const Place place = CheckedPlace(*node.message, node.type->field(field), key);
    if (place.field.is_cord && !PayloadAt(*node.message, place).TryFlat()) {
      RequireNoReaders(node.tree());
      FlatPayload(node, place);
    }
    std::string scratch;
    Required(value, "value") = ReadValue(*node.message, place, scratch);
    if (!scratch.empty()) Fail(TFN_COPY_NEEDED, place.field.label, " is not stored in one piece");
    return TFN_OK;
  });
}

tfn_handle tfn_view_new(size_t size) {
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

tfn_handle tfn_private_view_part(tfn_handle view, uintptr_t address, size_t size) {
  return Locked([&]() -> tfn_handle {
    const View& whole = ViewOf(view);
    const size_t held = whole.payload().size();
    const size_t offset = address - reinterpret_cast<uintptr_t>(whole.span().data);
    if (size == 0 || offset > held || size > held - offset) return 0;
    return NewHandle(*MakeRef<View>(AliasOfPart(whole.payload(), offset, size), false));
  });
}
