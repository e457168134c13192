"""A bytes field takes the memory of any contiguous array."""

import array
import ctypes

import numpy as np
import pytest

import tfnative as tfn
from support import needs_module
from tfnative import java

pytestmark = pytest.mark.pointer_api

MATRIX = np.arange(600, dtype=np.float32).reshape(20, 30)


class Foreign:
    """Another library's tensor, which is no buffer, and would also pass for a number."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values

    def __float__(self):
        return 0.0


def changed(message, change):
    change(message)
    return message


def strings(change):
    return changed(tfn.BytesList(value=[b"old"]), change).value()[-1]


WAYS_IN = {
    "constructor": lambda v: tfn.AttrValue(s=v).s(),
    "setter": lambda v: changed(tfn.AttrValue(), lambda m: m.set_s(v)).s(),
    "payload": lambda v: tfn.TensorProto(tensor_content=v).tensor_content(),
    "nested list": lambda v: tfn.Feature(bytes_list={"value": [v]}).bytes_list().value(0),
    "add": lambda v: strings(lambda m: m.add_value(v)),
    "set element": lambda v: strings(lambda m: m.set_value(0, v)),
    "append": lambda v: strings(lambda m: m.mutable_value().append(v)),
    "insert": lambda v: strings(lambda m: m.mutable_value().insert(1, v)),
    "extend": lambda v: strings(lambda m: m.mutable_value().extend([b"", v])),
    "subscript": lambda v: strings(lambda m: m.mutable_value().__setitem__(0, v)),
    "java setter": lambda v: java.AttrValue.newBuilder().setS(v).getS(),
    "java add": lambda v: java.BytesList.newBuilder().addValue(v).getValue(0),
    "java addAll": lambda v: java.BytesList.newBuilder().addAllValue([v]).getValue(0),
}
TAKEN = [
    *(MATRIX, MATRIX[3], MATRIX[:0], MATRIX[:1, :1], MATRIX.astype(">i8"), MATRIX > 7),
    *(np.array(1.5), np.array(7, np.uint8), np.arange(4).astype("M8[s]"), np.ones(3, "f2,i1")),
    *(np.arange(9, dtype=np.uint8)[::-2], memoryview(b"abcdef")[::2], array.array("d", [1, 2])),
]
REFUSED = {
    "not contiguous": [MATRIX[:, :2], MATRIX[0, ::2], np.broadcast_to(MATRIX[0, 0], 5)],
    "in Fortran order": [
        MATRIX.T,
        MATRIX.astype(np.uint8).T,
        memoryview(MATRIX.T),
        Foreign(MATRIX.T),
    ],
    "Python objects": [np.array([b"a"], object), np.zeros(1, "O,i4"), (ctypes.py_object * 1)(1)],
    "array of strings": [np.array([b"a", b"bc"]), np.array(["a"]), np.array("a")],
    "masked value": [np.ma.array([1, 2], mask=[0, 1])],
    "not float": [np.float32(1), 1.5],
    "not list": [[1, 2]],
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_the_bytes_are_the_array_s_own(way):
    for value in TAKEN:
        assert WAYS_IN[way](value) == value.tobytes()
    assert WAYS_IN[way](Foreign(MATRIX)) == MATRIX.tobytes()
    assert WAYS_IN[way](np.array(b"scalar\0", object)) == b"scalar\0"


@pytest.mark.parametrize("way", WAYS_IN)
def test_what_has_no_plain_bytes_is_refused_by_name(way):
    for cause, values in REFUSED.items():
        for value in values:
            with pytest.raises(TypeError, match=rf"\w\.\w+ takes bytes, .*{cause}"):
                WAYS_IN[way](value)


def test_the_array_is_copied_and_let_go():
    source = bytearray(MATRIX.tobytes())
    tensor = tfn.TensorProto(tensor_content=np.frombuffer(source, np.float32), string_val=[source])
    source.clear()
    assert tensor.tensor_content() == tensor.string_val(0) == MATRIX.tobytes()


def test_an_array_is_not_the_list_of_elements():
    strings = tfn.BytesList(value=[b"old"])
    ways = [strings.mutable_value().extend, strings.mutable_value().CopyFrom]
    ways += [lambda v: tfn.BytesList(value=v), java.BytesList.newBuilder().addAllValue]
    for way in ways:
        for value in MATRIX, MATRIX[0], MATRIX[:0], MATRIX.astype(np.uint8), Foreign(MATRIX):
            with pytest.raises(TypeError, match=r"write \[array\] for one element"):
                way(value)
    assert strings.value() == [b"old"]
    assert tfn.BytesList(value=list(MATRIX)).value() == [row.tobytes() for row in MATRIX]
    for words in np.array([b"a", b"bc"]), np.array([b"a", b"bc"], object), np.array([]):
        assert tfn.BytesList(value=words).value() == list(words)


def test_an_array_is_found_as_it_was_stored():
    values = tfn.BytesList(value=[b"", MATRIX, MATRIX]).mutable_value()
    assert MATRIX in values and MATRIX + 1 not in values
    assert (values.index(MATRIX), values.count(MATRIX)) == (1, 2)
    values.remove(MATRIX)
    assert values == [b"", MATRIX.tobytes()]


def test_other_fields_take_no_array_for_its_bytes():
    for fields in {"placeholder": MATRIX}, {"f": MATRIX}, {"i": MATRIX}:
        with pytest.raises(TypeError, match="not ndarray"):
            tfn.AttrValue(**fields)
    assert tfn.AttrValue(f=np.array(1.5)).f() == 1.5


@needs_module("ml_dtypes")
def test_a_dtype_that_no_buffer_describes():
    import ml_dtypes

    values = MATRIX.astype(ml_dtypes.bfloat16)
    assert tfn.BytesList(value=[values]).value(0) == values.tobytes()
    with pytest.raises(TypeError, match="not an array of bfloat16"):
        tfn.BytesList(value=values)
