#include "tensors/kept_copy.h"

#include "tensors/tensor_layout.h"
#include "values/payload.h"

namespace tfn {
namespace {

// It holds the tensor's node, so that it learns of the tensor's end as a pointer would.
struct KeptCopy final : Keepsake {
  explicit KeptCopy(Node& node) : Keepsake(node.tree()), tensor(&node) { node.keepsake = this; }
  ~KeptCopy() override { tensor->keepsake = nullptr; }

  Ref<Node> tensor;
  absl::Cord elements;
  uint64_t revision = 0;
};

bool IsInMessage(const Node& tensor, const tfn_span& span) {
  const Field& field = tensor.type->field(kTensorContent);
  if (!field.is_cord) return span.pins != 0;
  const absl::Cord content = tensor.reflection().GetCord(*tensor.message, field.descriptor);
  return content.TryFlat().value_or("").data() == span.data;
}

}  // namespace

Ref<View> ViewKeptCopy(const Node& tensor) {
  const auto* kept = static_cast<const KeptCopy*>(tensor.keepsake);
  const bool is_current = kept != nullptr && kept->revision == tensor.revision &&
                          kSeesEveryChange && !tensor.tree().has_writers;
  return is_current ? MakeRef<View>(kept->elements, false) : Ref<View>();
}

Ref<View> KeepElements(Node& tensor, const Ref<View>& elements) {
  const tfn_span& span = elements->span();
  if (span.size == 0 || IsInMessage(tensor, span)) return elements;
  auto* kept = static_cast<KeptCopy*>(tensor.keepsake);
  if (kept == nullptr) kept = new KeptCopy(tensor);
  const absl::string_view bytes(static_cast<const char*>(span.data), span.size);
  NoteWork(bytes.size());
  if (kept->elements != bytes) {  // else earlier pointers must stay valid
    // A short Cord has its bytes inside itself, and so inside the view.
    const absl::Cord payload = elements->payload();
    kept->elements = IsOwnPayload(payload) ? payload : CopyToPayload(bytes);
  }
  kept->revision = tensor.revision;
  return MakeRef<View>(kept->elements, false);
}

}  // namespace tfn
