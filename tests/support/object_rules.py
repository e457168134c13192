"""The state machine's rules for whole fields, and for the references that C++ objects hold."""

import ctypes

from support.cpp import library
from support.model import MANY, ONE, TYPES
from support.rules import (
    MESSAGE_FIELDS,
    NUMBERS,
    fields_where,
    is_giveable,
    pick_field,
    require_room,
    rule,
)
from support.world import Skip
from tfnative import interop, serialize
from tfnative._core import abi

CONTAINERS = fields_where(lambda field: field.shape != ONE)
ELEMENTS = fields_where(lambda field: field.shape == MANY and field.holds_messages)
TEXTS = fields_where(lambda field: field.kind == "bytes")
ONE_TEXT = fields_where(lambda field: field.kind == "bytes" and field.shape == ONE)
STRING_LAYOUT, STRING_SIZE = 1, 32  # of libstdc++
MOST_REFERENCES = 12


def call(name, *arguments):
    function = library[name]
    function.restype = ctypes.c_int64
    return function(*(ctypes.c_int64(one) if isinstance(one, int) else one for one in arguments))


def usable(world, *pointers):
    """Their handles. These rules go through C, so no Python fault can land in them."""
    if world.fault is not None or any(held.stale or held.elements for held in pointers):
        raise Skip
    return [interop.handle(held.pointer) for held in pointers]


def succeeds(status, errors):
    assert (status < 0) == bool(errors), (library.tfn_error_message(), errors)
    return not errors


def facade_of(address):
    assert address > 0, library.tfn_error_message()
    return ctypes.c_int64.from_address(address).value


def children_by_reference(facade, node, field):
    """Each child's facade, beside its model."""
    value = node.values.get(field.name)
    if field.shape == ONE:
        found = [(call("tfn_object_child", facade, field.number, 0), value)] if value else []
    elif field.shape == MANY:
        found = [
            (call("tfn_object_element", facade, field.number, index), child)
            for index, child in enumerate(value or [])
        ]
    else:
        entries, entry, found = call("tfn_object_field", facade, field.number, 0), 0, []
        hint = ctypes.byref(ctypes.c_size_t())
        for _, child in sorted((value or {}).items()):
            entry = call("tfn_field_next", entries, entry, hint)
            found.append((entry + STRING_SIZE, child))
        assert call("tfn_field_next", entries, entry, hint) == 0
    return [(facade_of(address), child) for address, child in found]


def check_counts(facade, node):
    for field in TYPES[node.type]:
        value = node.values.get(field.name)
        expected = (value is not None) if field.shape == ONE else len(value or ())
        if field.shape != ONE or field.holds_messages:
            assert call("tfn_object_count", facade, field.number) == expected, field


@rule(4)
def start_using_references(world):
    """Only some worlds do, as the others have an exact count of live objects."""
    if world.steps > 10:
        raise Skip
    world.uses_references = True


@rule(6)
def refer_to_children(world):
    held, node, _ = pick_field(world, MESSAGE_FIELDS, filled=True)
    (handle,) = usable(world, held)
    if node.place == "defaults" or not world.uses_references:
        raise Skip
    found = [(facade_of(call("tfn_object_of", handle, abi.TFN_CONST, STRING_LAYOUT)), node)]
    for facade, parent in found:
        check_counts(facade, parent)
        for field in MESSAGE_FIELDS.get(parent.type, []):
            found += children_by_reference(facade, parent, field)
    for known, model in world.references:
        assert all((facade == known) == (child is model) for facade, child in found)
    world.references = (world.references + found)[-MOST_REFERENCES:]


@rule(3)
def use_a_reference(world):
    usable(world)
    facade, node = world.choose(world.references)
    check_counts(facade, node)
    if world.below(3) == 0:
        world.hold(interop.from_handle(call("tfn_object_handle", facade)), node)


@rule(3)
def swap_by_reference(world):
    usable(world)
    first, a = world.choose(world.references)
    second, b = world.choose([one for one in world.references if one[1].type == a.type])
    if a.arena is not b.arena or a.contains(b) or b.contains(a):
        raise Skip
    require_room(a, b)
    if succeeds(call("tfn_object_swap", first, second), world.pinned(lambda n, _: n in (a, b))):
        spare = type(a)(a.type)
        spare.take_values(a)
        a.take_values(b)
        b.take_values(spare)


