"""`mutable_x().sort()` does what a list's does, and moves messages without copying them."""

import math
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfnative as tfn
from support import oracle

pytestmark = pytest.mark.pointer_api

VALUES = {
    "s": st.binary(max_size=20),
    "i": st.integers(-(2**63), 2**63 - 1),
    "f": st.floats(width=32, allow_nan=False),
    "b": st.booleans(),
    "type": st.sampled_from([0, 1, 9, 7, 5000]),
}


@given(st.data(), st.sampled_from(list(VALUES)), st.booleans())
def test_scalars_sort_as_google_s_do(data, name, reverse):
    values = {name: data.draw(st.lists(VALUES[name]))}
    ours, theirs = tfn.AttrValue(list=values), oracle.pb2("AttrValue")(list=values)
    assert getattr(ours.mutable_list(), f"mutable_{name}")().sort(reverse=reverse) is None
    getattr(theirs.list, name).sort(reverse=reverse)
    assert getattr(ours.list(), name)() == list(getattr(theirs.list, name))


@given(st.lists(st.sampled_from("abc")), st.booleans(), st.booleans())
def test_the_sort_is_stable_and_pointers_follow_their_messages(ops, reverse, on_arena):
    graph = tfn.GraphDef().New(tfn.Arena() if on_arena else None)
    graph.mutable_node().extend({"name": str(at), "op": op} for at, op in enumerate(ops))
    held = [(node.op(), node.name(), node.address(), node) for node in graph.mutable_node()]
    graph.mutable_node().sort(key=tfn.NodeDef.op, reverse=reverse)
    held.sort(key=lambda one: one[0], reverse=reverse)
    for node, (_, name, address, pointer) in zip(graph.node(), held, strict=True):
        assert (node.name(), node.address(), pointer.name()) == (name, address, name)


def test_values_that_are_not_equal_to_themselves():
    values = [2.0, math.nan, -0.0, 0.0, 1.0]
    tensor = tfn.TensorProto(double_val=values)
    tensor.mutable_double_val().sort()
    assert repr(list(tensor.double_val())) == repr(sorted(values))


def test_a_view_of_a_string_follows_it():
    node = tfn.NodeDef(input=["c", "b" * 40, "a"])
    views = [tfn.view(node, "input", index) for index in range(3)]
    node.mutable_input().sort()
    assert node.input() == ["a", "b" * 40, "c"]
    assert list(map(bytes, views)) == [b"c", b"b" * 40, b"a"]


@pytest.mark.parametrize(
    ("key", "error"),
    [(None, TypeError), (lambda node: node.name, TypeError), (lambda node: 1 / 0, ArithmeticError)],
)
def test_a_sort_that_fails_moves_nothing(key, error):
    graph = tfn.GraphDef(node=[{"name": "b"}, {"name": "a"}])
    with pytest.raises(error):
        graph.mutable_node().sort(key=key)
    assert tfn.column(graph, "node.name") == ["b", "a"]


@pytest.mark.parametrize("change", ["reverse", "Add"])
def test_a_key_that_changes_the_field_is_refused(change):
    nodes = tfn.GraphDef(node=[{"name": name} for name in "cab"]).mutable_node()
    with pytest.raises(ValueError, match=r"GraphDef\.node was changed during the sort"):
        nodes.sort(key=lambda node: (getattr(nodes, change)(), node.name())[1])
    assert {node.name() for node in nodes} >= set("abc")


def test_a_const_field_has_no_sort():
    assert not hasattr(tfn.GraphDef().node(), "sort")
    with pytest.raises(tfn.ReadOnlyError):
        tfn.GraphDef(node=[{"input": ["b", "a"]}]).node(0).mutable_input().sort()


def test_a_sort_loses_nothing_that_another_thread_adds():
    numbers = tfn.TensorProto().mutable_int_val()
    adder = threading.Thread(target=lambda: [numbers.append(-n) for n in range(3000)])
    adder.start()
    while adder.is_alive():
        numbers.sort()
    numbers.sort()
    assert numbers == list(range(-2999, 1))
