// Plain TFRecord files and streams. tfnative.h has the rules for threads, fork and failures.
#pragma once

#include <exception>
#include <istream>
#include <memory>
#include <optional>
#include <string>

#include "tfnative/tfnative.hpp"

namespace tfnative {
inline namespace v3 {
namespace internal {

// Feeds a std::istream to a reader. It reads the stream's buffer, so the end is no failure,
// whatever the stream's exceptions() are.
class RecordStream {
 public:
  explicit RecordStream(std::istream& stream) : stream_(stream) {
    if (stream.fail()) Throw(TFN_IO_FAILED, "the stream is not open, or has failed already");
  }

  static tfn_result Open(const std::shared_ptr<RecordStream>& stream) {
    using Held = std::shared_ptr<RecordStream>;
    return tfn_records_open_stream(
        [](void* held, void* buffer, size_t size) {
          return (*static_cast<Held*>(held))->Read(buffer, size);
        },
        [](void* held) { delete static_cast<Held*>(held); }, new Held(stream));
  }
  void RethrowFailure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  // A read that throws may have taken any number of bytes, so every later one fails too.
  int64_t Read(void* buffer, size_t size) {
    if (failure_) return -1;
    try {
      const std::streamsize count =
          stream_.bad() ? 0
                        : stream_.rdbuf()->sgetn(static_cast<char*>(buffer),
                                                 static_cast<std::streamsize>(size));
      if (count < 0 || stream_.bad()) Throw(TFN_IO_FAILED, "the stream has failed");
      return count;
    } catch (...) {
      failure_ = std::current_exception();
      if (!failure_) throw;  // the thread is being cancelled
      return -1;
    }
  }

  std::istream& stream_;
  std::exception_ptr failure_;
};

}  // namespace internal

class RecordReader : public Handle {
 public:
  explicit RecordReader(const std::string& path)
      : Handle(tfn_records_open(internal::PathOf(path))) {}
  // The stream must outlive the reader, which takes no byte past the record that it gives. What
  // the stream throws, Next() throws from then on.
  explicit RecordReader(std::istream& stream)
      : RecordReader(std::make_shared<internal::RecordStream>(stream)) {}

  // Gives the next record's bytes, or nothing at the end.
  std::optional<View> Next() const {
    const tfn_result view = tfn_records_read(get());
    if (view == TFN_IO_FAILED && stream_) stream_->RethrowFailure();
    return Check(view) != 0 ? std::optional<View>(view) : std::nullopt;
  }
  // Parses the next record as a typed message, whose tensors point into it. Gives null at the end.
  template <class Class>
  auto Next() const -> decltype(Class::New()) {
    const auto record = SharedNext();
    if (!record) return nullptr;
    return Class::ParseAliased(record->bytes(), record);
  }
  // Parses the next record as a type that is known only at run time.
  Message Next(MessageType type) const {
    const auto record = SharedNext();
    return record ? Message::ParseAliased(type, record->bytes(), record) : Message();
  }

 private:
  explicit RecordReader(std::shared_ptr<internal::RecordStream> stream)
      : Handle(internal::RecordStream::Open(stream)), stream_(std::move(stream)) {}

  std::shared_ptr<View> SharedNext() const {
    std::optional<View> record = Next();
    return record ? std::make_shared<View>(std::move(*record)) : nullptr;
  }

  std::shared_ptr<internal::RecordStream> stream_;
};

class RecordWriter : public Handle {
 public:
  explicit RecordWriter(const std::string& path)
      : Handle(tfn_records_create(internal::PathOf(path))) {}

  void Write(std::string_view record) const {
    Check(tfn_records_write(get(), record.data(), record.size()));
  }
  // Writes a Message, or a typed message, as one record.
  template <class Class, class = decltype(tfn_handle{std::declval<const Class&>().get()})>
  void Write(const Class& message) const {
    Write(Message::Share(message.get()).Serialize());
  }
};

}  // namespace v3
}  // namespace tfnative
