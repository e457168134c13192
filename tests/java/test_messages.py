"""Built messages: sharing, hashing, streams and pickles."""

import copy
import io
import pickle
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, lies_within, oracle
from support.java_calls import java_class
from tfnative import java
from tfnative._core import abi, lib
from tfnative.java import ByteString, GraphDef, NodeDef, StepSequence, TensorProto, UnknownFieldSet

STEP = bytes.fromhex("0807102a")


def big_response():
    content = np.arange(2**16, dtype=np.float32).tobytes()
    response = oracle.pb2("RunCallableResponse")()
    response.fetch.add(dtype=1, tensor_content=content).tensor_shape.dim.add(size=2**16)
    response.fetch.add(dtype=7, string_val=[content])
    return response.SerializeToString(), content


def test_building_and_reading_copy_no_payload():
    data, content = big_response()
    copied = lib.tfn_read_counter(abi.TFN_COPIED_BYTES)
    builder = java.RunCallableResponse.parseFrom(data).toBuilder()
    built = builder.clone().build()
    for source in builder, built:
        assert lies_within(tfn.as_numpy(source.getFetch(0)), data)
        assert lies_within(np.frombuffer(source.getFetch(0).getTensorContent(), np.uint8), data)
    assert lib.tfn_read_counter(abi.TFN_COPIED_BYTES) == copied
    string = built.getFetch(1).getStringVal(0)
    assert lies_within(
        np.frombuffer(string, np.uint8), tfn.view(built.getFetch(1), "string_val", 0)
    )
    assert string == content
    parent = java.pointer_of(built)
    assert java.pointer_of(built.getFetch(0)).address() == parent.fetch(0).address()


def test_a_built_message_never_sees_a_later_write_to_an_array():
    builder, array = TensorProto.newBuilder(), np.ones(1000, np.float32)
    tfn.set_numpy(builder, array, alias=True)
    aliased, content = builder.build(), builder.getTensorContent()
    array[:] = 2
    writable = tfn.as_numpy(builder, writable=True)
    viewed = builder.build()
    writable[:] = 3
    assert [np.asarray(t)[0] for t in (aliased, viewed, builder)] == [1, 2, 3]
    assert content == np.ones(1000, np.float32).tobytes()
    for change in (
        lambda: tfn.set_numpy(viewed, array),
        lambda: tfn.as_numpy(viewed, writable=True),
    ):
        with pytest.raises(tfn.ReadOnlyError):
            change()


def test_number_lists_are_arrays():
    builder = TensorProto.newBuilder().addAllFloatVal(np.arange(3.0))
    copied, built = np.asarray(builder.getFloatValList()), builder.build()
    builder.addFloatVal(3)  # the array does not pin the builder
    view = np.asarray(built.getFloatValList())
    assert copied.tolist() == view.tolist() == [0, 1, 2]
    assert not view.flags.writeable


@pytest.mark.parametrize("shared", [False, True])
def test_byte_strings_act_as_bytes_and_as_javas(shared):
    plain = "añb".encode()
    value = ByteString.copyFromUtf8("añb")
    if shared:
        value = TensorProto.newBuilder().setTensorContent(value).build().getTensorContent()
    assert isinstance(value, ByteString)
    assert (value == plain, plain == value, value != plain, value == b"") == (
        True,
        True,
        False,
        False,
    )
    assert (hash(value), bytes(value), list(value)) == (hash(plain), plain, list(plain))
    assert (value[0], value[1:3], value + b"!", b"b" in value) == (
        97,
        plain[1:3],
        plain + b"!",
        True,
    )
    assert (value.size(), value.toStringUtf8(), value.decode()) == (4, "añb", "añb")
    assert value.substring(1, 3).concat(value).toByteArray() == "ñañb".encode()
    assert (value.isValidUtf8(), value.substring(2).isValidUtf8()) == (True, False)
    assert value.asReadOnlyByteBuffer().isReadOnly()
    assert pickle.loads(pickle.dumps(value)) == copy.deepcopy(value) == plain
    assert java.AttrValue.newBuilder().setS(value).getS() == plain
    assert StepSequence.newBuilder().mergeFrom(value.substring(0, 0)).getGraphKey() == 0
    with pytest.raises(IndexError):
        value.byteAt(-1)


