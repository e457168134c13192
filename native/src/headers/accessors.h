// The accessors of each kind of field, for a value and for a Ptr.
#pragma once

#include <string>
#include <vector>

#include "tfnative/tfnative.h"

namespace tfn::headers {

enum Owners : uint8_t { kValue = 1, kPtr = 2, kBoth = kValue | kPtr };
enum class Holds : uint8_t { kNumbers, kStrings, kPayloads, kMessages };

// $x is the field's name, $n its number, $T its C++ type, $K a map's key and $All its container.
// $F is a value's facade, $H the handle of either owner, and $:: is tfnative::internal.
struct Accessor {
  Owners owners;
  std::string result, signature, body;
};
using Accessors = std::vector<Accessor>;

// clang-format off
inline Accessors AccessorsOf(const tfn_field_info& field, Holds holds) {
  Accessors found = {{kBoth, "void", "clear_$x()", "$::Clear($H, $n)"}};
  const auto add_if = [&](bool applies, const Accessors& more) {
    if (applies) found.insert(found.end(), more.begin(), more.end());
  };
  const bool is_singular = field.cardinality == TFN_SINGULAR;
  const bool is_repeated = field.cardinality == TFN_REPEATED;
  const bool is_number = holds == Holds::kNumbers, is_message = holds == Holds::kMessages;
  const bool is_text = !is_number && !is_message;

  add_if(is_singular, {{kPtr, "$::Out<$T>", "$x() const", "$::Read<$T>($H, $n)"}});
  add_if(field.has_presence != 0, {
      {kValue, "bool", "has_$x() const", "$::CountIn($F, $n) != 0"},
      {kPtr, "bool", "has_$x() const", "$::Has($H, $n)"}});
  add_if(is_singular && is_number, {
      {kValue, "$T", "$x() const", "$::FromValue<$T>($::NumberIn($F, $n))"}});
  add_if(is_singular && !is_message, {
      {kBoth, "void", "set_$x($::In<$T> given)", "$::Write($H, $n, given.value)"}});
  add_if(is_singular && !is_number, {
      {kPtr, "$::Mutable<$T>", "mutable_$x()", "$::MutableValue<$T>(*this, $n)"}});
  add_if(is_singular && holds == Holds::kStrings, {
      {kValue, "const $T&", "$x() const", "*$::At<$T>(::tfn_object_text($F, $n, 0))"},
      {kValue, "$T*", "mutable_$x()", "$::At<$T>(::tfn_object_text($F, $n, ::TFN_WRITABLE))"},
      {kValue, "[[nodiscard]] $T*", "release_$x()", "$::At<$T>(::tfn_object_release_text($F, $n))"},
      {kValue, "void", "set_allocated_$x($::AllocatedText given)", "$::AdoptText($F, $n, $in_oneof, given)"}});
  add_if(is_singular && holds == Holds::kPayloads, {
      {kValue, "const $T&", "$x() const", "*$::At<$T>($::PayloadIn($F, $n, 0))"},
      {kValue, "$T*", "mutable_$x()", "$::At<$T>($::PayloadIn($F, $n, ::TFN_WRITABLE))"}});
  add_if(is_singular && is_text, {
      {kBoth, "void", "set_$x(const void* bytes, ::size_t count)", "$::Write($H, $n, $::Text(bytes, count).value)"},
      {kPtr, "::std::unique_ptr<::std::string>", "release_$x()", "$::ReleaseText($H, $n)"},
      {kPtr, "void", "set_allocated_$x($::AllocatedText given)", "given.PutIn($H, $n, $in_oneof)"}});
  add_if(is_singular && is_message, {
      {kValue, "const $T&", "$x() const", "*static_cast<$T*>($::At(::tfn_object_child($F, $n, 0)))"},
      {kValue, "$T*", "mutable_$x()", "static_cast<$T*>($::At(::tfn_object_child($F, $n, ::TFN_WRITABLE)))"},
      {kValue, "[[nodiscard]] $T*", "release_$x()", "static_cast<$T*>($::At($::ReleaseObject($F, $n, false)))"},
      {kValue, "$T*", "unsafe_arena_release_$x()", "static_cast<$T*>($::At($::ReleaseObject($F, $n, true)))"},
      {kPtr, "::tfnative::Ptr<$T>", "release_$x()", "$::Released<$T>($H, $n, false)"},
      {kPtr, "::tfnative::Ptr<$T>", "unsafe_arena_release_$x()", "$::Released<$T>($H, $n, true)"},
      {kBoth, "void", "set_allocated_$x($::Given<$T> given)", "given.GiveTo($H, $n, false, ::tfn_set_allocated)"},
      {kBoth, "void", "unsafe_arena_set_allocated_$x($::Given<$T> given)", "given.GiveTo($H, $n, true, ::tfn_set_allocated)"}});

  add_if(!is_singular, {
      {kValue, "int", "$x_size() const", "$::CountIn($F, $n)"},
      {kValue, "const $All&", "$x() const", "*static_cast<$All*>($::At(::tfn_object_field($F, $n, 0)))"},
      {kValue, "$All*", "mutable_$x()", "static_cast<$All*>($::At(::tfn_object_field($F, $n, ::TFN_WRITABLE)))"},
      {kPtr, "int", "$x_size() const", "$::Size($H, $n)"}});
  add_if(is_repeated, {
      {kPtr, "$::Out<$T>", "$x(::int64_t position) const", "$::ReadAt<$T>($H, $n, position)"},
      {kPtr, "::tfnative::RepeatedField<$T>", "$x() const", "{$H, $n}"},
      {kPtr, "::tfnative::MutableRepeatedField<$T>", "mutable_$x()", "{$H, $n}"}});
  add_if(is_repeated && is_number, {
      {kValue, "$T", "$x(::int64_t position) const", "*$::At<$T>(::tfn_object_element($F, $n, position))"}});
  add_if(is_repeated && !is_message, {
      {kBoth, "void", "set_$x(::int64_t position, $::In<$T> given)", "$::WriteAt($H, $n, position, given.value)"},
      {kBoth, "void", "add_$x($::In<$T> given)", "$::Append($H, $n, given.value)"}});
  add_if(is_repeated && !is_number, {
      {kValue, "const $T&", "$x(::int64_t position) const", "*static_cast<$T*>($::At(::tfn_object_element($F, $n, position)))"},
      {kValue, "$T*", "mutable_$x(::int64_t position)", "static_cast<$T*>($::At($::MutableElementIn($F, $n, position)))"},
      {kPtr, "$::Mutable<$T>", "mutable_$x(::int64_t position)", "$::MutableAt<$T>(*this, $n, position)"},
      {kPtr, "$::Mutable<$T>", "add_$x()", "$::AddEmpty<$T>(*this, $n)"}});
  add_if(is_repeated && is_message, {
      {kValue, "$T*", "add_$x()", "static_cast<$T*>($::At(::tfn_object_add($F, $n)))"}});
  add_if(is_repeated && is_text, {
      {kValue, "$T*", "add_$x()", "$::At<$T>($::AddTextTo($F, $n))"},
      {kBoth, "void", "set_$x(::int64_t position, const void* bytes, ::size_t count)", "$::WriteAt($H, $n, position, $::Text(bytes, count).value)"},
      {kBoth, "void", "add_$x(const void* bytes, ::size_t count)", "$::Append($H, $n, $::Text(bytes, count).value)"}});
  add_if(field.cardinality == TFN_MAP, {
      {kPtr, "::tfnative::MapField<$K, $T>", "$x() const", "{*this, $n}"},
      {kPtr, "::tfnative::MutableMapField<$K, $T>", "mutable_$x()", "{*this, $n}"}});
  return found;
}

inline Accessors AccessorsOfOneof() {
  return {{kValue, "$T", "$x_case() const", "static_cast<$T>(::tfnative::Check(::tfn_object_case($F, $n)))"},
          {kPtr, "$T", "$x_case() const", "static_cast<$T>($::Case($H, $n))"},
          {kBoth, "void", "clear_$x()", "$::ClearOneof($H, $n)"}};
}
// clang-format on

}  // namespace tfn::headers
