"""The rules of the ownership state machine, written from the table in docs/ownership.md.

Each one works out which errors apply, makes the real call, and then updates the model.
"""

import math

import numpy as np

import tfnative as tfn
from support.model import FIELDS, MANY, MAP, ONE, TYPES, InPlace, Node
from support.world import Held, Refused, Skip, View, bytes_array

RULES = []
LARGEST_TREE, LONGEST_FIELD = 16, 8
DT_UINT8 = 4
TENSOR = FIELDS["TensorProto"]
CONTENT = TENSOR["tensor_content"]
TENSOR_VALUES = [CONTENT, TENSOR["float_val"], TENSOR["string_val"]]
# The types that can contain others come up more often.
NEW_TYPES = [*TYPES, "AttrValue", "AttrValue", "NameAttrList", "TensorProto"]


def rule(weight=1):
    def register(function):
        RULES.extend([function] * weight)
        return function

    return register


def fields_where(test):
    found = {name: [field for field in fields if test(field)] for name, fields in TYPES.items()}
    return {name: fields for name, fields in found.items() if fields}


SCALARS = fields_where(lambda field: field.shape == ONE and not field.holds_messages)
CHILDREN = fields_where(lambda field: field.shape == ONE and field.holds_messages)
LISTS = fields_where(lambda field: field.shape == MANY)
MESSAGE_FIELDS = fields_where(lambda field: field.holds_messages)
NUMBERS = fields_where(lambda field: field.shape == MANY and field.kind in ("int", "float"))
STRINGS = fields_where(lambda field: field.kind in ("bytes", "payload"))
MAPS = fields_where(lambda field: field.shape == MAP)


def pick_field(world, table, *, filled=False):
    def filled_in(held):
        return [field for field in table[held.node.type] if field.name in held.node.values]

    held = world.pick(table, prefer=filled_in if filled else None)
    fields = filled_in(held) if filled and world.below(8) else []
    return held, held.node, world.choose(fields or table[held.node.type])


def accessor(held, pattern, field):
    return getattr(held.pointer, pattern.format(field.name))


def scalar(world, field):
    number = world.below(200)
    if field.name == "dtype":
        return world.choose([0, DT_UINT8])
    if field.kind in ("int", "float"):
        return number if field.kind == "int" else number / 4
    # Strings are stored inline up to 15 bytes, and parsed payloads are aliased past 512.
    return bytes([ord("a") + number % 26]) * world.choose([0, 3, 40, 600])


def require_room(*nodes):
    if sum(node.top.size() for node in nodes) > LARGEST_TREE:
        raise Skip


def pick_arena(world):
    """A Held for an arena or the heap, and the errors that using it gives."""
    if world.below(2) and any(held.node.type == "arena" for held in world.pointers):
        held = world.pick(["arena"])
        return held, held.read_errors()
    return Held(None, None), []


def pick_pair(world):
    first = world.pick()
    return first, world.pick([first.node.type], prefer=lambda held: held.node is not first.node)


# Making pointers and letting go of them


@rule(3)
def new_message(world):
    name = world.choose(NEW_TYPES)
    arena, errors = pick_arena(world)
    default = getattr(tfn, name).default_instance()
    world.hold(world.call(errors, lambda: default.New(arena.pointer)), Node(name, arena.node))


@rule()
def new_arena(world):
    world.hold(tfn.Arena(), Node("arena"))


@rule()
def new_array(world):
    name, array = world.choose(NEW_TYPES), Node("array")
    elements = [Node(name, array) for _ in range(1 + world.below(3))]
    world.hold(getattr(tfn, name)(len(elements)), elements[0], elements=elements)


@rule(2)
def move_in_array(world):
    owners = [held for held in world.pointers if held.elements and not held.stale]
    held = world.choose(owners)
    world.touched.append(held)
    index = world.below(len(held.elements) + 2) - 1
    errors = [] if 0 <= index < len(held.elements) else [IndexError]
    if world.below(2):
        world.call(errors, lambda: held.pointer.position(index))
        held.node = held.elements[index]
    else:
        offset = index - held.elements.index(held.node)
        pointer = world.call(errors, lambda: held.pointer.getPointer(offset))
        alone = len(held.elements) == 1  # then it is another pointer to the whole array
        world.hold(pointer, held.elements[index], elements=held.elements if alone else None)


@rule()
def cast(world):
    held = world.pick()
    cls = type(held.pointer)
    pointer = world.call(held.read_errors(), lambda: cls(tfn.Pointer(held.pointer)))
    world.hold(pointer, held.node, held.const, held.elements)


