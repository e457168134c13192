"""lend, borrow, adopt and disown, in any build. A disowned message plays the host's."""

import ctypes
import threading
import weakref
from contextlib import contextmanager

import numpy as np
import pytest

import tfnative as tfn
from tfnative import interop

pytestmark = pytest.mark.handles


class Owner:
    pass


@contextmanager
def hosted(message):
    """The message's address while nothing in tfnative holds it. It is freed afterwards."""
    cls, address = type(message), interop.disown(message)
    try:
        yield address
    finally:
        interop.adopt(address, cls).close()


def graph():
    return tfn.GraphDef(node=[{"name": "a"}, {"name": "b"}])


@pytest.mark.parametrize("make_arena", [tfn.Arena, lambda: None])
def test_lending_ends_the_children_and_keeps_the_message(make_arena):
    message = tfn.parse(tfn.serialize(graph()), tfn.GraphDef, arena=make_arena())
    child = message.mutable_node(0)
    with interop.lend(message) as address:
        assert address == message.address()
    with pytest.raises(tfn.StalePointerError, match=r"lend\(\)"):
        child.name()
    assert message == graph()


def test_a_lent_message_and_its_ancestors_refuse_every_use():
    message = graph()
    lent, sibling = message.mutable_node(0), message.mutable_node(1)
    with interop.lend(lent):
        for use in (lent.name, lent.Clear, message.Clear, message.SerializeAsString):
            with pytest.raises(tfn.OwnershipError, match=r"until lend\(\) ends"):
                use()
        with pytest.raises(tfn.OwnershipError), interop.lend(message, const=True):
            pass
        sibling.set_name("c")
    assert [node.name() for node in message.node()] == ["a", "c"]


def test_a_const_loan_refuses_only_changes():
    message = graph()
    child = message.mutable_node(0)
    with interop.lend(message, const=True), interop.lend(message.node(1)):
        assert child.name() == "a"
        for change in (message.add_node, child.Clear):
            with pytest.raises(tfn.OwnershipError, match="cannot be changed"):
                change()
    child.set_name("z")
    assert message.node(0).name() == "z"


def test_an_exception_ends_the_lending():
    message = graph()
    with pytest.raises(KeyError) as caught, interop.lend(message):
        raise KeyError
    assert message.node_size() == 2 and caught.traceback


def test_a_pinned_message_is_lent_only_as_const():
    tensor = tfn.TensorProto(float_val=[1, 2, 3])
    values = np.asarray(tensor.float_val())
    with pytest.raises(BufferError, match="float_val"), interop.lend(tensor):
        pass
    with interop.lend(tensor, const=True):
        assert values.tolist() == [1, 2, 3]


@pytest.mark.parametrize("const", [False, True])
def test_a_lent_message_outlasts_its_owner(const):
    arena = tfn.Arena()
    message = tfn.parse(tfn.serialize(graph()), tfn.GraphDef, arena=arena)
    with interop.lend(message, const=const) as address:
        with pytest.raises(tfn.OwnershipError):
            arena.Reset()
        arena.close()
        del message
        with interop.borrow(address, tfn.GraphDef, owner=None, const=True) as again:
            assert again == graph()


def test_a_lent_message_can_be_borrowed_back_and_stays_lent_meanwhile():
    message = graph()
    with interop.lend(message) as address:
        again = interop.borrow(address, tfn.GraphDef, owner=message)
    child = again.add_node()
    with pytest.raises(tfn.OwnershipError):
        message.Clear()
    again.close()
    assert child.isNull() and message.node_size() == 3


def test_the_owner_lives_as_long_as_a_pointer_or_view():
    with hosted(tfn.TensorProto(float_val=[1, 2, 3])) as address:
        owner = Owner()
        alive = weakref.ref(owner)
        tensor = interop.borrow(address, tfn.TensorProto, owner=owner)
        del owner
        assert tensor.address() == address and tfn.ownership(tensor) == "borrowed"
        values = np.asarray(tensor.float_val())
        tensor.close()
        assert alive() is not None and values.tolist() == [1, 2, 3]
        del values
        assert alive() is None


def test_a_failed_borrow_lets_go_of_its_owner():
    owner = Owner()
    alive = weakref.ref(owner)
    with pytest.raises(ValueError, match="null"):
        interop.borrow(0, tfn.NodeDef, owner=owner)
    del owner
    assert alive() is None


def test_pointers_kept_past_a_loan_raise():
    with hosted(graph()) as address:
        with interop.borrow(address, tfn.GraphDef, owner=None) as message:
            kept = [message.mutable_node(0), interop.from_handle(interop.handle(message))]
        for pointer in kept:
            with pytest.raises(tfn.StalePointerError, match="the end of the host's loan"):
                pointer.ByteSizeLong()


def test_a_loan_ends_even_if_its_pointer_was_set_to_null():
    with hosted(graph()) as address:
        with interop.borrow(address, tfn.GraphDef, owner=None) as message:
            child = message.node(0)
            message.setNull()
        assert child.isNull()


