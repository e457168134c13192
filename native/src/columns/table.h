// Columns while they fill. Each repeated field or map starts a table with a row for each element,
// and a singular field has a place in each row of the table that its message is in.
//
// A new row is all zeros, so a field that is absent costs nothing, and a later value overwrites an
// earlier one. Only a table's last row is ever written, so a string or a list grows at the end of
// its buffer, and its row holds only a length.
#pragma once

#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <vector>

#include "schema/schema.h"

namespace tfn::columns {

struct FreeMemory {
  void operator()(char* data) const { std::free(data); }
};
using Memory = std::unique_ptr<char, FreeMemory>;

// It grows by realloc, which moves a large buffer's pages and does not copy them.
class Buffer {
 public:
  template <class Item = char>
  Item* data() const {
    return reinterpret_cast<Item*>(memory_.get());
  }
  void Reserve(size_t size) {
    if (size > ready_) Grow(size);
  }
  // Gives up its first `size` bytes, which are never at null, and is then empty.
  Memory Take(size_t size);

 private:
  void Grow(size_t size);

  Memory memory_;
  size_t ready_ = 0;  // the bytes that have been given pages
  size_t capacity_ = 0;
};

struct Column;

struct Table {
  // Gives the first of them.
  [[gnu::always_inline]] size_t AddRows(size_t more) {
    if (count + more > ready) Prepare(count + more);
    return (count += more) - more;
  }
  void Prepare(size_t needed);
  // Forgets the rows from this one on, with all that they hold.
  void Truncate(size_t first);

  size_t count = 0;
  size_t ready = 0;  // the rows that have memory
  std::vector<Column*> columns;
  bool needs_zeros = true;  // a list of numbers writes each row as it adds it
};

enum class Form : uint8_t {
  kNumber,  // in its C type
  kTime,    // a Timestamp or a Duration, in nanoseconds
  kText,    // a length, with the bytes in `text`; also a message that stays as wire bytes
  kSpan,    // a string_view into the input
  kStruct,
  kList,  // a length, with the one child in `items`
  kMap    // a length, with the children for keys and perhaps for values in `items`
};

// What to do with a value on the wire.
enum class Store : uint8_t {
  kFixed32,
  kFixed64,
  kBool,
  kVarint32,
  kVarint64,
  kZigzag32,
  kZigzag64,
  kClosedEnum,
  kText,
  kStruct,
  kOtherMessage,  // a group, or one whose column is no struct
  kPacked,
  kEntry
};

// The member that was last set, in one oneof at one place in the tree.
struct Choice {
  size_t row = SIZE_MAX;
  uint32_t tag = 0;
};

// What a tag calls for.
struct Action {
  uint32_t tag = UINT32_MAX;  // which no low field has
  Store store = Store::kStruct;
  bool is_simple = true;     // it has neither `list` nor `choice`
  Column* column = nullptr;  // null for a member of a oneof whose others have columns
  Column* list = nullptr;    // that gets an item for the value
  Choice* choice = nullptr;
};

struct Column {
  bool has_lengths() const { return form == Form::kText || form >= Form::kList; }
  int64_t& length(size_t row) const { return values.data<int64_t>()[row]; }
  // Gives the first of them, in `items`.
  [[gnu::always_inline]] size_t AddItems(size_t row, size_t count) {
    const size_t first = items.AddRows(count);
    length(row) += static_cast<int64_t>(count);
    return first;
  }
  // Turns `rows` lengths into one more offsets, from zero. After that, only reading is left.
  void MakeOffsets(size_t rows);

  Buffer values;
  Buffer present;  // a byte for each row, if it is nullable
  bool is_nullable = false;
  Form form = Form::kStruct;
  Store store = Store::kStruct;
  uint8_t width = 0;  // of a row in `values`
  Buffer text;
  size_t text_size = 0;
  Table items;
  std::vector<Column*> children;

  const Field* field = nullptr;           // null for the root
  const Descriptor* values_of = nullptr;  // the field, or its map's key or value
  const Type* type = nullptr;             // of a message
  int depth = 0;                          // on the wire, of a message or of the one that has a map
  std::vector<Action> by_number;          // for the usual tags of low fields
  std::vector<Action> by_tag;             // all of them, in order
  bool has_other_tags = false;            // that are not in `by_number`
  const MapKey* only_key = nullptr;       // if the other entries of a map are passed over
};

// A tree of columns, with a row for each message of the root's type.
struct Columns {
  Columns() = default;
  Columns(const Columns&) = delete;
  Columns& operator=(const Columns&) = delete;

  Column& root() { return all.front(); }
  size_t Bytes() const;
  void Clear();

  Table rows;
  std::deque<Column> all;
  std::deque<Choice> choices;
};

}  // namespace tfn::columns
