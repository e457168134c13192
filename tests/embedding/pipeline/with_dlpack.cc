// Beside DLPack's own header, which comes first with -include, or else last.
#include <tfnative/typed/tensorflow/core/framework/tensor.hpp>

#include "../typed/check.h"
#include "dlpack/dlpack.h"

int main() {
  auto tensor = tf::TensorProto::New();
  tensor.SetTensor({2, 3}, std::vector<int16_t>{0, 1, 2, 3, 4, 5});
  DLManagedTensorVersioned* versioned = tensor.ToDLPack();
  DLManagedTensor* plain = tensor.ToDLPack<DLManagedTensor>(TFN_ALWAYS_COPY);
  EXPECT(versioned->version.major == DLPACK_MAJOR_VERSION && versioned->flags == 0);
  for (const DLTensor& one : {versioned->dl_tensor, plain->dl_tensor}) {
    EXPECT(one.device.device_type == kDLCPU && one.dtype.code == kDLInt && one.dtype.bits == 16);
    EXPECT(one.ndim == 2 && one.strides[0] == 3 && static_cast<int16_t*>(one.data)[5] == 5);
  }
  versioned->deleter(versioned);
  plain->deleter(plain);

  static int deleted = 0;
  int16_t values[] = {7, 8, 9};
  int64_t size = 2;
  DLManagedTensorVersioned sound{};
  sound.version = {1, 0};
  sound.deleter = [](DLManagedTensorVersioned*) { ++deleted; };
  sound.dl_tensor = {values, {kDLCPU, 0}, 1, {kDLInt, 16, 1}, &size, nullptr, 2};
  auto given = sound;
  const auto refuses = [&](const char* words) {
    const int before = deleted;
    EXPECT_THROWS(TFN_BAD_TENSOR, words, tensor.FromDLPack(&given));
    EXPECT(deleted == before + 1 && tensor.AsSpan<int16_t>()[5] == 5);
    given = sound;
  };
  given.version.major = 2, refuses("DLPack 2");
  given.dl_tensor.device.device_type = kDLCUDA, refuses("not in CPU memory");
  given.dl_tensor.dtype.lanes = 4, refuses("4 lanes");
  given.dl_tensor.dtype.bits = 4, refuses("4 bits");
  given.dl_tensor.ndim = -1, refuses("rank -1");
  size = -1, refuses("negative");
  size = INT64_MAX, refuses("overflows");
  size = 2, deleted = 0;
  tensor.FromDLPack(&given);
  EXPECT(tensor.AsSpan<int16_t>()[1] == 9 && deleted == 0);
  tensor.Clear();
  EXPECT(deleted == 1);
}
