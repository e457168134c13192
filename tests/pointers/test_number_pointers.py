"""ShortPointer to DoublePointer, checked against struct, NumPy and Google's Python protobuf."""

import array
import ctypes
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

import tfnative as tfn
from support import address_of, oracle
from tfnative import (
    BytePointer,
    DoublePointer,
    FloatPointer,
    IntPointer,
    LongPointer,
    Pointer,
    ShortPointer,
    SizeTPointer,
)
from tfnative.java import ByteBuffer

pytestmark = pytest.mark.pointer_api

CODES = {
    ShortPointer: "h",
    IntPointer: "i",
    LongPointer: "l",
    SizeTPointer: "L",
    FloatPointer: "f",
    DoublePointer: "d",
}
every_class = pytest.mark.parametrize(("cls", "code"), CODES.items())


def values_of(pointer):
    return np.asarray(pointer).tolist()


@every_class
def test_constructors_allocate_copy_or_share(cls, code):
    size, packed = struct.calcsize(code), struct.pack(f"3{code}", 1, 2, 3)
    assert cls.sizeof() == Pointer.sizeof(cls) == Pointer.sizeof(cls(1)) == size
    assert bytes(cls(3)) == bytes(cls(np.int8(3))) == bytes(3 * size)
    assert cls().isNull() and cls(Pointer()).isNull() and cls(BytePointer()).isNull()
    assert values_of(cls(0)) == values_of(cls([])) == values_of(cls(np.zeros(0, code))) == []
    for pointer in cls(1, 2, 3), cls([1, 2, 3]), cls(range(1, 4)), cls([np.int8(1), 2, 3]):
        assert (bytes(pointer), pointer.limit(), pointer.capacity()) == (packed, 3, 3)
        assert ctypes.string_at(pointer.address(), 3 * size) == packed
    for source in np.zeros((2, 2), code), array.array(code, [0] * 4):
        shared = cls(source).put(3, 7)
        assert bytes(source) == struct.pack(f"4{code}", 0, 0, 0, 7)
        assert shared.address() == address_of(source) and tfn.ownership(shared) == "borrowed"


@every_class
def test_indexes_count_elements_from_the_position(cls, code):
    pointer = cls(5)
    start = pointer.address()
    assert pointer.position(1).put(4).put(1, 5).address() == start + struct.calcsize(code)
    assert (pointer.get(), pointer.get(1), pointer.getPointer(1).get()) == (4, 5, 5)
    assert type(pointer.get()) is type(struct.unpack(code, bytes(pointer.sizeof()))[0])
    for index in -1, 4:
        with pytest.raises(IndexError, match=f"offset {index} are out of range for 4"):
            pointer.get(index)
        with pytest.raises(IndexError):
            pointer.put(index, 1)
    with pytest.raises(IndexError):
        pointer.put([9] * 5)
    pointer.position(3).put([1, 6, 7, 1], 1, 2).position(1).limit(4)
    assert values_of(pointer) == pointer.asBuffer().tolist() == [4, 5, 6]
    assert pointer.asByteBuffer() == struct.pack(f"3{code}", 4, 5, 6)
    listed, filled = [9] * 2, np.zeros(4, code)
    pointer.get(listed).get(filled, 1, 2)
    assert (listed, filled.tolist()) == ([4, 5], [0, 4, 5, 0])
    pointer.zero().put(cls(1, 2, 3).position(1)).position(0).limit(5)
    assert values_of(pointer) == [0, 2, 3, 0, 7]
    assert values_of(pointer.put(3, 2, 1)) == [3, 2, 1, 0, 7]
    assert bytes(pointer.fill(1)) == b"\1" * struct.calcsize(f"5{code}")


