// What a pipeline with no Python does. It runs in a folder that test_pipelines.py has filled.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <random>
#include <sstream>
#include <tfnative/records.hpp>
#include <tfnative/testing.hpp>
#include <tfnative/typed/tensorflow/core/example/example.hpp>
#include <tfnative/typed/tensorflow/core/protobuf/master.hpp>
#include <thread>

#include "../typed/check.h"

namespace {

using tfnative::Message;
using tfnative::testing::NoCopy;

std::string Contents(const char* path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

template <class Work>
int64_t BytesCopiedBy(Work&& work) {
  const int64_t before = tfn_read_counter(TFN_COPIED_BYTES);
  work();
  return tfn_read_counter(TFN_COPIED_BYTES) - before;
}

template <class Tensor>
const float* StartOf(const Tensor& tensor) {
  const auto span = tensor.template AsSpan<float>(TFN_NEVER_COPY);
  return span.data();
}

bool IsAligned(const void* address) { return reinterpret_cast<uintptr_t>(address) % 64 == 0; }

void Shapes() {
  auto tensor = tf::TensorProto::New();
  const int rows = 2;
  const int64_t dims[] = {3, 2};
  std::vector<float> values(6, 1);
  tensor.SetTensor({rows, 3}, values.data(), values.size());
  const auto span = tensor.AsSpan<float>();
  static_assert(std::is_same_v<decltype(span.shape()), const std::vector<int64_t>&>);
  tensor.SetTensor({dims, dims + 2}, values);
  EXPECT(tensor.AsSpan<float>().shape() == std::vector<int64_t>({3, 2}));
  tensor.SetTensor(span.shape(), values);
  EXPECT(tensor.AsSpan<float>().shape() == std::vector<int64_t>({2, 3}));
  tensor.SetTensor<float>({}, {5});
  EXPECT(tensor.AsSpan<float>().at() == 5);
  EXPECT(tensor.AllocateTensor<float>({0, 0}).shape() == std::vector<int64_t>({0, 0}));
  EXPECT(tensor.AllocateTensor<float>(std::vector<int64_t>(20, 1)).shape().size() == 20);
  EXPECT_THROWS(TFN_OVERFLOW, "count", tensor.SetTensor({1}, values.data(), (size_t{1} << 62) + 1));
  // This span ends after the thread's spare shapes have.
  std::thread([&] {
    thread_local std::optional<tfnative::Span<const float>> late;
    late = tensor.AsSpan<float>();
  }).join();
}

void ANamedVectorIsCopiedAndCounted() {
  auto tensor = tf::TensorProto::New();
  std::vector<float> values(1000, 3);
  for (int again = 0; again < 2; ++again) {
    std::string report;
    {
      const NoCopy guard([&](const std::string& text) { report = text; });
      again == 0 ? tensor.SetTensor({1000}, values) : tensor.Untyped().SetTensor({1000}, values);
    }
    EXPECT(report.find("4000 bytes of TensorProto.tensor_content") != std::string::npos);
  }
  EXPECT(values.size() == 1000 && StartOf(tensor) != values.data() && StartOf(tensor)[999] == 3);
}

void ARefillNeverShowsElsewhere() {
  auto tensor = tf::TensorProto::New();
  const auto fill = [&](float value) {
    tensor.SetTensor({1000}, std::vector(1000, value).data(), 1000);
  };
  fill(1);
  const float* const first = StartOf(tensor);
  fill(2);
  EXPECT(StartOf(tensor) == first && first[999] == 2);
  const auto clone = tensor.Clone();
  fill(3);
  const auto span = tensor.AsSpan<float>();
  EXPECT(tensor.AllocateTensor<float>({1000})[999] == 0);
  fill(4);
  const auto chunks = tensor.SerializeChunks();
  fill(5);
  EXPECT(clone.AsSpan<float>()[0] == 2 && span[0] == 3);
  EXPECT(tf::TensorProto::ParseChunks(chunks, nullptr).AsSpan<float>()[0] == 4);
  {
    const auto pinning = tensor.AsMutableSpan<float>();
    EXPECT_THROWS(TFN_PINNED, "is refused", fill(6));
    EXPECT(pinning[0] == 5);
  }
  // The same bytes serve another dtype and shape, and other values go.
  tensor.add_float_val(1);
  const auto zeros = tensor.AllocateTensor<double>({2, 250});
  EXPECT(std::count(zeros.begin(), zeros.end(), 0) == 500 && tensor.float_val_size() == 0);
  EXPECT(tensor.dtype() == tf::DT_DOUBLE && tensor.tensor_shape().dim_size() == 2);
}

void AnEngineSBuffer() {
  auto buffer = std::make_shared<std::vector<float>>(1000, 1.0F);
  float* const data = buffer->data();
  auto tensor = tf::TensorProto::New();
  {
    const NoCopy guard;
    tensor.SetTensor(tf::DT_FLOAT, {10, 100}, static_cast<const float*>(data), 4000, buffer);
    EXPECT(StartOf(tensor) == data && StartOf(tensor.Clone()) == data);
    tensor.SetTensor(tf::DT_FLOAT, {10, 100}, data, 4000, buffer);
  }
  const auto clone = tensor.Clone();
  data[0] = 2;
  EXPECT(StartOf(tensor) == data && clone.AsSpan<float>()[0] == 1 && buffer.use_count() == 2);
  tensor.SetTensor({1000}, std::vector<float>(1000, 9).data(), 1000);
  EXPECT(data[0] == 2 && buffer.use_count() == 1);
  EXPECT_THROWS(TFN_BAD_TENSOR, "needs 4000",
                tensor.SetTensor(tf::DT_FLOAT, {1000}, data, 1000, buffer));
  EXPECT_THROWS(TFN_BAD_TENSOR, "DT_STRING",
                tensor.SetTensor(tf::DT_STRING, {1}, data, 16, buffer));
  tensor.Untyped().SetTensor(tf::DT_FLOAT, {0}, nullptr, 0, buffer);
  EXPECT(buffer.use_count() == 1);
  tensor.SetTensor(tf::DT_FLOAT, {1000}, data, 4000, nullptr);
  EXPECT(StartOf(tensor) != data && StartOf(tensor)[0] == 2);
}

void AlignedSpans() {
  struct alignas(64) Buffer {
    float values[1001];
  };
  const auto buffer = std::make_shared<Buffer>();
  buffer->values[1] = 7;
  auto tensor = tf::TensorProto::New();
  constexpr uint32_t kInPlace = TFN_ALIGNED_64 | TFN_NEVER_COPY;
  tensor.SetTensor(tf::DT_FLOAT, {1000}, buffer->values, 4000, buffer);
  EXPECT(tensor.AsSpan<float>(kInPlace)[1] == 7);
  tensor.SetTensor(tf::DT_FLOAT, {1000}, buffer->values + 1, 4000, buffer);
  EXPECT_THROWS(TFN_COPY_NEEDED, "64 bytes", tensor.AsSpan<float>(kInPlace));
  const auto copy = tensor.AsSpan<float>(TFN_ALIGNED_64);
  EXPECT(IsAligned(copy.data()) && copy[0] == 7 && StartOf(tensor) == buffer->values + 1);
  for (size_t size = 1; size < 40; ++size) {  // some of these vectors are not aligned
    std::vector<float> values(size, 7);
    const bool was_aligned = IsAligned(values.data());
    tensor.SetTensor({static_cast<int64_t>(size)}, std::move(values));
    if (!was_aligned)
      EXPECT_THROWS(TFN_COPY_NEEDED, "64 bytes", tensor.AsMutableSpan<float>(kInPlace));
    const auto span = tensor.AsMutableSpan<float>(TFN_ALIGNED_64);
    EXPECT(IsAligned(span.data()) && span[0] == 7 && StartOf(tensor) == span.data());
  }
}

// Here DLPack's structs are only declared.
void DLPackWithNoHeader() {
  auto response = tf::RunCallableResponse::New();
  response.add_fetch()->SetTensor({2, 500}, std::vector<float>(1000, 4));
  const float* const start = StartOf(response.fetch(0));
  {
    const NoCopy guard;
    response.add_fetch()->FromDLPack(response.mutable_fetch(0)->ToDLPack());
    response.add_fetch()->FromDLPack(response.fetch(0).ToDLPack(TFN_NEVER_COPY));
  }
  response.mutable_fetch(0)->FromDLPack(response.mutable_fetch(0)->ToDLPack<DLManagedTensor>());
  response.mutable_fetch(0)->AsMutableSpan<float>()[0];
  EXPECT(StartOf(response.fetch(1)) == start && response.fetch(2).Equals(response.fetch(0)));
  EXPECT_THROWS(TFN_COPY_NEEDED, "read-only",
                (void)response.fetch(1).ToDLPack<DLManagedTensor>(TFN_NEVER_COPY));
  EXPECT_THROWS(TFN_BAD_TYPE, "FromDLPack() takes TensorProto",
                response.Untyped().FromDLPack(response.mutable_fetch(0)->ToDLPack()));
  EXPECT_THROWS(TFN_BAD_VALUE, "NULL",
                response.add_fetch()->FromDLPack(static_cast<DLManagedTensor*>(nullptr)));
}

void ChunksGoThroughAPipe() {
  EXPECT(!COMPILES(Message, x.SerializeChunks().data()));
  EXPECT(tf::TensorProto::New().SerializeChunks().empty());
  auto response = tf::RunCallableResponse::New();
  for (int i = 0; i < 700; ++i)  // more chunks than one writev takes
    response.add_fetch()->SetTensor({200}, std::vector(200, static_cast<float>(i)));
  std::string expected(response.SerializedSize(64), '\0');
  response.SerializeInto(expected.data(), expected.size(), 64);
  int ends[2];
  EXPECT(pipe(ends) == 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0);
  const NoCopy guard;
  auto chunks = response.SerializeChunks(64);
  EXPECT(chunks.size() == 1400 && chunks[1].iov_base == StartOf(response.fetch(0)));
  EXPECT_THROWS(TFN_BAD_INDEX, "past the last", chunks.Skip(expected.size() + 1));
  response.Clear();
  EXPECT_THROWS(TFN_IO_FAILED, "temporarily unavailable", chunks.WriteTo(ends[1]));
  EXPECT(chunks.ByteSizeLong() < expected.size() && fcntl(ends[1], F_SETFL, 0) == 0);
  std::thread writer([&] {
    chunks.WriteTo(ends[1]);
    close(ends[1]);
  });
  const std::string received = Contents(("/dev/fd/" + std::to_string(ends[0])).c_str());
  writer.join();
  close(ends[0]);
  EXPECT(received == expected && chunks.empty());
}

// As grpc::Slice, it has no data().
struct Slice {
  const uint8_t* begin() const { return bytes.data(); }
  size_t size() const { return bytes.size(); }

  std::vector<uint8_t> bytes;
};

auto CutAt(std::string_view bytes, std::vector<size_t> cuts) {
  cuts.push_back(bytes.size());
  auto slices = std::make_shared<std::vector<Slice>>();
  size_t done = 0;
  for (const size_t cut : cuts)
    slices->push_back({{bytes.begin() + std::exchange(done, cut), bytes.begin() + cut}});
  return slices;
}

void APayloadInsideOnePieceIsShared() {
  auto tensor = tf::TensorProto::New();
  tensor.SetTensor({600}, std::vector<uint8_t>(600, 1));
  const size_t end = tensor.ByteSizeLong(), start = end - 600;
  const std::string bytes = tensor.SerializeAsString() + std::string(40, '\x18');  // version_number
  for (size_t first = 0; first < start + 40; ++first) {
    for (size_t last = end - 40; last <= bytes.size(); ++last) {
      const auto slices = CutAt(bytes, {first, last});
      const int64_t copied = BytesCopiedBy([&] {
        const auto parsed = tf::TensorProto::ParseChunks(*slices, slices);
        EXPECT(parsed.AsSpan<uint8_t>()[599] == 1 && parsed.version_number() == 0x18);
        EXPECT(slices.use_count() == (first <= start && last >= end ? 2 : 1));
      });
      EXPECT(copied == (first <= start && last >= end ? 0 : 600) && slices.use_count() == 1);
    }
  }
  const auto whole = tf::TensorProto::Parse(bytes);
  const std::string_view head(bytes.data(), 5), tail(bytes.data() + 5, bytes.size() - 5);
  const tfnative::Arena arena;
  EXPECT(tf::TensorProto::ParseChunks({head, "", tail}, nullptr, arena).Equals(whole));
  EXPECT(tf::TensorProto::ParseChunks(std::array{std::string(head), std::string(tail)}, nullptr)
             .Equals(whole));
  const tfn_chunk huge[] = {{"", SIZE_MAX}, {"", 2}};
  EXPECT_THROWS(TFN_DECODE_FAILED, "2 GiB", tf::TensorProto::ParseChunks(huge, nullptr));
}

template <class Parse>
std::string Outcome(Parse&& parse) try {
  return parse().Serialize(TFN_DETERMINISTIC);
} catch (const tfnative::Error& error) {
  return std::string("error: ") + error.what();
}

void ChunksParseAsTheirWhole() {
  const int32_t frame = tfnative::Schema::Load(Contents("first.desc")).TypeId("cam.Frame");
  const std::pair<int32_t, std::string> seeds[] = {
      {tfnative::TypeId("tensorflow.GraphDef"), Contents("cond_graph.pb")},
      {tfnative::TypeId("tensorflow.RunCallableResponse"), Contents("response.pb")},
      {frame, Contents("frame.pb")}};
  std::minstd_rand random(1);
  int sound = 0;
  constexpr int kRounds = 3000;
  for (int round = 0; round < kRounds; ++round) {
    const int32_t type = seeds[round % 3].first;
    std::string bytes = seeds[round % 3].second;
    for (auto edits = random() % 3; edits > 0; --edits)
      bytes[random() % (random() % 2 == 0 ? 40 : bytes.size())] = static_cast<char>(random());
    if (random() % 8 == 0) bytes.resize(random() % bytes.size());
    std::vector<size_t> cuts;
    // The parser treats pieces of up to 16 bytes apart, so runs of those lie between long ones.
    const size_t usual = std::array<size_t, 3>{3, 20, 70}[random() % 3];
    for (size_t at = 0; (at += random() % (random() % 10 == 0 ? 1500 : usual)) < bytes.size();)
      cuts.push_back(at);
    const auto slices = CutAt(bytes, cuts);
    const std::string expected = Outcome([&] { return Message::Parse(type, bytes); });
    EXPECT(Outcome([&] { return Message::ParseChunks(type, *slices, slices); }) == expected);
    EXPECT(slices.use_count() == 1);
    sound += expected.rfind("error: ", 0) != 0;
  }
  EXPECT(sound > kRounds / 4 && sound < kRounds * 9 / 10);
}

void MessageFiles() {
  using Response = tf::RunCallableResponse;
  const auto expected = Response::Parse(Contents("response.pb"));
  EXPECT(BytesCopiedBy([&] {
           EXPECT(Response::Load("response.pb").Equals(expected));
           EXPECT(Response::LoadMapped("response.pb", tfnative::Arena()).Equals(expected));
           EXPECT(Response::LoadMapped("aligned.pb").fetch(0).AsSpan<float>(TFN_ALIGNED_64)[9] ==
                  9);
           EXPECT(Response::Load("aligned.pb").fetch(0).AsSpan<float>(TFN_ALIGNED_64)[9] == 9);
         }) == 0);
  const auto is_mapped = [] { return Contents("/proc/self/maps").find("aligned.pb") + 1 != 0; };
  {
    const auto span = Response::LoadMapped("aligned.pb").fetch(0).AsSpan<float>();
    EXPECT(is_mapped() && span[99999] == 99999);
  }
  EXPECT(!is_mapped());
  FILE* pipe = popen("cat aligned.pb", "r");
  const std::string piped = "/dev/fd/" + std::to_string(fileno(pipe));
  EXPECT_THROWS(TFN_IO_FAILED, "cannot be mapped", Response::LoadMapped(piped));
  EXPECT(Response::Load(piped).Equals(Response::Load("aligned.pb")) && pclose(pipe) == 0);
  EXPECT_THROWS(TFN_DECODE_FAILED, "/dev/zero: cannot parse", Response::Load("/dev/zero"));
  for (const auto load : {Message::Load, Message::LoadMapped}) {
    const auto graph = [&](const std::string& path) {
      return load("tensorflow.GraphDef", path, 0);
    };
    EXPECT(graph("empty.pb").Serialize().empty() && graph("graph.pb").Size("node") > 0);
    EXPECT_THROWS(TFN_IO_FAILED, "missing.pb: No such file", graph("missing.pb"));
    EXPECT_THROWS(TFN_IO_FAILED, "is a folder", graph("."));
    EXPECT_THROWS(TFN_BAD_VALUE, "is a URL", graph("gs://bucket/graph.pb"));
    EXPECT_THROWS(TFN_BAD_VALUE, "NUL", graph(std::string("graph.pb\0x", 10)));
    EXPECT_THROWS(TFN_DECODE_FAILED, "2 GiB", graph("huge.pb"));
    EXPECT_THROWS(TFN_DECODE_FAILED, "cut.pb: cannot parse GraphDef", graph("cut.pb"));
    EXPECT_THROWS(TFN_DECODE_FAILED, "FromText()", graph("cond_graph.pbtxt"));
    EXPECT_THROWS(TFN_DECODE_FAILED, "FromJson()", graph("cond_graph.json"));
    EXPECT_THROWS(TFN_DECODE_FAILED, "gzip", graph("examples.tfrecord.gz"));
    EXPECT_THROWS(TFN_DECODE_FAILED, "RecordReader", graph("examples.tfrecord"));
    EXPECT_THROWS(TFN_DECODE_FAILED, "of another type", graph("saved_model.pb"));
    EXPECT_THROWS(TFN_DECODE_FAILED, "not those of a GraphDef", graph("versions.pb"));
  }
}

// It gives its bytes one at a time, and then throws.
class Breaking : public std::streambuf {
 public:
  explicit Breaking(std::string bytes) : bytes_(std::move(bytes)) {}

 private:
  int_type underflow() override {
    if (given_ == bytes_.size()) throw std::domain_error("the link is down");
    char* next = &bytes_[given_++];
    setg(next, next, next + 1);
    return traits_type::to_int_type(*next);
  }

  std::string bytes_;
  size_t given_ = 0;
};

std::vector<std::string> RecordsOf(const tfnative::RecordReader& reader) {
  std::vector<std::string> records;
  while (const auto record = reader.Next()) records.emplace_back(record->bytes());
  return records;
}

std::vector<std::string> RecordsIn(const std::string& bytes) {
  std::istringstream stream(bytes);
  stream.exceptions(std::ios::eofbit | std::ios::failbit | std::ios::badbit);
  return RecordsOf(tfnative::RecordReader(stream));
}

void RecordStreams() {
  const std::vector<std::string> expected{"first", "", std::string(200000, 'x'), "last"};
  const std::string bytes = Contents("four.tfrecord");
  EXPECT(RecordsIn(bytes) == expected && RecordsIn("").empty());
  constexpr size_t kFirstEnd = 16 + 5;
  for (size_t at = 0; at < kFirstEnd; ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    EXPECT_THROWS(TFN_DECODE_FAILED, at < 12 ? "header is damaged" : "CRC", RecordsIn(damaged));
    if (at > 0) EXPECT_THROWS(TFN_DECODE_FAILED, "is cut off", RecordsIn(bytes.substr(0, at)));
  }
  EXPECT_THROWS(TFN_DECODE_FAILED, "is cut off", RecordsIn(Contents("claims_2_gib.tfrecord")));
  EXPECT_THROWS(TFN_DECODE_FAILED, "past the limit", RecordsIn(Contents("claims_more.tfrecord")));
  EXPECT_THROWS(TFN_DECODE_FAILED, "gzip", RecordsIn(Contents("examples.tfrecord.gz")));

  std::stringstream growing;
  growing << bytes.substr(0, kFirstEnd + 3);
  const tfnative::RecordReader follower(growing);
  EXPECT(follower.Next()->bytes() == "first" && growing.tellg() == kFirstEnd);
  EXPECT_THROWS(TFN_DECODE_FAILED, "record 1 at byte 21 is cut off", follower.Next());
  growing << bytes.substr(kFirstEnd + 3);
  if (fork() == 0) _exit(Throws(TFN_BAD_OWNERSHIP, "fork", [&] { follower.Next(); }) ? 0 : 1);
  int status = 1;
  EXPECT(wait(&status) > 0 && status == 0 && RecordsOf(follower).size() == 3);

  Breaking link(bytes.substr(0, kFirstEnd + 3));
  std::istream broken(&link);
  const tfnative::RecordReader reader(broken);
  EXPECT(reader.Next()->bytes() == "first");
  for (int again = 0; again < 2; ++again) {
    try {
      reader.Next();
      EXPECT(false);
    } catch (const std::domain_error&) {
    }
  }
  std::ifstream missing("missing.tfrecord"), examples("examples.tfrecord", std::ios::binary);
  EXPECT_THROWS(TFN_IO_FAILED, "not open", tfnative::RecordReader{missing});
  const tfnative::RecordReader shared(examples);
  EXPECT(shared.Next<tf::Example>().has_features());
  EXPECT(shared.Next("tensorflow.Example").Has("features"));
  size_t others = 0;
  std::thread other([&] { others = RecordsOf(shared).size(); });
  const size_t ours = RecordsOf(shared).size();
  other.join();
  EXPECT(2 + ours + others == RecordsOf(tfnative::RecordReader("examples.tfrecord")).size());
}

void TwoSchemasWithOneName() {
  using tfnative::Schema;
  const Schema first = Schema::Load(Contents("first.desc"));
  const Schema second = Schema::Load(Contents("second.desc"));
  EXPECT(first.id() != second.id() && Schema::Load(Contents("second.desc")).id() == second.id());
  const auto frame = Message::Load(first.TypeId("cam.Frame"), "frame.pb");
  const auto rival = Message::FromText(second.TypeId("cam.Frame"), "width: 3 side: BACK");
  EXPECT(frame.Get<std::string>("name") == "front" && rival.Get<int>("side") == 7);
  EXPECT(frame.Child("image").GetTensor().dims() == std::vector<int64_t>{300});
  EXPECT(Message::Share(rival.get(), second.TypeId("cam.Frame")).Get<int>("width") == 3);
  EXPECT_THROWS(TFN_BAD_TYPE, "another schema's",
                Message::Share(rival.get(), first.TypeId("cam.Frame")));
  const char* name = nullptr;
  int32_t number = 0;
  EXPECT(tfn_enum_describe(first.EnumId("cam.Side"), 1, &name, &number) == 2 && number == 1);
  EXPECT(tfn_enum_describe(second.EnumId("cam.Side"), 1, &name, &number) == 2 && number == 7);
  for (const char* known : {"tensorflow.TensorProto", "google.protobuf.Timestamp"})
    EXPECT(first.TypeId(known) == tfnative::TypeId(known));
  EXPECT(tfn_enum_name(first.EnumId("tensorflow.DataType")) == std::string("tensorflow.DataType"));
  EXPECT_THROWS(TFN_BAD_KEY, "no message type named cam.Lens", first.TypeId("cam.Lens"));
  EXPECT_THROWS(TFN_BAD_KEY, "no message type", first.TypeId("cam.Side"));
  EXPECT_THROWS(TFN_BAD_KEY, "no enum", first.EnumId("cam.Frame"));
  EXPECT(second.TypeId("cam.Lens") >= 0 && tfn_schema_find_type(-1, "cam.Lens") == TFN_BAD_KEY);
  EXPECT_THROWS(TFN_DECODE_FAILED, "is empty", Schema::Load(""));
  EXPECT_THROWS(TFN_DECODE_FAILED, "protoc --include_imports", Schema::Load("syntax = 'proto3';"));
}

// The text of each element that a reference was kept to, after each of many random moves.
template <class Element>
std::string Followed() {
  tf::protobuf::RepeatedPtrField<Element> fields[2];
  std::vector<const Element*> kept;
  std::minstd_rand random(1);
  std::string texts;
  for (int step = 0; step < 400; ++step) {
    auto& field = fields[random() % 2];
    field.Add(std::to_string(step));
    const int first = static_cast<int>(random()) % field.size();
    const int second = static_cast<int>(random()) % field.size();
    if (step % 3 == 0) kept.push_back(&field.Get(second));
    if (step % 4 == 0) fields[0].Swap(&fields[1]);
    if (step % 4 == 1) field.SwapElements(first, second);
    if (step % 4 == 2) std::swap(fields[0], fields[1]);
    if (step % 4 == 3) {
      kept.erase(std::remove(kept.begin(), kept.end(), &field.Get(first)), kept.end());
      field.DeleteSubrange(first, 1);
    }
    for (const Element* element : kept) texts.append(std::string_view(*element)) += ',';
  }
  return texts;
}

// The std::strings are libprotobuf's own.
void RepeatedBytesMoveAsStringsDo() {
  EXPECT(tfnative::Schema::Load(Contents("first.desc")).TypeId("cam.Frame") >= 0);
  const std::string expected = Followed<std::string>();
  EXPECT(expected.size() > 10000 && Followed<tfnative::Bytes>() == expected);
}

void UntypedTextIsTheTypedOne() {
  auto node = tf::NodeDef::FromText("name: 'é'");
  EXPECT(node.Untyped().ToText() == "name: \"é\"\n" && node.ToText() == "name: \"é\"\n");
  EXPECT(node.MergeFromString("\xf8\x07\x01"));
  EXPECT_THROWS(TFN_ENCODE_FAILED, "unknown", node.Untyped().ToText());
  EXPECT(node.Untyped().ToText(TFN_KNOWN_FIELDS) == node.ToText(TFN_KNOWN_FIELDS));
  EXPECT(node.Untyped().DebugString() == node.DebugString());
}

}  // namespace

int main() {
  for (auto* check :
       {Shapes, ANamedVectorIsCopiedAndCounted, ARefillNeverShowsElsewhere, AnEngineSBuffer,
        AlignedSpans, DLPackWithNoHeader, ChunksGoThroughAPipe, APayloadInsideOnePieceIsShared,
        ChunksParseAsTheirWhole, MessageFiles, RecordStreams, TwoSchemasWithOneName,
        RepeatedBytesMoveAsStringsDo, UntypedTextIsTheTypedOne}) {
    check();
    EXPECT(tfn_live_objects() == 0 && tfn_read_counter(TFN_PAYLOADS) == 0);
  }
}
