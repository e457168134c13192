"""Single calls and small messages."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import DATA, upb
from tfnative._core import lib

GRAPH = (DATA / "graph.pb").read_bytes()
RESPONSE = (DATA / "run_callable_response.pb").read_bytes()
Graph = upb("GraphDef")


def parse_on_arena() -> tfn.GraphDef:
    return tfn.parse(GRAPH, tfn.GraphDef, arena=tfn.Arena())


def same_graph(ours: tfn.GraphDef, theirs: Any) -> bool:
    return bool(Graph.FromString(tfn.serialize(ours)) == theirs)


def in_threads(pool: ThreadPoolExecutor, threads: int, parse: Callable[[], object]) -> int:
    def work(count: int) -> int:
        return sum(parse() is not None for _ in range(count))

    return sum(pool.map(work, [200 // threads] * threads))


def call_rows() -> Iterator[Row]:
    ours, theirs = tfn.GraphDef.FromString(GRAPH), Graph.FromString(GRAPH)
    names = {
        "graph": ours,
        "their_graph": theirs,
        "response": tfn.RunCallableResponse.FromString(RESPONSE),
        "their_response": upb("RunCallableResponse").FromString(RESPONSE),
        "versions": ours.mutable_versions(),
        "their_versions": theirs.versions,
        "indexes": range(ours.node_size()),
        "bare_call": lib.tfn_type_count,
    }
    floor: dict[str, Any] = {"floor_name": "bare cffi call", "floor": "bare_call()", "names": names}
    size = "response.fetch_size()"
    yield Row("`fetch_size()`", size, "upb", "len(their_response.fetch)", 1.3, **floor)
    scalar = "versions.producer()"
    yield Row("Read one scalar", scalar, "upb", "their_versions.producer", 3.5, **floor)
    yield Row(
        "`node(i).name()` over the graph",
        "[graph.node(i).name() for i in indexes]",
        "upb",
        "[their_graph.node[i].name for i in indexes]",
        5,
        floor_name="two bare cffi calls a node",
        floor="[bare_call() + bare_call() for i in indexes]",
        names=names,
    )


def graph_rows() -> Iterator[Row]:
    names = globals() | {"graph": parse_on_arena(), "their_graph": Graph.FromString(GRAPH)}
    copy: dict[str, Any] = {"floor_name": "one copy", "floor": "bytearray(GRAPH)", "names": names}
    theirs = "Graph.FromString(GRAPH)"
    work = "Parse and free the graph"
    yield Row(f"{work}, on an arena", parse_on_arena, "upb", theirs, 1.3, same_graph, **copy)
    heap = "tfn.parse(GRAPH, tfn.GraphDef)"
    yield Row(f"{work}, on the heap", heap, "upb", theirs, None, same_graph, **copy)
    names["other"] = tfn.NodeDef()
    yield Row(
        "Serialize the graph",
        # Any change makes the cached sizes out of date, so that they are counted too.
        "other.Clear() or graph.SerializeAsString()",
        "upb",
        "their_graph.SerializeToString()",
        1,
        lambda ours, theirs: Graph.FromString(ours) == Graph.FromString(theirs),
        **copy,
    )
    with ThreadPoolExecutor(2) as pool:
        yield Row(
            "Parse the graph 200 times, on two threads",
            lambda: in_threads(pool, 2, parse_on_arena),
            "tfnative on one thread",
            lambda: in_threads(pool, 1, parse_on_arena),
            1 / 1.6,
        )


def rows() -> Iterator[Row]:
    yield from call_rows()
    yield from graph_rows()
