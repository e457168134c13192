// Threads that change, read, close and release the same messages through the C ABI, for TSan.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "check.h"
#include "column.h"
#include "construct.h"

namespace {

constexpr int kThreads = 4;
constexpr int kOperations = 27;
// Field numbers of RunCallableResponse, TensorProto and RunMetadata.
constexpr int32_t kFetch = 1, kMetadata = 2, kContent = 4, kFloatVal = 5;
constexpr int32_t kUint8 = 4;
constexpr int64_t kAllocated = 700;

// Any thread may release a handle here while the others are using it.
std::array<std::atomic<tfn_handle>, 3> responses;
std::array<std::atomic<tfn_handle>, 3> tensors;
std::atomic<tfn_handle> arena;
std::array<std::atomic<int>, kOperations> successes;
std::atomic<int> sources_held;
const std::string payload(2000, 'x');
const std::string floats(34000, '\0');

int32_t ResponseType() {
  return static_cast<int32_t>(tfn_type_find("tensorflow.RunCallableResponse"));
}

tfn_result Put(std::atomic<tfn_handle>& slot, tfn_result made) {
  if (made < 0) return made;
  const Held old(slot.exchange(made));
  return TFN_OK;
}

// What a serializer gives must parse, whatever other threads did meanwhile.
tfn_result Reparse(tfn_handle response, uint32_t flags, tfn_handle target, bool merge) {
  std::string bytes(1 << 16, '\0');
  const tfn_result size = tfn_serialize(response, flags, bytes.data(), bytes.size());
  if (size < 0) return size;
  if (static_cast<size_t>(size) > bytes.size()) return tfn_clear(response);
  const tfn_source source{bytes.data(), static_cast<size_t>(size), nullptr, nullptr, 0, 0};
  const Held parsed(tfn_parse(ResponseType(), arena, &source, 0));
  CHECK(parsed.handle != TFN_DECODE_FAILED);
  return merge ? tfn_merge_bytes(target, &source) : tfn_parse_into(target, &source);
}

// Puts a message in memory of its own, which the other one then reads in place.
tfn_result LayOut(tfn_handle response, tfn_handle other) {
  auto bytes = std::make_unique<std::string>(1 << 16, '\0');
  const tfn_result size = tfn_serialize_aligned(response, 0, 64, bytes->data(), bytes->size());
  if (size < 0) return size;
  if (static_cast<size_t>(size) > bytes->size()) return tfn_clear(response);
  const auto release = [](void* context) { delete static_cast<std::string*>(context); };
  const tfn_source source{bytes->data(), static_cast<size_t>(size), release, bytes.release(), 1, 0};
  const Held parsed(tfn_parse_writable(ResponseType(), 0, &source));
  CHECK(parsed.handle > 0);
  return tfn_swap(other, parsed.handle);
}

tfn_result SetTensor(tfn_handle tensor, bool alias) {
  const int64_t size = static_cast<int64_t>(payload.size());
  // The callback calls the library, which it may, and has a null context.
  const auto release = [](void*) { sources_held -= tfn_live_objects() >= 0 ? 1 : 0; };
  const tfn_source source{
      payload.data(), payload.size(), alias ? +release : nullptr, nullptr, 0, 0};
  sources_held += alias ? 1 : 0;
  return tfn_tensor_set(tensor, kUint8, &size, 1, &source);
}

// A view's bytes stay as they were while other threads change or free their message.
tfn_result ReadView(tfn_result view_or_status) {
  const Held view(view_or_status);
  tfn_span span;
  if (view.handle < 0) return view.handle;
  CHECK(tfn_view_span(view.handle, &span) == TFN_OK);
  const std::string before(static_cast<const char*>(span.data), span.size);
  std::this_thread::yield();
  CHECK(before == std::string(static_cast<const char*>(span.data), span.size));
  return TFN_OK;
}

tfn_result MoveMetadata(tfn_handle from, tfn_handle to, bool unsafe) {
  const Held created(tfn_child(from, kMetadata, nullptr, 0));
  const Held child(tfn_release_child(from, kMetadata, unsafe ? 1 : 0));
  return child.handle < 0 ? child.handle : tfn_set_allocated(to, kMetadata, child.handle, 0);
}

// It copies two tensors, and so takes two other trees.
tfn_result Construct(tfn_handle first, tfn_handle second) {
  const tfn_value values[] = {{TFN_PRIVATE_DICT, 1, 0, nullptr, 0},
                              {TFN_STRING, 0, 0, "fetch", 5},
                              {TFN_PRIVATE_LIST, 2, 0, nullptr, 0},
                              {TFN_MESSAGE, first, 0, nullptr, 0},
                              {TFN_MESSAGE, second, 0, nullptr, 0}};
  const tfn_result made = tfn_private_construct(ResponseType(), values, std::size(values), 0);
  return made != 0 ? made : TFN_STALE;
}

// The child finds every tree unlocked and whole.
tfn_result Fork() {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    for (const auto& response : responses) CHECK(tfn_clear(response) != TFN_INTERNAL);
    _exit(0);
  }
  int status = 1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  return TFN_OK;
}

