import numpy as np
import pytest

import tfnative as tfn
from support import DATA, oracle
from tfnative._core import abi, ffi, lib

GRAPH = (DATA / "graph.pb").read_bytes()


def by_key(mapping):
    return [mapping[key] for key in sorted(mapping)]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("node.op", lambda g: [n.op for n in g.node]),
        ("node.input", lambda g: [name for n in g.node for name in n.input]),
        ("node[-1].name", lambda g: [g.node[-1].name]),
        ("node.attr.key", lambda g: [key for n in g.node for key in sorted(n.attr)]),
        ("node.attr.value.s", lambda g: [a.s for n in g.node for a in by_key(n.attr)]),
        ("node.attr.b", lambda g: [a.b for n in g.node for a in by_key(n.attr)]),
        ("node.attr[T].type", lambda g: [n.attr["T"].type for n in g.node]),
        (
            "node.attr['strides'].list.i",
            lambda g: [i for n in g.node for i in n.attr["strides"].list.i],
        ),
        (
            'node.attr["value"].tensor.tensor_content',
            lambda g: [n.attr["value"].tensor.tensor_content for n in g.node],
        ),
        ("versions.producer", lambda g: [g.versions.producer]),
    ],
)
def test_it_equals_a_comprehension(path, expected):
    graph = tfn.parse(GRAPH, tfn.GraphDef)
    assert list(tfn.column(graph, path)) == expected(oracle.pb2("GraphDef").FromString(GRAPH))
    assert graph == tfn.parse(GRAPH, tfn.GraphDef)


@pytest.mark.parametrize(
    ("name", "dtype", "values"),
    [
        ("float_val", np.float32, [0.5, -np.inf]),
        ("double_val", np.float64, [0.1, 2]),
        ("int_val", np.int32, [-(2**31), -1]),
        ("int64_val", np.int64, [1, -(2**63)]),
        ("uint32_val", np.uint32, [1, 2**32 - 1]),
        ("uint64_val", np.uint64, [1, 2**64 - 1]),
        ("bool_val", np.bool_, [False, True]),
    ],
)
def test_numbers_keep_their_type(name, dtype, values):
    tensor = tfn.TensorProto(**{name: values})
    for message, path, expected in [
        (tensor, name, values),
        (tensor, f"{name}[1]", values[1:]),
        (tfn.TensorProto(), name, []),
    ]:
        found = tfn.column(message, path)
        np.testing.assert_array_equal(found, np.array(expected, dtype), strict=True)
        assert found.flags.writeable


def test_maps_of_scalars():
    config = tfn.ConfigProto(device_count={"b": 2, "a.[x]": 1})
    assert tfn.column(config, "device_count").tolist() == [1, 2]
    assert tfn.column(config, 'device_count["a.[x]"]').tolist() == [1]
    assert tfn.column(config, "device_count[absent]").tolist() == [0]
    assert tfn.column(tfn.FunctionDef(ret={"k": "é\0"}), "ret.value") == ["é\0"]
    assert tfn.column(tfn.FunctionDef(), "ret[absent]") == [""]


def test_integer_keys_are_sorted_and_picked():
    stats = tfn.DeviceStepStats(thread_names={2**32 - 1: "last", 3: "first"})
    assert tfn.column(stats, "thread_names.key").tolist() == [3, 2**32 - 1]
    assert tfn.column(stats, f"thread_names[{2**32 - 1}]") == ["last"]
    info = tfn.GraphDebugInfo(frames_by_id={2**64 - 1: {"line": 2}, 1: {"line": 1}})
    assert tfn.column(info, "frames_by_id.line").tolist() == [1, 2]
    assert tfn.column(info, f"frames_by_id[{2**64 - 1}].line").tolist() == [2]
    with pytest.raises(OverflowError):
        tfn.column(stats, "thread_names[-1]")


def test_messages_are_const_pointers_into_the_tree():
    graph = tfn.GraphDef(node=[{"attr": {"T": {"i": 4}}}, {}])
    present, absent = tfn.column(graph, "node.attr[T]")
    assert (present.address(), absent.i()) == (graph.node(0).attr()["T"].address(), 0)
    with pytest.raises(tfn.ReadOnlyError):
        present.set_i(1)
    graph.clear_node()
    assert tfn.ownership(present) == "stale"
    assert tfn.column(graph, "node") == []
    with pytest.raises(tfn.StalePointerError):
        tfn.column(present, "i")


@pytest.mark.parametrize(
    ("path", "error", "text"),
    [
        ("node.opp", ValueError, "NodeDef has no field named 'opp'; it has name, op"),
        ("node.op.x", ValueError, "NodeDef.op holds string values"),
        ("node.attr.key.x", ValueError, "NodeDef.attr holds string values"),
        ("node.op[0]", ValueError, "neither repeated nor a map"),
        ("node[x].op", ValueError, "takes an integer"),
        ("node[1].op", IndexError, "index 1 is out of range"),
        ("node[-2]", IndexError, "index -2 is out of range"),
        (f"node[{2**70}]", IndexError, "out of range"),
        ("", ValueError, "cannot read the path"),
        ("node.", ValueError, "cannot read the path"),
        ("node..op", ValueError, "from character 6"),
        ("node." + "attr[a].func." * 60 + "name", ValueError, "from 1 to 101 fields"),
        (["node"], TypeError, "must be a str"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_paths(path, error, text):
    with pytest.raises(error, match=text):
        tfn.column(tfn.GraphDef(node=[{}]), path)


def test_java_messages_and_builders():
    graph = tfn.java.GraphDef.parseFrom(GRAPH)
    names = [node.name for node in oracle.pb2("GraphDef").FromString(GRAPH).node]
    for source in (graph, graph.toBuilder()):
        assert tfn.column(source, "node.name") == names
        assert [node.name() for node in tfn.column(source, "node")] == names


def test_a_proto2_string_that_is_not_utf8_stays_bytes():
    info = tfn.parse(b"\x0a\x01\xff\x0a\x01a\x0a\x01\xff", tfn.GraphDebugInfo)
    assert tfn.column(info, "files") == [b"\xff", "a", b"\xff"]


def test_only_messages_have_columns():
    for other in ("graph", tfn.Arena()):
        with pytest.raises(TypeError):
            tfn.column(other, "node")


@pytest.mark.parametrize(
    "steps",
    [
        [(99, abi.TFN_PICK_ALL)],
        [(1, abi.TFN_PICK_ONE)],
        [(3, abi.TFN_PICK_KEYS)],
        [(1, abi.TFN_PICK_ALL), (1, abi.TFN_PICK_ALL)],
    ],
)
def test_the_library_checks_a_path_itself(steps):
    node = tfn.NodeDef()
    with pytest.raises((TypeError, ValueError), match="NodeDef"):
        lib.tfn_private_column(node._handle, ffi.new("tfn_private_step[]", steps), len(steps))
