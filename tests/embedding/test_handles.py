"""interop.handle and interop.from_handle."""

import shutil

import pytest

import tfnative as tfn
from support import in_a_fork
from support.cpp import LIBRARY_FILE, library, load_library
from tfnative import interop

pytestmark = pytest.mark.handles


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


def test_python_takes_a_handle_over(no_native_leaks):
    given = library.tfn_new(library.tfn_type_find(b"tensorflow.NodeDef"), 0)
    with pytest.raises(TypeError, match="names a NodeDef, not a GraphDef"):
        tfn.interop.take_handle(given, tfn.GraphDef)
    node = tfn.interop.take_handle(given, tfn.NodeDef)
    node.set_name("mine")
    with pytest.raises(tfn.StalePointerError, match="was released"):
        tfn.interop.take_handle(given)
    assert tfn.ownership(node) == "owned"
    with pytest.raises(tfn.ReadOnlyError):
        tfn.interop.take_handle(library.tfn_share(tfn.interop.handle(node), 1)).Clear()


@pytest.mark.skipif(tfn.interop.uses_host_protobuf(), reason="a second copy would share the host")
def test_another_copy_of_the_library_and_this_one_refuse_each_other_s_handles(tmp_path):
    def cross():
        other = load_library(shutil.copy(LIBRARY_FILE, tmp_path / "bundled.so"))
        ours = [tfn.NodeDef() for _ in range(300)]
        for node in ours:
            with pytest.raises(tfn.StalePointerError, match="another copy of libtfnative"):
                tfn.interop.from_handle(other.tfn_new(0, 0))
            assert other.tfn_type_of(tfn.interop.handle(node)) < 0
        return "refused"

    assert in_a_fork(cross) == "refused"
