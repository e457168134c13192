// Plain TFRecord files. tfnative.h has the rules for threads, fork and failures.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tfnative/tfnative.hpp"

namespace tfnative {
namespace internal {

inline const char* PathOf(const std::string& path) {
  if (path.find('\0') != std::string::npos) Throw(TFN_BAD_VALUE, "a path cannot have a NUL in it");
  return path.c_str();
}

}  // namespace internal

class RecordReader : public Handle {
 public:
  explicit RecordReader(const std::string& path)
      : Handle(tfn_records_open(internal::PathOf(path))) {}

  // The next record's bytes, or nothing at the end.
  std::optional<View> Next() const {
    const tfn_result view = Check(tfn_records_read(get()));
    return view != 0 ? std::optional<View>(view) : std::nullopt;
  }
  // The next record as a typed message, whose tensors point into it; null at the end.
  template <class Class>
  auto Next() const -> decltype(Class::New()) {
    std::optional<View> record = Next();
    if (!record) return nullptr;
    const auto kept = std::make_shared<View>(std::move(*record));
    return Class::ParseAliased(kept->bytes(), kept);
  }
};

class RecordWriter : public Handle {
 public:
  explicit RecordWriter(const std::string& path)
      : Handle(tfn_records_create(internal::PathOf(path))) {}

  void Write(std::string_view record) const {
    Check(tfn_records_write(get(), record.data(), record.size()));
  }
  // A Message, or a typed one.
  void Write(const Handle& message) const { Write(Message::Share(message.get()).Serialize()); }
};

}  // namespace tfnative