@pytest.mark.parametrize("cls", [ShortPointer, IntPointer, LongPointer, SizeTPointer])
def test_an_integer_arrives_exactly_or_raises(cls):
    limits = np.iinfo(CODES[cls])
    pointer = cls([limits.min, limits.max])
    for value in limits.min - 1, limits.max + 1, 10**400:
        for call in cls, pointer.put:
            with pytest.raises(OverflowError, match="does not fit"):
                call([0, value])
        with pytest.raises(OverflowError, match="does not fit"):
            pointer.put(1, value)
    with pytest.raises(OverflowError):
        pointer.put(np.array([-1]) if limits.min == 0 else np.array([2**63], np.uint64))
    for value in 1.0, [1, 1.5], np.float32(1), np.ones(1):
        for call in cls, pointer.put:
            with pytest.raises(TypeError, match="float"):
                call(value)
    assert [pointer.get(0), pointer.get(1)] == [limits.min, limits.max]


def test_a_python_float_is_rounded_and_nothing_else_is():
    pointer = FloatPointer(0.1, float("inf"), 2**40)
    assert bytes(pointer) == struct.pack("3f", 0.1, float("inf"), 2**40)
    assert values_of(FloatPointer(1.5)) == [1.5]
    assert values_of(DoublePointer(2).put(1.0, 2.0)) == [1, 2]
    assert values_of(DoublePointer(2).put(1, 2.0)) == [0, 2]
    for call, error in [
        (lambda: pointer.put(1e39), OverflowError),
        (lambda: FloatPointer([np.finfo(np.longdouble).max]), OverflowError),
        (lambda: pointer.put(2**200), OverflowError),
        (lambda: pointer.put(2**24 + 1), ValueError),
        (lambda: pointer.put(np.array([-(2**24) - 1])), ValueError),
        (lambda: DoublePointer([0.5, 2**53 + 1]), ValueError),
        (lambda: pointer.put(np.ones(2)), TypeError),
        (lambda: FloatPointer(np.ones(2)), TypeError),
        (lambda: DoublePointer(1).get(np.zeros(1, np.float32)), TypeError),
        (lambda: LongPointer(1).get(np.zeros(1)), TypeError),
    ]:
        with pytest.raises(error):
            call()
    assert pointer.get() == np.float32(0.1)


@every_class
def test_near_misses_are_refused(cls, code):
    pointer = cls(8)
    wrong = [True, np.True_, [True], "1", ["1"], [None], [[1]], 1j, {1}, {1: 1}, iter([1])]
    wrong += [bytes(8), bytearray(8), ByteBuffer.allocate(8), np.ones(1, bool), np.array(["1"])]
    for value in [*wrong, np.array([None]), np.timedelta64(1, "s")]:
        for call in cls, pointer.put:
            with pytest.raises(TypeError):
                call(value)
    for value in np.zeros(4, code)[::2], np.zeros(2, f">{code}"), np.zeros((), code):
        with pytest.raises(TypeError, match=cls.__name__):
            cls(value)
    for index in True, 1.0, "0", (0, 0), bytearray(8), np.zeros((1, 1), code):
        with pytest.raises(TypeError):
            pointer.get(index)
    with pytest.raises(ValueError, match="masked"):
        cls(np.ma.array([1], code, mask=[True]))
    with pytest.raises(ValueError, match="-1 elements"):
        cls(-1)
    assert values_of(pointer) == [0] * 8
    assert values_of(pointer.put(np.arange(16, dtype=f">{code}")[::2])) == list(range(0, 16, 2))


def test_a_byte_pointer_takes_values_too():
    assert bytes(BytePointer(1, -2, 255)) == bytes(BytePointer([1, -2, 255])) == b"\1\xfe\xff"
    assert values_of(BytePointer(3).put(1, -2, 255)) == [1, -2, -1]
    assert bytes(BytePointer("é", "latin-1")) == bytes(BytePointer("é", encoding="cp1252"))
    for value in True, 1.0, [1.5]:
        with pytest.raises(TypeError):
            BytePointer(value)


