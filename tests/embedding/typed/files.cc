// Usage: files records|text|json INPUT OUTPUT. Copies Examples, or turns a GraphDef into the other
// form.
#include <fstream>
#include <iostream>
#include <sstream>
#include <tfnative/records.hpp>
#include <tfnative/typed/tensorflow/core/example/example.hpp>
#include <tfnative/typed/tensorflow/core/framework/graph.hpp>

namespace tf = tfnative::tf;

int main(int, char** arguments) try {
  const std::string kind = arguments[1];
  if (kind == "records") {
    const tfnative::RecordReader reader(arguments[2]);
    const tfnative::RecordWriter writer(arguments[3]);
    while (const auto example = reader.Next<tf::Example>()) writer.Write(example);
    return 0;
  }
  std::ostringstream text;
  text << std::ifstream(arguments[2]).rdbuf();
  std::ofstream(arguments[3]) << (kind == "text" ? tf::GraphDef::FromText(text.str()).ToJson()
                                                 : tf::GraphDef::FromJson(text.str()).ToText());
} catch (const tfnative::Error& error) {
  std::cerr << error.what();
  return -error.status();
}
