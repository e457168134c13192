// Writes the typed C++ classes: a header for each .proto file, messages.hpp and typed/enums.hpp.
// Usage: write_headers PROTO_ROOT OUTPUT FILE.proto...
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "descriptors.h"
#include "headers.h"
#include "tfnative/tfnative.hpp"

namespace {

using std::string;
using Path = std::filesystem::path;

string HeaderFor(const string& proto) {
  return "tfnative/typed/" + proto.substr(0, proto.rfind('.')) + ".hpp";
}

string TextOf(tfn_result view) { return string(tfnative::View(view).bytes()); }

// A file that has only services is not linked into the library.
bool IsLinked(const string& file) {
  tfn_private_file described{};
  return tfn_private_describe_file(file.c_str(), &described) >= 0;
}

std::vector<string> ImportsOf(const Path& root, const string& file) {
  std::vector<string> imports;
  if (IsLinked(file)) {
    std::istringstream keys(TextOf(tfn_private_header_imports(file.c_str())));
    for (string key; std::getline(keys, key);) imports.push_back(key);
    return imports;
  }
  std::ifstream input(root / file);
  for (string line; std::getline(input, line);) {
    const size_t start = line.find('"') + 1;
    if (line.rfind("import ", 0) == 0)
      imports.push_back(line.substr(start, line.find('"', start) - start));
  }
  return imports;
}

string Including(const std::vector<string>& files) {
  string text = "#pragma once\n\n";
  for (const string& file : files) text += "#include \"" + HeaderFor(file) + "\"\n";
  return text;
}

void WriteFile(const Path& path, const string& source, const string& text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream output;
  output.exceptions(std::ios::failbit | std::ios::badbit);
  output.open(path);
  output << "// Written by tfnative's build, from " << source << ".\n" << text;
  output.close();
}

void WriteHeaders(const Path& root, const Path& output, std::vector<string> files) {
  for (size_t i = 0; i < files.size(); ++i) {
    const string file = files[i];
    const std::vector<string> imports = ImportsOf(root, file);
    for (const string& import : imports) {
      if (std::count(files.begin(), files.end(), import) == 0) files.push_back(import);
    }
    WriteFile(
        output / HeaderFor(file), file,
        IsLinked(file) ? TextOf(tfn_private_header(file.c_str(), nullptr, 0)) : Including(imports));
  }
  WriteFile(output / "tfnative/typed/enums.hpp", "every enum", TextOf(tfn_private_enums_header()));
  WriteFile(output / "tfnative/messages.hpp", "every .proto file", Including(files));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) return 2;
  WriteHeaders(argv[1], argv[2], {argv + 3, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::cerr << "write_headers: " << error.what() << "\n";
  return 1;
}
