"""Java's lists, maps and ByteBuffer, wherever a call gives one."""

import array
import gc
import operator
import struct

import numpy as np
import pytest

import tfnative as tfn
from tfnative import java
from tfnative.java import ByteBuffer, ByteOrder, ByteString

NODE = java.NodeDef.parseFrom(
    tfn.serialize(tfn.NodeDef(input=["é"], attr={"k": {}})) + b"\xf8\x07\x01"
)
TYPE = java.AttrValue.getDescriptor()


@pytest.mark.parametrize(
    "listed",
    [
        TYPE.getOneofs(),
        TYPE.getFields(),
        TYPE.getOneofs()[0].getFields(),
        TYPE.getNestedTypes(),
        java.ApiDef.getDescriptor().getEnumTypes(),
        java.DataType.getDescriptor().getValues(),
        NODE.getInputList(),
        NODE.getInputList().asByteStringList(),
        NODE.getInputList().subList(0, 1),
        NODE.getAttrMap().entrySet(),
        NODE.getAllFields().keySet(),
        NODE.getUnknownFields().getField(127).getVarintList(),
    ],
    ids=range(12),
)
def test_every_list_has_java_s_methods(listed):
    first, walk, seen = listed.get(0), listed.iterator(), []
    while walk.hasNext():
        seen.append(walk.next())
    listed.forEach(seen.append)
    assert seen == list(listed) * 2 and listed.size() == len(listed) > 0 and not listed.isEmpty()
    assert listed.contains(first) and listed.indexOf(first) == listed.lastIndexOf(first) == 0
    for index in -1, len(listed):
        with pytest.raises(IndexError):
            listed.get(index)


@pytest.mark.parametrize(
    "found", [NODE.getAttrMap(), NODE.getAllFields(), NODE.getUnknownFields().asMap()], ids=range(3)
)
def test_every_map_has_java_s_methods(found):
    entry = found.entrySet().get(0)
    assert found.containsKey(entry.getKey()) and found.get(entry.getKey()) == entry.getValue()
    assert found.size() == found.values().size() == len(found) and not found.isEmpty()


def test_what_was_a_list_or_a_dict_still_is():
    assert isinstance(TYPE.getFields(), list) and isinstance(NODE.getAllFields(), dict)
    assert np.size(NODE.getUnknownFields().getField(127).getVarintList()) == 1
    assert NODE.getInputList().getByteString(0) == "é".encode()


@pytest.mark.parametrize(
    ("name", "code"), {"Short": "h", "Int": "i", "Long": "q", "Float": "f", "Double": "d"}.items()
)
@pytest.mark.parametrize("order", ByteOrder)
def test_typed_views_and_values_in_either_order(name, code, order):
    layout = struct.Struct(f"{order.value}3{code}")
    size, buffer = layout.size // 3, ByteBuffer.allocate(layout.size).order(order)
    getattr(buffer, f"put{name}")(1)
    getattr(buffer, f"as{name}Buffer")().put([-2]).put(array.array(code, [3]))
    assert ByteString.copyFrom(buffer.clear()) == layout.pack(1, -2, 3)

    content = java.TensorProto.newBuilder().setTensorContent(buffer).build().getTensorContent()
    read = content.asReadOnlyByteBuffer()
    assert read.order() is ByteOrder.BIG_ENDIAN
    view = getattr(read.order(order), f"as{name}Buffer")()
    assert np.shares_memory(np.asarray(view), np.frombuffer(content, np.uint8))
    listed, filled = [0] * 2, np.zeros(3, code)
    assert view.remaining() == 3 and view.get(2) == 3 and view.get() == 1
    view.get(listed).rewind().get(filled, 1, 2)
    assert listed == [-2, 3] and filled.tolist() == [0, 1, -2]
    assert getattr(read, f"get{name}")(size) == -2 and getattr(read, f"get{name}")() == 1
    assert read.position() == size and bytes(read) == content[size:]
    with pytest.raises(IndexError, match="past the limit"):
        view.get([0] * 2)
    with pytest.raises(tfn.ReadOnlyError):
        view.put(1)
    assert view.position() == 2


