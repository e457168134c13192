"""Stops a thread in the middle of each long call, and sees what the other threads can still do.

Run it with `run_refusing`. Were the GIL or a common lock held, it would hang, and dump its stacks.
"""

import copy
import ctypes
import faulthandler
import json
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np

import tfnative as tfn
from support.every_call import LONG
from tfnative import java
from tfnative._pickling import restore

NODES = [{"name": LONG, "input": [LONG], "attr": {"a": {"s": b"s"}, "b": {}}}] * 3000
WIRE = tfn.serialize(tfn.GraphDef(node=NODES))
STRINGS = np.array([LONG.encode()] * 5000, object)

LONG_CALLS = {
    "clone": lambda s: copy.copy(s.graph),
    "copy_from": lambda s: s.graph.CopyFrom(s.other),
    "merge_from": lambda s: s.graph.MergeFrom(s.other),
    "swap_across_arenas": lambda s: s.graph.Swap(s.graph.New(tfn.Arena())),
    "clear": lambda s: s.graph.Clear(),
    "clear_field": lambda s: s.graph.clear_node(),
    "close": lambda s: s.other.close(),
    "drop": lambda s: delattr(s, "other"),
    "construct": lambda s: tfn.GraphDef(node=NODES),
    "extend": lambda s: s.graph.mutable_node().extend(s.other_nodes),
    "assign_slice": lambda s: s.graph.mutable_node().__setitem__(slice(None), s.other_nodes),
    "delete_slice": lambda s: s.graph.mutable_node().__delitem__(slice(None, None, 2)),
    "slice": lambda s: s.graph.node()[:],
    "put": lambda s: tfn.MetaGraphDef(graph_def=s.graph),
    "set_strings": lambda s: tfn.set_numpy(
        s.graph.mutable_node(0).mutable_attr()["b"].mutable_tensor(), STRINGS
    ),
    "parse": lambda s: tfn.parse(WIRE, tfn.GraphDef),
    "parse_into": lambda s: s.graph.ParseFromString(WIRE),
    "merge_bytes": lambda s: s.graph.MergeFromString(WIRE),
    "read_coded": lambda s: s.graph.ParseFromCodedStream(tfn.CodedInputStream(WIRE)),
    "serialize": lambda s: tfn.serialize(s.graph, deterministic=True),
    "chunks": lambda s: tfn.serialize_chunks(s.graph, deterministic=True),
    "aligned": lambda s: tfn.serialize(s.graph, align=64),
    "parse_writable": lambda s: tfn.parse(bytearray(WIRE), tfn.GraphDef, alias=True, writable=True),
    "unpickle": lambda s: restore("tensorflow.GraphDef", WIRE[:9], WIRE[9:]),
    "to_text": lambda s: tfn.to_text(s.graph),
    "build": lambda s: java.builder_of(s.graph).build(),
}
PAUSE_AT = 1500


def unrelated_work():
    response = tfn.RunCallableResponse(fetch=[np.ones(100_000)])
    response.add_fetch().set_dtype(tfn.DT_HALF)
    assert tfn.from_text(tfn.to_text(response), type(response)) == copy.copy(response)
    assert tfn.as_numpy(tfn.parse(tfn.serialize(response), type(response)).fetch(0)).all()


def while_paused(call, pool):
    scene = SimpleNamespace(graph=tfn.parse(WIRE, tfn.GraphDef))
    scene.other_nodes = tfn.parse(WIRE, tfn.GraphDef).node()[:]
    ours, theirs = socket.socketpair()

    def work():
        with theirs:
            scene.other = tfn.parse(WIRE, tfn.GraphDef)  # here, so that this thread frees it
            pause_after = ctypes.CDLL(None).pause_after
            pause_after(ctypes.c_long(PAUSE_AT), theirs.fileno())
            call(scene)
            pause_after(ctypes.c_long(-1), -1)

    with ours:
        worker = pool.submit(work)
        if not ours.recv(1):
            return worker.result() or "it never paused"
        rival = pool.submit(scene.graph.set_version, 1)  # which may have to wait
        time.sleep(0.02)
        unrelated_work()
        ours.send(b"!")
        worker.result(), rival.result()
    return "others went on"


if __name__ == "__main__":
    outcomes = {}
    # A type's first use describes it, with the GIL held.
    tfn.MetaGraphDef, tfn.TensorProto, tfn.AttrValue, java.GraphDef, unrelated_work()
    with ThreadPoolExecutor(2) as pool:
        for name, call in LONG_CALLS.items():
            print(name, file=sys.stderr)
            faulthandler.dump_traceback_later(60, exit=True)
            outcomes[name] = while_paused(call, pool)
    json.dump(outcomes, sys.stdout)
