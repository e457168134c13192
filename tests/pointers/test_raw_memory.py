import ctypes
import struct

import numpy as np
import pytest

import tfnative as tfn
from support import address_of, oracle
from tfnative import BytePointer, Pointer

pytestmark = pytest.mark.pointer_api


def test_constructors_allocate_copy_or_share():
    assert bytes(BytePointer(3)) == bytes(Pointer.calloc(3, 1)) == b"\0\0\0"
    assert BytePointer().isNull() and not Pointer.malloc(0).isNull()
    text = BytePointer("é")
    assert (text.getString(), text.limit(), text.capacity()) == ("é", 2, 3)
    assert ctypes.string_at(text.address()) == "é".encode()
    array = np.zeros(2, np.int32)
    shared = BytePointer(array).putInt(4, 7)
    assert array.tolist() == [0, 7] and tfn.ownership(shared) == "borrowed"
    assert shared.address() == Pointer.getDirectBufferAddress(array) == address_of(array)


@pytest.mark.parametrize(
    ("name", "code", "value"),
    [
        ("", "b", -3),
        ("Unsigned", "B", 250),
        ("Bool", "?", True),
        ("Short", "h", -300),
        ("Int", "i", -(2**31)),
        ("Long", "q", 2**62),
        ("Float", "f", 1.5),
        ("Double", "d", 0.1),
    ],
)
def test_numbers_stay_in_bounds(name, code, value):
    size = struct.calcsize(code)
    pointer = BytePointer(size + 2).position(1)
    get, put = getattr(pointer, f"get{name}"), getattr(pointer, f"put{name}")
    assert put(1, value) is pointer and get(1) == value
    for offset in -1, 2:
        with pytest.raises(IndexError):
            get(offset)
        with pytest.raises(IndexError):
            put(offset, value)
    with pytest.raises(TypeError):
        put("1")
    if code not in "?fd":
        with pytest.raises(OverflowError):
            put(2**64)
    assert bytes(pointer.position(0)) == b"\0\0" + struct.pack(code, value)


def test_bulk_calls_run_from_position_to_limit():
    pointer = BytePointer(b"abcdef").position(1).limit(4)
    assert pointer.asBuffer() == b"bcd"
    pointer.get(out := bytearray(4), 1, 2)
    assert out == b"\0bc\0"
    pointer.fill(ord("x")).put(b"123", 1, 1).position(3).zero()
    pointer.position(4).put(BytePointer(b"XYZ").position(1))
    assert bytes(pointer.position(0).limit(6)) == b"a2x\0YZ"
    with pytest.raises(ValueError, match="before the position"):
        pointer.position(3).limit(2).asBuffer()
    with pytest.raises(IndexError):
        pointer.putString("abc")
    assert pointer.putString("ab").getString() == "ab"


def test_mem_functions():
    pointer = BytePointer(b"abcdef")
    assert bytes(Pointer.memmove(pointer.getPointer(1), pointer, 4)) == b"abcdf"
    assert bytes(Pointer.memset(Pointer.memcpy(pointer, b"xyz", 3), 45, 1)) == b"-yzcdf"
    assert Pointer.memchr(pointer, ord("c"), 6).address() == pointer.address() + 3
    assert Pointer.memchr(pointer, ord("c"), 3) is None
    assert [Pointer.memcmp(pointer, other, 2) for other in (b"-z", b"-y!", b"-\0")] == [-1, 0, 1]


@pytest.mark.parametrize("size", [-1, 5])
def test_mem_functions_stay_in_bounds(size):
    small, large = BytePointer(b"abcdef").position(2), BytePointer(9)
    for call in (
        lambda: Pointer.memcpy(small, large, size),
        lambda: Pointer.memcpy(large, small, size),
        lambda: Pointer.memset(small, 0, size),
        lambda: Pointer.memcmp(large, small, size),
        lambda: Pointer.memchr(small, 0, size),
    ):
        with pytest.raises(IndexError):
            call()
    assert (bytes(small), bytes(large)) == (b"cdef", bytes(9))


def test_realloc_and_free():
    old = BytePointer(b"abc")
    inside, view = old.getPointer(1), old.asBuffer()
    for wrong in inside, BytePointer(old).position(1), BytePointer(bytearray(1)), tfn.NodeDef():
        with pytest.raises(tfn.OwnershipError):
            Pointer.free(wrong)
    with pytest.raises(MemoryError):
        Pointer.realloc(old, 2**62)
    new = Pointer.realloc(old, 5)
    assert bytes(new) == b"abc\0\0" and view == b"abc"
    assert bytes(Pointer.realloc(new, 2)) == b"ab"
    for stale in inside.get, old.asBuffer, lambda: Pointer.free(old), BytePointer().get:
        with pytest.raises(tfn.StalePointerError):
            stale()
    Pointer.free(None)
    Pointer.free(Pointer())
    assert Pointer.realloc(None, 1).capacity() == 1


def test_closing_lets_go_of_a_shared_buffer():
    data = bytearray(b"ab")
    with BytePointer(data) as pointer, pytest.raises(BufferError):
        data.append(0)
    data.append(0)
    assert pointer.isNull()


def test_a_message_can_be_read_but_not_overwritten():
    array = tfn.NodeDef(2)
    array.set_name("kept")
    raw = BytePointer(array)
    assert raw.capacity() == 2 * array.sizeof()
    assert array.asByteBuffer() == bytes(raw) == ctypes.string_at(array.address(), raw.capacity())
    assert array.asByteBuffer().isReadOnly() and raw.asBuffer().readonly
    for pointer in array, Pointer(array), raw:
        for write in (
            pointer.zero,
            lambda p=pointer: Pointer.memset(p, 1, 1),
            lambda p=pointer: Pointer.memcpy(p, tfn.NodeDef(), 8),
            lambda p=pointer: Pointer.put(p, BytePointer(8)),
            lambda p=pointer: tfn.NodeDef(name="x").SerializeToArray(p, 8),
            lambda p=pointer: tfn.ArrayOutputStream(p),
        ):
            with pytest.raises(tfn.ReadOnlyError, match="cannot be overwritten"):
                write()
    assert array.name() == "kept"
    array.close()
    with pytest.raises(tfn.StalePointerError):
        raw.get()


def test_read_only_and_object_buffers_are_not_written():
    with pytest.raises(tfn.ReadOnlyError):
        BytePointer(memoryview(b"ab")).put(1)
    objects = np.array([None] * 4)
    for write in BytePointer, tfn.NodeDef(name="x").SerializeToArray, tfn.ArrayOutputStream:
        with pytest.raises(TypeError, match="Python objects"):
            write(objects)


def test_a_byte_pointer_serves_as_a_string_and_an_array():
    node, data = tfn.NodeDef(name="abc"), oracle.pb2("NodeDef")(name="abc").SerializeToString()
    string = BytePointer()
    assert node.SerializeToString(string) and node.AppendToString(string)
    assert bytes(string) == data * 2
    address = string.address()
    node.SerializePartialToString(string)
    assert (bytes(string), string.address()) == (data, address)
    for parse in tfn.NodeDef.ParseFromString, tfn.NodeDef.MergeFromString:
        assert parse(other := tfn.NodeDef(), string) and other == node
    target = BytePointer(2 * len(data))
    end = node.SerializeWithCachedSizesToArray(node.SerializeWithCachedSizesToArray(target))
    assert (bytes(target), end.address()) == (data * 2, target.address() + 2 * len(data))
    assert other.ParseFromArray(target, len(data)) and other == node
    with pytest.raises(tfn.EncodeError):
        node.InternalSerializeWithCachedSizesToArray(end)
