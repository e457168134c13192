"""Each assertion passes on right code, and fails on a planted fault."""

import copy
import io
import math
import pickle

import numpy as np
import pytest

import tfnative as tfn
from support.records import framed
from tfnative.testing import assert_equal, assert_no_copy, assert_same_object, assert_shares_memory

VALUES = np.arange(1000, dtype=np.float32)


def tensor_of(array, **options):
    tensor = tfn.TensorProto()
    tfn.set_numpy(tensor, array, **options)
    return tensor


def big_tensor():
    return tensor_of(np.frombuffer(bytes(2**17), np.uint8), alias=True)


def test_same_object():
    graph = tfn.GraphDef()
    node = graph.add_node()
    assert_same_object(node, graph.node(0))
    assert_same_object(tfn.Pointer(node), tfn.java.builder_of(node))
    with pytest.raises(AssertionError, match=f"NodeDef at {node.address():#x} and NodeDef at 0x"):
        assert_same_object(node, copy.copy(node))
    with pytest.raises(AssertionError, match="null"):
        assert_same_object(tfn.Pointer(), tfn.Pointer())
    graph.Clear()
    with pytest.raises(AssertionError, match=r"stale: Clear\(\)"):
        assert_same_object(node, node)
    with pytest.raises(TypeError, match="not int"):
        assert_same_object(1, 1)


def test_shares_memory():
    data = tensor_of(VALUES).SerializeAsString()
    tensor = tfn.parse(data, tfn.TensorProto)
    listed = tfn.TensorProto(float_val=VALUES)
    assert_shares_memory(tensor, data)
    assert_shares_memory(tfn.as_numpy(tensor)[::7], copy.copy(tensor))
    assert_shares_memory(tensor_of(VALUES, alias=True), VALUES)
    assert_shares_memory(listed.float_val(), np.asarray(listed.mutable_float_val()))
    for first, second in [
        (tfn.parse(data, tfn.TensorProto, alias=False), data),
        (tfn.as_numpy(tensor, copy=True), tensor),
        (tensor_of(VALUES), VALUES),
        (VALUES[::2], memoryview(VALUES)[1::2]),
        (tfn.TensorProto(), tfn.TensorProto()),
    ]:
        with pytest.raises(AssertionError, match="no memory is shared"):
            assert_shares_memory(first, second)
    for wrong in tfn.NodeDef(), [1.0], "text":
        with pytest.raises(TypeError, match="takes arrays"):
            assert_shares_memory(wrong, data)


def test_no_copy_passes_where_payloads_are_shared():
    data = tensor_of(VALUES).SerializeAsString()
    with assert_no_copy(), tfn.Arena() as arena:
        tensor = tfn.parse(data, tfn.TensorProto)
        tfn.as_numpy(copy.copy(tensor))
        tfn.serialize_chunks(tensor)
        tensor.New(arena).Swap(tensor)
        tfn.set_numpy(tensor, VALUES, alias=True)
        tfn.parse(bytearray(data), tfn.TensorProto, alias=True)


def test_no_copy_sees_nothing_but_payloads():
    names = tfn.serialize(tfn.GraphDef(node=[{"name": "n" * 1000}] * 100))
    tiny = tfn.RunCallableResponse(fetch=[np.int8(1)])
    with assert_no_copy():
        graph = tfn.parse(bytearray(names), tfn.GraphDef)
        tfn.column(bytearray(names), "node.name", tfn.GraphDef)
        tfn.to_text(graph), tfn.serialize(graph, align=64)
        stream = pickle.dumps(graph, 5, buffer_callback=(buffers := []).append)
        pickle.loads(stream, buffers=map(bytearray, buffers))
        repr(tiny.fetch(0)), tiny._repr_html_()
        tfn.save(big_tensor(), io.BytesIO(), align=64)


