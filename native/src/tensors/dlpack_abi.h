// The structs of DLPack's ABI, version 1, and its names for TensorFlow's dtypes.
#pragma once

#include <cstdint>

namespace tfn::dlpack {

enum Code : uint8_t { kInt = 0, kUnsigned = 1, kFloat = 2, kBfloat = 4, kComplex = 5, kBool = 6 };
// The last two are the host's own memory, which a driver has pinned.
enum Device : int32_t { kCpu = 1, kCudaHost = 3, kRocmHost = 11 };
constexpr uint64_t kReadOnly = 1, kIsCopied = 2;

struct Tensor {
  void* data;
  int32_t device_type, device_id;
  int32_t rank;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides;  // in elements; null means C order
  uint64_t byte_offset;
};

struct Unversioned {
  Tensor tensor;
  void* context;
  void (*deleter)(Unversioned*);
};

// In another major version, only the members up to the deleter are known to be there.
struct Versioned {
  uint32_t major, minor;
  void* context;
  void (*deleter)(Versioned*);
  uint64_t flags;
  Tensor tensor;
};

struct ElementType {
  int32_t dtype;
  uint8_t code, bits;
};

// It lacks strings, and the sub-byte types that DLPack would pack. The quantized ones come last, so
// that they leave as integers and never arrive.
constexpr ElementType kElementTypes[] = {
    {1, kFloat, 32},   {2, kFloat, 64},     {19, kFloat, 16},    {14, kBfloat, 16},
    {6, kInt, 8},      {5, kInt, 16},       {3, kInt, 32},       {9, kInt, 64},
    {4, kUnsigned, 8}, {17, kUnsigned, 16}, {22, kUnsigned, 32}, {23, kUnsigned, 64},
    {8, kComplex, 64}, {18, kComplex, 128}, {10, kBool, 8},      {27, 9, 8},
    {25, 10, 8},       {26, 11, 8},         {24, 12, 8},         {28, 13, 8},
    {11, kInt, 8},     {12, kUnsigned, 8},  {15, kInt, 16},      {16, kUnsigned, 16},
    {13, kInt, 32},
};

}  // namespace tfn::dlpack
