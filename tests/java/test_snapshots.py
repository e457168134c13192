"""A builder copies a large child once for many reads, and never gives one that is out of date."""

import numpy as np
import pytest

import tfnative as tfn
from tfnative import java

NODES = [
    {"name": f"n{index}", "attr": {"T": {"tensor": np.zeros(200, np.uint8)}}}
    for index in range(100)
]
EXTRA = tfn.MetaGraphDef(graph_def={"node": [{"name": "extra"}]})


def through_a_view(meta):
    tfn.as_numpy(
        meta.mutable_graph_def().mutable_node(0).mutable_attr()["T"].mutable_tensor(), writable=True
    )[0] = 1


@pytest.mark.parametrize(
    "change",
    [
        lambda meta: meta.mutable_graph_def().mutable_node(3).set_op("Add"),
        lambda meta: meta.MergeFrom(EXTRA),
        lambda meta: meta.MergeFromString(tfn.serialize(EXTRA)),
        lambda meta: meta.CopyFrom(EXTRA),
        lambda meta: meta.Swap(tfn.MetaGraphDef(EXTRA)),
        lambda meta: meta.mutable_graph_def().Swap(tfn.GraphDef()),
        lambda meta: meta.release_graph_def(),
        lambda meta: java.builder_of(meta).setGraphDef(java.GraphDef.getDefaultInstance()),
        through_a_view,
    ],
)
def test_a_change_shows_in_the_next_read(change):
    meta = tfn.MetaGraphDef(graph_def={"node": NODES})
    builder = java.builder_of(meta)
    first = builder.getGraphDefOrBuilder()
    builder.getSaverDefBuilder().setSharded(True)
    assert builder.getGraphDefOrBuilder() is first is builder.getGraphDef()
    before = first.toByteArray()
    change(meta)
    after = tfn.serialize(meta.graph_def(), deterministic=True)
    assert builder.getGraphDef().toByteArray() == after != before == first.toByteArray()


def test_writes_through_a_held_view_show():
    event = tfn.AttrValue(tensor={"float_val": range(5000)})
    builder, values = java.builder_of(event), np.asarray(event.mutable_tensor().mutable_float_val())
    for value in 7, 8:
        values[0] = value
        assert builder.getTensor().getFloatVal(0) == value


def test_elements_of_one_field_are_told_apart():
    builder = java.builder_of(
        tfn.RunMetadata(partition_graphs=[{"node": NODES}, {"node": NODES[1:]}])
    )
    assert [builder.getPartitionGraphs(i % 2).getNodeCount() for i in range(4)] == [100, 99] * 2


def test_clearing_frees_the_copy():
    builder = java.builder_of(tfn.MetaGraphDef(graph_def={"node": NODES}))
    before = tfn.live_objects()
    builder.getGraphDef()
    builder.clearGraphDef()
    assert tfn.live_objects() == before
