"""Builders and built messages with the pointer API, and with the functions of tfnative."""

import numpy as np
import pytest

import tfnative as tfn
from support import oracle
from tfnative import java
from tfnative.java import builder_of, pointer_of


def test_a_builder_and_a_pointer_are_one_object():
    pointer = tfn.RunCallableResponse()
    builder = builder_of(pointer)
    builder.addFetchBuilder().setVersionNumber(1)
    pointer.add_fetch().set_version_number(2)
    assert [t.getVersionNumber() for t in builder.getFetchList()] == [1, 2]
    assert pointer_of(builder).address() == pointer.address()
    assert type(pointer_of(builder)) is tfn.RunCallableResponse
    child = builder.getFetchBuilder(1)
    assert builder_of(pointer.mutable_fetch(1)) is child
    root = java.NodeDef.newBuilder()
    assert builder_of(pointer_of(root)) is root


def test_the_pointer_of_a_built_message_is_const_and_cannot_free_it():
    built = java.NodeDef.newBuilder().setName("a").build()
    pointer = pointer_of(built)
    for change in (
        lambda: pointer.set_name("b"),
        lambda: builder_of(pointer),
        lambda: builder_of(built),
        lambda: tfn.NodeDef().Swap(built),
        lambda: tfn.NodeDef(tfn.Pointer(pointer)).Clear(),
    ):
        with pytest.raises(tfn.ReadOnlyError):
            change()
    pointer.close()
    assert built.getName() == "a"


def test_java_objects_outlive_an_arena_and_a_scope():
    with tfn.PointerScope(), tfn.Arena() as arena:
        pointer = tfn.RunCallableResponse().New(arena)
        builder = builder_of(pointer)
        child = builder.addFetchBuilder()
        built = tfn.parse(b"\x0a\x02\x18\x07", java.RunCallableResponse, arena=arena)
        fetched = built.getFetch(0)
    assert tfn.ownership(pointer) == "stale"
    child.setVersionNumber(7)
    assert (builder.build(), child.build()) == (built, fetched)


def test_a_view_pins_a_builder_too():
    builder = java.RunCallableResponse.newBuilder()
    tfn.set_numpy(builder.addFetchBuilder(), np.zeros(4))
    array = tfn.as_numpy(builder.getFetchBuilder(0), writable=True)
    with pytest.raises(BufferError):
        builder.removeFetch(0)
    array[0] = 1
    assert tfn.as_numpy(builder.getFetch(0)).tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("kind", ["built", "builder"])
def test_the_functions_take_either_kind(kind, tmp_path):
    expected = oracle.pb2("GraphDef")()
    expected.node.add(name="a", op="Const")
    data = expected.SerializeToString()
    built = java.GraphDef.parseFrom(data)
    graph = built if kind == "built" else built.toBuilder()
    assert tfn.serialize(graph) == b"".join(tfn.serialize_chunks(graph)) == data
    assert tfn.view(graph.getNodeOrBuilder(0), "op") == b"Const"
    assert tfn.column(graph, "node.op") == ["Const"]
    assert tfn.to_dict(graph) == {"node": [{"name": "a", "op": "Const"}]}
    assert tfn.interop.to_pb2(graph, type(expected)) == expected
    tfn.testing.assert_equal(graph, tfn.parse(data, tfn.GraphDef))
    assert tfn.GraphDef(node=[graph.getNode(0)]) == pointer_of(graph)
    cls = type(graph)
    copies = [tfn.parse(data, cls), tfn.from_text(tfn.to_text(graph), cls)]
    copies.append(tfn.from_json(tfn.to_json(graph), cls))
    for name in "graph.pb", "graph.pbtxt", "graph.json":
        tfn.save(graph, tmp_path / name)
        copies.append(tfn.load(tmp_path / name, cls))
    with tfn.records.Writer(tmp_path / "graphs") as writer:
        writer.write(graph)
    copies += tfn.records.read(tmp_path / "graphs", cls)
    for found in copies:
        assert (type(found), tfn.serialize(found)) == (cls, data)
        if kind == "built":
            with pytest.raises(tfn.ReadOnlyError):
                builder_of(pointer_of(found))
