"""A RunCallableResponse for a person: its fetches and the slowest nodes of its trace."""

from __future__ import annotations

import heapq

import tfnative as tfn
from tfnative._cli.tensors import COLUMNS, tensor_row
from tfnative._cli.terminal import byte_size, table

_SLOWEST = 5


def _microseconds(node: tfn.NodeExecStats) -> float:
    return node.all_end_rel_nanos() / 1000 or node.all_end_rel_micros()


def describe_trace(stats: tfn.StepStats) -> list[str]:
    nodes = [
        (_microseconds(node), node.node_name(), device.device())
        for device in stats.dev_stats()
        for node in device.node_stats()
    ]
    if not nodes:
        return ["No trace."]
    slowest = heapq.nlargest(_SLOWEST, nodes)
    rows = [(f"{time:,.1f} us", name, device) for time, name, device in slowest]
    title = f"Slowest {len(rows)} of {len(nodes)} traced nodes:"
    return [title, *table([("time", "node", "device"), *rows], right={0})]


def describe_response(response: tfn.RunCallableResponse) -> list[str]:
    count = response.fetch_size()
    size = byte_size(response.ByteSizeLong())
    lines = [f"RunCallableResponse, {size}, {count} {'fetch' if count == 1 else 'fetches'}"]
    if count:
        rows = [[str(index), *tensor_row(tensor)] for index, tensor in enumerate(response.fetch())]
        lines += table([["#", *COLUMNS], *rows], right={0, 3})
    return [*lines, "", *describe_trace(response.metadata().step_stats())]
