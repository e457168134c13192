// The builder of private/column.h. What the decoder declines is parsed, and written out plainly.
#include <absl/cleanup/cleanup.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/unknown_field_set.h>

#include "columns/arrow_export.h"
#include "columns/decode.h"
#include "columns/plan.h"
#include "formats/audit.h"
#include "ownership/resource.h"
#include "schema/extensions.h"
#include "values/required.h"
#include "wire/parse.h"
#include "wire/pieces.h"

namespace tfn::columns {
namespace {

// libprotobuf's own call would read maps through reflection.
void DiscardUnknown(const Type& type, const proto::Message& own) {
  if (!type.reflection->GetUnknownFields(own).empty())
    type.reflection->MutableUnknownFields(const_cast<proto::Message*>(&own))->Clear();
  ForEachChild(type, own, [](const Place& place, const proto::Message& child) {
    DiscardUnknown(*place.field.child, child);
  });
}

class ArrowBuilder {
 public:
  static constexpr const char* kName = "builder of Arrow columns";

  ArrowBuilder(const Type& type, const std::vector<std::vector<ColumnStep>>& paths,
               bool discards_unknown)
      : type_(type), discards_unknown_(discards_unknown), decoder_(columns_, discards_unknown) {
    const KnownExtensions known(extension_loads_);
    PlanForArrow(type, paths, columns_);
  }
  ArrowBuilder(const ArrowBuilder&) = delete;
  ArrowBuilder& operator=(const ArrowBuilder&) = delete;
  ~ArrowBuilder() {
    Release(schema_);
    Release(array_);
  }

  const Columns& columns() const { return columns_; }

  void Append(absl::string_view data, absl::Span<const int64_t> spans) {
    // An extension that is loaded later has no column, and so must stay an unknown field.
    const KnownExtensions known(extension_loads_);
    for (size_t i = 0; i < spans.size(); i += 2) {
      const size_t start = spans[i], size = spans[i + 1];
      if (start > data.size() || size > data.size() - start)
        Fail(TFN_BAD_INDEX, "span ", i / 2, " is outside the buffer");
      const absl::string_view bytes = data.substr(start, size);
      if (!decoder_.TryAppend(bytes)) decoder_.AppendReserialized(Reserialized(bytes));
    }
  }

  ArrowSchema& Schema() {
    Release(schema_);
    ExportSchema(columns_.root(), schema_);
    return schema_;
  }

  ArrowArray& Finish() {
    Release(array_);
    const absl::Cleanup clear = [&] { columns_.Clear(); };
    ExportRows(columns_.root(), columns_.rows.count, array_);
    return array_;
  }

 private:
  std::string Reserialized(absl::string_view bytes) const {
    const Type& type = *type_;
    const tfn_source borrowed{bytes.data(), bytes.size(), [](void*) {}, nullptr, 0, 0};
    SourceBytes source(&borrowed);
    const MessagePtr message = Parse(type, source, nullptr);
    RequireWhole(type, *message, TFN_DECODE_FAILED, 0);
    discards_unknown_ ? DiscardUnknown(type, *message) : RequireKnownFields(type, *message, false);
    if (message->ByteSizeLong() > kMaxWireSize)
      Fail(TFN_ENCODE_FAILED, "written plainly, this ", type.name, " is past the 2 GiB limit");
    std::string plain;
    proto::io::StringOutputStream stream(&plain);
    WriteTo(stream, *message, true);
    return plain;
  }

  HeldType type_;
  uint32_t extension_loads_ = late_extension_loads;
  bool discards_unknown_;
  Columns columns_;
  Decoder decoder_;
  ArrowSchema schema_{};
  ArrowArray array_{};
};

template <class Body>
tfn_result WithBuilder(tfn_handle builder, Body&& body,
                       const char* function = __builtin_FUNCTION()) {
  return Guarded([&] { return static_cast<tfn_result>(body(*ResourceOf<ArrowBuilder>(builder))); },
                 function);
}

}  // namespace
}  // namespace tfn::columns

using namespace tfn;

tfn_handle tfn_private_arrow_builder(int32_t type, const tfn_private_step* steps,
                                     const int64_t* lengths, size_t path_count,
                                     int32_t discard_unknown) {
  return Guarded([&] {
    const Type& found = TypeById(type);
    std::vector<std::vector<ColumnStep>> paths;
    for (const size_t length : absl::MakeConstSpan(lengths, path_count)) {
      paths.push_back(CheckedColumnPath(found, {steps, length}));
      steps += length;
    }
    const auto builder =
        std::make_shared<columns::ArrowBuilder>(found, paths, discard_unknown != 0);
    return WithLock([&] { return NewHandle(*ResourceNode(builder)); });
  });
}

tfn_result tfn_private_arrow_append(tfn_handle builder, const char* data, size_t size,
                                    const int64_t* spans, size_t count) {
  return columns::WithBuilder(builder, [&](auto& found) {
    found.Append({size > 0 ? &Required(data, "data") : "", size}, {spans, 2 * count});
    return TFN_OK;
  });
}

tfn_result tfn_private_arrow_rows(tfn_handle builder) {
  return columns::WithBuilder(builder, [](auto& found) { return found.columns().rows.count; });
}

tfn_result tfn_private_arrow_bytes(tfn_handle builder) {
  return columns::WithBuilder(builder, [](auto& found) { return found.columns().Bytes(); });
}

tfn_result tfn_private_arrow_schema(tfn_handle builder) {
  return columns::WithBuilder(
      builder, [](auto& found) { return reinterpret_cast<intptr_t>(&found.Schema()); });
}

tfn_result tfn_private_arrow_finish(tfn_handle builder) {
  return columns::WithBuilder(
      builder, [](auto& found) { return reinterpret_cast<intptr_t>(&found.Finish()); });
}
