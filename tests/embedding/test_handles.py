"""interop.handle and interop.from_handle."""

import pytest

import tfnative as tfn
from tfnative import interop


def test_a_handle_comes_back_as_the_same_object():
    node = tfn.NodeDef(name="a")
    again = interop.from_handle(interop.handle(node))
    assert type(again) is tfn.NodeDef and again.address() == node.address()
    del node
    assert again.name() == "a"


def test_a_const_handle_stays_const():
    graph = tfn.GraphDef(node=[{"name": "a"}])
    node = graph.node(0)
    with pytest.raises(tfn.ReadOnlyError):
        interop.from_handle(interop.handle(node), tfn.NodeDef).set_name("b")


def test_bad_handles_are_refused():
    node = tfn.NodeDef()
    with pytest.raises(TypeError, match="names a NodeDef, not a GraphDef"):
        interop.from_handle(interop.handle(node), tfn.GraphDef)
    with pytest.raises(TypeError, match="takes a message class"):
        interop.from_handle(interop.handle(node), int)
    with pytest.raises(tfn.StalePointerError, match="null"):
        interop.from_handle(0)
    with pytest.raises(tfn.StalePointerError, match="was released"):
        interop.from_handle(interop.handle(tfn.NodeDef()))


@pytest.mark.parametrize("make", [tfn.Arena, bytes, lambda: None])
def test_only_messages_have_handles(make):
    with pytest.raises(TypeError, match="a message"):
        interop.handle(make())