def test_values_that_do_not_fit_are_refused():
    buffer = ByteBuffer.allocate(8)
    for call, error in [
        (lambda: buffer.putShort(40_000), OverflowError),
        (lambda: buffer.asIntBuffer().put([1.5]), TypeError),
        (lambda: buffer.asFloatBuffer().get(np.zeros(2, np.int32)), TypeError),
        (lambda: buffer.put(bytes(9)), IndexError),
        (lambda: buffer.order("<"), TypeError),
    ]:
        with pytest.raises(error):
            call()
    assert buffer.position() == 0 and buffer == bytes(8)
    assert buffer.put(b"\xff").put(-2).put(ByteBuffer.wrap(b"abc", 1, 1)).flip() == b"\xff\xfeb"


def test_a_byte_buffer_is_a_buffer_and_no_memoryview():
    pointer = tfn.BytePointer(b"abcd")
    buffer = pointer.asByteBuffer().position(1)
    assert not isinstance(buffer, memoryview) and buffer.order() is ByteOrder.nativeOrder()
    memoryview(buffer)[0] = ord("x")
    assert (bytes(buffer), bytes(buffer.slice()), bytes(pointer)) == (b"xcd", b"xcd", b"axcd")
    for misuse in len, list, hash, lambda b: b[0]:
        with pytest.raises(TypeError):
            misuse(buffer)
    assert not hasattr(buffer, "tobytes")
    assert buffer and not buffer.position(4)


def test_buffers_compare_by_their_remaining_elements():
    buffer, same = ByteBuffer.wrap(b"a\xffc", 1), ByteBuffer.wrap(b"\xffcd").limit(2)
    assert buffer == same and buffer.equals(same) and buffer != same.duplicate().clear()
    assert buffer == b"\xffc" == buffer and buffer != b"\xff"
    assert buffer == array.array("b", [-1, 99]) and ByteString.copyFrom(b"\xffc") == buffer
    assert not buffer.equals(b"\xffc") and not buffer.equals(None)
    little = ByteBuffer.wrap(struct.pack("<2f", 1, np.nan)).order(ByteOrder.LITTLE_ENDIAN)
    floats = ByteBuffer.wrap(struct.pack(">2f", 1, np.nan)).asFloatBuffer()
    assert floats == little.asFloatBuffer() and floats != little.asIntBuffer() and floats != little
    for left, right in [
        (buffer, [-1, 99]),
        (buffer, tfn.BytePointer(b"\xffc")),
        (floats, [1.0]),
        (little, array.array("f", [1, 2])),
    ]:
        with pytest.raises(TypeError, match="compares with"):
            operator.eq(left, right)


def test_copying_some_bytes_of_a_byte_buffer_moves_past_them():
    buffer = ByteBuffer.wrap(b"abcde")
    assert [ByteString.copyFrom(buffer, size) for size in (2, 0, 1)] == [b"ab", b"", b"c"]
    with pytest.raises(IndexError):
        ByteString.copyFrom(buffer, 3)
    assert buffer.position() == 3


@pytest.mark.parametrize("size", [1, 300])
def test_a_java_byte_is_signed(size):
    data = bytes(range(256)) * size
    expected = list(struct.unpack("256b", data[:256]))
    value = java.TensorProto.newBuilder().setTensorContent(data).build().getTensorContent()
    for string in value, ByteString.copyFrom(data):
        bytes_of, buffer = string.iterator(), string.asReadOnlyByteBuffer()
        stream = java.CodedInputStream.newInstance(string)
        for read in bytes_of.nextByte, buffer.get, stream.readRawByte:
            assert [read() for _ in expected] == expected
        assert list(map(string.byteAt, range(256))) == expected
        assert bytes_of.hasNext() == (size > 1) and string[255] == 255
    assert list(ByteString.copyFrom(data[:256]).iterator()) == expected


def test_parsing_a_byte_buffer_over_bytes_copies_no_tensor():
    data = ByteString.copyFrom(tfn.serialize(tfn.RunCallableResponse(fetch=[np.ones(1000)])))
    with tfn.testing.assert_no_copy():
        tfn.parse(data.asReadOnlyByteBuffer(), tfn.RunCallableResponse)
    cycle = [memoryview(data.asReadOnlyByteBuffer())]
    cycle.append(cycle)
    del cycle
    gc.collect()
