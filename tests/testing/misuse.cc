// The guards in GoogleTest, with each misuse planted for each kind of payload, and the matcher.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tfnative/testing.hpp>
#include <tfnative/typed/tensorflow/core/framework/graph.hpp>
#include <thread>

namespace tf = tfnative::tf;
using namespace tfnative::testing;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

namespace {

std::string Line(int line) { return __FILE__ ":" + std::to_string(line); }
void Ignore(const std::string&) {}
void Poke(const uint8_t* data, int64_t index) {
  static_cast<volatile uint8_t*>(const_cast<uint8_t*>(data))[index] = 7;
}

// Lets a temporary give its pointer, for the rest of the line.
const tfnative::Tensor& Named(const tfnative::Tensor& tensor) { return tensor; }

enum Origin { kAllocated, kOlderThanTheGuard, kMovedVector };

// Each test makes one report, because each runs addr2line.
class Payload : public ::testing::TestWithParam<std::tuple<Origin, int64_t>> {
 protected:
  void SetUp() override {
    if (origin != kOlderThanTheGuard) Guard();
    if (origin == kMovedVector) {
      tensor->SetTensor({size}, std::vector<uint8_t>(static_cast<size_t>(size)));
    } else {
      tensor->SetTensor(tf::DT_UINT8, {size}, std::string(static_cast<size_t>(size), '\0'));
    }
    if (origin == kOlderThanTheGuard) Guard();
  }
  void Guard() { guard = std::make_unique<NoFreedReads>(Ignore); }
  tfnative::Tensor Span(uint32_t flags = 0) { return tensor->GetTensor(flags); }