COPIES = {
    "as_numpy": lambda tensor, data: tfn.as_numpy(tensor, copy=True),
    "writable": lambda tensor, data: tfn.as_numpy(tensor, writable=True),
    "set_numpy": lambda tensor, data: tfn.set_numpy(tensor, VALUES),
    "strided": lambda tensor, data: tfn.set_numpy(tensor, VALUES[::-1]),
    "getter": lambda tensor, data: tensor.tensor_content(),
    "setter": lambda tensor, data: tensor.set_tensor_content(bytes(4000)),
    "parse": lambda tensor, data: tfn.parse(data, tfn.TensorProto, alias=False),
    "parse_bytearray": lambda tensor, data: tfn.parse(bytearray(data), tfn.TensorProto),
    "serialize": lambda tensor, data: tfn.serialize(tensor),
    "aligned": lambda tensor, data: tfn.serialize(tensor, align=64),
    "serialize_into": lambda tensor, data: tfn.serialize_into(bytearray(5000), tensor, align=64),
    "cast": lambda tensor, data: tfn.set_numpy(tensor, VALUES, dtype=np.int32),
    "aliased_list": lambda tensor, data: tfn.set_numpy(tensor, [0.5] * 500, alias=True),
    "array_of_another_dtype": lambda tensor, data: np.asarray(tensor, np.int32),
    "pickle": lambda tensor, data: pickle.dumps(tensor, 4),
    "pickle_beside_a_big_one": lambda tensor, data: pickle.dumps(
        tfn.RunCallableResponse(fetch=[tensor, big_tensor()]), 5, buffer_callback=[].append
    ),
    "to_text": lambda tensor, data: tfn.to_text(tensor),
    "to_json": lambda tensor, data: tfn.to_json(tensor),
    "java_text": lambda tensor, data: str(tfn.java.builder_of(tensor)),
    "from_text": lambda tensor, data: tfn.from_text(
        f'tensor_content: "{"a" * 4000}"', type(tensor)
    ),
    "from_json": lambda tensor, data: tfn.from_json(
        f'{{"tensorContent": "{"A" * 5334}=="}}', type(tensor)
    ),
    "column": lambda tensor, data: tfn.column(tensor, "tensor_content"),
    "wire_column": lambda tensor, data: tfn.column(data, "tensor_content", type(tensor)),
    "column_of_a_copy": lambda tensor, data: tfn.column(bytearray(data), "dtype", type(tensor)),
    "merge_bytearray": lambda tensor, data: tensor.MergeFromString(bytearray(data)),
    "stream": lambda tensor, data: tensor.ParseFromCodedStream(
        tfn.CodedInputStream(bytearray(data))
    ),
    "records": lambda tensor, data: list(tfn.records.read(io.BytesIO(framed(data)), type(tensor))),
    "pack": lambda tensor, data: tfn.google.protobuf.Any().PackFrom(tensor),
    "unpack": lambda tensor, data: tfn.google.protobuf.Any(
        type_url="/tensorflow.TensorProto", value=data
    ).UnpackTo(tensor),
    "mutable_payload": lambda tensor, data: copy.copy(tensor_of(VALUES.copy(), alias=True)),
    "decode": lambda tensor, data: tfn.as_numpy(
        tfn.TensorProto(dtype=1, tensor_shape={"dim": [{"size": 1000}]}, float_val=VALUES)
    ),
    "expand": lambda tensor, data: tfn.as_numpy(
        tfn.TensorProto(dtype=1, tensor_shape={"dim": [{"size": 1000}]}, float_val=[1])
    ),
}


@pytest.mark.parametrize("call", COPIES)
def test_no_copy_counts_the_bytes(call):
    data = tensor_of(VALUES).SerializeAsString()
    tensor = tfn.parse(data, tfn.TensorProto)
    with pytest.raises(AssertionError, match=f"^{VALUES.nbytes} payload bytes"), assert_no_copy():
        COPIES[call](tensor, data)


def test_no_copy_lets_other_errors_through():
    with pytest.raises(KeyError), assert_no_copy():
        tensor_of(VALUES)
        raise KeyError


