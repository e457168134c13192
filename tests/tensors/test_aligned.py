"""`align=`: payloads on a boundary, by padding that no parser keeps."""

import io
import mmap
import random

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, address_of, lies_within, needs_tensorflow, run_python
from support.command import run
from support.oracle import pb2
from support.payloads import random_attr, shared_offsets
from support.protobuf_java import ask, needs_java
from tfnative import java
from tfnative.testing import assert_no_copy

VALUES = np.arange(1000, dtype=np.float32)
WRITERS = {
    "serialize": tfn.serialize,
    "chunks": tfn.serialize_chunks,
    "size": tfn.serialized_size,
    "into": lambda message, align: tfn.serialize_into(bytearray(20_000), message, align=align),
    "save": lambda message, align: tfn.save(message, io.BytesIO(), align=align),
}


def random_messages(count):
    choices = random.Random(0)
    return (tfn.AttrValue(**random_attr(choices, depth=4)) for _ in range(count))


def check(message, align):
    """Gives how many payloads it has aligned."""
    name, plain = message.GetTypeName(), tfn.serialize(message, deterministic=True)
    data = tfn.serialize(message, align=align)
    offsets = shared_offsets(data, name)
    assert [offset % align for offset in offsets] == [0] * len(shared_offsets(plain, name))
    assert len(plain) <= len(data) <= len(plain) + len(offsets) * (align + 16)
    theirs = pb2(name).FromString(data)
    assert theirs == pb2(name).FromString(plain)
    assert theirs.ByteSize() == pb2(name).FromString(plain).ByteSize()  # so nothing is unknown
    assert tfn.serialize(tfn.parse(data, type(message)), deterministic=True) == plain
    return len(offsets)


@pytest.mark.parametrize("align", [1, 2, 4, 16, 64, 128, 256, 4096])
def test_every_payload_is_on_a_boundary_and_upb_reads_the_same_message(align):
    assert sum(check(message, align) for message in random_messages(150)) > 200


@pytest.mark.parametrize("boundary", [2**14, 2**21])
@pytest.mark.parametrize("depth", [0, 1, 32])
def test_lengths_that_padding_pushes_into_a_wider_varint(boundary, depth):
    for size in range(boundary - 12 * depth - 100, boundary + 2, 1 if boundary == 2**14 else 17):
        fields = {"tensor": {"tensor_content": b"x" * size}}
        for _ in range(depth):
            fields = {"func": {"attr": {"": fields}}}
        assert check(tfn.AttrValue(**fields), 64) == 1


def test_every_amount_of_padding():
    for length in range(300):
        assert check(tfn.NamedTensorProto(name="n" * length, tensor=VALUES), 256) == 1


def test_every_way_of_writing_gives_the_same_bytes():
    for message in random_messages(40):
        for align in None, 64:
            data, buffer = tfn.serialize(message, align=align), bytearray(b"?" * 2**20)
            assert b"".join(tfn.serialize_chunks(message, align=align)) == data
            assert tfn.serialized_size(message, align=align) == len(data)
            assert tfn.serialize_into(buffer, message, align=align) == len(data)
            assert buffer == data.ljust(len(buffer), b"?")
        tfn.save(message, file := io.BytesIO(), align=64)
        builder = java.builder_of(message)
        assert file.getvalue() == data == tfn.serialize(builder, deterministic=True, align=64)


def test_without_align_the_bytes_are_upb_s():
    ours = tfn.RunCallableResponse(fetch=[VALUES, VALUES[:3], VALUES])
    data = tfn.serialize(ours, align=None)
    assert pb2("RunCallableResponse").FromString(data).SerializeToString() == data
    small = tfn.RunCallableResponse(fetch=[VALUES[:128]])
    assert tfn.serialize(small, align=64) == tfn.serialize(small)


def test_sizes_and_chunks_copy_no_payload():
    response = tfn.RunCallableResponse(fetch=[VALUES, VALUES])
    with assert_no_copy():
        tfn.serialized_size(response, align=64)
        chunks = tfn.serialize_chunks(response, align=64)
    addresses = [address_of(tfn.as_numpy(tensor)) for tensor in response.fetch()]
    assert [address_of(chunk) for chunk in chunks if len(chunk) > 512] == addresses


def test_unknown_fields_are_kept_even_with_a_known_number():
    builder = java.RunCallableResponse.newBuilder()
    tfn.set_numpy(builder.addFetchBuilder(), VALUES)
    garbage = b"\x0a\xd8\x04" + b"\x22\xff\xff\x7f" * 150 + b"\xa3\x06\x08\x01\xa4\x06"
    builder.mergeUnknownFields(java.UnknownFieldSet.parseFrom(garbage))
    data = tfn.serialize(builder, align=64)
    assert data.endswith(garbage)
    assert shared_offsets(data.removesuffix(garbage), "RunCallableResponse") == [64]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_bad_align_is_refused(writer):
    response = tfn.RunCallableResponse(fetch=[VALUES])
    for align in 0, -64, 3, 48, 8192, 2**70:
        with pytest.raises(ValueError, match=f"power of two up to 4096, not {align}"):
            WRITERS[writer](response, align=align)
    for align in True, 64.0, "64":
        with pytest.raises(TypeError, match="align must be an int"):
            WRITERS[writer](response, align=align)
    WRITERS[writer](response, align=np.int64(64))


