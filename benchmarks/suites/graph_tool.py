"""A whole tool: load a graph, count its ops, rewire inputs, prune and save."""

from __future__ import annotations

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import DATA, upb

Graph = upb("GraphDef")
BYPASSED = ("Identity", "ReadVariableOp")


def needed(inputs: dict[str, list[str]], outputs: list[str]) -> set[str]:
    found, waiting = set(outputs), list(outputs)
    while waiting:
        for tensor in inputs[waiting.pop()]:
            if (name := tensor.lstrip("^").partition(":")[0]) not in found:
                found.add(name)
                waiting.append(name)
    return found


def our_edit(graph: tfn.GraphDef, outputs: list[str]) -> Counter[str]:
    ops = Counter(node.op() for node in graph.node())
    sources = {node.name(): node.input(0) for node in graph.node() if node.op() in BYPASSED}
    for node in graph.mutable_node():
        for index, tensor in enumerate(node.input()):
            if tensor in sources:
                node.set_input(index, sources[tensor])
    kept = needed({node.name(): list(node.input()) for node in graph.node()}, outputs)
    nodes = graph.mutable_node()
    for index in reversed(range(len(nodes))):
        if nodes[index].name() not in kept:
            del nodes[index]
    return ops


def upb_edit(graph: Any, outputs: list[str]) -> Counter[str]:
    ops = Counter(node.op for node in graph.node)
    sources = {node.name: node.input[0] for node in graph.node if node.op in BYPASSED}
    for node in graph.node:
        for index, tensor in enumerate(node.input):
            if tensor in sources:
                node.input[index] = sources[tensor]
    kept = needed({node.name: list(node.input) for node in graph.node}, outputs)
    nodes = graph.node
    for index in reversed(range(len(nodes))):
        if nodes[index].name not in kept:
            del nodes[index]
    return ops


def ours_in_memory(data: bytes, outputs: list[str]) -> tuple[Counter[str], bytes]:
    graph = tfn.parse(data, tfn.GraphDef)
    return our_edit(graph, outputs), graph.SerializeAsString()


def upb_in_memory(data: bytes, outputs: list[str]) -> tuple[Counter[str], bytes]:
    graph = Graph.FromString(data)
    return upb_edit(graph, outputs), graph.SerializeToString()


def ours_on_files(source: Path, target: Path, outputs: list[str]) -> tuple[Counter[str], Path]:
    graph = tfn.load(source, tfn.GraphDef)
    ops = our_edit(graph, outputs)
    tfn.save(graph, target)
    return ops, target


def upb_on_files(source: Path, target: Path, outputs: list[str]) -> tuple[Counter[str], Path]:
    """As `save` does, it sorts the maps, and syncs the new file and then its folder."""
    graph = Graph.FromString(source.read_bytes())
    ops = upb_edit(graph, outputs)
    with open(draft := target.with_suffix(".draft"), "wb") as file:
        file.write(graph.SerializeToString(deterministic=True))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(target)
    folder = os.open(target.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
    return ops, target


def same_result(ours: tuple[Counter[str], Any], theirs: tuple[Counter[str], Any]) -> bool:
    def graph(saved: Path | bytes) -> Any:
        return Graph.FromString(saved.read_bytes() if isinstance(saved, Path) else saved)

    return bool(ours[0] == theirs[0] and graph(ours[1]) == graph(theirs[1]))


def rows() -> Iterator[Row]:
    source = DATA / "graph.pb"
    data = source.read_bytes()
    outputs = [Graph.FromString(data).node[-1].name]
    ours, theirs = partial(ours_in_memory, data, outputs), partial(upb_in_memory, data, outputs)
    yield Row("The graph tool, from bytes to bytes", ours, "upb", theirs, 1.4, same_result)
    with tempfile.TemporaryDirectory() as folder:
        yield Row(
            "The graph tool, from a file to a synced file",
            partial(ours_on_files, source, Path(folder, "ours.pb"), outputs),
            "upb",
            partial(upb_on_files, source, Path(folder, "theirs.pb"), outputs),
            1.4,
            same_result,
        )
