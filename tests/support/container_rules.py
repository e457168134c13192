"""The state machine's rules for the methods of lists and maps. A real list or dict is the model."""

from importlib.util import find_spec
from itertools import islice
from operator import delitem, setitem

import tfnative as tfn
from support.faults import Refusal
from support.model import Node
from support.rules import (
    LISTS,
    LONGEST_FIELD,
    MAPS,
    accessor,
    pick_field,
    require_room,
    rule,
    scalar,
)
from support.world import LOST, Skip

HAS_ARROW = find_spec("pyarrow") is not None


def pick_list(world, *, filled=True):
    held, node, field = pick_field(world, LISTS, filled=filled)
    items = node.values.setdefault(field.name, [])
    return held, field, items, accessor(held, "mutable_{}", field)


def pick_index(world, items):
    """Sometimes one that is out of range."""
    index = world.below(2 * len(items) + 2) - len(items) - 1
    return index, [] if -len(items) <= index < len(items) else [IndexError]


def pick_slice(world, items, steps):
    bounds = [None, *range(-len(items) - 1, len(items) + 2)]
    return slice(world.choose(bounds), world.choose(bounds), world.choose(steps))


def pick_values(world, node, field, count, by_item=False):
    """What to pass, what the field then holds, and the errors."""
    if not field.holds_messages:
        values = [scalar(world, field) for _ in range(count)]
        return values, values, []
    replaced = [held for held in world.pointers if held.node.remains]
    replaced = [held for held in replaced if held.node.type == field.kind]
    sources = [
        world.choose(replaced) if replaced and world.below(3) == 0 else world.pick([field.kind])
        for _ in range(count)
    ]
    models = [source.assignable if by_item or not source.stale else None for source in sources]
    if None in models:
        return [source.pointer for source in sources], [], [tfn.StalePointerError]
    require_room(node, *models)
    return [source.pointer for source in sources], [model.copy(node, field) for model in models], []


def pins(world, node, field, removed):
    return world.pinned_beneath(*removed) if field.holds_messages else world.pinned_in(node, field)


def end(field, removed, by_item=False):
    for child in removed if field.holds_messages else ():
        if by_item:
            child.end_by_item_assignment()
        child.ended = True


def plain(field, item):
    return item.encode() if field.holds_messages else item


@rule(5)
def assign_slice(world):
    held, field, items, sequence = pick_list(world, filled=False)
    start = world.below(len(items) + 1)
    span = slice(start, start + world.below(3))
    count = world.below(4) // (1 + field.holds_messages) if len(items) < LONGEST_FIELD else 0
    given, added, errors = pick_values(world, held.node, field, count, by_item=True)
    errors += held.write_errors() + pins(world, held.node, field, items[span])
    world.call(errors, lambda: setitem(sequence(), span, given))
    end(field, items[span], by_item=True)
    items[span] = added


@rule(3)
def assign_items(world):
    """One item, or an extended slice."""
    held, field, items, sequence = pick_list(world)
    if world.below(2):
        which, errors = pick_index(world, items)
        removed = [] if errors else [items[which]]
    else:
        which, errors = pick_slice(world, items, [2, -1, -3]), []
        removed = items[which]
    is_slice = isinstance(which, slice)
    count = len(removed) if is_slice else 1
    given, added, stale = pick_values(world, held.node, field, count, by_item=True)
    errors += stale + held.write_errors() + pins(world, held.node, field, removed)
    world.call(errors, lambda: setitem(sequence(), which, given if is_slice else given[0]))
    end(field, removed, by_item=True)
    items[which] = added if is_slice else added[0]


@rule()
def delete_slice(world):
    held, field, items, sequence = pick_list(world)
    which = pick_slice(world, items, [None, 2, -1, -2])
    if not items[which]:
        raise Skip
    errors = held.write_errors() + pins(world, held.node, field, items[which])
    world.call(errors, lambda: delitem(sequence(), which))
    end(field, items[which])
    del items[which]


@rule(3)
def insert(world):
    held, field, items, sequence = pick_list(world, filled=False)
    if len(items) >= LONGEST_FIELD:
        raise Skip
    index = world.below(12) - 6
    given, added, errors = pick_values(world, held.node, field, 1)
    errors += held.write_errors() + pins(world, held.node, field, [])
    world.call(errors, lambda: sequence().insert(index, given[0]))
    items.insert(index, added[0])


@rule(2)
def pop(world):
    held, field, items, sequence = pick_list(world)
    index, errors = pick_index(world, items)
    errors = held.write_errors() + (errors or pins(world, held.node, field, [items[index]]))
    value = world.call(errors, lambda: sequence().pop(index))
    end(field, [removed := items.pop(index)])
    if field.holds_messages:
        world.hold(value, removed.copy())
    else:
        assert value is LOST or value == removed


@rule(2)
def search_and_remove(world):
    held, field, items, sequence = pick_list(world)
    if field.holds_messages:
        source = world.pick([field.kind], prefer=lambda other: other.node in items)
        if source.stale:
            raise Skip
        given, wanted = source.pointer, source.node.encode()
    else:
        given = wanted = world.choose([*items, scalar(world, field)])
    values = [plain(field, item) for item in items]
    index = values.index(wanted) if wanted in values else None
    errors = [ValueError] if index is None else pins(world, held.node, field, [items[index]])
    if not held.write_errors():
        assert sequence().count(given) == values.count(wanted)
        assert (given in sequence()) == (index is not None)
        assert index is None or sequence().index(given) == index
    world.call(held.write_errors() + errors, lambda: sequence().remove(given))
    end(field, [items.pop(index)])


