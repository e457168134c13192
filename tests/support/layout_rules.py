"""The state machine's rules for aligned bytes, writable parses and allocated tensors."""

import tempfile

import numpy as np

import tfnative as tfn
from support.model import InPlace
from support.rules import (
    CONTENT,
    TENSOR,
    TENSOR_VALUES,
    fill_tensor,
    pick_arena,
    require_room,
    rule,
)
from support.world import LOST, View
from tfnative._files.binary_type import parse_in_place
from tfnative._files.contents import sparse_reading
from tfnative._io.mapped_file import map_descriptor
from tfnative._pickling import restore


def mark_in_place(node):
    if CONTENT.name in node.values:
        node.values[CONTENT.name] = InPlace(node.values[CONTENT.name])
    for child in node.children():
        mark_in_place(child)
    return node


@rule(2)
def allocate(world):
    held, size = world.pick(["TensorProto"]), world.choose([5, 40, 600])
    node = held.node
    require_room(node)
    errors = held.write_errors() + world.pinned_in(node, TENSOR["tensor_shape"], *TENSOR_VALUES)
    array = world.call(errors, lambda: tfn.allocate(held.pointer, size, np.uint8), held)
    fill_tensor(node, memory := bytearray(size))
    if array is not LOST:
        world.watch(View(array, memory, node, CONTENT))


@rule(2)
def lay_out_and_parse_in_place(world):
    held, align = world.pick(), world.choose([None, 2, 64])
    arena, errors = pick_arena(world)

    def lay_out():
        buffer = bytearray(tfn.serialized_size(held.pointer, align=align))
        tfn.serialize_into(buffer, held.pointer, align=align)
        cls = type(held.pointer)
        return tfn.parse(buffer, cls, arena=arena.pointer, alias=True, writable=True)

    pointer = world.call(held.read_errors() + errors, lay_out)
    world.hold(pointer, mark_in_place(held.node.copy(arena.node)))


@rule()
def load_from_chunks(world):
    held, align = world.pick(), world.choose([None, 64])

    def load():
        chunks = tfn.serialize_chunks(held.pointer, align=align)
        return restore(held.pointer.GetTypeName(), *chunks)

    world.hold(world.call(held.read_errors(), load), held.node.copy())


@rule()
def parse_a_mapped_file(world):
    held = world.pick()

    def parse():
        with tempfile.TemporaryFile(buffering=0) as file:
            size = file.write(tfn.serialize(held.pointer))
            data = memoryview(map_descriptor(file.fileno(), size))
        with sparse_reading(data):
            return parse_in_place(data, type(held.pointer))

    world.hold(world.call(held.read_errors(), parse), held.node.copy())
