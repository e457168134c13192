"""Loaded types, weights and tables, as users store them with a release.

`python -m support.stored_models FOLDER`, from tests/, adds them to a folder of tests/data/stored.
"""

import pickle
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
from google.protobuf import text_format

import tfnative as tfn
from support.command import run
from support.records import example, framed, sequence_example
from support.schemas import compiled, google_classes
from tfnative import checkpoints, java

# Besides each kind of field, it has what a later release may treat differently: an extension, a
# service, repeated bytes, and names that clash with Python's or a pointer's own.
SCHEMA = """
syntax = "proto2";
package stored;
import "google/protobuf/timestamp.proto";
import "tensorflow/core/framework/tensor.proto";

enum Camera { FRONT = 1; REAR = 2; }
message Scene {
  message Box { repeated float corners = 1 [packed = true]; optional string label = 2; }
  required string name = 1;
  optional tensorflow.TensorProto image = 2;
  optional bytes jpeg = 3;
  repeated bytes tiles = 4;
  repeated Box boxes = 5;
  map<string, Box> named = 6;
  optional Camera camera = 7 [default = REAR];
  optional google.protobuf.Timestamp taken = 8;
  oneof depth { double distance = 9; string unknown_depth = 10; }
  optional sint64 position = 11;
  optional string class = 12;
  optional group Note = 13 { optional string text = 14; }
  extensions 100 to 199;
}
extend Scene { optional int32 exposure = 100; }
service Scenes { rpc Echo(Scene) returns (Scene); }
"""
SCENE_TEXT = f"""
name: "street"
image {{ dtype: DT_UINT8 tensor_shape {{ dim {{ size: 600 }} }} tensor_content: "{"i" * 600}" }}
jpeg: "{"j" * 600}"
tiles: ["", "{"t" * 600}"]
boxes {{ corners: [0.5, 2] label: "cat" }}
named {{ key: "left" value {{ label: "dog" }} }}
camera: FRONT
taken {{ seconds: 5 nanos: 6 }}
distance: 2.5
position: -7
class: "outdoor"
Note {{ text: "dusk" }}
[stored.exposure]: 8
"""

NUMBERS = {
    "dense/kernel": np.arange(6, dtype=np.float32).reshape(2, 3),
    "dense_kernel": np.array([0.1, -np.inf]),  # its key in an .npz file is taken
    "step": np.array(2**53 + 1, np.int64),
    "mask": np.array([True, False]),
    "half": np.array([1.5, -2], np.float16),
    "brain": np.array([1.5, -2], ml_dtypes.bfloat16),
    "quantized": np.array([1, -2], [("qint8", np.int8)]),
    "empty": np.zeros((0, 2), np.uint8),
}
GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
OBJECT_GRAPH = tfn.serialize(
    tfn.TrackableObjectGraph(
        nodes=[{"attributes": [{"full_name": "kernel", "checkpoint_key": "dense/kernel"}]}]
    )
)
# A .safetensors file has no place for strings, except for the object graph.
IN_SAFETENSORS = NUMBERS | {GRAPH_KEY: np.array(OBJECT_GRAPH, object)}
WEIGHTS = IN_SAFETENSORS | {"words": np.array([b"a\0", b"", b"\xff"], object)}

TABLES = {
    "examples.parquet": [
        example(label=[2**53 + 1], weight=[0.5, 2.0], words=[b"a\0", b"\xff"]),
        example(label=[-1], weight=[1.5, 3.0], words=bytes),
        example(label=[0], weight=[2.5, 4.0]),
    ],
    "sequences.parquet": [
        sequence_example(example(label=[1]), steps=[[1], [2]], words=[[b"a", b"b"], bytes]),
        sequence_example(example(label=[2]), steps=[[3]]),
    ],
}


def loaded_values(schema, wire):
    """Each kind of value that carries a loaded schema in its pickle."""
    cls = schema.message_class("stored.Scene")
    built = java.class_of(cls).parseFrom(wire)
    return {
        "message": tfn.parse(wire, cls),
        "built": built,
        "builder": built.toBuilder(),
        "classes": [cls, cls.Box, type(built), type(built).Builder],
        "enums": [schema.enum_class("stored.Camera").REAR, built.getCamera(), cls.kDistance],
        "descriptors": [cls.descriptor(), cls.descriptor().field(0), built.getDescriptor()],
        "schema": schema,
    }


def google_scene():
    """The scene as Google's protobuf reads it from its text."""
    return text_format.Parse(SCENE_TEXT, google_classes(compiled(SCHEMA))("stored.Scene")())


def command(*arguments):
    done = run(*arguments)
    assert done.status == 0, done.err


def write(folder, scratch):
    (proto := scratch / "scenes.proto").write_text(SCHEMA)
    values = loaded_values(tfn.schemas.load(proto), google_scene().SerializeToString())
    for protocol in 2, 5:
        (folder / f"loaded.{protocol}.pickle").write_bytes(pickle.dumps(values, protocol))
    command("stubs", proto, folder / "scenes.py")

    checkpoints.save(folder / "weights", WEIGHTS)
    command("extract", folder / "weights.index", folder / "weights.npz")
    checkpoints.save(scratch / "weights", IN_SAFETENSORS)
    command("extract", scratch / "weights.index", folder / "weights.safetensors")

    for name, rows in TABLES.items():
        (scratch / "rows.tfrecord").write_bytes(framed(*rows))
        command("convert", scratch / "rows.tfrecord", folder / name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        write(Path(sys.argv[1]), Path(temporary))
