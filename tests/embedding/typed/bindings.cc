// The same functions for pybind11 or, with NANOBIND, for nanobind.
#include <tfnative/typed/tensorflow/core/framework/api_def.hpp>
#include <tfnative/typed/tensorflow/core/framework/graph.hpp>

#ifdef NANOBIND
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <tfnative/nanobind.hpp>
namespace py = nanobind;
#define MODULE(module) NB_MODULE(with_nanobind, module)
#else
#include <pybind11/stl.h>

#include <tfnative/pybind11.hpp>
namespace py = pybind11;
#define MODULE(module) PYBIND11_MODULE(with_pybind11, module)
#endif

// nanobind needs this header after its own.
#include "frame.hpp"

namespace tf = tfnative::tf;
namespace cam = tfnative::cam;
using tfnative::Ptr, tfnative::Span;

MODULE(module) {
  module.def("parse", [](const std::string& text) { return tf::NodeDef::FromText(text); });
  module.def("by_value", [](tf::NodeDef node) { return node.set_op("changed"), node; });
  module.def("by_ptr", [](Ptr<tf::NodeDef> node) { node.set_op("changed"); });
  module.def(
      "by_reference", [](tf::NodeDef& node) { node.set_op("changed"); },
      py::call_guard<py::gil_scoped_release>());
  module.def("by_pointer", [](tf::NodeDef* node) { node->set_op("changed"); });
  module.def("const_reference", [](const tf::NodeDef& node) { return node.name(); });
  module.def("const_pointer", [](const tf::NodeDef* node) { return node->name(); });
  module.def("const_class", [](tf::ConstNodeDef node) { return node.name(); });
  module.def("add", [](tf::GraphDef& graph) { return graph.add_node(); });
  module.def("echo", [](tf::GraphDef& graph) { return &graph; });
  module.def("made", [] { return new tf::NodeDef; });
  module.def("node",
             [](const tf::GraphDef& graph, int index) -> const auto& { return graph.node(index); });
  module.def("release", [](tf::GraphDef& graph) { return graph.release_versions(); });
  module.def("kind", [](const tf::GraphDef&) { return "graph"; });
  module.def("kind", [](const tf::ApiDef::Arg&) { return "argument"; });
  module.def("same", [](std::vector<Ptr<tf::NodeDef>> nodes) { return nodes; });
  module.def(
      "name_or_none",
      [](std::optional<tf::ConstNodeDef> node) { return node ? node->name() : "none"; },
      py::arg("node").none());
  module.def("content", [](const tf::TensorProto& tensor) { return tensor.tensor_content(); });
  module.def("dtype_of", [](const tf::TensorProto& tensor) { return tensor.dtype(); });
  module.def("number_of", [](tf::DataType dtype) { return static_cast<int>(dtype); });
  module.def("span_of", [](const tf::TensorProto& tensor) { return tensor.AsSpan<float>(); });
  module.def("zeros", [](tf::TensorProto& tensor) { return tensor.AllocateTensor<float>({2, 3}); });
  module.def("first", [](const Span<const float>& values) { return values[0]; });
  module.def("first", [](const Span<const int64_t>& values) { return -values[0]; });
  module.def("doubled", [](Span<float> values) {
    for (float& value : values) value *= 2;
    return values;
  });
  module.def("renamed",
             [](tfnative::Message any) { return any.Set("name", "new"), std::move(any); });
  module.def("flipped", [](cam::Frame& frame, cam::Side side) {
    const cam::Side before = frame.side();
    return frame.set_side(side), before;
  });
  module.def("frame", [] { return cam::Frame::FromText("name: 'made'"); });
  module.def("fail", [](int status) {
    throw tfnative::Error(static_cast<tfn_status>(status), "why \xff");
  });
}
