"""Tests that need a host build and checks.cc. `.ci/campaign hosts` runs them."""

import ctypes
import os
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p

import numpy as np
import pytest

import tfnative as tfn
from support import address_of, oracle
from tfnative import interop
from tfnative._core import abi, lib

Response = tfn.RunCallableResponse
host = ctypes.CDLL(os.environ["HOST_CHECKS"])
for name, (result, *arguments) in {
    "new_arena": [c_void_p],
    "delete_arena": [None, c_void_p],
    "delete_message": [None, c_void_p],
    "new_response": [c_void_p, c_void_p, c_size_t],
    "content_of": [c_void_p, c_void_p],
    "overwrite_content": [None, c_void_p],
    "give_heap_metadata": [None, c_void_p],
    "merge_text": [c_bool, c_void_p, c_char_p],
    "first_attr_by_reflection": [c_int64, c_void_p],
    "rename_by_lent": [c_int, c_int64],
    "name_size_by_const_lent": [c_int, c_int64],
    "delete_by_disown": [c_int, c_int64],
    "adopted_node": [c_int64],
    "shared_response": [c_int64, c_size_t],
    "shared_response_if_alive": [c_void_p],
}.items():
    getattr(host, name).restype, getattr(host, name).argtypes = result, arguments


def take(handle):
    message = interop.from_handle(handle)
    lib.tfn_release(handle)
    return message


def test_this_is_a_host_build():
    assert interop.uses_host_protobuf()


@pytest.mark.parametrize("on_arena", [False, True])
@pytest.mark.parametrize("writable", [False, True])
@pytest.mark.parametrize("size", [4, 1 << 20])
def test_an_array_outlives_the_loan_and_the_message(on_arena, writable, size):
    arena = host.new_arena() if on_arena else None
    address = host.new_response(arena, size)
    with interop.borrow(address, Response, owner=None) as response:
        array = tfn.as_numpy(response.mutable_fetch(0), writable=writable, copy=False)
        assert address_of(array) == host.content_of(address)
        if writable:
            array[0] = 1
    expected = bytes([1 if writable else 7]) + b"\7" * (size - 1)
    assert ctypes.string_at(host.content_of(address), size) == expected
    host.overwrite_content(address)
    host.delete_arena(arena) if on_arena else host.delete_message(address)
    assert array.tobytes() == expected


def test_a_scoped_const_loan_gives_copies_and_never_touches_the_message():
    address = host.new_response(None, 4096)
    content = host.content_of(address)
    with interop.borrow(address, Response, owner=None, const=True) as response:
        array = tfn.as_numpy(response.fetch(0))
        with pytest.raises(tfn.TensorError, match="lent it as const"):
            tfn.as_numpy(response.fetch(0), copy=False)
    assert host.content_of(address) == content != address_of(array)
    host.delete_message(address)
    assert array.tobytes() == b"\7" * 4096


def test_a_view_keeps_a_shared_pointer():
    response = take(host.shared_response(4096))
    array = tfn.as_numpy(response.fetch(0))
    with pytest.raises(tfn.ReadOnlyError):
        response.Clear()
    del response
    assert address_of(array) == host.content_of(host.shared_response_if_alive())
    del array
    assert host.shared_response_if_alive() is None


def test_a_view_pins_tensor_content():
    response = interop.adopt(host.new_response(None, 4096), Response)
    array = tfn.as_numpy(response.fetch(0))
    assert address_of(array) == host.content_of(response.address())
    with pytest.raises(BufferError, match="tensor_content"):
        tfn.set_numpy(response.mutable_fetch(0), np.zeros(3))
    with pytest.raises(BufferError, match="tensor_content"), interop.lend(response):
        pass
    response.close()
    assert array.tobytes() == b"\7" * 4096


def test_an_arena_message_is_not_adopted():
    arena = host.new_arena()
    with pytest.raises(tfn.OwnershipError, match="borrow it instead"):
        interop.adopt(host.new_response(arena, 1), Response)
    host.delete_arena(arena)


@pytest.mark.parametrize("make_arena", [tfn.Arena, lambda: None])
def test_sizes_and_maps_are_right_after_cpp_changes_them(make_arena):
    node = tfn.NodeDef().New(make_arena())
    node.mutable_attr().get_or_create("a").set_i(1)
    node.ByteSizeLong()
    with interop.lend(node) as address:
        assert host.merge_text(address, b'attr { key: "b" value { s: "%s" } }' % (b"x" * 999))
    held = node.attr()["b"]
    wire = tfn.serialize(node)
    assert held.s() == b"x" * 999
    pb2 = oracle.pb2("NodeDef")
    assert pb2.FromString(wire) == pb2(attr={"a": {"i": 1}, "b": {"s": b"x" * 999}})


def test_cpp_sees_a_write_through_a_held_map_value():
    node = tfn.NodeDef()
    value = node.mutable_attr().get_or_create("a")
    for number in (1, 2):
        value.set_i(number)
        with interop.lend(node, const=True) as address:
            assert host.first_attr_by_reflection(address) == number


def give_to_another(response):
    other = Response()
    other.set_allocated_metadata(response.unsafe_arena_release_metadata())
    assert other.metadata().step_stats().dev_stats(0).device() == "cpu"


@pytest.mark.parametrize(
    "remove",
    [
        Response.release_metadata,
        Response.clear_metadata,
        lambda response: response.set_allocated_metadata(tfn.RunMetadata()),
        give_to_another,
    ],
)
@pytest.mark.parametrize("whose", ["host", "ours"])
def test_a_heap_child_that_an_arena_owns_is_freed_once(remove, whose):
    def check(response):
        with interop.lend(response) as address:
            host.give_heap_metadata(address)
        remove(response)
        assert response.metadata().step_stats().dev_stats_size() == 0

    if whose == "ours":
        with tfn.Arena() as arena:
            check(Response().New(arena))
    else:
        arena = host.new_arena()
        with interop.borrow(host.new_response(arena, 1), Response, owner=None) as response:
            check(response)
        host.delete_arena(arena)


def test_the_cpp_templates():
    node, graph = take(host.adopted_node()), tfn.GraphDef(node=[{}])
    const = graph.node(0)
    assert host.rename_by_lent(interop.handle(node)) == abi.TFN_OK and node.name() == "from C++"
    assert host.name_size_by_const_lent(interop.handle(node)) == 8
    assert host.rename_by_lent(interop.handle(graph)) == abi.TFN_BAD_TYPE
    assert host.rename_by_lent(interop.handle(const)) == abi.TFN_READ_ONLY
    assert host.rename_by_lent(0) == abi.TFN_BAD_HANDLE
    assert host.delete_by_disown(interop.handle(node)) == abi.TFN_OK and node.isNull()
