"""Single calls and small messages."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import DATA, upb
from tfnative import java
from tfnative._core import lib

GRAPH = (DATA / "graph.pb").read_bytes()
RESPONSE = (DATA / "run_callable_response.pb").read_bytes()
Graph, Node = upb("GraphDef"), upb("NodeDef")
NODE_FIELDS = (
    'name="dense/MatMul", op="MatMul", input=["x", "dense/kernel"], '
    'attr={"T": {"type": 1}, "transpose_a": {"b": False}}'
)


def parse_on_arena() -> tfn.GraphDef:
    return tfn.parse(GRAPH, tfn.GraphDef, arena=tfn.Arena())


def same_message(ours: tfn.MessageLite, theirs: Any) -> bool:
    return bool(type(theirs).FromString(tfn.serialize(ours)) == theirs)


def call_rows() -> Iterator[Row]:
    ours, theirs = tfn.GraphDef.FromString(GRAPH), Graph.FromString(GRAPH)
    index = next(
        i for i, node in enumerate(theirs.node) if len(node.input) == 2 and "T" in node.attr
    )
    node, their_node = ours.mutable_node(index), theirs.node[index]
    names = {
        "graph": ours,
        "built": java.GraphDef.parseFrom(GRAPH),
        "their_graph": theirs,
        "response": tfn.RunCallableResponse.FromString(RESPONSE),
        "their_response": upb("RunCallableResponse").FromString(RESPONSE),
        "versions": ours.mutable_versions(),
        "their_versions": theirs.versions,
        "node": node,
        "their_node": their_node,
        "indexes": range(ours.node_size()),
        "bare_call": lib.tfn_type_count,
        "NodeDef": tfn.NodeDef,
        "Node": Node,
    }
    floor: dict[str, Any] = {"floor_name": "bare cffi call", "floor": "bare_call()", "names": names}
    size = "response.fetch_size()"
    yield Row("`fetch_size()`", size, "upb", "len(their_response.fetch)", 1.3, **floor)
    yield Row(
        "Read one scalar", "versions.producer()", "upb", "their_versions.producer", 1.05, **floor
    )
    yield Row(
        "Set a string",
        "node.set_device('/device:CPU:0')",
        "upb",
        "their_node.device = '/device:CPU:0'",
        1,
        lambda *_: node.device() == their_node.device == "/device:CPU:0",
        **floor,
    )
    for work, statement, peer, target in [
        ("List a repeated string", "list(node.input())", "list(their_node.input)", 1),
        ('`node.attr()["T"].type()`', "node.attr()['T'].type()", "their_node.attr['T'].type", 1.4),
        (
            "`node(i).name()` over the graph",
            "[graph.node(i).name() for i in indexes]",
            "[their_graph.node[i].name for i in indexes]",
            1.2,
        ),
        (
            "Java's `getNode(i).getName()` over the graph",
            "[built.getNode(i).getName() for i in indexes]",
            "[their_graph.node[i].name for i in indexes]",
            None,
        ),
        (
            "`for node in graph.node(): node.name()`",
            "[node.name() for node in graph.node()]",
            "[node.name for node in their_graph.node]",
            1.25,
        ),
    ]:
        yield Row(work, statement, "upb", peer, target, names=names)
    yield Row(
        "`NodeDef(name=…, op=…, input=[…], attr={…})`",
        f"NodeDef({NODE_FIELDS})",
        "upb",
        f"Node({NODE_FIELDS})",
        1.25,
        same_message,
        names=names,
    )


def graph_rows() -> Iterator[Row]:
    names = globals() | {"graph": parse_on_arena(), "their_graph": Graph.FromString(GRAPH)}
    copy: dict[str, Any] = {"floor_name": "one copy", "floor": "bytearray(GRAPH)", "names": names}
    theirs = "Graph.FromString(GRAPH)"
    work = "Parse and free the graph"
    yield Row(f"{work}, on an arena", parse_on_arena, "upb", theirs, 2, same_message, **copy)
    heap = "tfn.parse(GRAPH, tfn.GraphDef)"
    yield Row(f"{work}, on the heap", heap, "upb", theirs, 2.4, same_message, **copy)
    yield Row(
        "Serialize the graph",
        # A change makes the cached sizes out of date, so that they are counted too.
        "graph.set_version(0) or graph.SerializeAsString()",
        "upb",
        "their_graph.SerializeToString()",
        1,
        lambda ours, theirs: Graph.FromString(ours) == Graph.FromString(theirs),
        **copy,
    )


def rows() -> Iterator[Row]:
    yield from call_rows()
    yield from graph_rows()