@pytest.mark.parametrize("const", [False, True])
@pytest.mark.parametrize("size", [0, 3, 5000])
def test_views_outlive_a_loan_and_leave_the_host_its_values(const, size):
    text = b"x" * size

    def make():
        return tfn.TensorProto(tensor_content=text, string_val=[b"y", text], float_val=[1, 2])

    with hosted(make()) as address:
        with interop.borrow(address, tfn.TensorProto, owner=None, const=const) as tensor:
            views = [tfn.view(tensor, "string_val", 1) for _ in range(2)]
            views.append(tfn.view(tensor, "tensor_content"))
            numbers = np.asarray(tensor.float_val())
        with interop.borrow(address, tfn.TensorProto, owner=None) as tensor:
            assert tensor == make()
            tensor.set_string_val(1, b"!" * size)
            tensor.set_tensor_content(b"!" * size)
            tensor.set_float_val(0, 9)
    assert [bytes(view) for view in views] == [text] * 3 and numbers.tolist() == [1, 2]


def test_a_scoped_loan_has_no_writable_view_of_numbers():
    with (
        hosted(tfn.TensorProto(float_val=[1])) as address,
        interop.borrow(address, tfn.TensorProto, owner=None) as tensor,
        pytest.raises(BufferError, match="could outlive the host's loan"),
    ):
        np.asarray(tensor.mutable_float_val())


def test_pinned_memory_cannot_move_into_a_loan():
    mine = tfn.AttrValue(tensor=tfn.TensorProto(float_val=[1, 2, 3]))
    values = np.asarray(mine.tensor().float_val())
    with (
        hosted(tfn.AttrValue()) as address,
        interop.borrow(address, tfn.AttrValue, owner=None) as theirs,
    ):
        with pytest.raises(BufferError):
            theirs.Swap(mine)
        tensor = mine.release_tensor()
        with pytest.raises(BufferError):
            theirs.set_allocated_tensor(tensor)
        del values
        before = tensor.address()
        theirs.set_allocated_tensor(tensor)
        assert theirs.tensor().address() == before


def test_a_child_released_from_a_loan_outlives_it():
    with (
        hosted(tfn.AttrValue(tensor=tfn.TensorProto(string_val=[b"x" * 99]))) as address,
        interop.borrow(address, tfn.AttrValue, owner=None) as theirs,
    ):
        view = tfn.view(theirs.tensor(), "string_val", 0)
        tensor = theirs.release_tensor()
    assert tensor.string_val(0) == bytes(view) == b"x" * 99


def test_a_loan_ends_safely_while_another_thread_reads():
    big = tfn.GraphDef(node=[{"name": "n" * 50}] * 2000)
    expected = tfn.serialize(big)
    started, outcomes = threading.Event(), set()

    def read(message):
        try:
            while True:
                outcomes.add(tfn.serialize(message) == expected)
                started.set()
        except tfn.StalePointerError:
            outcomes.add("stale")

    with hosted(big) as address, interop.borrow(address, tfn.GraphDef, owner=None) as message:
        reader = threading.Thread(target=read, args=(message,))
        reader.start()
        started.wait(60)
    reader.join()
    assert outcomes == {True, "stale"}


def test_only_readers_share_a_borrowed_message():
    with hosted(graph()) as address:

        def borrow(const):
            return interop.borrow(address, tfn.GraphDef, owner=None, const=const)

        with borrow(True) as first:
            borrow(True).close()
            with pytest.raises(tfn.ReadOnlyError):
                first.add_node()
            with pytest.raises(tfn.OwnershipError, match="borrowed already"):
                borrow(False)
        with borrow(False), pytest.raises(tfn.OwnershipError, match="borrowed already"):
            borrow(True)


def test_adopt_and_disown_keep_the_address():
    message = graph()
    child, before = message.node(0), message.address()
    address = interop.disown(message)
    assert address == before and message.isNull() and child.isNull()
    adopted = interop.adopt(address, tfn.GraphDef)
    assert adopted.address() == address and tfn.ownership(adopted) == "owned"
    assert adopted == graph()
    with pytest.raises(tfn.OwnershipError, match="already"):
        interop.adopt(address, tfn.GraphDef)


def test_what_tfnative_holds_is_neither_adopted_nor_borrowed():
    message = graph()
    for held in (message, message.mutable_node(0), message.New(tfn.Arena()), message.versions()):
        with pytest.raises(tfn.OwnershipError):
            interop.adopt(held.address(), type(held))
        with pytest.raises((tfn.OwnershipError, tfn.ReadOnlyError)):
            interop.borrow(held.address(), type(held), owner=None)


def test_only_an_owned_heap_message_is_disowned():
    message = graph()
    for kept in (message.mutable_node(0), message.New(tfn.Arena()), tfn.NodeDef(2)):
        with pytest.raises(tfn.OwnershipError, match="top-level heap message"):
            interop.disown(kept)


@pytest.mark.parametrize(
    "take", [interop.adopt, lambda address, cls: interop.borrow(address, cls, owner=None)]
)
def test_bad_addresses_are_refused(take):
    for address in (0, 8, 1 << 20 | 1, -1, 2**64):
        with pytest.raises(ValueError, match="address"):
            take(address, tfn.NodeDef)
    other = (ctypes.c_int64 * 64)()
    with pytest.raises(TypeError, match="not a live message of this library's protobuf runtime"):
        take(ctypes.addressof(other), tfn.NodeDef)
    with hosted(graph()) as address, pytest.raises(TypeError, match="the object is a GraphDef"):
        take(address, tfn.NodeDef)