tfn_result Operate(int operation, std::minstd_rand& random) {
  const auto any = [&](auto& slots) -> auto& { return slots[random() % slots.size()]; };
  const tfn_handle response = any(responses), other = any(responses), tensor = any(tensors);
  const bool heads = random() % 2 == 0;
  const tfn_value first{TFN_INT, 0, 0, nullptr, 0};
  tfn_tensor decoded;
  switch (operation) {
    case 0:
    case 1:
      return Put(any(responses), tfn_new(ResponseType(), heads ? arena.load() : 0));
    case 2:
    case 3:
      return Put(any(tensors), tfn_add_child(response, kFetch, TFN_END, heads ? TFN_BUILDER : 0));
    case 4:
      return SetTensor(tensor, heads);
    case 5:
      return tfn_splice(tensor, kFloatVal, TFN_END, 0, &first, 1);
    case 6:
      return ReadView(tfn_view(tensor, heads ? kContent : kFloatVal, nullptr, 0));
    case 7:
      return ReadView(tfn_tensor_get(tensor, heads ? TFN_WRITABLE : 0, 1 << 20, 8, &decoded));
    case 8:
      return Reparse(response, heads ? TFN_DETERMINISTIC : 0, other, random() % 2 == 0);
    case 9:
      return tfn_serialize_chunks(
          response, 0, [](void*, tfn_handle view) { return ReadView(view) < 0 ? 1 : 0; }, nullptr);
    case 10:
      return ReadView(tfn_to_text(heads ? response : tensor, 0));
    case 11:
      return tfn_swap(response, other);
    case 12:
      return heads ? tfn_copy_from(response, other) : tfn_merge_from(tensor, any(tensors));
    case 13:
      return heads ? tfn_clear(response) : tfn_splice(response, kFetch, 0, 1, nullptr, 0);
    case 14:
      return MoveMetadata(response, other, heads);
    case 15:
      return tfn_close(heads ? response : tensor);
    case 16:
      return Put(any(responses), tfn_clone(response, heads ? arena.load() : 0, 0));
    case 17:
      return heads ? tfn_equal(response, other) : tfn_arena_space_used(arena);
    case 18:
      return Put(any(responses), tfn_array_new(ResponseType(), 2));
    case 19:  // enough for reads to give up the tree's lock
      return tfn_append_numbers(tensor, kFloatVal, floats.data(), floats.size());
    case 20:
      return Put(any(responses), Construct(tensor, any(tensors)));
    case 21: {
      const tfn_private_step steps[] = {{kFetch, TFN_PICK_ALL, 0, nullptr, 0},
                                        {kFloatVal, TFN_PICK_ALL, 0, nullptr, 0}};
      return ReadView(tfn_private_column(response, steps, std::size(steps)));
    }
    case 22:
      if (random() % 200 == 0) return Fork();
      return Put(any(tensors), tfn_child(response, kFetch, &first, 0));
    case 23:
      return LayOut(response, other);
    case 24:
      return ReadView(tfn_tensor_allocate(tensor, kUint8, &kAllocated, 1));
    case 25: {  // the quick calls, and aligned elements
      tfn_value number{TFN_INT, 1, 0, nullptr, 0};
      tfn_tensor elements;
      constexpr int32_t kVersionNumber = 3;
      if (heads) return tfn_set(tensor, kVersionNumber, nullptr, &number);
      tfn_get(tensor, kVersionNumber, nullptr, &number, nullptr, 0);
      return ReadView(tfn_tensor_get(tensor, TFN_ALIGNED_64, 1 << 20, 8, &elements));
    }
    default:
      if (heads) return tfn_arena_reset(arena);
      tfn_close(arena);
      return Put(arena, tfn_arena_new());
  }
}

void Work(int seed, int steps) {
  std::minstd_rand random(seed);
  for (int step = 0; step < steps; ++step) {
    const int operation = static_cast<int>(random() % kOperations);
    const tfn_result result = Operate(operation, random);
    successes[operation] += result >= 0 ? 1 : 0;
    CHECK(result >= 0 || result == TFN_BAD_HANDLE || result == TFN_STALE || result == TFN_PINNED ||
          result == TFN_BAD_INDEX || result == TFN_BAD_TENSOR);
  }
}

}  // namespace

int main(int count, char** arguments) {
  const int steps = count > 1 ? std::stoi(arguments[1]) : 20000;
  std::vector<std::thread> threads;
  for (int seed = 1; seed <= kThreads; ++seed) threads.emplace_back(Work, seed, steps);
  for (std::thread& thread : threads) thread.join();
  for (auto& slot : responses) Put(slot, 0);
  for (auto& slot : tensors) Put(slot, 0);
  Put(arena, 0);
  CheckNothingIsLeft();
  CHECK(sources_held == 0);
  int total = 0;
  for (const auto& done : successes) {
    CHECK(done > 0);
    total += done;
  }
  std::printf("%d of %d calls succeeded, and the rest were refused\n", total, kThreads * steps);
}