def test_a_cast_keeps_the_address_and_converts_the_bounds():
    floats = FloatPointer(1, 2, 3, 4, 5).position(2).limit(4)
    for cast, bounds in [
        (BytePointer(floats), (8, 16, 20)),
        (Pointer(floats), (8, 16, 20)),
        (IntPointer(floats), (2, 4, 5)),
        (LongPointer(floats), (1, 2, 2)),
        (FloatPointer(ShortPointer(floats)), (2, 4, 5)),
    ]:
        assert (cast.position(), cast.limit(), cast.capacity()) == bounds
        assert (cast.address(), bytes(cast)) == (floats.address(), struct.pack("2f", 3, 4))
    assert floats.getPointer(ShortPointer, 1).get() == struct.unpack("2h", struct.pack("f", 3))[1]
    assert floats.getPointer(Pointer, 4).address() == floats.address() + 4
    for source, cause in (BytePointer(6), "limit is 6"), (BytePointer(8).position(1), "position"):
        with pytest.raises(ValueError, match=cause):
            IntPointer(source)
    with pytest.raises(TypeError, match="raw memory"):
        tfn.NodeDef(floats)


def test_misaligned_memory_gives_the_right_numbers():
    raw = BytePointer(b"x" + struct.pack("2d", 1.5, 2.5))
    doubles = DoublePointer(raw.getPointer(1)).put(1, 3.5)
    assert values_of(doubles) == [1.5, 3.5] and doubles.address() == raw.address() + 1
    assert bytes(FloatPointer(doubles)) == bytes(raw)[1:] == struct.pack("2d", 1.5, 3.5)
    assert DoublePointer(np.asarray(doubles)).get(1) == 3.5
    assert list(tfn.TensorProto(double_val=doubles).double_val()) == [1.5, 3.5]


def test_bytes_are_copied_only_between_pointers_that_agree():
    ints = IntPointer(2).put(BytePointer(struct.pack("2i", 5, 6)))
    assert bytes(BytePointer(8).put(ints)) == struct.pack("2i", 5, 6)
    with pytest.raises(TypeError, match="float32 bytes into int32"):
        ints.put(FloatPointer(1))
    with pytest.raises(ValueError, match="3 bytes"):
        ints.put(BytePointer(3))
    assert values_of(Pointer.memcpy(ints, IntPointer(7, 8), 4)) == [7, 6]
    assert values_of(IntPointer(Pointer.realloc(ints, 12))) == [7, 6, 0] and ints.isNull()


def test_views_of_javas_buffers_are_shared():
    floats = FloatPointer(1, 2, 3)
    rest = floats.asByteBuffer().asFloatBuffer().position(1)
    assert values_of(FloatPointer(rest).put(9.0)) == [9, 3] and floats.get(1) == 9
    with pytest.raises(TypeError, match=">f4"):
        FloatPointer(ByteBuffer.allocate(4).asFloatBuffer())


def in_a_scope(pointer):
    with tfn.PointerScope() as scope:
        scope.attach(pointer)


@pytest.mark.parametrize("end", [Pointer.close, Pointer.deallocate, Pointer.free, in_a_scope])
@pytest.mark.parametrize("ended", [0, 1])
def test_casts_end_together_and_a_view_stays_valid(end, ended):
    ints = IntPointer(1, 2)
    pointers, view = [ints, LongPointer(ints), ints.getPointer(1)], np.asarray(ints)
    end(pointers[ended])
    for pointer in pointers:
        assert pointer.isNull() and ShortPointer(pointer).isNull()
        for use in (
            lambda p: p.get(),
            lambda p: p.put(1),
            np.asarray,
            bytes,
            tfn.NodeDef().ParseFromString,
            tfn.TensorProto().mutable_int64_val().extend,
            lambda p: tfn.set_numpy(tfn.TensorProto(), p),
        ):
            with pytest.raises(tfn.StalePointerError):
                use(pointer)
    assert view.tolist() == [1, 2]


def test_a_scope_frees_allocations_and_leaves_casts():
    outer = IntPointer(2)
    with tfn.PointerScope():
        inner, cast = FloatPointer([1.0]), LongPointer(outer)
    assert inner.isNull() and not cast.isNull()
    assert cast.retainReference().referenceCount() == outer.referenceCount() == 1
    with pytest.raises(tfn.OwnershipError):
        Pointer.free(outer.position(1))


