"""A fault at each point of a call in turn. As a script, it refuses memory to every kind of call."""

import gc
import itertools
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import tfnative as tfn
from support import in_a_fork
from support.every_call import CALLS, MAY_LOSE_THEIR_MESSAGE, Scene
from support.faults import Interruption, Refusal
from tfnative._core import abi, lib


def _state(scene):
    messages = {
        name: None if message.isNull() else tfn.serialize(message, deterministic=True)
        for name, message in scene.messages().items()
    }
    return messages, scene.bytes_written()


def _counts():
    return tfn.live_objects(), lib.tfn_read_counter(abi.TFN_PAYLOADS)


def _attempt(name, scene, fault, before, after):
    try:
        fault.during(lambda: CALLS[name](scene))
        allowed = [after]
    except fault.error:
        assert fault.struck
        allowed = [before, after] if isinstance(fault, Interruption) else [before]
    state = _state(scene)
    if None in state[0].values():
        assert isinstance(fault, Refusal) and name in MAY_LOSE_THEIR_MESSAGE, "a message was lost"
    else:
        assert state in allowed, "it was left half done"
    for message in scene.messages().values():
        if not message.isNull():
            message.Clear()  # raises if anything is still lent or pinned
    while scope := tfn.PointerScope.getInnerScope():
        assert name == "scope" and fault.struck, "a scope was left open"
        scope.close()


def sweep(name, make_fault, on_arena, folder):
    """Gives the number of points at which the fault struck."""
    scene = Scene(on_arena, folder)
    before = _state(scene)
    CALLS[name](scene)
    after = _state(scene)
    del scene
    gc.collect()
    for point in itertools.count():
        counts, fault = _counts(), make_fault(point)
        try:
            _attempt(name, Scene(on_arena, folder), fault, before, after)
            if _counts() != counts:
                gc.collect()
            assert _counts()[0] == counts[0], "an object leaked"
            # libprotobuf cannot free a copy or a parse that it has left half made.
            assert isinstance(fault, Refusal) or _counts() == counts, "a payload leaked"
        except Exception as error:
            raise AssertionError(f"at point {point}: {error!r}") from error
        if not fault.struck:
            return point


def _refuse_everywhere(name):
    with tempfile.TemporaryDirectory() as folder:
        points = [
            sweep(name, partial(Refusal, for_good=for_good), on_arena, Path(folder))
            for for_good in (False, True)
            for on_arena in (False, True)
        ]
    return f"survived {sum(points)} refusals"


if __name__ == "__main__":
    gc.freeze()
    names = sys.argv[1:] or CALLS
    outcomes = {name: in_a_fork(partial(_refuse_everywhere, name)) for name in names}
    json.dump(outcomes, sys.stdout, indent=1)
