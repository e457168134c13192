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

namespace tf = tfnative::tf;

MODULE(module) {
  module.def("parse", [](const std::string& text) { return tf::NodeDef::FromText(text); });
  module.def("by_value", [](tf::NodeDef node) { node.set_op("changed"); });
  module.def(
      "by_reference", [](tf::NodeDef& node) { node.set_op("changed"); },
      py::call_guard<py::gil_scoped_release>());
  module.def("by_pointer", [](tf::NodeDef* node) { node->set_op("changed"); });
  module.def("const_reference", [](const tf::NodeDef& node) { return node.name(); });
  module.def("const_pointer", [](const tf::NodeDef* node) { return node->name(); });
  module.def("const_class", [](tf::ConstNodeDef node) { return node.name(); });
  module.def("add", [](tf::GraphDef graph) { return graph.add_node(); });
  module.def("node", [](const tf::GraphDef& graph, int index) { return graph.node(index); });
  module.def("release", [](tf::GraphDef graph) { return graph.release_versions(); });
  module.def("kind", [](const tf::GraphDef&) { return "graph"; });
  module.def("kind", [](const tf::ApiDef::Arg&) { return "argument"; });
  module.def("same", [](std::vector<tf::NodeDef> nodes) { return nodes; });
  module.def(
      "name_or_none",
      [](std::optional<tf::ConstNodeDef> node) { return node ? node->name() : "none"; },
      py::arg("node").none());
  module.def("fail", [](int status) {
    throw tfnative::Error(static_cast<tfn_status>(status), "why \xff");
  });
}
