"""Code that was written for `_pb2` gets an error with tfnative's spelling, and no wrong answer."""

import copy
import functools
import gc
import inspect
import json
import operator
import pickle
import pydoc
import re
import weakref

import numpy as np
import pytest

import tfnative as tfn
from tfnative import java
from tfnative._core import glue
from tfnative._schema.info import type_names

pytestmark = pytest.mark.pointer_api

USES = {
    "==": lambda getter: getter == "Const",
    "!=": lambda getter: getter != "Const",
    "reflected ==": lambda getter: operator.eq("Const", getter),
    "== itself": lambda getter: operator.eq(getter, getter),
    "<": lambda getter: getter < 3,
    "in a tuple": lambda getter: getter in ("Const", "Identity"),
    "in a set": lambda getter: getter in {"Const", "Identity"},
    "if": bool,
    "not": operator.not_,
    "a key": lambda getter: {getter: 1},
    "get": lambda getter: {"a": 1}.get(getter),
    "str": str,
    "f-string": lambda getter: f"{getter}",
    "padded": lambda getter: f"{getter:>10}",
    "%s": lambda getter: operator.mod("%s", getter),
    "for": list,
    "len": len,
    "contains": lambda getter: "a" in getter,
    "subscript": lambda getter: getter[0],
    "assigned item": lambda getter: operator.setitem(getter, 0, "a"),
    "deleted item": lambda getter: operator.delitem(getter, 0),
    "int": int,
    "float": float,
    "range": range,
    "+": lambda getter: getter + "/read",
    "reflected +": lambda getter: "^" + getter,
    "sum": lambda getter: sum([getter]),
    "sorted": lambda getter: sorted([getter, getter]),
    "array": np.asarray,
    "array of several": lambda getter: np.array([getter, getter]),
}


def getters():
    node = tfn.NodeDef(op="Const", input=["a"])
    builder = java.builder_of(node)
    return {
        "node.op()": node.op,
        "node.input_size()": node.input_size,
        "node.has_experimental_type()": node.has_experimental_type,
        "node.mutable_attr()": node.mutable_attr,
        "attr_value.value_case()": tfn.AttrValue().value_case,
        "node.getOp()": builder.build().getOp,
        "node.getInputList()": builder.getInputList,
        "empty()": node.input().empty,
        "isNull()": node.isNull,
        "ByteSize()": node.ByteSize,
        "GetTypeName()": node.GetTypeName,
        "capacity()": tfn.FloatPointer(2).capacity,
        "name()": node.GetDescriptor().name,
        "is_repeated()": node.GetDescriptor().field(0).is_repeated,
        "ExpectAtEnd()": tfn.CodedInputStream(b"a").ExpectAtEnd,
        "isEmpty()": builder.getInputList().isEmpty,
        "getSerializedSize()": builder.build().getSerializedSize,
        "getNumber()": java.DataType.DT_FLOAT.getNumber,
        "size()": builder.getOpBytes().size,
        "hasRemaining()": java.ByteBuffer.allocate(0).hasRemaining,
    }


@pytest.mark.parametrize("use", USES)
def test_a_getter_that_was_not_called_is_no_value(use):
    for advice, getter in getters().items():
        with pytest.raises(TypeError, match="was not called") as refusal:
            USES[use](getter)
        assert "item" in use or f"write {advice}" in str(refusal.value)


@pytest.mark.parametrize(
    "use",
    [
        lambda node: tfn.NodeDef(name=node.name),
        lambda node: tfn.NodeDef(input=node.input),
        lambda node: tfn.NodeDef(input=[node.name]),
        lambda node: tfn.NodeDef(attr=node.attr),
        lambda node: tfn.NodeDef(experimental_type=node.experimental_type),
        lambda node: tfn.AttrValue(tensor=node.attr()["a"].tensor),
        lambda node: tfn.AttrValue(b=node.has_experimental_type),
        lambda node: tfn.TensorProto(float_val=node.input),
        lambda node: node.set_op(node.name),
        lambda node: node.add_input(node.name),
        lambda node: node.input(node.input_size),
        lambda node: node.mutable_input().extend(node.input),
        lambda node: node.attr()[node.name],
        lambda node: node.name in node.attr(),
        lambda node: node.attr().get(node.name),
        lambda node: node.name in node.input(),
        lambda node: node.CopyFrom(node.experimental_type),
        lambda node: tfn.NodeDef(node.experimental_type),
        lambda node: tfn.serialize(node.experimental_type),
        lambda node: tfn.as_numpy(node.attr()["a"].tensor),
        lambda node: tfn.set_numpy(tfn.TensorProto(), node.input),
        lambda node: java.builder_of(node).setOp(node.name),
        lambda node: node == node.experimental_type,
    ],
)
def test_the_library_takes_none_as_an_argument(use):
    node = tfn.NodeDef(name="a", input=["a"], attr={"a": {"tensor": np.zeros(1)}})
    before = tfn.NodeDef(node)
    with pytest.raises(TypeError, match=r"write \w+\.\w+\(\)"):
        use(node)
    assert node == before


