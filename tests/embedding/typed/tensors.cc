// Spans, and the elements that GetTensor() gives.
#include <tfnative/testing.hpp>
#include <tfnative/typed/tensorflow/core/protobuf/master.hpp>

#include "check.h"

namespace {

using tfnative::Message;
using tfnative::testing::NoCopy;

template <class Element>
void RoundTrip(tf::DataType dtype) {
  auto tensor = tf::TensorProto::New();
  const unsigned char one = 1;
  {
    const auto span = tensor.AllocateTensor<Element>({2, 3});
    std::memcpy(static_cast<void*>(&span.at(1, 0)), &one, 1);
  }
  std::string expected(6 * sizeof(Element), '\0');
  expected[3 * sizeof(Element)] = 1;
  EXPECT(tensor.dtype() == dtype && tensor.tensor_content() == expected);
  const auto parsed = tf::TensorProto::Parse(tensor.SerializeAsString());
  const auto read = parsed.AsSpan<Element>();
  EXPECT(read.shape() == std::vector<int64_t>({2, 3}) && read.size() == 6);
  EXPECT(std::memcmp(read.data(), expected.data(), expected.size()) == 0);
}

void EveryDtype() {
  using namespace tfnative;
  using namespace tfnative::tf;
  RoundTrip<float>(DT_FLOAT);
  RoundTrip<double>(DT_DOUBLE);
  RoundTrip<int8_t>(DT_INT8);
  RoundTrip<int16_t>(DT_INT16);
  RoundTrip<int32_t>(DT_INT32);
  RoundTrip<int64_t>(DT_INT64);
  RoundTrip<uint8_t>(DT_UINT8);
  RoundTrip<uint16_t>(DT_UINT16);
  RoundTrip<uint32_t>(DT_UINT32);
  RoundTrip<uint64_t>(DT_UINT64);
  RoundTrip<bool>(DT_BOOL);
  RoundTrip<std::complex<float>>(DT_COMPLEX64);
  RoundTrip<std::complex<double>>(DT_COMPLEX128);
  RoundTrip<Half>(DT_HALF);
  RoundTrip<BFloat16>(DT_BFLOAT16);
  RoundTrip<QInt8>(DT_QINT8);
  RoundTrip<QUInt8>(DT_QUINT8);
  RoundTrip<QInt16>(DT_QINT16);
  RoundTrip<QUInt16>(DT_QUINT16);
  RoundTrip<QInt32>(DT_QINT32);
  RoundTrip<Float8E5M2>(DT_FLOAT8_E5M2);
  RoundTrip<Float8E4M3FN>(DT_FLOAT8_E4M3FN);
  RoundTrip<Float8E4M3FNUZ>(DT_FLOAT8_E4M3FNUZ);
  RoundTrip<Float8E4M3B11FNUZ>(DT_FLOAT8_E4M3B11FNUZ);
  RoundTrip<Float8E5M2FNUZ>(DT_FLOAT8_E5M2FNUZ);
  RoundTrip<Float4E2M1FN>(DT_FLOAT4_E2M1FN);
  RoundTrip<Int4>(DT_INT4);
  RoundTrip<UInt4>(DT_UINT4);
  RoundTrip<Int2>(DT_INT2);
  RoundTrip<UInt2>(DT_UINT2);
}

void Spans() {
  EXPECT(COMPILES(tfnative::Span<float>, x.data()) && COMPILES(tfnative::Span<float>, x[0] = 1));
  EXPECT(!COMPILES(tf::TensorProto, x.template AsSpan<float>().data()));
  EXPECT(!COMPILES(tf::TensorProto, x.template AsMutableSpan<float>().begin()));
  EXPECT(!COMPILES(tf::TensorProto, &x.template AsSpan<float>()[0]));
  EXPECT(!COMPILES(tfnative::Span<const float>, x[0] = 1));
  EXPECT(!COMPILES(tf::ConstTensorProto, x.template AsMutableSpan<float>()));

  auto tensor =
      tf::TensorProto::FromText("dtype: DT_FLOAT tensor_shape { dim { size: 3 } } float_val: 2");
  EXPECT_THROWS(TFN_BAD_TYPE, "holds DT_FLOAT, not DT_INT32", tensor.AsMutableSpan<int32_t>());
  EXPECT_THROWS(TFN_COPY_NEEDED, "not in tensor_content", tensor.AsSpan<float>(TFN_NEVER_COPY));
  EXPECT(tensor.float_val_size() == 1 && tensor.AsSpan<float>()[2] == 2);
  const auto before = tensor.Clone();
  for (float& value : tensor.AsMutableSpan<float>()) value += 1;
  const auto after = tensor.AsSpan<float>();
  EXPECT(after.at(2) == 3 && before.AsSpan<float>().at(2) == 2);
  EXPECT_THROWS(TFN_BAD_INDEX, "out of range", after.at(3));
  EXPECT_THROWS(TFN_BAD_INDEX, "out of range", after.at(0, 0));

  tensor.SetTensor({2}, std::vector<std::string>{"a", std::string("b\0", 2)});
  tensor.mutable_tensor_shape()->mutable_dim(0)->set_size(3);
  const auto strings = tensor.AsSpan<std::string_view>();
  EXPECT(strings.size() == 3 && strings[0] == "a" && strings[2] == std::string_view("b\0", 2) &&
         after[0] == 3);
  EXPECT_THROWS(TFN_BAD_TENSOR, "1 strings", tensor.SetTensor({2}, std::vector<std::string>{"a"}));
  tensor.SetTensor({2}, std::vector<bool>{false, true});
  EXPECT(tensor.AsSpan<bool>()[1] && tensor.tensor_content() == std::string("\0\1", 2));
}

void AMovedVectorIsEditedInPlace() {
  auto tensor = tf::TensorProto::New();
  std::vector<float> values(1000);
  const float* const start = values.data();
  {
    const NoCopy guard;
    tensor.SetTensor({1000}, std::move(values));
    const auto span = tensor.AsMutableSpan<float>();
    span[0] = 1;
    const tfnative::Tensor again = tensor.GetTensor(TFN_WRITABLE);
    EXPECT(span.data() == start && again.data<float>() == start);
  }
  const auto sharer = tensor.Clone();
  const auto span = tensor.AsMutableSpan<float>();
  span[0] = 2;
  EXPECT(sharer.AsSpan<float>()[0] == 1 && tensor.AsSpan<float>()[0] == 2);
  EXPECT_THROWS(TFN_BAD_TENSOR, "needs 8", sharer.Clone().SetTensor({2}, std::vector<float>(3)));
}

void ParsingAliases() {
  auto response = tf::RunCallableResponse::New();
  response.add_fetch()->SetTensor({1000}, std::vector<float>(1000, 5));
  auto bytes = std::make_shared<std::string>(response.SerializedSize(16), '\0');
  response.SerializeInto(bytes->data(), bytes->size(), 16);
  const std::weak_ptr<std::string> watched = bytes;
  {
    const NoCopy guard;
    const auto span = tf::RunCallableResponse::ParseAliased(*bytes, bytes).fetch(0).AsSpan<float>();
    bytes.reset();
    EXPECT(span[999] == 5 && !watched.expired());
  }
  EXPECT(watched.expired());
}

float First(const tfnative::Tensor& tensor) { return tensor.data<float>()[0]; }

// Each way in which elements can fail to be viewed in place.
auto TensorsThatNeedACopy() {
  std::vector<decltype(tf::TensorProto::New())> tensors;
  tensors.push_back(tf::TensorProto::FromText(
      "dtype: DT_FLOAT tensor_shape { dim { size: 2000 } } float_val: 7"));
  for (const int64_t size : {1, 3, 100, 2000}) {
    auto tensor = tf::TensorProto::New();
    tensor.SetTensor({size}, std::vector<float>(static_cast<size_t>(size), 7));
    tensors.push_back(tf::TensorProto::FromText(tensor.ToText()));
    const auto bytes = std::make_shared<std::string>(tensor.SerializeAsString());
    tensors.push_back(tf::TensorProto::ParseAliased(*bytes, bytes));
  }
  return tensors;
}

void ElementsGoWithTheirTensor() {
  EXPECT(COMPILES(tfnative::Tensor, x.template data<float>()));
  EXPECT(COMPILES(tfnative::Tensor, x.bytes()));
  EXPECT(!COMPILES(Message, x.GetTensor().template data<float>()));
  EXPECT(!COMPILES(Message, x.GetTensor().template mutable_data<float>()));
  EXPECT(!COMPILES(Message, x.GetTensor().bytes()));
  for (const auto& tensor : TensorsThatNeedACopy()) {
    tensor.AsSpan<float>();  // a payload in several pieces is joined once
    const int64_t held = tfn_read_counter(TFN_TRACKED_BYTES);
    EXPECT(First(tensor.GetTensor()) == 7);
    EXPECT(tfn_read_counter(TFN_TRACKED_BYTES) == held);
  }
}

void AWriteIsNeverLost() {
  for (auto& tensor : TensorsThatNeedACopy()) {
    const Message untyped = tensor.Untyped();
    const auto write = [&](uint32_t flags, float value) {
      const tfnative::Tensor elements = untyped.GetTensor(flags);
      elements.mutable_data<float>()[0] = value;
    };
    EXPECT_THROWS(TFN_READ_ONLY, "TFN_WRITABLE", write(0, 1));
    write(TFN_ALWAYS_COPY, 1);
    EXPECT(First(untyped.GetTensor()) == 7);
    write(TFN_WRITABLE, 2);
    EXPECT(First(untyped.GetTensor()) == 2);
  }
}

void NumbersMustFit() {
  const Message value = Message::New("tensorflow.AttrValue");
  value.Set("i", 300);
  EXPECT(value.Get<int16_t>("i") == 300 && value.Get<float>("i") == 300 &&
         value.Get<tf::DataType>("i") == 300);
  EXPECT_THROWS(TFN_OVERFLOW, "300", value.Get<uint8_t>("i"));
  EXPECT_THROWS(TFN_OVERFLOW, "300", value.Get<bool>("i"));
  value.Set("i", INT64_MIN);
  EXPECT(value.Get<int64_t>("i") == INT64_MIN);
  EXPECT_THROWS(TFN_OVERFLOW, "does not fit", value.Get<uint64_t>("i"));
  const Message options = Message::New("tensorflow.GPUOptions");
  const char* const real = "per_process_gpu_memory_fraction";
  for (const double number : {0.5, 1e19, std::numeric_limits<double>::quiet_NaN()}) {
    options.Set(real, number);
    EXPECT_THROWS(TFN_OVERFLOW, "does not fit", options.Get<int64_t>(real));
  }
  options.Set(real, 1e300);
  EXPECT_THROWS(TFN_OVERFLOW, "does not fit", options.Get<float>(real));
  options.Set(real, -std::numeric_limits<double>::infinity());
  EXPECT(options.Get<float>(real) < -1e38F);
  options.Set(real, 2.0);
  EXPECT(options.Get<int>(real) == 2);
}

void ErrorsSpeakOfCpp() {
  const Message node = Message::New("tensorflow.NodeDef");
  EXPECT_THROWS(TFN_BAD_TYPE, "GetTensor() takes TensorProto", node.GetTensor());
  EXPECT_THROWS(TFN_BAD_TYPE, "SetTensor() takes", node.SetTensor({1}, std::vector<float>(1)));
  EXPECT_THROWS(TFN_BAD_TYPE, "AllocateTensor() takes", node.AllocateTensor<float>({1}));
  EXPECT_THROWS(TFN_BAD_TYPE, "takes a string, not float", node.Set("name", 1.5));
  auto tensor = tf::TensorProto::New();
  const auto shape = tensor.mutable_tensor_shape();
  const auto span = tensor.AllocateTensor<float>({1});
  EXPECT_THROWS(TFN_STALE, "AllocateTensor() ended it", shape.dim_size());
  EXPECT_THROWS(TFN_PINNED, "let the Span, Tensor or View go first", tensor.Clear());
  tfn_close(node.get());
  EXPECT_THROWS(TFN_STALE, "tfn_close() ended it", node.Clear());
}

}  // namespace

int main() {
  const tfnative::testing::NoLeaks no_leaks;
  const tfnative::testing::NoFreedReads no_freed_reads;
  for (auto* check :
       {EveryDtype, Spans, AMovedVectorIsEditedInPlace, ParsingAliases, ElementsGoWithTheirTensor,
        AWriteIsNeverLost, NumbersMustFit, ErrorsSpeakOfCpp})
    check();
  EXPECT(tfn_live_objects() == 0 && tfn_read_counter(TFN_PAYLOADS) == 0);
}
