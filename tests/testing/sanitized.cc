// Stages for a build with ASan or TSan against the ordinary library. The first argument names one.
#include <unistd.h>

#include <atomic>
#include <numeric>
#include <tfnative/records.hpp>
#include <tfnative/testing.hpp>
#include <tfnative/typed/tensorflow/core/framework/graph.hpp>
#include <thread>

namespace tf = tfnative::tf;
using tfnative::Message;

namespace {

constexpr int kRounds = 200;
volatile std::atomic<float> sink;

// The threads take turns often, and nothing but the library orders them.
template <class... Work>
void Together(const Work&... work) {
  std::atomic<size_t> started{0};
  const auto repeat = [&](const auto& step) {
    started.fetch_add(1, std::memory_order_relaxed);
    while (started.load(std::memory_order_relaxed) < sizeof...(work)) std::this_thread::yield();
    for (int round = 0; round < kRounds; ++round) {
      step(round);
      usleep(1);
    }
  };
  std::thread threads[] = {std::thread([&] { repeat(work); })...};
  for (std::thread& thread : threads) thread.join();
}

template <class Tensor>
void Read(const Tensor& tensor) {
  const auto values = tensor.template AsSpan<float>();
  sink.store(std::accumulate(values.begin(), values.end(), 0.0F), std::memory_order_relaxed);
}

template <class Tensor>
void Write(Tensor&& tensor) {
  const auto values = tensor.template AsMutableSpan<float>();
  for (float& value : values) value += 1;
}

void ShareOneTensor(int64_t size) {
  const std::vector<float> ones(static_cast<size_t>(size), 1);
  auto tensor = tf::TensorProto::New();
  tensor.SetTensor({size}, ones.data(), ones.size());
  const std::string bytes = tensor.SerializeAsString();
  const std::string content = "\x22" + bytes.substr(bytes.find('\x22') + 1);
  const auto replace = [&](int round) {
    if (round % 5 == 0) tensor.SetTensor({size}, std::vector<float>(ones));
    if (round % 5 == 1) tensor.SetTensor({size}, ones.data(), ones.size());
    if (round % 5 == 2) tensor.ParseFromString(bytes);
    if (round % 5 == 3) tensor.MergeFromString(content);
    if (round % 5 != 4) return;
    const auto kept = std::make_shared<std::string>(bytes);
    tensor.CopyFrom(tf::TensorProto::ParseAliased(*kept, kept));
  };
  const auto read = [&](int) { Read(tensor); };
  const auto use_clone = [&](int round) {
    auto clone = tensor.Clone();
    std::string buffer(bytes.size() + 4096, '\0');
    if (round % 2 == 0) clone.SerializeInto(buffer.data(), buffer.size(), 64);
    if (round % 3 == 0) clone.SerializeAsString();
    Read(clone);
    Write(clone);
  };
  Together(replace, read, use_clone, use_clone);
}

// The last holder of a payload edits it in place.
void TakeTurnsWithOnePayload() {
  for (int round = 0; round < 50; ++round) {
    auto first = tf::TensorProto::New();
    first.AllocateTensor<float>({1000});
    auto second = first.Clone();
    std::thread other([&] { Read(second), Write(second); });
    Read(first), Write(first);
    other.join();
  }
}

// Each thread is the first to use some of the types.
void UseEveryType() {
  const auto use = [](int round) {
    const char* name = tfn_type_name(round);
    const auto message = Message::New(name);
    Message::FromText(name, message.ToText()).Serialize(TFN_DETERMINISTIC);
    tfn_field_info field{};
    if (tfn_field_describe(round, 0, &field) == TFN_OK) tfn_field_find(round, field.name);
    if (tfn_to_json(0, 0, 0) < 0) (void)std::string(tfn_error_message());
  };
  Together(use, use, use);
}

void ShareOneGraph(tfn_handle arena) {
  const auto graph = Message::New("tensorflow.GraphDef", arena);
  const auto add = [&](int round) {
    const auto node = graph.AddChild("node");
    node.Set("name", std::string(static_cast<size_t>(round), 'a'));
    node.MutableChild("attr", "key").Set("s", tfnative::Value::Bytes(std::string(300, 'b')));
    graph.Child("node", 0).Get<std::string>("name");
    if (round % 50 == 0) Message::FromJson("tensorflow.GraphDef", graph.ToJson());
  };
  Together(add, add, [&](int round) { (void)(round % 10 == 0 && graph.Serialize().empty()); });
}

// Any number of threads may read one value, and copy it.
void ReadOneValue() {
  tf::GraphDef made;
  made.ParseFromString(Message::FromText("tensorflow.GraphDef", R"(node {
      name: "a name that is too long to be stored inline" input: "x"
      attr { key: "k" value { tensor { dtype: DT_FLOAT tensor_content: "1234" } } } })")
                           .Serialize());
  const tf::GraphDef& graph = made;
  const auto read = [&](int) {
    for (const tf::NodeDef& node : graph.node()) {
      for (const auto& [key, value] : node.attr()) Read(value.tensor());
      tf::NodeDef copy = node;
      *copy.mutable_name() += node.name() + node.input(0) + node.experimental_type().s();
      Write(*(*copy.mutable_attr())["k"].mutable_tensor());
    }
  };
  Together(read, read, read);
}

