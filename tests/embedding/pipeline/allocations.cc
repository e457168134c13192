// Counts the allocations of a warm loop, and refuses each allocation of the pipeline's calls in
// turn. Replacing `operator new` turns the library's cache of blocks off, so that hides none.
#include <algorithm>
#include <new>
#include <sstream>
#include <tfnative/records.hpp>
#include <tfnative/typed/tensorflow/core/protobuf/master.hpp>

#include "../typed/check.h"

namespace {
long allocations = 0;
long until_refusal = -1;
}  // namespace

extern "C" {
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* old, size_t size);
void* __libc_memalign(size_t align, size_t size);

void* malloc(size_t size) noexcept { return ++allocations, __libc_malloc(size); }
void* calloc(size_t count, size_t size) noexcept {
  return ++allocations, __libc_calloc(count, size);
}
void* realloc(void* old, size_t size) noexcept { return ++allocations, __libc_realloc(old, size); }
void* aligned_alloc(size_t align, size_t size) noexcept {
  return ++allocations, __libc_memalign(align, size);
}
}

void* operator new(size_t size) {
  if (until_refusal >= 0 && until_refusal-- == 0) throw std::bad_alloc();
  return malloc(size);
}
void operator delete(void* memory) noexcept { free(memory); }
void operator delete(void* memory, size_t) noexcept { free(memory); }

namespace {

bool failed = false;

template <class Work>
long AllocationsOf(Work&& work) {
  for (int i = 0; i < 5; ++i) work();
  const long before = allocations;
  for (int i = 0; i < 300; ++i) work();
  return allocations - before;
}

#define EXPECT_NONE(...)                                                 \
  if (const long made = AllocationsOf([&] { __VA_ARGS__; })) {           \
    fprintf(stderr, "%ld allocations in 300: %s\n", made, #__VA_ARGS__); \
    failed = true;                                                       \
  }

void CountFor(int64_t columns, const tfnative::Arena* arena) {
  const std::vector<int64_t> shape{2, columns};
  const std::vector<float> values(static_cast<size_t>(2 * columns), 1);
  const size_t count = values.size();
  std::vector<char> buffer(count * 12 + 1000);
  char* const target = buffer.data();
  const auto room = static_cast<int>(buffer.size());
  auto tensor = tf::TensorProto::New(arena);
  EXPECT_NONE(tensor.SetTensor({2, columns}, values.data(), count));
  EXPECT_NONE(tensor.SetTensor(shape, values.data(), count));
  EXPECT_NONE(tensor.SetTensor(shape, values));
  EXPECT_NONE(EXPECT(tensor.SerializeToArray(target, room)));
  EXPECT_NONE(const auto span = tensor.AsSpan<float>(); EXPECT(span.shape() == shape));
  EXPECT_NONE(tensor.AsMutableSpan<float>(TFN_ALIGNED_64));
  EXPECT_NONE(tensor.AllocateTensor<float>({2, columns}));
  EXPECT_NONE(tensor.AllocateTensor<float>(shape));
  EXPECT_NONE(EXPECT(tensor.SerializeToArray(target, room)));
  EXPECT_NONE(tensor.SerializeInto(target, tensor.SerializedSize()));
  EXPECT_NONE(tensor.SerializeInto(target, tensor.SerializedSize(64), 64));
  EXPECT_NONE(tensor.Untyped().AllocateTensor<float>(shape); tensor.GetTensor());

  auto response = tf::RunCallableResponse::New(arena);
  for (int i = 0; i < 3; ++i) response.add_fetch();
  for (const size_t align : {0U, 64U}) {
    EXPECT_NONE({
      response.mutable_fetch(0)->SetTensor(shape, values.data(), count);
      const auto input = response.fetch(0).AsSpan<float>();
      const auto first = response.mutable_fetch(1)->AllocateTensor<float>(input.shape());
      const auto second = response.mutable_fetch(2)->AllocateTensor<float>({2, columns});
      std::copy(input.begin(), input.end(), second.begin());
      response.SerializeInto(target, buffer.size(), align);
    });
    const std::string_view bytes(target, response.SerializedSize(align));
    EXPECT(tf::RunCallableResponse::Parse(bytes).fetch(2).AsSpan<float>()[count - 1] == 1);
  }
}

// Nothing may crash, and no handle may be left.
template <class Work>
void RefuseEachAllocation(Work&& work) {
  work();
  const int64_t objects = tfn_live_objects();
  long point = 0;
  for (bool struck = true; struck; ++point) {
    until_refusal = point;
    try {
      work();
    } catch (const std::bad_alloc&) {
      EXPECT(until_refusal < 0);
    } catch (const tfnative::Error& error) {
      EXPECT(until_refusal < 0 && error.status() == TFN_NO_MEMORY);
    }
    struck = std::exchange(until_refusal, -1) < 0;
    EXPECT(tfn_live_objects() == objects);
  }
  EXPECT(point > 2);
}

void RefuseMemory() {
  using Response = tf::RunCallableResponse;
  const auto response = Response::Load("response.pb");
  const auto buffer = std::make_shared<std::vector<float>>(1000);
  RefuseEachAllocation([&] {
    auto tensor = tf::TensorProto::New();
    tensor.SetTensor(tf::DT_FLOAT, {1000}, buffer->data(), 4000, buffer);
    tf::TensorProto::New().FromDLPack(tensor.ToDLPack());
    tensor.AllocateTensor<float>({10, 100});
  });
  EXPECT(buffer.use_count() == 1);
  RefuseEachAllocation([&] {
    const auto chunks = std::make_shared<tfnative::Chunks>(response.SerializeChunks(64));
    chunks->Skip(0);
    EXPECT(Response::ParseChunks(*chunks, nullptr).fetch_size() == response.fetch_size());
  });
  RefuseEachAllocation([&] { Response::Load("response.pb"), Response::LoadMapped("response.pb"); });
  std::istringstream stream(std::string("\0\0\0\0\0\0\0\0\x29\x03\x98\x07\xd8\xea\x82\xa2", 16));
  RefuseEachAllocation([&] { EXPECT(tfnative::RecordReader(stream.seekg(0)).Next()); });
}

}  // namespace

int main() {
  EXPECT(AllocationsOf([] { tf::TensorProto::New().AllocateTensor<float>({1}); }) >= 600);
  const tfnative::Arena arena;
  for (const int64_t columns : {1, 50, 20000}) {
    CountFor(columns, nullptr);
    CountFor(columns, &arena);
  }
  RefuseMemory();
  return failed ? 1 : 0;
}
