// Estimates of the work that copying, sizing or freeing would take. They stop at kLongWork.
#pragma once

#include "schema/schema.h"

namespace tfn {

// What a message and a string count for, beside their contents.
constexpr size_t kMessageOverhead = 64;
constexpr size_t kStringOverhead = 16;

size_t EstimateSize(const Type& type, const proto::Message& message);
size_t EstimateSize(const proto::Message& message, const Field& field);

}  // namespace tfn
