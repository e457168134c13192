"""The state of the ownership state machine: real pointers and views, each beside its model."""

import gc
from collections import Counter

import numpy as np

import tfnative as tfn
from support.faults import Interruption
from support.model import TYPES, Node
from tfnative._core import abi, lib

MOST_POINTERS, MOST_VIEWS, MOST_ARRAYS = 14, 4, 3
STEPS_BETWEEN_FULL_CHECKS = 16
# The result of a call that was interrupted after its work was done.
LOST = object()


class Skip(Exception):
    """The world has nothing that the rule could work on."""


class Refused(Exception):
    """The call raised, as the model said that it would."""


class Held:
    """A pointer. `closed` makes it stale alone; `elements` is set if it owns an array."""

    __slots__ = ("closed", "const", "elements", "node", "pointer")

    def __init__(self, pointer, node, const=False, elements=None):
        self.pointer, self.node, self.const, self.elements = pointer, node, const, elements
        self.closed = False

    @property
    def stale(self):
        return self.closed or self.node.stale

    @property
    def ownership(self):
        node = self.node
        if self.stale:
            return "stale"
        if node.parent is None or self.elements:
            return "owned"
        return "arena" if node.parent.type == "arena" else "borrowed"

    def read_errors(self):
        return [tfn.StalePointerError] if self.stale else []

    @property
    def assignable(self):
        """What `x[i] = pointer` copies, or None if that raises."""
        return None if self.closed else self.node.remains if self.stale else self.node

    def write_errors(self):
        return self.read_errors() + ([tfn.ReadOnlyError] if self.const else [])


class View:
    """An array over native memory. It must always equal `contents`, and may pin a field."""

    __slots__ = ("array", "contents", "field", "node")

    def __init__(self, array, contents, node=None, field=None):
        self.array, self.contents, self.field = array, contents, field
        self.node = None if node is None or node.place == "defaults" else node


def live_payloads():
    return lib.tfn_read_counter(abi.TFN_PAYLOADS)


