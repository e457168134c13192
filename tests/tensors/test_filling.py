"""`allocate`, and the casts of `set_numpy`."""

import copy
import itertools
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import tfnative as tfn
from support import address_of
from support.oracle import pb2
from tfnative.testing import assert_no_copy

INTEGERS = [bool, np.int8, np.uint8, np.int16, np.int32, np.uint32, np.int64, np.uint64]
INTEGERS += [ml_dtypes.int4, ml_dtypes.uint2]
FLOATS = [np.float16, np.float32, np.float64, np.complex64]
FLOATS += [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
EDGES = [0, 1, 3, 7, 17, 127, 255, 257, 2049, 2**24, 2**24 + 1, 2**31, 2**53 + 1, 2**63 - 1]
EDGES += [2**63, 2**64 - 1, -1, -8, -129, -(2**31) - 1, -(2**63)]


def cast(array, dtype):
    tfn.set_numpy(tensor := tfn.TensorProto(), array, dtype=dtype)
    return tfn.as_numpy(tensor)


def test_a_producer_writes_straight_into_the_tensor():
    tensor = tfn.TensorProto(dtype=tfn.DT_INT32, int_val=[1], version_number=3)
    with assert_no_copy():
        array = tfn.allocate(tensor, (30, 20), np.float32)
        assert address_of(array) % 64 == 0 and not array.any()
        np.add(array, 2, out=array)
    before = copy.copy(tensor)
    array[0, 0] = 5
    shape = {"dim": [{"size": 30}, {"size": 20}]}
    expected = {"dtype": 1, "tensor_shape": shape, "version_number": 3}
    theirs = pb2("TensorProto")(tensor_content=array.tobytes(), **expected)
    assert tfn.serialize(tensor) == theirs.SerializeToString()
    assert tfn.as_numpy(before)[0, 0] == 2
    with pytest.raises(BufferError, match=r"allocate\(\) is refused"):
        tfn.allocate(tensor, 1, np.float32)
    address = address_of(array)
    del array
    with assert_no_copy():
        assert address_of(tfn.as_numpy(copy.copy(tensor))) == address
        assert address_of(tfn.as_numpy(tensor, writable=True)) == address


def test_memory_that_was_used_before_is_zeroed():
    for _ in range(20):
        array = tfn.allocate(tfn.TensorProto(), 1000, np.uint8)
        assert not array.any()
        array[:] = 255


@pytest.mark.parametrize(
    ("shape", "dtype", "expected"),
    [
        ((), "f8", ((), np.float64, tfn.DT_DOUBLE)),
        (np.int64(3), bool, ((3,), np.bool_, tfn.DT_BOOL)),
        ([2, 0], tfn.DT_HALF, ((2, 0), np.float16, tfn.DT_HALF)),
        (np.array([2, 2]), ">i4", ((2, 2), np.int32, tfn.DT_INT32)),
        (2, "bfloat16", ((2,), ml_dtypes.bfloat16, tfn.DT_BFLOAT16)),
        (2, tfn.DT_QINT8, ((2,), np.int8, tfn.DT_QINT8)),
        (2, tfn.java.DataType.DT_UINT8, ((2,), np.uint8, tfn.DT_UINT8)),
    ],
)
def test_ways_to_name_a_shape_and_a_dtype(shape, dtype, expected):
    array = tfn.allocate(tensor := tfn.TensorProto(), shape, dtype)
    assert (array.shape, array.dtype, tensor.dtype()) == expected
    assert array.flags.writeable and tfn.as_numpy(tensor).shape == array.shape


@pytest.mark.parametrize(
    ("shape", "dtype", "error", "words"),
    [
        ((2**40, 2**40), "f4", tfn.TensorError, "overflows"),
        ((0, 2**62, 4), "f4", tfn.TensorError, "overflows"),
        (2**64, "u1", tfn.TensorError, "overflows"),
        ((2, -1), "f4", tfn.TensorError, "negative"),
        ((1,) * 65, "f4", tfn.TensorError, "rank 65"),
        (2**60, "u1", MemoryError, "cannot allocate"),
        ((2.0,), "f4", TypeError, "sequence of ints"),
        (2, object, tfn.TensorError, "strings"),
        (2, tfn.DT_VARIANT, tfn.TensorError, "variant has no array form"),
        (2, "M8[s]", tfn.TensorError, "no dtype"),
        (2, None, TypeError, "not None"),
    ],
)
def test_a_refused_allocation_changes_nothing(shape, dtype, error, words):
    tensor = tfn.TensorProto(dtype=1, float_val=[1])
    with pytest.raises(error, match=words):
        tfn.allocate(tensor, shape, dtype)
    assert tensor == tfn.TensorProto(dtype=1, float_val=[1])


def test_only_a_mutable_tensor_is_allocated():
    with pytest.raises(tfn.ReadOnlyError):
        tfn.allocate(tfn.TensorProto.default_instance(), 1, "f4")
    with pytest.raises(TypeError, match="not NodeDef"):
        tfn.allocate(tfn.NodeDef(), 1, "f4")


def holds(dtype, number):
    """By exact arithmetic on what the dtype makes of it."""
    if dtype in INTEGERS:
        limits = ml_dtypes.iinfo(np.uint8 if dtype is bool else dtype)
        return limits.min <= number <= (1 if dtype is bool else limits.max)
    with np.errstate(all="ignore"):
        stored = complex(np.float64(number).astype(dtype)).real
    return np.isfinite(stored) and Fraction(stored) == number


@pytest.mark.parametrize("target", INTEGERS + FLOATS)
def test_a_cast_keeps_every_integer_or_raises(target):
    for source, number in itertools.product([*INTEGERS, list], EDGES):
        if source is not list and not holds(source, number):
            continue
        given = [0, number] if source is list else np.array([0, number], source)
        if holds(target, number):
            result = cast(given, target)
            assert result.dtype == target and result[1].item() == number
        else:
            with pytest.raises(tfn.TensorError, match=f"would change the value {number}$"):
                cast(given, target)


@pytest.mark.parametrize("source", FLOATS)
def test_floats_round_but_do_not_become_other_integers(source):
    given = np.array([[0.1, 2], [-3, 1.5]]).astype(source)
    for target in FLOATS:
        expected = given.astype(np.complex128).real.astype(target)
        assert cast(given.T, target).tobytes() == expected.T.tobytes()
    assert cast(np.array([2, -3]).astype(source), np.int8).tolist() == [2, -3]
    for wrong in 1.5, np.nan, 256:
        with pytest.raises(tfn.TensorError, match="would change"):
            cast(np.array([0, wrong]).astype(source), np.int8)


@pytest.mark.parametrize(
    ("given", "dtype"),
    [
        ([2**64], np.uint64),
        ([2**63 + 1, -1], np.float64),
        ([0.5, 2**53 + 1], np.float64),
        ([10**400], np.float64),
        (np.array([0] * 20_000 + [2**24 + 1]), np.float32),
        (np.float64(2**63), np.int64),
        ([1j], np.float32),
        (["1"], np.int32),
        (np.array(["1"]), np.float32),
        (np.array([1], "m8[s]"), np.int64),
        ([1.0], tfn.DT_STRING),
        ([None], np.float32),
    ],
)
def test_a_refused_cast_changes_nothing(given, dtype):
    tensor = tfn.TensorProto(dtype=1, float_val=[1])
    with pytest.raises(tfn.TensorError):
        tfn.set_numpy(tensor, given, dtype=dtype)
    assert tensor == tfn.TensorProto(dtype=1, float_val=[1])


def test_other_casts():
    assert cast([2**64, 0.5], np.float32).tolist() == [2**64, 0.5]
    assert cast(np.array([1, 258], ">i4"), np.int16).tolist() == [1, 258]
    assert cast(np.array([(5,)], [("qint8", "i1")]), np.float32).tolist() == [5]
    assert cast(["é"], tfn.DT_STRING).tolist() == ["é".encode()]
    assert cast([], bytes).shape == cast([], np.int32).shape == (0,)
    assert cast(3, "f4").shape == ()


def test_an_alias_takes_no_cast():
    array = np.zeros(200, np.float32)
    tfn.set_numpy(tensor := tfn.TensorProto(), array, alias=True, dtype=tfn.DT_FLOAT)
    assert np.shares_memory(tfn.as_numpy(tensor), array)
    with pytest.raises(tfn.TensorError, match="no cast"):
        tfn.set_numpy(tensor, array, alias=True, dtype=np.float64)