@rule()
def clone(world):
    held = world.pick()
    cls = type(held.pointer)
    world.hold(world.call(held.read_errors(), lambda: cls(held.pointer)), held.node.copy())


@rule()
def parse(world):
    source = world.pick().node
    arena, errors = pick_arena(world)
    data, alias = source.encode(), world.choose([None, False])
    cls = getattr(tfn, source.type)
    pointer = world.call(errors, lambda: tfn.parse(data, cls, arena=arena.pointer, alias=alias))
    world.hold(pointer, source.copy(arena.node))


@rule()
def get_arena(world):
    held = world.pick()
    arena = world.call(held.read_errors(), held.pointer.GetArena)
    assert (arena is None) == (held.node.arena is None)
    if arena is not None:
        world.hold(arena, held.node.arena)


@rule()
def close(world):
    held = world.choose(world.pointers)
    held.pointer.close()
    if held.ownership in ("owned", "arena") and not held.const:
        (held.node.parent if held.elements else held.node).ended = True
    held.closed = True


@rule()
def reset_arena(world):
    held = world.pick(["arena"])
    world.call(held.read_errors() + world.pinned_beneath(held.node), held.pointer.Reset)
    for other in world.pointers + world.lost_pointers:
        if other.node.arena is held.node:
            other.node.top.ended = True


@rule(3)
def drop(world):
    """Let go of a pointer or a view: at once, or into a cycle that only the collector frees."""
    is_view = world.below(3) > 0
    kept, lost = (
        (world.views, world.lost_views) if is_view else (world.pointers, world.lost_pointers)
    )
    item = world.choose(kept)
    kept.remove(item)
    if world.below(4) == 0:
        cycle = [item.array if is_view else item.pointer]
        cycle.append(cycle)
        setattr(item, "array" if is_view else "pointer", None)
        lost.append(item)


@rule()
def collect_garbage(world):
    world.collect_garbage()


# Fields


@rule(3)
def set_scalar(world):
    held, node, field = pick_field(world, SCALARS)
    value = scalar(world, field)
    errors = held.write_errors() + world.pinned_in(node, field, *node.rivals(field))
    world.call(
        errors, lambda: accessor(held, "set_{}", field)(value), held if field.in_oneof else None
    )
    node.set(field, bytearray(value) if field.kind == "payload" else value)


@rule()
def clear_field(world):
    held, node, field = pick_field(world, TYPES, filled=True)
    errors = held.write_errors() + world.pinned_in(node, field)
    world.call(errors, accessor(held, "clear_{}", field))
    node.clear_field(field)


@rule(8)
def grow_child(world):
    """mutable_x(), add_x() or get_or_create(), whichever the field has."""
    held, node, field = pick_field(world, MESSAGE_FIELDS)
    require_room(node)
    errors, child = held.write_errors(), Node(field.kind, node, field)
    if field.shape == MANY:
        pointer = world.call(errors, accessor(held, "add_{}", field))
        node.values.setdefault(field.name, []).append(child)
    elif field.shape == MAP:
        key = world.choose("abcde")
        pointer = world.call(errors, lambda: held.pointer.mutable_attr().get_or_create(key))
        child = node.values.setdefault(field.name, {}).setdefault(key, child)
    else:
        errors += world.pinned_in(node, *node.rivals(field))
        pointer = world.call(errors, accessor(held, "mutable_{}", field))
        node.select(field)
        child = node.values.setdefault(field.name, child)
    world.hold(pointer, child)


@rule(4)
def get_child(world):
    held, node, field = pick_field(world, MESSAGE_FIELDS, filled=True)
    const = field.shape == ONE or world.below(3) == 0
    get = accessor(held, "{}" if const else "mutable_{}", field)
    errors = held.read_errors() if const else held.write_errors()
    if field.shape == ONE:
        child = node.values.get(field.name, world.defaults[field.kind])
        return world.hold(world.call(errors, get), child, const)
    children = node.values.get(field.name, ())
    if field.shape == MAP:
        key = world.choose([*children, "missing"])
        errors += [] if key in children else [KeyError]
    else:
        key = world.below(len(children) + 1)
        errors += [] if key < len(children) else [IndexError]
    pointer = world.call(errors, lambda: get()[key])
    world.hold(pointer, children[key], const)


# Moving children