class World:
    """Use it in a `with`: the cycle collector then runs only when a rule asks for it."""

    def __enter__(self):
        gc.collect(1)
        gc.disable()
        self.pointers, self.views, self.aliased, self.touched = [], [], [], []
        # The models of what only a reference cycle still holds.
        self.lost_pointers, self.lost_views = [], []
        self.defaults = {name: Node(name, Node("defaults")) for name in TYPES}
        self.objects_before, self.payloads_before = tfn.live_objects(), live_payloads()
        # Java's objects, each beside its model, and a stream with all that it has been given.
        self.builders, self.built = [], []
        self.stream, self.stream_memory, self.streamed = None, None, b""
        self.references = []  # the facades of C++ objects, each beside its model
        self.uses_references = False
        self.fault, self.lost_memory = None, False
        self.steps = 0
        self.outcomes = Counter()
        return self

    def __exit__(self, failure=None, *details):
        try:
            if failure is None:
                self.check(everything=True)
                self.pointers = self.views = self.touched = None
                self.builders = self.built = self.stream = None
                gc.collect(0)
                assert tfn.live_objects() == self.objects_before, "objects leaked"
                assert self.lost_memory or live_payloads() == self.payloads_before, (
                    "payloads leaked"
                )
        finally:
            gc.enable()

    def step(self, rule, tape):
        """Run a rule, with its choices read from the bytes of `tape`, and check the result."""
        self._tape = iter(tape)
        self.touched = []
        try:
            rule(self)
            outcome = "done"
        except Skip:
            self.outcomes[rule.__name__, "skipped"] += 1
            return False
        except Refused as refusal:
            outcome = refusal.args[0]
        self.outcomes[rule.__name__, outcome] += 1
        self.steps += 1
        if self.references:
            self.forget_references()
        self.check(everything=self.steps % STEPS_BETWEEN_FULL_CHECKS == 0)
        return True

    def forget_references(self):
        """The library keeps a reference for as long as a pointer into its tree is held."""
        tops = {held.node.top for held in self.pointers if not held.stale}
        self.references = [
            (facade, node)
            for facade, node in self.references
            if not node.stale and node.top in tops
        ]

    def below(self, limit):
        return next(self._tape, 0) % limit

    def choose(self, options):
        if not options:
            raise Skip
        return options[self.below(len(options))]

    def pick(self, types=TYPES, *, prefer=None):
        """A pointer: mostly a live, mutable one that `prefer` likes, but sometimes any."""
        options = [held for held in self.pointers if held.node.type in types]
        mood = self.below(8)
        if mood < 7:
            options = [held for held in options if not held.stale and (mood > 5 or not held.const)]
        if prefer and mood < 5:
            options = [held for held in options if prefer(held)] or options
        held = self.choose(options)
        self.touched.append(held)
        return held

    def hold(self, pointer, node, const=False, elements=None):
        if pointer is LOST:
            return
        if len(self.pointers) >= MOST_POINTERS:
            stale = [held for held in self.pointers if held.stale] if self.below(4) else []
            self.pointers.remove(self.choose(stale or self.pointers))
        self.pointers.append(Held(pointer, node, const, elements))
        self.touched.append(self.pointers[-1])

    def watch(self, view):
        self.views = [*self.views[1 - MOST_VIEWS :], view]

    def remember_aliased(self, memory):
        self.aliased = [*self.aliased[1 - MOST_ARRAYS :], memory]

    def pinned(self, affected):
        """BufferError, in a list, if `affected(node, field)` holds for a pinned field."""
        for view in self.views + self.lost_views:
            if view.node is not None and affected(view.node, view.field):
                return [BufferError]
        return []

    def pinned_beneath(self, *nodes):
        return self.pinned(lambda pinned, _: any(node.contains(pinned) for node in nodes))

    def pinned_in(self, node, *fields):
        """For a call that frees these fields, and all that they hold."""
        children = [child for field in fields for child in node.children_in(field)]
        own = self.pinned(lambda pinned, field: pinned is node and field in fields)
        return own or self.pinned_beneath(*children)

    def call(self, errors, function, may_lose=None):
        """Make the real call. It must raise one of `errors` if there are any, and else succeed.

        If a fault strikes, it must do all of its work or none. Only the message of `may_lose` may
        go stale for want of memory.
        """
        fault, self.fault = self.fault, None
        try:
            result = fault.during(function) if fault else function()
        except BaseException as error:
            if not (fault and fault.struck and type(error) is fault.error):
                assert type(error) in errors, f"expected {errors or 'success'}, but got {error!r}"
                raise Refused(type(error).__name__) from None
        else:
            assert not errors, f"expected {errors}, but the call succeeded"
            return result
        if not isinstance(fault, Interruption):
            raise Refused(self._after_refusal(may_lose))
        if self._is_unchanged():
            self.forget_touched()
            raise Refused("interrupted")
        assert not errors, f"expected {errors}, but the call changed something"
        self.outcomes["call", "interrupted when done"] += 1
        return LOST

    def _after_refusal(self, may_lose):
        self.lost_memory = True  # libprotobuf cannot free a copy that it has left half made
        if may_lose is not None and may_lose.pointer.isNull() and not may_lose.stale:
            top = may_lose.node.top
            (top.parent if top.place == "array" else top).ended = True
            return "lost for want of memory"
        touched = self.touched
        self.check(everything=True)
        self.touched = touched
        return "MemoryError"

    def _is_unchanged(self):
        try:
            self._check_values(self.pointers)
        except AssertionError:
            return False
        return True

    def forget_touched(self):
        """A call may have swapped or copied equal values, which no check can see just yet."""
        self.collect_garbage()
        self._check_live_objects()
        tops = {held.node.top for held in self.touched}
        tops |= {element for held in self.pointers for element in held.elements or ()}
        self.pointers = [held for held in self.pointers if held.node.top not in tops]
        self.views = [view for view in self.views if not view.node or view.node.top not in tops]
        self.touched = []

    def collect_garbage(self):
        gc.collect(0)
        self.lost_pointers, self.lost_views = [], []

    def check(self, everything):
        self._check_values(self.pointers if everything else self.touched)
        if everything:
            self.touched = []
            self._check_live_objects()

    def _check_values(self, pointers):
        for held in self.pointers:
            assert tfn.ownership(held.pointer) == held.ownership, f"{held.node.type}'s ownership"
        for view in self.views:
            if isinstance(view.contents, list):
                assert view.array.tolist() == view.contents, "a view's numbers"
            else:
                assert view.array.tobytes() == view.contents, "a view's bytes"
        for held in pointers:
            if not held.stale:
                self._check_value(held)
        for java_object, node in self.builders + self.built:
            actual = tfn.serialize(java_object, deterministic=True)
            assert actual == node.encode(), "a builder's or a built message's value"
        if self.stream is not None:
            assert self.stream.ByteCount() == len(self.streamed), "the stream's position"
            expected = self.streamed.ljust(len(self.stream_memory), b"?")
            assert self.stream_memory == expected, "the stream's bytes"

    def _check_value(self, held):
        node, address = held.node, held.pointer.address()
        assert node.address in (None, address), f"a {node.type} moved"
        node.address = address
        if node.type != "arena":
            actual = tfn.serialize(held.pointer, deterministic=True)
            assert actual == node.encode(), f"{node.type}'s value"

    def _check_live_objects(self):
        if self.uses_references:  # which keep messages that the model does not count
            return
        views = self.views + self.lost_views
        needed = [held.node for held in self.pointers + self.lost_pointers if not held.stale]
        needed += [view.node for view in views if view.node is not None]
        nodes = {owner for node in needed if node.place != "defaults" for owner in node.lineage()}
        others = len(views) + len(self.builders) + len(self.built) + (self.stream is not None)
        assert tfn.live_objects() - self.objects_before == len(nodes) + others, "live objects"


def bytes_array(buffer):
    return np.frombuffer(buffer, np.uint8)