def test_it_is_still_a_callable():
    graph = tfn.GraphDef(node=[{"name": "b", "input": ["x", "y"]}, {"name": "a"}])
    node = graph.node(0)
    assert list(map(node.input, [1, 0])) == ["y", "x"]
    assert list(map(tfn.NodeDef.name, sorted(graph.node(), key=tfn.NodeDef.name))) == ["a", "b"]
    assert max([0, 1], key=node.input) == 1
    assert functools.partial(node.input, index=1)() == "y"
    assert callable(node.name) and "node.name()" in repr(node.name)
    assert pickle.loads(pickle.dumps(node.name))() == copy.deepcopy(node.name)() == "b"
    assert pickle.loads(pickle.dumps(tfn.NodeDef.name)) is tfn.NodeDef.name
    with pytest.raises(TypeError):
        json.dumps(node.name)


def test_other_getters_take_what_they_took():
    node = tfn.NodeDef(2)
    assert node.position(1).position() == 1 and tfn.Pointer.isNull(None)
    assert node.SerializeToString(deterministic=True) == b""
    assert tfn.NodeDef.GetTypeName() == node.GetTypeName() == "tensorflow.NodeDef"
    assert str(inspect.signature(node.ByteSizeLong)) == "() -> 'int'"
    assert "null or stale" in node.isNull.__doc__
    with pytest.raises(TypeError, match="ByteSizeLong"):
        node.ByteSizeLong(1, 2, 3)


def test_setters_are_ordinary_methods():
    node = tfn.NodeDef()
    assert {node.set_name: 1}[node.set_name] == 1
    list(map(node.add_input, "ab"))
    assert node.input() == ["a", "b"]


def test_a_getter_keeps_its_message_and_no_longer():
    class Holder(tfn.NodeDef):
        pass

    node = Holder(name="a")
    node.kept = getter = node.name
    alive = weakref.ref(node)
    del node
    assert getter() == "a"
    del getter
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    ("use", "advice"),
    [
        (lambda graph: graph.HasField("versions"), "has_versions()"),
        (lambda graph: graph.ClearField("node"), "clear_node()"),
        (lambda graph: tfn.AttrValue().WhichOneof("value"), "value_case()"),
        (lambda graph: tfn.AttrValue().HasField("value"), "value_case()"),
        (lambda graph: graph.node.add(), "graph.add_node()"),
        (lambda graph: graph.add_node.set_name, "graph.add_node().set_name"),
        (lambda graph: graph.GetDescriptor.name, "GetDescriptor().name"),
        (lambda graph: graph.node().add(), "add_node()"),
        (lambda graph: graph.mutable_node().add(), "add_node()"),
        (lambda graph: graph.node.extend([]), "graph.mutable_node().extend"),
        (lambda graph: graph.versions.producer, "graph.versions().producer"),
        (lambda graph: graph.versions.CopyFrom(None), "graph.mutable_versions().CopyFrom"),
        (
            lambda graph: setattr(graph.versions, "producer", 1),
            "graph.mutable_versions().set_producer(value)",
        ),
    ],
)
def test_a_name_of_pb2_gives_our_spelling(use, advice):
    with pytest.raises(AttributeError, match=re.escape(advice)):
        use(tfn.GraphDef())


def accessors_of(cls):
    own = set(dir(cls)) - {*dir(tfn.MessageLite), *dir(java.Message.Builder)}
    members = {name: inspect.getattr_static(cls, name) for name in own}
    return {name: one for name, one in members.items() if isinstance(one, glue.Accessor)}


def test_every_accessor_has_a_signature_and_says_what_it_does():
    for type_name in type_names():
        cls = tfn.message_class(type_name)
        descriptor, documented = cls.GetDescriptor(), set()
        for owner in cls, java.class_of(cls).Builder:
            for name, accessor in accessors_of(owner).items():
                assert accessor.__name__ == name
                assert next(iter(inspect.signature(accessor).parameters)) == "self"
                assert re.search(r"cop(y|ies)", accessor.__doc__), name
                field, number = re.search(r"`.+ (\w+) = (\d+)`", accessor.__doc__).groups()
                assert descriptor.FindFieldByName(field).number() == int(number)
                documented.add(field)
        assert len(documented) == descriptor.field_count()


def test_help_shows_the_field_and_the_arguments():
    node = tfn.NodeDef()
    shown = pydoc.plain(pydoc.render_doc(node.set_input))
    assert "set_input(index, value" in shown and "`repeated string input = 3`" in shown
    assert "`map<string, tensorflow.AttrValue> attr = 5`" in pydoc.render_doc(node.attr)
    assert "stale" in node.clear_attr.__doc__ and "pins" in tfn.TensorProto.float_val.__doc__
    assert "`string op = 2`" in pydoc.render_doc(tfn.NodeDef)
    assert str(inspect.signature(node.op)) == "()"
