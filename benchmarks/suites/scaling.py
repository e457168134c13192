"""Loops that must take linear time."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import tfnative as tfn
from benchmarks.example_sets import write_wide
from benchmarks.harness import Row
from tfnative import java, records

SIZE = 1000
# Linear is 10, with some more for cache misses. Quadratic is 100.
AT_MOST = 20


def graph_of(size: int) -> tfn.GraphDef:
    return tfn.GraphDef(node=[{"name": "a"}] * size)


def attrs_of(size: int) -> tfn.NodeDef:
    return tfn.NodeDef(attr={f"k{index}": {} for index in range(size)})


def merge_with_held_children(size: int) -> int:
    graph, one = graph_of(size), graph_of(1)
    held = list(graph.node())
    for _ in held:
        graph.MergeFrom(one)
    return graph.node_size()


def pop_every_item(size: int) -> int:
    attrs = attrs_of(size).mutable_attr()
    return len([attrs.popitem() for _ in range(size)])


def append_to_byte_pointer(size: int) -> int:
    output, node = tfn.BytePointer(), tfn.NodeDef(name="a" * 100)
    for _ in range(size):
        node.AppendToString(output)
    return output.limit()


def assign_slices(size: int) -> int:
    nodes, one = graph_of(size).mutable_node(), [tfn.NodeDef()]
    for index in range(size):
        nodes[index : index + 1] = one
    return len(nodes)


def java_map_by_index(size: int) -> int:
    built = java.builder_of(attrs_of(size)).build()
    field = built.getDescriptor().findFieldByName("attr")
    return len({built.getRepeatedField(field, index).getKey() for index in range(size)})


def java_child_in_a_loop(size: int) -> int:
    builder = java.builder_of(tfn.MetaGraphDef(graph_def=graph_of(size)))
    return sum(len(builder.getGraphDefOrBuilder().getNode(i).getName()) for i in range(size))


def java_views_held(size: int) -> int:
    builder = java.NodeDef.newBuilder()
    views = [builder.getInputList() for _ in range(size)]
    return len([builder.clearOp() for _ in views])


def detach_oldest_first(size: int) -> int:
    with tfn.PointerScope() as scope:
        return len([scope.detach(node) for node in [tfn.NodeDef() for _ in range(size)]])


def views_held(size: int) -> int:
    tensor = tfn.TensorProto(float_val=[1])
    views = [np.asarray(tensor.float_val()) for _ in range(size)]
    for _ in views:
        tensor.add_int_val(1)
    return tensor.int_val_size()


LOOPS: dict[str, Callable[[int], int]] = {
    "`MergeFrom` with every child held": merge_with_held_children,
    "`popitem`": pop_every_item,
    "`AppendToString` to a `BytePointer`": append_to_byte_pointer,
    "`x[i:i + 1] = [y]`": assign_slices,
    "Java's `getRepeatedField` on a map": java_map_by_index,
    "Java's `getXOrBuilder()`": java_child_in_a_loop,
    "Java's `clearX()` with many lists held": java_views_held,
    "`PointerScope.detach`": detach_oldest_first,
    "`add_x` with many views held": views_held,
}


def wide_reader(folder: str, width: int) -> Callable[[], int]:
    write_wide(path := Path(folder, str(width)), width, 1_000_000)
    features = records.infer_features(path)

    def count_values() -> int:
        batches = records.batches(path, features, batch_size=1000)
        return sum(sum(map(len, batch.values())) for batch in batches)

    return count_values


def rows() -> Iterator[Row]:
    for name, loop in LOOPS.items():
        yield Row(
            f"{name}, {10 * SIZE:,} times",
            partial(loop, 10 * SIZE),
            "tfnative, a tenth of the size",
            partial(loop, SIZE),
            AT_MOST,
            lambda whole, tenth: whole == 10 * tenth,
        )
    with tempfile.TemporaryDirectory() as folder:
        work = "`batches`, a million values in 10,000 features"
        wide, narrow = wide_reader(folder, 10_000), wide_reader(folder, 1000)
        yield Row(work, wide, "tfnative, in 1,000 features", narrow, 3)