// A stage's own data, which a flag in a message hands over.
void HandOver() {
  const auto flag = Message::New("tensorflow.VersionDef");
  int plain = 0;
  std::thread other([&] { plain = 1, flag.Set("producer", 1); });
  while (flag.Get<int>("producer") == 0) std::this_thread::yield();
  plain += 1;
  other.join();
}

void ShareRecords() {
  const tfnative::RecordWriter writer("shared.tfrecord");
  const std::string record(300'000, 'a');
  for (size_t i = 0; i < 40; ++i) writer.Write(record.substr(0, i % 2 == 0 ? 10 : record.size()));
  const tfnative::RecordReader reader("shared.tfrecord");
  const auto read = [&](int) {
    if (const auto next = reader.Next()) sink = static_cast<float>(std::string(next->bytes())[0]);
  };
  Together(read, read);
}

void Sound() {
  UseEveryType();
  for (const int64_t size : {2, 50, 20'000}) ShareOneTensor(size);
  TakeTurnsWithOnePayload();
  ShareOneGraph(0);
  ShareOneGraph(tfnative::Arena().get());
  ReadOneValue();
  HandOver();
  ShareRecords();
  const tfnative::testing::NoLeaks no_leaks;
  const tfnative::testing::NoFreedReads no_freed_reads;
  ShareOneTensor(2000);
}

// One thread writes through a span, and the other does `use` a little later.
template <class Use>
void Race(const Use& use) {
  auto tensor = tf::TensorProto::New();
  const auto values = tensor.AllocateTensor<float>({1000});
  std::atomic<bool> written{false};
  std::thread other([&] {
    while (!written.load(std::memory_order_relaxed)) std::this_thread::yield();
    use(tensor);
  });
  values[500] = 1;  // race
  written.store(true, std::memory_order_relaxed);
  other.join();
}

void WriteAt(const std::string& how, int64_t size, int64_t index) {
  auto tensor = tf::TensorProto::New();
  const std::vector<uint8_t> zeros(static_cast<size_t>(size) + 1);
  if (how == "allocated") tensor.AllocateTensor<uint8_t>({size});
  if (how != "allocated") tensor.SetTensor({size}, zeros.data(), zeros.size() - 1);
  if (how == "parsed") tensor = tf::TensorProto::Parse(tensor.SerializeAsString());
  const auto values = tensor.AsMutableSpan<uint8_t>();
  values.data()[index] = 1;  // write
}

}  // namespace

int main(int, char** arguments) {
  const std::string name = arguments[1];
  if (name == "sound") {
    Sound();
  } else if (name == "race-read") {
    Race([](auto& tensor) { Read(tensor); });
  } else if (name == "race-write") {
    Race([](auto& tensor) { Write(tensor); });
  } else if (name == "race-serialize") {
    Race([](auto& tensor) { tensor.SerializeAsString(); });
  } else if (name == "race-clone") {
    Race([](auto& tensor) { tensor.Clone(); });
  } else if (name == "no-reporter") {
    const tfnative::testing::NoLeaks guard;
    tfn_arena_new();
  } else {
    WriteAt(name, std::stoll(arguments[2]), std::stoll(arguments[3]));
  }
}
