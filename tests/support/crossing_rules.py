"""The state machine's rules for Builders, streams, loans and pickles, and for injected faults."""

import io
import pickle

import tfnative as tfn
from support.faults import CAN_REFUSE_MEMORY, Interruption, Refusal
from support.model import Node
from support.rules import pick_pair, require_room, rule
from support.world import Skip
from tfnative import interop, java

MOST_JAVA_OBJECTS, STREAM_BYTES = 2, 1000


def keep(kept, java_object, node):
    kept[:] = [*kept[1 - MOST_JAVA_OBJECTS :], (java_object, node)]


@rule()
def build(world):
    """A built message never changes, whatever happens to its source."""
    if world.builders and world.below(2):
        builder, node = world.choose(world.builders)
        return keep(world.built, world.call([], builder.build), node.copy())
    held = world.pick()
    built = world.call(held.write_errors(), lambda: java.builder_of(held.pointer).build())
    keep(world.built, built, held.node.copy())


@rule()
def to_builder(world):
    built, node = world.choose(world.built)
    keep(world.builders, world.call([], built.toBuilder), node.copy())


@rule()
def change_builder(world):
    builder, node = world.choose(world.builders)
    sources = [pair for pair in world.built if pair[1].type == node.type]
    if not sources or len(node.encode()) > 3000 or world.below(4) == 0:
        world.call([], builder.clear)
        return node.replace(Node(node.type))
    built, source = world.choose(sources)
    require_room(node, source)
    if isinstance(world.fault, Refusal):
        world.fault = None  # the model has no stale builders
    world.call([], lambda: builder.mergeFrom(built))
    node.merge(source.copy())


@rule()
def copy_from_java(world):
    java_object, node = world.choose(world.builders + world.built)
    held = world.pick([node.type])
    require_room(held.node, node)
    errors = held.write_errors() + world.pinned_beneath(held.node)
    world.call(errors, lambda: held.pointer.CopyFrom(java.pointer_of(java_object)))
    held.node.replace(node.copy())


@rule()
def outlive_as_builder(world):
    """Where a pointer would go stale, its builder moves on to a copy of its last value."""
    held = world.pick(prefer=lambda held: held.node.field is not None)
    parents = [other for other in world.pointers if other.node is held.node.parent]
    parent = world.choose([other for other in parents if other.node.type != "arena"])
    if held.write_errors() or parent.write_errors() or held.node.field is None:
        raise Skip
    if world.fault or world.pinned_beneath(parent.node):
        raise Skip
    builder, last = java.builder_of(held.pointer), held.node.copy()
    world.call([], parent.pointer.Clear)
    parent.node.replace(Node(parent.node.type))
    assert tfn.serialize(builder.build(), deterministic=True) == last.encode()


@rule(2)
def write_to_stream(world):
    held = world.pick()
    if world.stream is None or world.below(6) == 0:
        world.stream_memory, world.streamed = bytearray(b"?" * STREAM_BYTES), b""
        world.stream = tfn.ArrayOutputStream(world.stream_memory)
    data = held.node.encode()
    fits = len(world.streamed) + len(data) <= STREAM_BYTES

    def write():
        coded = tfn.CodedOutputStream(world.stream)
        coded.SetSerializationDeterministic(True)
        held.pointer.SerializeToCodedStream(coded)

    world.call(held.read_errors() + ([] if fits else [tfn.EncodeError]), write)
    world.streamed += data


@rule()
def read_from_stream(world):
    target, source = pick_pair(world)
    require_room(target.node, source.node)
    contents = source.node.copy()
    stream = world.choose([bytes, bytearray, io.BytesIO])(contents.encode())
    errors = target.write_errors() + world.pinned_beneath(target.node)
    world.call(errors, lambda: target.pointer.ParseFromCodedStream(tfn.CodedInputStream(stream)))
    target.node.replace(contents)


@rule(2)
def lend(world):
    held, other = world.pick(), world.pick()
    node = held.node
    const = held.const or world.below(2) == 0
    errors = held.read_errors() + ([] if const else world.pinned_beneath(node))
    if other.stale or other.node.place == "defaults":
        expected = None
    elif const or not (other.node.contains(node) or node.contains(other.node)):
        expected = "read"
    else:
        expected = "refused" if other.node.contains(node) else "stale"

    def use_during_loan():
        with interop.lend(held.pointer, const=const):
            try:
                other.pointer.ByteSizeLong()
                found = "read"
            except tfn.OwnershipError:
                found = "refused"
            except tfn.StalePointerError:
                found = "stale"
            except MemoryError:  # for the error's text
                found = expected
        assert expected in (None, found), f"during a loan, {found} and not {expected}"

    world.call(errors, use_during_loan)
    if not const:
        node.replace(node.copy(move=True))


@rule()
def pickle_and_load(world):
    held, protocol = world.pick(), world.choose([2, 4, 5])
    copy = world.call(
        held.read_errors(), lambda: pickle.loads(pickle.dumps(held.pointer, protocol))
    )
    world.hold(copy, held.node.copy())


@rule(6)
def interrupt_the_next_call(world):
    world.fault = Interruption(world.below(world.choose([4, 12, 30])))


@rule(10 * CAN_REFUSE_MEMORY)
def refuse_memory_to_the_next_call(world):
    world.fault = Refusal(world.below(world.choose([2, 6, 30])), for_good=world.below(2) == 0)
