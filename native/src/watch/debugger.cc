// A message's text for gdb's printer, which calls this while the program is stopped anywhere.
//
// A stopped thread may hold any lock, the allocator's too. So the text is made in a copy of the
// process, where a wait or a crash harms nothing, and the program itself makes only system calls.
#include <absl/strings/strip.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <cerrno>

#include "base/platform.h"
#include "ownership/facade.h"
#include "ownership/slots.h"
#include "watch/findings.h"

namespace tfn {
namespace {

constexpr size_t kMostShownText = 16 << 10;

// It throws nothing, because the copy has the debugger's breakpoints, such as `catch throw`.
std::string TextForDebugger(tfn_handle handle, const Facade* facade, bool one_line,
                            int64_t longest_string) {
  for (const Facade* above = facade; above != nullptr && handle == 0; above = above->parent)
    handle = above->handle;
  const Slot* slot = FindSlot(handle);
  Tree* tree = slot != nullptr ? slot->tree.load() : nullptr;
  if (tree == nullptr || slot->handle != handle) return "<released, or not a handle>";
  if (!tree->mutex.TryLock()) return "<locked by a call that is under way>";
  const std::string kind = facade != nullptr ? facade->type->name : KindOf(*slot->object);
  if (slot->object->family() != Object::kNode) return absl::StrCat("<", kind, ">");
  const auto& node = static_cast<const Node&>(*slot->object);
  if (node.stale()) {
    SetError(TFN_STALE, node.ended_by.Describe());  // which chooses the words for C++
    return absl::StrCat("<stale ", kind, ": ", tfn_error_message(), " ended it>");
  }
  if (node.kind != Node::kMessage) return absl::StrCat("<", kind, ">");

  proto::TextFormat::Printer printer;
  printer.SetSingleLineMode(one_line);
  printer.SetInitialIndentLevel(one_line ? 0 : 1);
  printer.SetTruncateStringFieldLongerThan(longest_string);
  std::string text(kMostShownText, '\0');
  proto::io::ArrayOutputStream stream(text.data(), kMostShownText);
  const bool is_whole =
      printer.Print(facade != nullptr ? *facade->message.load() : *node.message, &stream);
  text.resize(stream.ByteCount());
  return absl::StrCat(kind, one_line || text.empty() ? " {" : " {\n", absl::StripSuffix(text, " "),
                      is_whole ? "}" : "...}");
}

}  // namespace
}  // namespace tfn

// It takes a handle or a facade. The result is ASCII but for a type's name, and is valid until the
// next call.
extern "C" TFN_API const char* tfn_private_debug_text(tfn_handle handle, const tfn::Facade* facade,
                                                      int32_t one_line, int64_t longest_string) {
  using namespace tfn;
  constexpr size_t kRoom = 2 * kMostShownText;
  const int errno_before = errno;
  const char* text = platform::TextFromCopyOfProcess(kRoom, [&](char* room) noexcept {
    ThisThread().caller = nullptr;
    TextForDebugger(handle, facade, one_line != 0, longest_string).copy(room, kRoom - 1);
  });
  errno = errno_before;
  return text;
}
