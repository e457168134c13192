"""The state machine's rules for strings by pointer, and for the calls that C++ makes."""

import ctypes

import tfnative as tfn
from support import address_of
from support.cpp import ADDRESS, library
from support.rules import (
    SCALARS,
    TENSOR,
    TENSOR_VALUES,
    accessor,
    bytes_array,
    fill_tensor,
    pick_field,
    require_room,
    rule,
)
from support.world import Skip
from tfnative import interop


def pick_string(world):
    held, node, field = pick_field(world, SCALARS)
    if field.kind != "bytes" or world.fault is not None:
        raise Skip  # these rules make several calls
    return held, node, field


@rule(2)
def write_a_string_by_pointer(world):
    held, node, field = pick_string(world)
    text = world.choose(["", "x", "a string that is too long to be stored inline"])
    errors = held.write_errors() + world.pinned_in(node, field, *node.rivals(field))
    world.call(errors, lambda: accessor(held, "mutable_{}", field)().putString(text).isNull())
    node.set(field, text.encode())


@rule(2)
def release_a_string(world):
    held, node, field = pick_string(world)
    errors = held.write_errors() + world.pinned_in(node, field)
    before = None if errors else accessor(held, "{}", field)()
    released = world.call(errors, accessor(held, "release_{}", field))
    assert bytes(released or b"") == (before.encode() if isinstance(before, str) else before)
    node.clear_field(field)


@rule()
def take_a_handle_over(world):
    held = world.pick()
    if held.stale or world.fault is not None or held.elements is not None:
        raise Skip
    given = library.tfn_share(interop.handle(held.pointer), held.const)
    world.hold(interop.take_handle(given), held.node, held.const)
    assert library.tfn_release(given) < 0


@rule()
def cross_dlpack(world):
    held, memory = world.pick(["TensorProto"]), bytearray(b"x") * world.choose([5, 600])
    node, versioned, managed = held.node, world.below(2), ADDRESS()
    require_room(node)
    refused = held.write_errors() + world.pinned_in(node, TENSOR["tensor_shape"], *TENSOR_VALUES)
    if held.stale or world.fault is not None:
        raise Skip
    tfn.set_numpy(source := tfn.TensorProto(), bytes_array(memory))
    exported = interop.handle(source), 0, versioned, ctypes.byref(managed)
    assert library.tfn_tensor_to_dlpack(*exported) == 0
    status = library.tfn_tensor_from_dlpack(interop.handle(held.pointer), 0, versioned, managed)
    source.Clear()  # raises if the export still pins it
    assert (status < 0) == bool(refused)
    if not refused:
        fill_tensor(node, memory)


@rule()
def parse_in_chunks(world):
    held = world.pick()
    if held.stale or world.fault is not None or held.elements is not None:
        raise Skip
    data = tfn.serialize(held.pointer, deterministic=True)
    start, cut = address_of(data), world.below(len(data) + 1)
    chunks = (ctypes.c_size_t * 4)(start, cut, start + cut, len(data) - cut)
    type_id = library.tfn_type_of(interop.handle(held.pointer))
    parsed = interop.take_handle(library.tfn_parse_chunks(type_id, 0, chunks, 2, None, None))
    assert tfn.serialize(parsed, deterministic=True) == data


@rule()
def give_bytes_away(world):
    held, size = world.pick(["TensorProto"]), world.choose([5, 600])
    node = held.node
    require_room(node)
    refused = held.write_errors() + world.pinned_in(node, TENSOR["tensor_shape"], *TENSOR_VALUES)
    if held.stale or world.fault is not None:
        raise Skip
    libc = ctypes.CDLL(None)
    libc.calloc.restype = ADDRESS
    memory = libc.calloc(size, 1)
    source = (ADDRESS * 6)(memory, size, ctypes.cast(libc.free, ADDRESS), memory)
    shape = ctypes.byref(ctypes.c_int64(size))
    status = library.tfn_tensor_adopt(interop.handle(held.pointer), tfn.DT_UINT8, shape, 1, source)
    assert (status < 0) == bool(refused)
    if not refused:
        fill_tensor(node, bytearray(size))