  const Origin origin = std::get<0>(GetParam());
  const int64_t size = std::get<1>(GetParam());
  std::unique_ptr<NoFreedReads> guard;
  const std::unique_ptr<tfnative::Message> tensor =
      std::make_unique<tfnative::Message>(tfnative::Message::New("tensorflow.TensorProto"));
};

INSTANTIATE_TEST_SUITE_P(All, Payload,
                         ::testing::Combine(::testing::Values(kAllocated, kOlderThanTheGuard,
                                                              kMovedVector),
                                            ::testing::Values(1, 400, 4096, 100'001)));

TEST_P(Payload, EachStrayWriteIsNamed) {
  const uint8_t* old = nullptr;
  Poke(Named(Span()).data<uint8_t>(), 0);  // the span lasts until the end of the line
  {
    const auto span = Span(TFN_WRITABLE);
    old = span.data<uint8_t>();
  }
  const_cast<volatile uint8_t*>(old)[size / 2] = 9;
  size_t count = 2;
#ifndef __SANITIZE_ADDRESS__
  if (origin != kMovedVector) {
    Poke(Named(Span(TFN_WRITABLE)).data<uint8_t>(), size);
    Poke(Named(Span(TFN_WRITABLE)).data<uint8_t>(), -1);
    count += 2;
  }
#endif
  const std::string report = guard->Report();
  EXPECT_THAT(report, AllOf(::testing::StartsWith(std::to_string(count) + " writes went"),
                            HasSubstr("through the const span from " __FILE__),
                            HasSubstr("after the end of the mutable span from " __FILE__)));
  if (count == 2) return;
  EXPECT_THAT(report, AllOf(HasSubstr("past the end"), HasSubstr("before the start")));
}

TEST_P(Payload, SoundUseGetsNoReport) {
  const auto fill = [&](uint8_t value) {
    const auto span = Span(TFN_WRITABLE);
    std::fill_n(span.mutable_data<uint8_t>(), size, value);
  };
  fill(1);
  {
    const auto before = Span();
    const auto clone = tensor->Clone();
    fill(2);
    EXPECT_EQ(before.data<uint8_t>()[size - 1], 1);
  }
  {
    const auto outer = Span(TFN_WRITABLE);
    const auto reader = Span();
    std::thread(fill, 3).join();
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    ASSERT_EQ(write(ends[1], "\4", 1), 1);
    EXPECT_EQ(read(ends[0], outer.mutable_data<uint8_t>(), 1), 1);
    EXPECT_EQ(reader.data<uint8_t>()[0], 4);
    for (const int end : ends) close(end);
  }
  if (const pid_t child = fork(); child == 0) {
    fill(5);
    _exit(guard->Report().empty() ? 0 : 1);
  } else {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  for (const char value : {'a', 'b'}) {
    tensor->SetTensor(tf::DT_UINT8, {size}, std::string(static_cast<size_t>(size), value));
    EXPECT_EQ(Named(Span()).data<uint8_t>()[0], value);
  }
  EXPECT_EQ(guard->Report(), "");
  guard.reset();
  fill(6);
}

TEST(Writes, AWriterThatIsOlderThanTheGuardMayGoOn) {
  auto tensor = tf::TensorProto::New();
  const auto old = tensor.AllocateTensor<float>({9000});
  const NoFreedReads guard;
  tensor.AsMutableSpan<float>();
  const auto reader = tensor.AsSpan<float>();
  old[5000] = 1;
  EXPECT_EQ(reader[5000], 1);
}

TEST(Writes, AConstSpanOfParsedBytes) {
  for (const int64_t size : {8, 100, 9000}) {
    auto source = tf::TensorProto::New();
    source.AllocateTensor<uint8_t>({size});
    const auto bytes = std::make_shared<std::string>(source.SerializeAsString());
    const NoFreedReads guard(Ignore);
    const auto parsed = tf::TensorProto::ParseAliased(*bytes, bytes);
    const auto [span, line] = std::pair(parsed.AsSpan<uint8_t>(), __LINE__);
    Poke(span.data(), 3);
    EXPECT_THAT(guard.Report(), HasSubstr("through the const span from " + Line(line)));
  }
}

#ifndef __SANITIZE_ADDRESS__
TEST(Writes, PastTheEndOfAnEmptyTensor) {
  const NoFreedReads guard(Ignore);
  auto tensor = tf::TensorProto::New();
  const auto span = tensor.AllocateTensor<uint8_t>({0});
  Poke(span.data(), 0);
  EXPECT_THAT(guard.Report(), HasSubstr("0 bytes, written past the end"));
}
#endif

TEST(Releases, TheCallersHandle) {
  const NoLeaks guard(Ignore);
  int line = 0;
  {
    const auto node = tf::NodeDef::New();
    tfn_release(node.get()), line = __LINE__;
  }
  EXPECT_THAT(guard.Report(),
              HasSubstr("NodeDef released at " + Line(line) + ", but it is the caller's handle"));
}

TEST(Releases, TheHandleOfAValue) {
  tf::NodeDef node;
  const NoLeaks guard(Ignore);
  tfn_release(node.get());
  EXPECT_THAT(guard.Report(), HasSubstr(Line(__LINE__ - 1) + ", but it is the caller's handle"));
}

TEST(Releases, OnlyASecondOneIsWrong) {
  const tfn_handle older = tfn_arena_new(), gone = tfn_arena_new();
  tfn_release(gone);
  const NoLeaks guard(Ignore);
  tfn_release(older);
  tfn_release(0);
  EXPECT_EQ(guard.Report(), "");
  EXPECT_EQ(tfn_release(gone), TFN_BAD_HANDLE);
  EXPECT_THAT(guard.Report(), HasSubstr(Line(__LINE__ - 1) + ", which was released before"));
}

class Guarded : public ::testing::Test {
 protected:
  NoLeaks no_leaks;
  NoCopy no_copy{[](const std::string& report) { ADD_FAILURE() << report; }};
  NoFreedReads no_freed_reads;
  tf::TensorProto tensor;
};

TEST_F(Guarded, Passes) { tensor.AllocateTensor<float>({100}); }
TEST_F(Guarded, FailsForALeak) { tfn_share(tensor.get(), 0); }
TEST_F(Guarded, FailsForACopy) {
  tensor.AllocateTensor<float>({1000});
  tensor.SerializeAsString();
}

template <class Actual>
std::string Explained(const Actual& actual, const EqualsMessage& matcher) {
  ::testing::StringMatchResultListener listener;
  EXPECT_FALSE(::testing::ExplainMatchResult(matcher, actual, &listener));
  return listener.str();
}

TEST(Matcher, TakesEachKindOfMessage) {
  const NoLeaks no_leaks;
  const auto node = tf::NodeDef::FromText("name: 'a'");
  const auto untyped = tfnative::Message::FromText("tensorflow.NodeDef", "name: 'a'");
  const tf::NodeDef& reference = node;
  for (const auto& matcher :
       {EqualsMessage(node), EqualsMessage(untyped), EqualsMessage(&reference),
        EqualsMessage(reference), EqualsMessage("name: 'a'")}) {
    EXPECT_THAT(node, matcher);
    EXPECT_THAT(reference, matcher);
    EXPECT_THAT(&reference, matcher);
    EXPECT_THAT(untyped, matcher);
    EXPECT_THAT(untyped.get(), matcher);
    EXPECT_THAT(std::make_unique<tfnative::Message>(untyped.Clone()), matcher);
    EXPECT_THAT(tf::NodeDef::New(), Not(matcher));
    EXPECT_THAT(static_cast<const tf::NodeDef*>(nullptr), Not(matcher));
  }
  EXPECT_THAT(tf::NodeDef(), EqualsMessage(tf::NodeDef()));
  ::testing::MockFunction<void(const tf::NodeDef&)> sink;
  auto changed = node.Clone();
  EXPECT_CALL(sink, Call(EqualsMessage(changed)));
  changed.set_name("b");
  sink.Call(node);
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(untyped, EqualsMessage("op: 'b'")),
                          "Actual: tensorflow.NodeDef {name: \"a\"}");
}

TEST(Matcher, NamesThePaths) {
  const auto graph = tf::GraphDef::FromText(R"(
    node { name: "a\033" input: "x" attr { key: "n" value { i: 1 } } attr { key: "only" value {} }
           attr { key: "t" value { tensor { dtype: DT_FLOAT float_val: [nan, 0.5] } } } })");
  EXPECT_EQ(Explained(graph, EqualsMessage(R"(
    node { name: "b" attr { key: "n" value { i: 2 } }
           attr { key: "t" value { tensor { dtype: DT_HALF float_val: [nan, 1] } } } }
    versions {})")),
            R"(which differs (actual != expected):
  node[0].name: "a\033" != "b"
  node[0].input size: 1 != 0
  node[0].attr["n"].i: 1 != 2
  node[0].attr["only"]: tensorflow.AttrValue {} != (not set)
  node[0].attr["t"].tensor.dtype: DT_FLOAT != DT_HALF
  node[0].attr["t"].tensor.float_val[1]: 0.5 != 1
  versions: (not set) != tensorflow.VersionDef {})");
  EXPECT_THAT(Explained(graph, EqualsMessage(tf::NodeDef::New())),
              HasSubstr("!= tensorflow.NodeDef {}"));
  EXPECT_THAT(Explained(tf::NodeDef::Parse("\xf8\x07\x01"), EqualsMessage("")),
              HasSubstr("127: 1"));
  EXPECT_THAT(Explained(tfnative::Message(), EqualsMessage("")), HasSubstr("null"));

  auto zeros = tf::TensorProto::New(), other = tf::TensorProto::New();
  zeros.AllocateTensor<uint8_t>({9000});
  Poke(Named(other.Untyped().AllocateTensor<uint8_t>({9000})).data<uint8_t>(), 8999);
  const NoCopy no_copy;
  EXPECT_EQ(Differences(zeros, other), R"(  tensor_content from byte 8999: "\000" != "\007")");
}

}  // namespace
