"""Where a message on a coded stream ends, compared with protobuf-java."""

import io

import pytest

import tfnative as tfn
from support import protobuf_java
from support.java_calls import Session
from tfnative.java import CodedInputStream, NodeDef, UnknownFieldSet

NAME, OP = "0a0161", "120162"
# No tag; the ends of groups 1, 1000 and the last one; an overlong tag; and field number 0.
ENDINGS = ["", "0c", "c43e", "fcffffff0f", "8c00", "00", "8000", "04", "02"]


def streams_of(data):
    yield CodedInputStream.newInstance(data)
    yield CodedInputStream(tfn.FileInputStream(io.BytesIO(data), 1))


@pytest.mark.parametrize("ending", ENDINGS[1:5])
def test_an_end_group_tag_ends_the_message_and_the_check_finds_it(ending):
    for read in NodeDef.parseFrom, NodeDef.newBuilder().mergeFrom, UnknownFieldSet.parseFrom:
        for stream in streams_of(bytes.fromhex(NAME + ending)):
            read(stream)
            assert stream.isAtEnd()
            stream.checkLastTagWas(stream.getLastTag())
            with pytest.raises(tfn.DecodeError, match="did not end"):
                stream.checkLastTagWas(0)


@pytest.mark.parametrize("ending", ENDINGS[5:])
def test_field_zero_is_refused_and_changes_no_builder(ending):
    builder, data = NodeDef.newBuilder().setName("kept"), bytes.fromhex(NAME + ending + OP)
    for read in NodeDef.parseFrom, builder.mergeFrom, UnknownFieldSet.newBuilder().mergeFrom:
        for stream in *streams_of(data), tfn.CodedInputStream(data):
            with pytest.raises(tfn.DecodeError):
                read(stream)
    assert builder.getName() == "kept"


def test_messages_after_their_sizes():
    for stream in streams_of(bytes.fromhex(f"03{NAME}0003{OP}")):
        found = []
        while not stream.isAtEnd():
            limit = stream.pushLimit(stream.readRawVarint32())
            found.append(NodeDef.newBuilder().mergeFrom(stream).build().toByteArray().hex())
            stream.checkLastTagWas(0)
            stream.popLimit(limit)
        assert found == [NAME, "", OP]


def test_a_merge_copies_no_tensor():
    data = tfn.serialize(tfn.TensorProto(tensor_content=bytes(1 << 17)))
    builder = tfn.java.TensorProto.newBuilder()
    with tfn.testing.assert_no_copy():
        builder.mergeFrom(CodedInputStream.newInstance(data))
    assert builder.getTensorContent().size() == 1 << 17


@protobuf_java.needs_java
def test_every_reader_agrees_with_java():
    session, cls = Session(), "class:tensorflow.NodeDef"
    for data in (NAME + ending + rest for ending in ENDINGS for rest in ("", OP)):
        for name in "parseFrom", "mergeFrom", "readTag":
            target = cls if name == "parseFrom" else session.call(cls, "newBuilder", keep=True)
            stream = session.keep(f"coded:{data[6:] if name == 'readTag' else data}")
            session.call(*((stream, name) if name == "readTag" else (target, name, stream)))
            if session.answers[-1].startswith("!"):
                continue
            for method in "isAtEnd", "getLastTag", "getTotalBytesRead":
                session.call(stream, method)
            for tag in 0, 12, -4:
                session.call(stream, "checkLastTagWas", f"int:{tag}")
    theirs = protobuf_java.ask(session.lines)
    assert sum(answer == "!InvalidProtocolBufferException" for answer in theirs) > 50
    for line, ours, answer in zip(session.lines, session.answers, theirs, strict=True):
        assert ours == answer.replace("InvalidProtocolBufferException", "DecodeError"), line
