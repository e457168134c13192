"""A RunCallableResponse or RunMetadata: the fetches, and the slowest nodes of the trace."""

from __future__ import annotations

import heapq

import tfnative as tfn
from tfnative._cli.terminal import Summary, table
from tfnative._cli.views import tensors
from tfnative._text.sizes import counted

_SLOWEST = 5


def _microseconds(node: tfn.NodeExecStats) -> float:
    return node.all_end_rel_nanos() / 1000 or node.all_end_rel_micros()


def summarize_metadata(metadata: tfn.RunMetadata) -> Summary:
    nodes = [
        (_microseconds(node), node.node_name(), device.device())
        for device in metadata.step_stats().dev_stats()
        for node in device.node_stats()
    ]
    return {
        "traced_nodes": len(nodes),
        "slowest_nodes": [
            {"microseconds": time, "node": name, "device": device}
            for time, name, device in heapq.nlargest(_SLOWEST, nodes)
        ],
        "partition_graph_nodes": [graph.node_size() for graph in metadata.partition_graphs()],
    }


def describe_metadata(summary: Summary) -> list[str]:
    lines = ["No trace."]
    if slowest := summary["slowest_nodes"]:
        rows = [(f"{n['microseconds']:,.1f} us", n["node"], n["device"]) for n in slowest]
        title = f"Slowest {len(rows)} of {summary['traced_nodes']} traced nodes:"
        lines = [title, *table([("time", "node", "device"), *rows], right={0})]
    if sizes := summary["partition_graph_nodes"]:
        lines += ["", f"{counted(len(sizes), 'partition graph')}, {counted(sum(sizes), 'node')}"]
    return lines


def summarize_response(response: tfn.RunCallableResponse) -> Summary:
    fetches = [tensors.summarize(tensor) for tensor in response.fetch()]
    return {"fetches": fetches, **summarize_metadata(response.metadata())}


def describe_response(summary: Summary) -> list[str]:
    rows = [[str(index), *tensors.row(fetch)] for index, fetch in enumerate(summary["fetches"])]
    lines = table([["#", *tensors.COLUMNS], *rows], right={0, 3}) if rows else []
    return [*lines, "", *describe_metadata(summary)]