def test_read_only_memory_and_messages_are_not_written():
    node, tensor = tfn.NodeDef(name="kept"), tfn.TensorProto(tensor_content=bytes(8))
    frozen = np.frombuffer(bytes(8), np.int64)
    for pointer in map(LongPointer, (frozen, node, tensor.mutable_tensor_content())):
        assert not np.asarray(pointer).flags.writeable
        assert bytes(pointer)[:8] == struct.pack("l", pointer.get())
        for write in lambda p: p.put(1), Pointer.zero, lambda p: Pointer.memset(p, 1, 1):
            with pytest.raises(tfn.ReadOnlyError):
                write(pointer)
    with pytest.raises(TypeError, match="as_numpy"):
        FloatPointer(tensor)
    assert node.name() == "kept"


@pytest.mark.cords
def test_they_fill_fields_and_tensors():
    floats, tensor = FloatPointer(1, 2, 3).position(1), tfn.TensorProto(int64_val=LongPointer(7, 8))
    tensor.mutable_float_val().extend(floats)
    tensor.set_tensor_content(floats, 8)
    expected = oracle.pb2("TensorProto")(
        int64_val=[7, 8], float_val=[2, 3], tensor_content=struct.pack("2f", 2, 3)
    )
    assert tfn.serialize(tensor) == expected.SerializeToString()
    assert values_of(FloatPointer(tensor.float_val())) == [2, 3]
    with pytest.raises(TypeError):
        tensor.mutable_int_val().extend(floats)
    tfn.set_numpy(tensor, floats, alias=True)
    tfn.testing.assert_shares_memory(tensor, floats)
    floats.put(5.0).close()
    assert (tensor.dtype(), tfn.as_numpy(tensor).tolist()) == (tfn.DT_FLOAT, [5, 3])


def test_they_are_memory_for_the_wire_format():
    node, data = tfn.NodeDef(name="abcd"), oracle.pb2("NodeDef")(name="abcd").SerializeToString()
    shorts = ShortPointer(6)
    end = node.SerializeWithCachedSizesToArray(shorts)
    assert node.SerializeToArray(end) and bytes(shorts) == data * 2
    assert tfn.serialize_into(shorts, node) == len(data)
    assert (other := tfn.NodeDef()).ParseFromArray(shorts, len(data)) and other == node
    assert tfn.parse(shorts, tfn.NodeDef) == tfn.NodeDef.FromString(BytePointer(data)) == node
    assert tfn.CodedInputStream(shorts.position(3)).ReadRaw(6) == data


def test_refused_memory_leaves_nothing():
    before = Pointer.totalBytes()
    Pointer.maxBytes(before + 1000)
    try:
        for source in 1000, [0.0] * 1000, 2**62:
            with pytest.raises(MemoryError):
                DoublePointer(source)
    finally:
        Pointer.maxBytes(0)
    assert Pointer.totalBytes() == before


def test_a_free_on_another_thread_gives_the_values_or_an_error():
    def read(pointer):
        with suppress(tfn.StalePointerError):
            for _ in range(20):
                assert values_of(pointer.getPointer(1).put(0, 2)) == [2, 3]
                assert bytes(ShortPointer(pointer)) == struct.pack("3i", 1, 2, 3)

    with ThreadPoolExecutor(2) as pool:
        for _ in range(50):
            pointer = IntPointer(1, 2, 3)
            readers = [pool.submit(read, pointer) for _ in range(2)]
            pool.submit(pointer.close).result()
            assert [reader.result() for reader in readers] == [None, None]


def test_a_field_takes_its_numbers_and_not_its_bytes():
    pointer, tensor = tfn.FloatPointer(1.0, 2.0), tfn.TensorProto(float_val=[0])
    tensor.mutable_float_val()[:] = pointer
    tensor.mutable_float_val().extend(pointer)
    assert tensor.float_val() == [1, 2, 1, 2]
    for refused in tensor.set_tensor_content, lambda given: tfn.AttrValue(tensor=given):
        with pytest.raises(TypeError, match="not FloatPointer"):
            refused(pointer)
