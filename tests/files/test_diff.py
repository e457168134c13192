import math

import numpy as np
import pytest

import tfnative as tfn
from support import DATA
from tfnative._inspect.diff import differences


def lines(left, right, **tolerance):
    return [str(difference) for difference in differences(left, right, **tolerance)]


def tensor(values):
    made = tfn.TensorProto()
    tfn.set_numpy(made, values)
    return made


def test_scalars_maps_and_presence():
    left = tfn.NodeDef(op="A", input=["x"], attr={"T": {"type": tfn.DT_FLOAT}, "n": {"i": 0}})
    right = tfn.NodeDef(input=["x", "y"], attr={"T": {"type": tfn.DT_HALF}, "n": {"f": 0.1}})
    assert lines(left, right) == [
        "op: 'A' != ''",
        "input[1]: (absent) != 'y'",
        'attr["T"].type: DT_FLOAT != DT_HALF',
        'attr["n"].i: 0 != (absent)',
        'attr["n"].f: (absent) != 0.1',
    ]


def test_a_removed_node_is_one_difference():
    left = tfn.load(DATA / "graph.pb")
    right = tfn.GraphDef(left)
    right.mutable_node(8).set_device("gpu")
    del right.mutable_node()[3]
    removed, moved = differences(left, right)
    assert (removed.path, removed.right) == ("node[3]", "(absent)")
    assert moved[:3] == ("node[8].device", "''", "'gpu'")
    assert left.node(8).name() in moved.note


def test_long_strings_are_shown_where_they_part():
    [found] = differences(*(tfn.NodeDef(op="a" * 500 + c + "z" * 500) for c in "XY"))
    assert "aXz" in found.left and "aYz" in found.right and len(str(found)) < 200


def test_float_tolerance():
    left, right = (tfn.FloatList(value=[math.nan, math.inf, v]) for v in (1.0, 1.001))
    assert lines(left, right) == ["value[2]: 1.0 != 1.001"]
    assert lines(left, right, rtol=0.01) == lines(left, right, atol=0.01) == []


def test_tensors_compare_by_value():
    splat = tfn.TensorProto(dtype=tfn.DT_FLOAT, tensor_shape={"dim": [{"size": 3}]}, float_val=[2])
    assert lines(splat, tensor(np.float32([2, 2, 2]))) == []
    assert lines(splat, tensor(np.float32([2, 2.5, 4]))) == [
        "[1]: 2.0 != 2.5 (2 of 3 elements differ, by up to 2)"
    ]
    assert lines(splat, tensor(np.float64([2, 2, 2]))) == ["dtype: float32 != float64"]
    assert lines(splat, tensor(np.float32([2]))) == ["tensor_shape: [3] != [1]"]
    assert len(lines(tensor([2**62]), tensor([2**62 + 1]), rtol=0.1)) == 1
    assert len(lines(tensor([b"a"]), tensor([b"a\0"]))) == 1
    broken = [tfn.TensorProto(dtype=tfn.DT_FLOAT, tensor_content=c) for c in (b"a", b"b")]
    assert lines(*broken) == ["tensor_content: b'a' != b'b'"]


def test_unknown_fields_and_anys():
    extended = tfn.parse(b"\xf8\x01\x05", tfn.NodeDef)
    assert lines(tfn.NodeDef(), extended) == [r"(unknown fields): (absent) != b'\xf8\x01\x05'"]
    anys = [
        tfn.google.protobuf.Any(type_url="x/tensorflow.NodeDef", value=b"\n\x01" + name)
        for name in (b"a", b"b")
    ]
    assert lines(*anys) == ["value.name: 'a' != 'b'"]
    with pytest.raises(TypeError, match="NodeDef with a GraphDef"):
        differences(tfn.NodeDef(), tfn.GraphDef())