def test_equal_names_each_path():
    actual = tfn.GraphDef(node=[{"name": "a"}, {"name": "b", "attr": {"n": {"i": 1}}}])
    expected = copy.copy(actual)
    assert_equal(actual, expected)
    expected.mutable_node(0).set_name("z")
    expected.mutable_node(1).mutable_attr()["n"].set_i(2)
    with pytest.raises(AssertionError) as failure:
        assert_equal(actual, expected)
    _, name, number = str(failure.value).splitlines()
    assert name.startswith("  node[0].name: ")
    assert number.startswith('  node[1].attr["n"].i: 1 != 2')
    with pytest.raises(AssertionError, match="types differ"):
        assert_equal(actual, tfn.NodeDef())


def test_equal_keeps_a_long_report_short():
    with pytest.raises(AssertionError, match=r"and more$") as failure:
        assert_equal(*(tfn.GraphDef(node=[{"name": name}] * 100) for name in "ab"))
    assert len(str(failure.value).splitlines()) == 22


def test_equal_has_a_tolerance_for_floats():
    near = tfn.AttrValue(f=100.0), tfn.AttrValue(f=100.5)
    assert_equal(*near, rtol=0.01)
    assert_equal(*near, atol=0.5)
    assert_equal(tfn.AttrValue(f=math.nan), tfn.AttrValue(f=math.nan))
    for tolerance in {}, {"rtol": 0.001}, {"atol": 0.4}:
        with pytest.raises(AssertionError, match="f: 100"):
            assert_equal(*near, **tolerance)
    with pytest.raises(AssertionError):
        assert_equal(tfn.AttrValue(i=100), tfn.AttrValue(i=101), atol=5)


def test_equal_compares_tensors_by_value():
    listed = tfn.TensorProto(dtype=tfn.DT_FLOAT, tensor_shape={"dim": [{"size": 3}]}, float_val=[2])
    assert_equal(listed, tensor_of(np.float32([2, 2, 2])))
    assert_equal(listed, tensor_of(np.float32([2, 2, 2.01])), atol=0.1)
    for wrong in np.float32([2, 2, 2.01]), np.float64([2, 2, 2]), np.float32([[2, 2, 2]]):
        with pytest.raises(AssertionError, match="TensorProto differs"):
            assert_equal(listed, tensor_of(wrong))


@pytest.mark.parametrize(
    ("work", "field", "call"),
    [
        (lambda r: r.fetch(1).tensor_content(), "fetch[1].tensor_content", "tensor_content()"),
        (lambda r: tfn.as_numpy(r.fetch(1), copy=True), "fetch[1].tensor_content", "as_numpy()"),
        (lambda r: tfn.as_numpy(r.fetch(0)), "fetch[0].float_val", "as_numpy()"),
        (
            lambda r: tfn.set_numpy(r.add_fetch(), [1.0] * 500),
            "fetch[2].tensor_content",
            "set_numpy()",
        ),
        (lambda r: r.SerializeAsString(), "fetch[1].tensor_content", "SerializeAsString()"),
        (lambda r: tfn.to_json(r), "fetch[1].tensor_content", "to_json()"),
    ],
)
def test_the_cause_names_the_field_the_call_and_the_line(work, field, call):
    few = {"dtype": tfn.DT_FLOAT, "tensor_shape": {"dim": [{"size": 1000}]}, "float_val": [1]}
    response = tfn.RunCallableResponse(fetch=[few, np.ones(1000, np.float32)])
    with pytest.raises(AssertionError) as caught, assert_no_copy():
        work(response)
    assert str(caught.value) == "4000 payload bytes were copied"
    place = f"{__file__}:{work.__code__.co_firstlineno}"
    expected = f"  4000 bytes of RunCallableResponse.{field}, by {call} at {place}"
    assert str(caught.value.__cause__).splitlines()[1:] == [expected]