@rule(2)
def pass_a_string_on(world):
    """It works on copies: in a tree that has lent a string, no view of a string pins it."""
    giver, source, taken = pick_field(world, ONE_TEXT, filled=True)
    taker, target, field = pick_field(world, TEXTS)
    handles = usable(world, giver, taker)
    if not source.values.get(taken.name):
        raise Skip
    source, target = source.copy(), target.copy()
    copies = [interop.take_handle(call("tfn_clone", handle, 0, 0)) for handle in handles]
    first, second = (
        facade_of(call("tfn_object_of", interop.handle(copy), 0, STRING_LAYOUT)) for copy in copies
    )
    string = call("tfn_object_text", first, taken.number, 0)
    assert call("tfn_object_release_text", first, taken.number) == string
    text = source.values.pop(taken.name)
    if field.shape == ONE:
        assert call("tfn_object_adopt_text", second, field.number, string) == 0
        assert call("tfn_object_text", second, field.number, 0) == string
        target.set(field, text)
    else:
        texts = call("tfn_object_field", second, field.number, 0)
        assert call("tfn_field_adopt", texts, string) == 0
        put(target, field, [*target.values.get(field.name, []), text])
    for copy, model in zip(copies, (source, target), strict=True):
        assert serialize(copy, deterministic=True) == model.encode()


def lies_in(node, field, other):
    return any(child.contains(other) for child in node.children_in(field))


def put(node, field, value):
    node.values.pop(field.name, None)
    if value:
        node.values[field.name] = value
    for child in node.children_in(field):
        child.parent, child.field = node, field


def pick_containers(world):
    first, a, field = pick_field(world, CONTAINERS, filled=True)
    second = world.pick([a.type], prefer=lambda held: held.node is not a)
    if a is second.node:
        raise Skip
    require_room(a, second.node)
    handles = usable(world, first, second)
    return first, second, field, (handles[0], field.number, handles[1], field.number)


@rule(2)
def swap_fields(world):
    first, second, field, arguments = pick_containers(world)
    a, b = first.node, second.node
    copies = a.arena is not b.arena
    errors = first.write_errors() + second.write_errors()
    errors += [ValueError] * (lies_in(a, field, b) or lies_in(b, field, a))
    if copies:
        errors += world.pinned_in(a, field) + world.pinned_in(b, field)
    errors += world.pinned(lambda node, pinned: node in (a, b) and pinned is field)
    if not succeeds(call("tfn_swap_fields", *arguments), errors):
        return
    for_a, for_b = ((n.copy(move=True) if copies else n).values.get(field.name) for n in (b, a))
    if copies:
        a.clear_field(field)
        b.clear_field(field)
    put(a, field, for_a)
    put(b, field, for_b)


@rule()
def copy_field(world):
    first, second, field, arguments = pick_containers(world)
    errors = first.write_errors() + world.pinned_in(first.node, field)
    if succeeds(call("tfn_copy_field", *arguments), errors):
        value = second.node.copy().values.get(field.name)
        first.node.clear_field(field)
        put(first.node, field, value)


@rule(2)
def add_allocated(world):
    held, node, field = pick_field(world, ELEMENTS)
    given, unsafe = world.pick([field.kind], prefer=is_giveable), world.below(3) == 0
    child, copies = given.node, given.node.arena is not node.arena
    require_room(node, child)
    parent, handle = usable(world, held, given)
    errors = held.write_errors() + (world.pinned_beneath(child) if copies else [])
    errors += [ValueError] * (not is_giveable(given) or child.contains(node) or (unsafe and copies))
    if succeeds(call("tfn_add_allocated", parent, field.number, handle, unsafe), errors):
        if copies:
            child.replace(child.copy(move=True))
            child.address = None
        put(node, field, [*node.values.get(field.name, []), child])


@rule(2)
def release_elements(world):
    held, node, field = pick_field(world, ELEMENTS, filled=True)
    (handle,) = usable(world, held)
    children, unsafe = node.values.get(field.name, []), world.below(2)
    start, count = world.below(len(children) + 1), world.below(3)
    leaving, copies = children[start : start + count], node.arena is not None and not unsafe
    errors = held.write_errors() + [IndexError] * (len(leaving) < count)
    errors += world.pinned_beneath(*leaving) if copies else []
    released = (ctypes.c_int64 * count)()
    status = call("tfn_release_elements", handle, field.number, start, count, unsafe, released)
    if not succeeds(status, errors):
        return
    put(node, field, children[:start] + children[start + count :])
    for number, child in zip(released, leaving, strict=True):
        if copies:
            child.ended = True
        else:
            child.parent, child.field = node.arena, None
        world.hold(interop.take_handle(number), child.copy(move=True) if copies else child)


class Value(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_int32),
        ("integer", ctypes.c_int64),
        ("rest", ctypes.c_int64 * 3),
    )


@rule()
def resize_numbers(world):
    held, node, field = pick_field(world, NUMBERS)
    (handle,) = usable(world, held)
    values, size, filler = node.values.get(field.name, []), world.below(8), world.below(3)
    errors = held.write_errors() + world.pinned_in(node, field)
    assert call("tfn_reserve", handle, field.number, size) >= 0 or errors
    given = ctypes.byref(Value(abi.TFN_INT, filler))
    if succeeds(call("tfn_resize", handle, field.number, size, given), errors):
        put(node, field, (values + [filler] * size)[:size])
