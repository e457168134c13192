// A message's bytes in several pieces, going out and coming in. Include tfnative.hpp for them.
#pragma once

#include <sys/uio.h>

#include <cerrno>
#include <cstring>
#include <initializer_list>
#include <vector>

#include "tfnative/internal/handle.hpp"

namespace tfnative {
inline namespace v3 {

// Serialized bytes that share the message's big payloads, as a range of iovec. They stay valid
// while this lives, so a temporary gives no pointer.
class Chunks {
 public:
  // `align` and `flags` are as in tfn_serialize_chunks_aligned.
  Chunks(tfn_handle message, size_t align, uint32_t flags) {
    Collector collector{views_};
    Check(tfn_serialize_chunks_aligned(message, flags, align, Collector::Take, &collector));
    if (collector.ran_out) internal::Throw(TFN_NO_MEMORY, "out of native memory");
    pieces_.reserve(views_.size());
    for (const Handle& view : views_) {
      tfn_span span;
      Check(tfn_view_span(view.get(), &span));
      pieces_.push_back({span.data, span.size});
    }
  }

  const iovec* data() const& { return pieces_.data() + (pieces_.size() - size()); }
  const iovec* begin() const& { return data(); }
  const iovec* end() const& { return data() + size(); }
  const iovec& operator[](size_t index) const& { return data()[index]; }
  size_t size() const { return pieces_.empty() ? 0 : pieces_.size() - skipped_; }
  bool empty() const { return size() == 0; }
  size_t ByteSizeLong() const {
    size_t bytes = 0;
    for (const iovec& piece : *this) bytes += piece.iov_len;
    return bytes;
  }

  // Drops that many bytes from the front, as after a writev that took only a part.
  void Skip(size_t bytes) {
    size_t next = skipped_;
    for (; next < pieces_.size() && bytes >= pieces_[next].iov_len; ++next)
      bytes -= pieces_[next].iov_len;
    if (bytes > 0) {
      if (next >= pieces_.size()) internal::Throw(TFN_BAD_INDEX, "Skip() is past the last chunk");
      pieces_[next] = {static_cast<char*>(pieces_[next].iov_base) + bytes,
                       pieces_[next].iov_len - bytes};
    }
    skipped_ = next;
  }
  // Calls writev until none is left. If that fails, this throws, and keeps what is not written yet.
  void WriteTo(int descriptor) {
    constexpr size_t kMostAtOnce = 1024;  // IOV_MAX
    while (!empty()) {
      const auto count = static_cast<int>(size() < kMostAtOnce ? size() : kMostAtOnce);
      if (const ssize_t written = writev(descriptor, data(), count); written >= 0) {
        Skip(static_cast<size_t>(written));
      } else if (const int error = errno; error != EINTR) {
        internal::Throw(TFN_IO_FAILED, std::string("cannot write: ") + std::strerror(error));
      }
    }
  }

  const iovec* data() const&& = delete;
  const iovec* begin() const&& = delete;
  const iovec* end() const&& = delete;
  const iovec& operator[](size_t index) const&& = delete;

 private:
  struct Collector {
    static int32_t Take(void* context, tfn_handle view) {
      auto& self = *static_cast<Collector*>(context);
      try {
        self.views.push_back(Handle(view));
      } catch (const std::bad_alloc&) {
        self.ran_out = true;
      }
      return self.ran_out ? 1 : 0;
    }

    std::vector<Handle>& views;
    bool ran_out = false;
  };

  std::vector<Handle> views_;
  std::vector<iovec> pieces_;
  size_t skipped_ = 0;
};

namespace internal {

template <class Byte>
tfn_chunk ChunkAt(const Byte* data, size_t size) {
  if constexpr (!std::is_void_v<Byte>) static_assert(sizeof(Byte) == 1, "a piece holds bytes");
  return {data, size};
}

// The last argument ranks these, for a piece that fits several.
inline tfn_chunk ChunkOf(const iovec& piece, int) { return {piece.iov_base, piece.iov_len}; }
inline tfn_chunk ChunkOf(const tfn_chunk& piece, int) { return piece; }
inline tfn_chunk ChunkOf(const View& piece, int) {
  return {piece.bytes().data(), piece.bytes().size()};
}
template <class Piece>
auto ChunkOf(const Piece& piece, int) -> decltype(ChunkAt(piece.data(), size_t{})) {
  return ChunkAt(piece.data(), static_cast<size_t>(piece.size()));
}
// This overload takes a piece with begin() and size(), such as grpc::Slice.
template <class Piece>
auto ChunkOf(const Piece& piece, long) -> decltype(ChunkAt(piece.begin(), size_t{})) {
  return ChunkAt(piece.begin(), static_cast<size_t>(piece.size()));
}

// What a braced list of pieces is.
using ListedPieces = std::initializer_list<std::string_view>;

template <class Pieces>
tfn_result ParseChunks(int32_t type, const Pieces& pieces, std::shared_ptr<const void> owner,
                       tfn_handle arena) {
  std::vector<tfn_chunk> chunks;
  for (auto&& piece : pieces) {
    using Piece = std::decay_t<decltype(piece)>;
    static_assert(std::is_lvalue_reference_v<decltype(piece)> ||
                      std::is_same_v<Piece, std::string_view> || std::is_same_v<Piece, iovec>,
                  "these pieces are temporaries, which may take their bytes with them");
    chunks.push_back(ChunkOf(piece, 0));
  }
  const tfn_source kept = AliasedIfOwned(nullptr, 0, std::move(owner));
  return tfn_parse_chunks(type, arena, chunks.data(), chunks.size(), kept.release, kept.context);
}

}  // namespace internal
}  // namespace v3
}  // namespace tfnative
