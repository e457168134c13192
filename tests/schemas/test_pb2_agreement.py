"""`to_pb2` takes a class of the same name only if it reads the bytes in the same way."""

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

import tfnative as tfn
from support import needs_module, needs_tensorflow

OURS = "int32 width = 1; int32 height = 2; Unit unit = 3;"


def loaded(tmp_path, fields, units="CM = 0; INCH = 1;"):
    (path := tmp_path / "s.proto").write_text(
        f'syntax = "proto3"; enum Unit {{ {units} }} message Size {{ {fields} }}'
        "message Box { map<string, Size> sizes = 1; }"
    )
    return tfn.schemas.load(path)


def google_s(schema):
    files = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(schema._loaded.descriptor_set()).file:
        files.Add(file)
    return message_factory.GetMessageClass(files.FindMessageTypeByName("Box"))


@pytest.mark.parametrize(
    ("theirs", "words"),
    [
        (["int32 height = 1; int32 width = 2;"], "field 1 here and 2 there"),
        (["int32 depth = 1;"], "field 1 is depth there"),
        (["sint32 width = 1;"], "another type"),
        (["repeated int32 width = 1;"], "another type"),
        ([OURS, "INCH = 0; CM = 1;"], "INCH is 1 here and 0 there"),
        ([OURS, "CM = 0; MILE = 1;"], "INCH here and MILE there"),
        (["int32 width = 1; string newer = 9;"], None),
    ],
)
def test_another_schema(tmp_path, theirs, words):
    ours = loaded(tmp_path, OURS).message_class("Box")(sizes={"a": {"width": 640}})
    cls = google_s(loaded(tmp_path, *theirs))
    if words is None:
        assert tfn.interop.to_pb2(ours, cls).sizes["a"].width == 640
    else:
        with pytest.raises(TypeError, match=words):
            tfn.interop.to_pb2(ours, cls)


@needs_tensorflow
@needs_module("tensorboard")
def test_tensorflow_s_and_tensorboard_s_classes_agree():
    import tensorflow as tf
    from tensorboard.compat.proto import config_pb2, event_pb2, meta_graph_pb2

    v1 = tf.compat.v1
    tensorflow_s = v1.Event, v1.MetaGraphDef, v1.RunMetadata, v1.ConfigProto
    tensorboard_s = event_pb2.Event, meta_graph_pb2.MetaGraphDef, config_pb2.RunMetadata
    for cls in *tensorflow_s, *tensorboard_s, config_pb2.ConfigProto:
        assert tfn.interop.to_pb2(tfn.interop.from_pb2(cls()), cls) == cls()
