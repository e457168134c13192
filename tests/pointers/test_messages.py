import copy
import pickle

import numpy as np
import pytest

import tfnative as tfn
from support import DATA
from support.oracle import pb2

pytestmark = pytest.mark.pointer_api


def test_types_are_found_by_every_name():
    assert tfn.ApiDef.Arg is tfn.ApiDef_Arg is tfn.message_class("tensorflow.ApiDef.Arg")
    assert tfn.serving.PredictRequest.GetTypeName() == "tensorflow.serving.PredictRequest"
    assert tfn.data.model.ModelProto.GetTypeName() == "tensorflow.data.model.ModelProto"
    assert tfn.google.protobuf.Any is tfn.message_class("google.protobuf.Any")
    assert tfn.error.NOT_FOUND == 5
    assert {"TensorProto", "DT_FLOAT", "parse"} <= set(dir(tfn))
    assert issubclass(tfn.NodeDef, tfn.MessageLite)
    assert issubclass(tfn.MessageLite, tfn.Pointer)
    with pytest.raises(KeyError, match=r"tensorflow\.Nothing"):
        tfn.message_class("tensorflow.Nothing")
    assert not hasattr(tfn, "Nothing")


def test_constructors():
    node = tfn.NodeDef(name="n", attr={"value": {"tensor": np.arange(3)}, "n": tfn.AttrValue(i=1)})
    assert tfn.as_numpy(node.attr()["value"].tensor()).tolist() == [0, 1, 2]
    duplicate, cast = tfn.NodeDef(node), tfn.NodeDef(tfn.Pointer(node))
    assert duplicate == node
    assert not duplicate.equals(node)
    assert cast.equals(node)
    assert cast.address() == node.address() != duplicate.address()


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: tfn.NodeDef(nam="n"), TypeError, "no field named 'nam'"),
        (lambda: tfn.NodeDef(input="x"), TypeError, "NodeDef.input takes a list"),
        (lambda: tfn.NodeDef(attr=[1]), TypeError, "NodeDef.attr takes a mapping"),
        (lambda: tfn.NodeDef(b""), TypeError, "FromString"),
        (lambda: tfn.NodeDef(tfn.GraphDef()), TypeError, "from a GraphDef"),
        (lambda: tfn.NodeDef(tfn.Pointer(tfn.GraphDef())), TypeError, "from a GraphDef"),
        (lambda: tfn.GraphDef(node=[tfn.GraphDef()]), TypeError, "GraphDef.node takes NodeDef"),
        (lambda: tfn.AttrValue(i=1, f=2), ValueError, "one oneof"),
        (lambda: tfn.NodeDef().New("arena"), TypeError, "Arena"),
    ],
)
def test_bad_constructor_arguments(make, error, words):
    with pytest.raises(error, match=words):
        make()


@pytest.mark.upb
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"f": np.nan}, {"f": np.nan}),
        ({"f": 0.0}, {"f": -0.0}),
        ({"i": 0}, {}),
        ({"list": {}}, {}),
        ({"list": {"f": [np.nan, 1]}}, {"list": {"f": [np.nan, 1]}}),
        ({"list": {"f": [1, 2]}}, {"list": {"f": [2, 1]}}),
        ({"func": {"attr": {"a": {}, "b": {}}}}, {"func": {"attr": {"b": {}, "a": {}}}}),
        ({"func": {"attr": {"a": {}}}}, {"func": {"attr": {"b": {}}}}),
        ({"tensor": {"tensor_content": b"a" * 999}}, {"tensor": {"tensor_content": b"b" * 999}}),
    ],
)
def test_equality_agrees_with_upb(first, second):
    theirs = pb2("AttrValue")
    expected = theirs(**first) == theirs(**second)
    assert (tfn.AttrValue(**first) == tfn.AttrValue(**second)) == expected


def test_copies_and_pickles_are_equal_and_independent():
    node = tfn.NodeDef(name="n")
    pickles = [pickle.loads(pickle.dumps(node, protocol)) for protocol in range(6)]
    for other in [copy.copy(node), copy.deepcopy(node), tfn.NodeDef().put(node), *pickles]:
        assert other == node
        other.set_name("changed")
    assert node.name() == "n"


def test_text_is_stable():
    node = tfn.NodeDef(name="é", attr={"b": {"i": 1}, "a": {}})
    expected = 'name: "\\303\\251" attr { key: "a" value { } } attr { key: "b" value { i: 1 } }'
    assert node.ShortDebugString() == expected == " ".join(node.DebugString().split())
    assert str(node) == node.toString() == node.DebugString()


def test_repr_is_short_whatever_the_size():
    graph = tfn.GraphDef.FromString((DATA / "graph.pb").read_bytes())
    tensor = tfn.TensorProto(tensor_content=bytes(10**6), float_val=np.zeros(10**5))
    for value in (graph, graph.node(), tensor, tensor.float_val(), tfn.NodeDef(name="n" * 10**5)):
        assert len(repr(value)) < 300
    tensor.close()
    assert repr(tensor) == "<stale TensorProto>"


def test_arena_space():
    with tfn.Arena() as arena:
        graph = tfn.parse((DATA / "graph.pb").read_bytes(), tfn.GraphDef, arena=arena)
        assert graph.GetArena() == graph.node(0).GetArena() == arena != tfn.Arena()
        assert 100_000 < arena.SpaceUsed() <= arena.SpaceAllocated() == arena.Reset()
        assert arena.SpaceUsed() == 0
        assert tfn.GraphDef().GetArena() is None
    with pytest.raises(tfn.StalePointerError):
        arena.SpaceUsed()
