"""Code written for TensorFlow's generated classes, compiled for both."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.generated import GENERATED, both_libraries, tensorflow_folder
from benchmarks.harness import Row
from benchmarks.peers import DATA, upb

TOWERS = 10
FLOATS = 4 * 2**20


def _towers() -> tuple[bytes, int]:
    """The sample graph under several scopes, as for training on as many devices, and its size."""
    graph = upb("GraphDef")()
    for tower in range(TOWERS):
        scope, copy = f"tower_{tower}/", type(graph).FromString((DATA / "graph.pb").read_bytes())
        for node in copy.node:
            node.name, node.device = scope + node.name, f"/device:GPU:{tower}"
            node.input[:] = [
                f"^{scope}{name[1:]}" if name.startswith("^") else scope + name
                for name in node.input
            ]
        graph.MergeFrom(copy)
    return graph.SerializeToString(), len(graph.node)


def _function(library: ctypes.CDLL, name: str) -> Callable[[], int]:
    function = library[name]
    function.restype = ctypes.c_uint64
    return function


def rows() -> Iterator[Row]:
    if (root := tensorflow_folder()) is None:
        return
    libraries = both_libraries(Path(__file__).with_suffix(".cc"), root)
    wire, nodes = _towers()
    for library in libraries:
        library.load(wire, len(wire), FLOATS)
        library.reset_graph()

    def both(name: str) -> tuple[Callable[[], int], Callable[[], int]]:
        return _function(libraries[0], name), _function(libraries[1], name)

    def reading(work: str, name: str, at_most: float | None) -> Row:
        ours, theirs = both(name)
        return Row(work, ours, GENERATED, theirs, at_most)

    def changing(work: str, name: str, at_most: float | None, reset: str, checksum: str) -> Row:
        row, (our_sum, their_sum) = reading(work, name, at_most), both(checksum)
        row.setups = both(reset)
        row.agree = lambda ours, theirs: (ours, our_sum()) == (theirs, their_sum())
        return row

    yield reading(f"Index {nodes:,} nodes by name, and look up each input", "index_nodes", 2.5)
    yield reading("Hash their names, ops, inputs and attributes", "hash_nodes", 2.5)
    graph = "reset_graph", "hash_nodes"
    yield changing("Hash them for the first time, just after parsing", "hash_nodes", None, *graph)
    yield changing("Sort them by name, just after parsing", "sort_nodes", 2.5, *graph)
    yield changing("Remove a quarter of them, just after parsing", "remove_nodes", 2.5, *graph)
    yield reading("Parse the graph, run those four passes, and serialize it", "whole_job", None)

    tensor = "reset_tensor", "hash_tensor"
    yield changing("Fill `float_val` with 16 MiB, by `Add(first, last)`", "add_range", 1.3, *tensor)
    resize = changing("Fill it by `Resize`", "resize", 1.3, *tensor)
    resize.peak_at_most = 1
    yield resize
    yield changing("Fill it by `add_float_val`, one at a time", "add_each", None, *tensor)