@rule(3)
def release(world):
    held, node, field = pick_field(world, CHILDREN, filled=True)
    unsafe, child = world.below(2), node.values.get(field.name)
    copies = node.arena is not None and not unsafe
    errors = held.write_errors() + (world.pinned_beneath(child) if child and copies else [])
    pattern = "unsafe_arena_release_{}" if unsafe else "release_{}"
    pointer = world.call(errors, accessor(held, pattern, field))
    assert (pointer is None) == (child is None)
    if child is None:
        return
    del node.values[field.name]
    if copies:
        child.ended, child = True, child.copy(move=True)
    else:
        child.parent, child.field = node.arena, None
    world.hold(pointer, child)


@rule(5)
def set_allocated(world):
    held, node, field = pick_field(world, CHILDREN)
    unsafe = world.below(3) == 0
    give = accessor(held, "unsafe_arena_set_allocated_{}" if unsafe else "set_allocated_{}", field)
    errors = held.write_errors() + world.pinned_in(node, field, *node.rivals(field))
    if world.below(10) == 0:
        world.call(errors, lambda: give(None))
        node.select(field)
        return node.clear_field(field)
    given = world.pick([field.kind] if world.below(8) else TYPES, prefer=is_giveable)
    child, copies = given.node, given.node.arena is not node.arena
    require_room(node, child)
    errors += given.read_errors() + (world.pinned_beneath(child) if copies else [])
    fits = child.type == field.kind and not child.contains(node) and not (unsafe and copies)
    errors += [] if fits and is_giveable(given) else [tfn.OwnershipError]
    world.call(errors, lambda: give(given.pointer))
    if copies:
        child.replace(child.copy(move=True))
        child.address = None
    node.set(field, child)


def is_giveable(held):
    return not held.const and held.node.field is None and held.node.place in ("heap", "arena")


@rule(4)
def swap(world):
    first, second = pick_pair(world)
    a, b, unsafe = first.node, second.node, world.below(3) == 0
    copies = a.arena is not b.arena
    errors = first.write_errors() + second.write_errors()
    if a is not b:
        require_room(a, b)
        errors += [tfn.OwnershipError] * (a.contains(b) or b.contains(a) or (unsafe and copies))
        errors += world.pinned_beneath(a, b) if copies else []
        errors += world.pinned(lambda pinned, _: pinned in (a, b))
    method = first.pointer.UnsafeArenaSwap if unsafe else first.pointer.Swap
    world.call(errors, lambda: method(second.pointer))
    if copies:
        for_a, for_b = b.copy(move=True), a.copy(move=True)
        a.replace(for_a)
        b.replace(for_b)
    else:
        spare = Node(a.type)
        spare.take_values(a)
        a.take_values(b)
        b.take_values(spare)


# Whole messages


@rule()
def clear(world):
    held = world.pick()
    world.call(held.write_errors() + world.pinned_beneath(held.node), held.pointer.Clear)
    held.node.replace(Node(held.node.type))


@rule(2)
def copy_from(world):
    target, source = pick_pair(world)
    require_room(target.node, source.node)
    errors, contents = target.write_errors(), source.node.copy()
    if world.below(2):
        errors += world.pinned_beneath(target.node)
        world.call(errors, lambda: target.pointer.ParseFromString(contents.encode()))
    elif target.node is source.node:
        return world.call(errors + source.read_errors(), lambda: target.pointer.put(source.pointer))
    else:
        errors += source.read_errors() + world.pinned_beneath(target.node)
        world.call(errors, lambda: target.pointer.CopyFrom(source.pointer))
    target.node.replace(contents)


@rule(3)
def merge_from(world):
    target, source = pick_pair(world)
    node, contents = target.node, source.node.copy()
    require_room(node, source.node)
    if len(node.encode()) > 3000:
        raise Skip
    errors = target.write_errors() + world.pinned(lambda pinned, _: node.merge_disturbs(pinned))
    if world.below(2):
        world.call(errors, lambda: target.pointer.MergeFromString(contents.encode()), target)
    else:
        world.call(
            errors + source.read_errors(), lambda: target.pointer.MergeFrom(source.pointer), target
        )
    node.end_what_a_merge_may_free()
    node.merge(contents)


@rule()
def parse_broken_bytes(world):
    target, source = pick_pair(world)
    read = world.choose([target.pointer.ParseFromString, target.pointer.MergeFromString])
    data = source.node.encode() + b"\x12\x05a"
    world.call([*target.write_errors(), tfn.DecodeError], lambda: read(data))


@rule()
def compare_and_print(world):
    held, other = pick_pair(world)
    errors = held.read_errors() + other.read_errors()
    equal = world.call(errors, lambda: held.pointer == other.pointer)
    data = held.node.encode()
    assert equal == (data == other.node.encode())
    # Printing goes through reflection, which keeps a second form of each map.
    assert held.pointer.DebugString() == type(held.pointer).FromString(data).DebugString()


