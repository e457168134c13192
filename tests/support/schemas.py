"""Loading .proto text, by tfnative and by Google's protoc and Python protobuf."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

import tfnative as tfn
from support.oracle import PROTOC_PYTHON, PROTOS

PIPELINE = """
syntax = "proto3";
package pipeline;
import "tensorflow/core/framework/tensor.proto";
import "tensorflow/core/framework/types.proto";
import "google/protobuf/any.proto";
import "google/protobuf/timestamp.proto";

enum Camera { FRONT = 0; REAR = 1; }
message Frame {
  message Box { repeated float corners = 1; string label = 2; }
  tensorflow.TensorProto image = 1;
  string name = 2;
  bytes jpeg = 3;
  repeated Box boxes = 4;
  map<string, Frame> crops = 5;
  Camera camera = 6;
  google.protobuf.Timestamp taken = 7;
  google.protobuf.Any extra = 8;
  tensorflow.DataType dtype = 9;
  oneof depth { bytes depth_map = 3000; double distance = 11; }
}
"""


def load_text(text, name="own.proto"):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(text)
        return tfn.schemas.load(Path(folder, name))


def protoc(folder, *arguments):
    command = [PROTOC_PYTHON, "-m", "grpc_tools.protoc", f"-I{folder}", f"-I{PROTOS}", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@cache
def compiled(text):
    """protoc's descriptor set of a file and its imports."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "own.proto").write_text(text)
        protoc(folder, "--include_imports", f"-o{folder}/set", "own.proto")
        return Path(folder, "set").read_bytes()


def google_classes(descriptor_set):
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file:
        pool.Add(file)
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


@cache
def both(text, name):
    """Our class and Google's."""
    return load_text(text).message_class(name), google_classes(compiled(text))(name)