def test_equal_messages_have_one_hash():
    def nan(bits):
        return TensorProto.parseFrom(b"\x2a\x04" + struct.pack("<I", bits))

    def attrs(keys):
        value = java.AttrValue.getDefaultInstance()
        return NodeDef.newBuilder().putAllAttr(dict.fromkeys(keys, value)).build()

    equal = [
        (nan(0x7FC00000), nan(0xFFC00001)),
        (attrs("abcdef"), attrs("fedcba")),
        (StepSequence.parseFrom(b"\x18\x01\x20\x02"), StepSequence.parseFrom(b"\x20\x02\x18\x01")),
    ]
    for first, second in equal:
        assert first.equals(second)
        assert (hash(first), first.hashCode()) == (hash(second), second.hashCode())
    nodes = GraphDef.parseFrom((DATA / "graph.pb").read_bytes()).getNodeList()
    assert len({hash(node) for node in nodes}) == len(nodes)
    assert NodeDef.newBuilder() != NodeDef.newBuilder()


def test_threads_share_a_built_message():
    data = (DATA / "cond_graph.pb").read_bytes()
    graph = GraphDef.parseFrom(data)
    expected = oracle.pb2("GraphDef").FromString(data)

    def work(number):
        builder = graph.toBuilder()
        builder.getNodeBuilder(0).setName(str(number))
        ops = [node.getOp() for node in graph.getNodeList()]
        return (
            builder.build().getNode(0).getName(),
            ops,
            type(expected).FromString(graph.toByteArray()),
        )

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(40)))
    assert results == [(str(n), [node.op for node in expected.node], expected) for n in range(40)]


class Trickle(io.RawIOBase):
    """Reads and writes one byte at a time, as a pipe or a socket may."""

    def __init__(self, data=b""):
        self.file = io.BytesIO(data)

    def readinto(self, buffer):
        return self.file.readinto(memoryview(buffer)[:1])

    def write(self, data):
        return self.file.write(data[:1])


def test_streams():
    step, output = StepSequence.parseFrom(STEP), Trickle()
    step.writeDelimitedTo(output)
    StepSequence.getDefaultInstance().writeDelimitedTo(output)
    step.writeTo(output)
    written = output.file.getvalue()
    assert written == b"\x04" + STEP + b"\x00" + STEP
    for source in Trickle(written), tfn.CodedInputStream(written):
        assert StepSequence.parseDelimitedFrom(source) == step
        assert StepSequence.newBuilder().mergeDelimitedFrom(source) is True
        assert StepSequence.parser().parseFrom(source) == step
        assert StepSequence.parseDelimitedFrom(source) is None
    file = io.BytesIO()
    coded = java.CodedOutputStream.newInstance(file)
    step.writeDelimitedTo(coded)
    coded.flush()
    assert file.getvalue() == b"\x04" + STEP


@pytest.mark.parametrize("stream", [io.BytesIO, java.CodedInputStream.newInstance])
@pytest.mark.parametrize("data", ["04080710", "80", "ffffffff07", "ffffffff0f", "ff" * 11, "0108"])
def test_a_damaged_delimited_message_is_refused(stream, data):
    with pytest.raises(java.InvalidProtocolBufferException):
        StepSequence.parseDelimitedFrom(stream(bytes.fromhex(data)))


@pytest.mark.parametrize("source", [io.StringIO("text"), "text", None, 3])
def test_what_is_neither_bytes_nor_a_binary_stream_is_refused(source):
    for read in StepSequence.parseFrom, StepSequence.parseDelimitedFrom:
        with pytest.raises(TypeError):
            read(source)
    with pytest.raises(TypeError):
        StepSequence.parseFrom(STEP).writeTo(source)