@rule()
def read_slice(world):
    held, field, items, _ = pick_list(world)
    which = pick_slice(world, items, [None, 2, -1])
    values = world.call(held.read_errors(), lambda: accessor(held, "{}", field)()[which])
    if not field.holds_messages:
        assert values == items[which]
        return
    for pointer, child in zip(values, items[which], strict=True):
        world.hold(pointer, child, const=True)


@rule(2)
def reorder(world):
    held, _, items, sequence = pick_list(world)
    if world.below(2):
        world.call(held.write_errors(), lambda: sequence().reverse())
        return items.reverse()
    first, second = world.below(len(items) + 1), world.below(len(items) or 1)
    errors = held.write_errors() + ([] if first < len(items) else [IndexError])
    world.call(errors, lambda: sequence().SwapElements(first, second))
    items[first], items[second] = items[second], items[first]


@rule(2)
def sort(world):
    held, field, items, sequence = pick_list(world, filled=False)
    reverse = bool(world.below(2))
    key = tfn.serialized_size if field.holds_messages else None
    world.call(held.write_errors(), lambda: sequence().sort(key=key, reverse=reverse))
    items.sort(key=key and (lambda item: len(item.encode())), reverse=reverse)


@rule(3)
def walk(world):
    """A loop that keeps only some of the elements, so that the others' nodes are reused."""
    held, field, items, sequence = pick_list(world)
    const, step = bool(world.below(2)), 2 + world.below(2)
    source = accessor(held, "{}", field) if const else sequence
    errors = held.read_errors() if const else held.write_errors()
    kept = world.call(errors, lambda: list(islice(source(), 1, None, step)))
    if not field.holds_messages:
        assert kept is LOST or kept == items[1::step]
    elif kept is not LOST:
        for pointer, child in zip(kept, items[1::step], strict=True):
            world.hold(pointer, child, const=const)


def pick_entry(world):
    held, node, field = pick_field(world, MAPS)
    entries = node.values.setdefault(field.name, {})
    key = world.choose([*entries, "a", "f"])
    return held, field, entries, key, [entries[key]] if key in entries else []


@rule(2)
def put_entry(world):
    held, field, entries, key, old = pick_entry(world)
    given, added, errors = pick_values(world, held.node, field, 1, by_item=True)
    errors += held.write_errors() + world.pinned_beneath(*old)
    world.call(errors, lambda: setitem(held.pointer.mutable_attr(), key, given[0]))
    end(field, old, by_item=True)
    entries[key] = added[0]


@rule()
def update_entries(world):
    held, field, entries, key, _ = pick_entry(world)
    keys = [key, "g"] if key != "g" else [key]
    old = [entries[key] for key in keys if key in entries]
    given, added, errors = pick_values(world, held.node, field, len(keys))
    errors += held.write_errors() + world.pinned_beneath(*old)
    world.call(errors, lambda: held.pointer.mutable_attr().update(zip(keys, given, strict=True)))
    end(field, old)
    entries.update(zip(keys, added, strict=True))


@rule()
def set_default(world):
    held, field, entries, key, old = pick_entry(world)
    given, added, errors = pick_values(world, held.node, field, 1)
    errors = held.write_errors() + ([] if old else errors)
    pointer = world.call(errors, lambda: held.pointer.mutable_attr().setdefault(key, given[0]))
    world.hold(pointer, old[0] if old else entries.setdefault(key, added[0]))


@rule(2)
def remove_entry(world):
    held, field, entries, key, old = pick_entry(world)
    method = world.choose(["__delitem__", "pop"])
    errors = held.write_errors() + (world.pinned_beneath(*old) if old else [KeyError])
    value = world.call(errors, lambda: getattr(held.pointer.mutable_attr(), method)(key))
    end(field, [entries.pop(key)])
    if method == "pop":
        world.hold(value, old[0].copy())


@rule()
def pop_first_entry(world):
    held, field, entries, _, _ = pick_entry(world)
    key = min(entries, default=None)
    errors = held.write_errors() + (world.pinned_beneath(entries[key]) if entries else [KeyError])
    item = world.call(errors, lambda: held.pointer.mutable_attr().popitem())
    end(field, [old := entries.pop(key)])
    assert item is LOST or item[0] == key
    world.hold(item if item is LOST else item[1], old.copy())


@rule()
def construct(world):
    """Plain values and held messages make a new message in one call."""
    held, field, _, _ = pick_list(world, filled=False)
    node = Node(held.node.type)
    given, node.values[field.name], errors = pick_values(world, node, field, world.below(3))
    world.hold(world.call(errors, lambda: type(held.pointer)(**{field.name: given})), node)


@rule()
def read_column(world):
    """From the message, or from its bytes."""
    held, field, items, _ = pick_list(world)
    if field.holds_messages:
        raise Skip
    pointer, errors = held.pointer, held.read_errors()
    if world.below(2):
        pointer, errors = held.node.encode(), []
    cls = None if pointer is held.pointer else type(held.pointer)
    assert list(world.call(errors, lambda: tfn.column(pointer, field.name, cls))) == items


@rule(weight=int(HAS_ARROW))
def read_arrow_column(world):
    held, field, items, _ = pick_list(world)
    # pyarrow may abort when it is refused memory.
    if field.holds_messages or isinstance(world.fault, Refusal):
        raise Skip
    arguments = [held.pointer], type(held.pointer)
    batch = world.call(held.read_errors(), lambda: tfn.to_arrow(*arguments, columns=[field.name]))
    assert batch.column(0).to_pylist() == [items]