def test_a_buffer_that_cannot_take_the_message_is_left_as_it_was():
    response = tfn.RunCallableResponse(fetch=[VALUES])
    size = tfn.serialized_size(response, align=64)
    short = bytearray(size - 1)
    with pytest.raises(tfn.EncodeError, match=f"needs {size} bytes, and the buffer has {size - 1}"):
        tfn.serialize_into(short, response, align=64)
    assert not any(short)
    for buffer in bytes(size), np.zeros(2 * size, np.uint8)[::2]:
        with pytest.raises(tfn.ReadOnlyError, match="writable and contiguous"):
            tfn.serialize_into(buffer, response, align=64)
    with pytest.raises(TypeError, match="the buffer first, and then the message"):
        tfn.serialize_into(response, short)


def test_padding_cannot_pass_the_size_limit():
    with mmap.mmap(-1, 2**31 - 40) as untouched:
        tfn.set_numpy(tensor := tfn.TensorProto(), np.frombuffer(untouched, np.uint8), alias=True)
        assert tfn.serialized_size(tensor) < 2**31
        with pytest.raises(tfn.EncodeError, match="2 GiB"):
            tfn.serialized_size(tensor, align=4096)
        tensor.close()


@pytest.mark.parametrize("align", [64, 4096])
def test_an_aligned_file_is_recognized_and_mapped(align, tmp_path):
    response = tfn.load(DATA / "run_callable_response.pb")
    graph = tfn.GraphDef(node=[{"name": "w", "op": "Const", "attr": {"value": {"tensor": VALUES}}}])
    for message in response, tfn.TensorProto(response.fetch(0)), graph:
        tfn.save(message, path := tmp_path / "aligned.pb", align=align)
        assert tfn.load(path) == tfn.load(path, type(message)) == message
    mapped = tfn.load(path, mmap=True).node(0).attr()["value"].tensor()
    assert address_of(tfn.as_numpy(mapped, copy=False)) % align == 0
    path_to_content = "node.attr[value].tensor.tensor_content"
    assert tfn.column(path.read_bytes(), path_to_content, tfn.GraphDef) == [VALUES.tobytes()]


def test_only_binary_is_aligned(tmp_path):
    with pytest.raises(ValueError, match="only binary can be aligned"):
        tfn.save(tfn.GraphDef(), tmp_path / "graph.pbtxt", align=64)
    assert list(tmp_path.iterdir()) == []


def test_convert_aligns_a_file_in_place(tmp_path):
    graph = tfn.load(DATA / "graph.pb")
    graph.mutable_node().extend([{"name": "w", "attr": {"value": {"tensor": VALUES}}}])
    original, path = tmp_path / "original.pb", tmp_path / "graph.pb"
    tfn.save(graph, original), tfn.save(graph, path)
    assert run("convert", path, path, "--align", "64").status == 0
    offsets = shared_offsets(path.read_bytes(), "GraphDef")
    assert offsets and not any(offset % 64 for offset in offsets)
    assert run("diff", original, path).status == 0
    assert run("convert", original, "--align", "64").raw == path.read_bytes()
    assert run("convert", path, tmp_path / "g.json", "--align", "64").status == 1
    for wrong in "0", "63", "x":
        done = run("convert", original, tmp_path / "new.pb", "--align", wrong)
        assert done.status == 2 and "power of two" in done.err
    assert set(tmp_path.iterdir()) == {original, path}


def test_parsed_bytes_give_aligned_arrays():
    shapes = [(1, 1000), (32, 10), (224, 224, 3), (1, 128, 768), (1000,), (7, 300)]
    response = tfn.RunCallableResponse(fetch=[np.ones(shape) for shape in shapes])
    data = tfn.serialize(response, align=64)
    for tensor in tfn.parse(data, tfn.RunCallableResponse, alias=True).fetch():
        assert lies_within(tfn.as_numpy(tensor, aligned=True, copy=False), data)


@needs_java
def test_protobuf_java_reads_the_same_message():
    messages = list(random_messages(30))
    deep = {"func": {"attr": {"": {"tensor": {"tensor_content": bytes(16_330)}}}}}
    messages += [tfn.AttrValue(func={"name": "n" * n, "attr": {"": deep}}) for n in range(0, 64, 3)]
    lines = [
        f"_ message:tensorflow.AttrValue:{tfn.serialize(message, align=align).hex()} toBuilder"
        for message in messages
        for align in (None, 64, 4096)
    ]
    expected = [tfn.serialize(message, deterministic=True).hex() for message in messages]
    # Java writes any unknown field back.
    assert ask(lines) == [f"builder:new:AttrValue:{data}" for data in expected for _ in range(3)]


@needs_tensorflow
def test_tensorflow_reads_the_same_tensors_and_runs_the_graph():
    code = """
        import numpy as np, tensorflow as tf, tfnative as tfn

        weights = np.arange(4200, dtype=np.float32)
        for size in [*range(129, 200), *range(4070, 4100)]:
            tfn.set_numpy(tensor := tfn.TensorProto(), weights[:size])
            for align in 64, 4096:
                decoded = tf.io.parse_tensor(tfn.serialize(tensor, align=align), tf.float32)
                assert np.array_equal(decoded, weights[:size])

        with tf.Graph().as_default() as graph:
            tf.add(tf.constant(weights), tf.constant(weights * 2), name="sum")
        plain = graph.as_graph_def()
        data = tfn.serialize(tfn.interop.from_pb2(plain), align=64)
        assert len(data) > plain.ByteSize() == tf.compat.v1.GraphDef.FromString(data).ByteSize()
        with tf.compat.v1.Session(graph=tf.Graph()) as session:
            tf.import_graph_def(tf.compat.v1.GraphDef.FromString(data), name="")
            print(np.array_equal(session.run("sum:0"), weights * 3))
    """
    assert run_python(code) == "True\n"