def test_unknown_field_sets():
    group = UnknownFieldSet.newBuilder().mergeVarintField(1, 2).build()
    field = UnknownFieldSet.Field.newBuilder().addGroup(group).addLengthDelimited(b"\xff")
    field.addFixed64(3).addFixed32(4).addVarint(-1)
    fields = UnknownFieldSet.newBuilder().addField(9, field.build()).mergeVarintField(3, 5).build()
    data = StepSequence.newBuilder().setUnknownFields(fields).build().toByteArray()
    assert data.hex() == "180548ffffffffffffffffff014d040000004903000000000000004a01ff4b08024c"
    found = StepSequence.parseFrom(data).getUnknownFields()
    assert (found, hash(found), list(found.asMap())) == (fields, hash(fields), [3, 9])
    assert found.getField(9).getVarintList() == [2**64 - 1]
    assert found.getField(9).getGroupList() == [group]
    assert found.toBuilder().clearField(9).build().toString() == "3: 5\n"
    assert pickle.loads(pickle.dumps(found)) == found
    with pytest.raises(tfn.DecodeError):
        UnknownFieldSet.parseFrom(data[:-1])
    with pytest.raises(ValueError, match="field number"):
        UnknownFieldSet.newBuilder().mergeVarintField(0, 1)


def test_unknown_groups_count_towards_the_depth_limit():
    deepest = UnknownFieldSet.parseFrom(b"\x4b" * 100 + b"\x4c" * 100)
    builder = java.RunCallableResponse.newBuilder().setUnknownFields(deepest)
    with pytest.raises(ValueError, match="depth limit"):
        builder.getMetadataBuilder().setUnknownFields(deepest)
    assert java.RunCallableResponse.parseFrom(builder.build().toByteArray()) == builder.build()


@pytest.mark.parametrize("protocol", [2, 5])
def test_pickles_and_copies(protocol):
    response = java.RunCallableResponse.parseFrom(big_response()[0])
    nested = java.serving.PredictRequest.RequestOptions.getDefaultInstance()
    for value in response, nested, java.DataType.DT_FLOAT, java.AttrValue.ValueCase.S:
        restored = pickle.loads(pickle.dumps(value, protocol))
        assert (type(restored), restored) == (type(value), value)
        assert copy.deepcopy(value) is value
    builder = response.toBuilder()
    for duplicate in pickle.loads(pickle.dumps(builder, protocol)), copy.copy(builder):
        assert duplicate.build() == response
        assert duplicate.clearFetch().getFetchCount() != builder.getFetchCount()


def test_any_and_the_wrappers():
    step, protobuf = StepSequence.parseFrom(STEP), java.google.protobuf
    expected = oracle.pb2("google.protobuf.Any")()
    expected.Pack(oracle.pb2("StepSequence").FromString(STEP))
    packed = protobuf.Any.pack(step)
    assert packed.toByteArray() == expected.SerializeToString()
    assert (packed.unpack(StepSequence), packed.is_(NodeDef)) == (step, False)
    with pytest.raises(tfn.DecodeError):
        packed.unpack(NodeDef)
    assert protobuf.Int32Value.of(3).toByteArray() == b"\x08\x03"


def test_descriptors_say_what_googles_do():
    def check(ours, theirs):
        assert (ours.getFullName(), ours.getFile().getName()) == (
            theirs.full_name,
            theirs.file.name,
        )
        real_oneofs = [one.name for one in theirs.oneofs if not one.name.startswith("_")]
        assert [one.getName() for one in ours.getRealOneofs()] == real_oneofs
        assert {one.getName() for one in ours.getNestedTypes()} == set(theirs.nested_types_by_name)
        for field, expected in zip(ours.getFields(), theirs.fields, strict=True):
            assert (field.getFullName(), field.getNumber()) == (expected.full_name, expected.number)
            assert (field.getType().value, field.isRepeated()) == (
                expected.type,
                expected.is_repeated,
            )
            if field.isMapField():
                check(field.getMessageType(), expected.message_type)
            elif expected.message_type:
                assert field.getMessageType().getFullName() == expected.message_type.full_name
            elif expected.enum_type:
                values = [
                    (one.getName(), one.getNumber()) for one in field.getEnumType().getValues()
                ]
                assert values == [(one.name, one.number) for one in expected.enum_type.values]

    for name in oracle.message_names():
        check(java_class(name).getDescriptor(), oracle.pb2(name).DESCRIPTOR)