# Views and payloads


@rule(2)
def view_numbers(world):
    held, node, field = pick_field(world, NUMBERS, filled=True)
    mutable = world.below(2)
    sequence = accessor(held, "mutable_{}" if mutable else "{}", field)
    errors = held.write_errors() if mutable else held.read_errors()
    array = world.call(errors, lambda: np.asarray(sequence()))
    assert array.flags.writeable == bool(mutable and field.kind == "float")
    world.watch(View(array, node.values.setdefault(field.name, []), node, field))


@rule(2)
def view_string(world):
    held, node, field = pick_field(world, STRINGS, filled=True)
    errors, index, value = held.read_errors(), None, node.values.get(field.name, b"")
    if field.shape == MANY:
        index = world.below(len(value) + 1)
        errors += [] if index < len(value) else [IndexError]
    array = bytes_array(world.call(errors, lambda: tfn.view(held.pointer, field.name, index)))
    contents = value if index is None else value[index]
    world.watch(View(array, contents, None if field.kind == "payload" else node, field))


def fill_tensor(node, memory):
    shape, dim = Node("TensorShapeProto"), Node("TensorShapeProto_Dim")
    dim.values["size"] = len(memory)
    shape.set(FIELDS[shape.type]["dim"], [dim])
    for field in TENSOR_VALUES:
        node.clear_field(field)
    node.set(TENSOR["dtype"], DT_UINT8)
    node.set(TENSOR["tensor_shape"], shape)
    node.set(CONTENT, memory)


@rule(3)
def set_tensor(world):
    held = world.pick(["TensorProto"])
    node, alias = held.node, world.below(2) == 1
    require_room(node)
    memory = bytearray([world.below(256)]) * world.choose([5, 40, 600])
    errors = held.write_errors() + world.pinned_in(node, TENSOR["tensor_shape"], *TENSOR_VALUES)
    world.call(errors, lambda: tfn.set_numpy(held.pointer, bytes_array(memory), alias=alias), held)
    world.remember_aliased(memory)
    fill_tensor(node, memory if alias else memory.copy())


@rule(3)
def view_tensor(world):
    held = world.pick(["TensorProto"], prefer=lambda held: CONTENT.name in held.node.values)
    node, writable = held.node, world.below(2) == 1
    payload = node.values.get(CONTENT.name)
    shape = node.values.get("tensor_shape")
    dims = [dim.values.get("size", 0) for dim in shape.children()] if shape else []
    if payload is None or 0 in dims:
        raise Skip
    valid = node.values.get("dtype") == DT_UINT8 and math.prod(dims) == len(payload)
    errors = held.write_errors() if writable else held.read_errors()
    errors += [] if valid else [tfn.TensorError]
    try:
        array = world.call(errors, lambda: tfn.as_numpy(held.pointer, writable=writable))
    except Refused as refusal:
        if refusal.args == ("MemoryError",):  # the tensor may have its own storage already
            world.forget_touched()
        raise
    assert array.flags.writeable == writable
    if writable and not world.pinned_in(node, CONTENT) and not isinstance(payload, InPlace):
        payload = node.values[CONTENT.name] = payload.copy()  # nothing else sees its writes
    world.watch(View(array.reshape(-1), payload, node if writable else None, CONTENT))


@rule(2)
def copy_and_write(world):
    """A copy of a tensor that something can write to, and then that write."""
    writable = [view.contents for view in world.views if view.array.flags.writeable]
    memories = [memory for memory in world.aliased + writable if isinstance(memory, bytearray)]

    def is_exposed(held):
        return any(held.node.values.get(CONTENT.name) is memory for memory in memories)

    held = world.pick(["TensorProto"], prefer=is_exposed)
    if not is_exposed(held):
        raise Skip
    copy = world.call(held.read_errors(), lambda: tfn.TensorProto(held.pointer))
    world.hold(copy, held.node.copy())
    memory = held.node.values[CONTENT.name]
    memory[0] ^= 1
    for view in world.views:
        if view.contents is memory and view.array.flags.writeable:
            view.array[0] = memory[0]


@rule(3)
def write_through(world):
    """Write to a writable view, or to memory that a tensor may alias."""
    views = [view for view in world.views if view.array.flags.writeable and view.array.size]
    target, value = world.choose(views + world.aliased), world.below(256)
    if isinstance(target, View):
        index = world.below(target.array.size)
        target.array[index] = target.contents[index] = value
    else:
        target[world.below(len(target))] = value
