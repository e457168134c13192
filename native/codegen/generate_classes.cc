// A minimal `protoc --cpp_out`.
// Usage: generate_classes PROTO_ROOT LIBPROTOBUF_ROOT OUTPUT FILE.proto...
#include <fcntl.h>
#include <google/protobuf/compiler/code_generator.h>
#include <google/protobuf/compiler/cpp/generator.h>
#include <google/protobuf/compiler/importer.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>

#include <filesystem>
#include <iostream>
#include <string>
#include <utility>

namespace {

namespace proto = google::protobuf;

class PrintErrors : public proto::compiler::MultiFileErrorCollector {
  void RecordError(absl::string_view file, int line, int column, absl::string_view text) override {
    std::cerr << file << ":" << line + 1 << ":" << column + 1 << ": " << text << "\n";
  }
};

class OutputFolder : public proto::compiler::GeneratorContext {
 public:
  explicit OutputFolder(std::filesystem::path root) : root_(std::move(root)) {}

  proto::io::ZeroCopyOutputStream* Open(const std::string& name) override {
    const auto path = root_ / name;
    std::filesystem::create_directories(path.parent_path());
    auto* stream = new proto::io::FileOutputStream(creat(path.c_str(), 0644));
    stream->SetCloseOnDelete(true);
    return stream;
  }

 private:
  std::filesystem::path root_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 5) return 2;
  proto::compiler::DiskSourceTree sources;
  sources.MapPath("", argv[1]);
  sources.MapPath("", argv[2]);
  PrintErrors errors;
  proto::compiler::Importer importer(&sources, &errors);
  OutputFolder output(argv[3]);
  const proto::compiler::cpp::CppGenerator generator;
  for (int i = 4; i < argc; ++i) {
    const proto::FileDescriptor* file = importer.Import(argv[i]);
    std::string error;
    if (file == nullptr || !generator.Generate(file, "", &output, &error)) {
      std::cerr << argv[i] << ": " << error << "\n";
      return 1;
    }
  }
  return 0;
}
