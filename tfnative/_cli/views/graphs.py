"""A GraphDef's ops and constants, and a MetaGraphDef's or SavedModel's signatures."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterator

import tfnative as tfn
from tfnative._cli.terminal import Summary, table
from tfnative._cli.views import tensors
from tfnative._tensors.dtypes import dtype_name
from tfnative._tensors.shapes import sizes_of, sizes_text
from tfnative._text.sizes import byte_size, counted

_LARGEST = 10


def _nodes(graph: tfn.GraphDef) -> Iterator[tuple[str, tfn.NodeDef]]:
    """Each node, with the name of its function or none."""
    yield from (("", node) for node in graph.node())
    for function in graph.library().function():
        name = function.signature().name()
        yield from ((name, node) for node in function.node_def())


def summarize_graph(graph: tfn.GraphDef) -> Summary:
    ops: Counter[str] = Counter()
    constants = []
    for function, node in _nodes(graph):
        op = node.op()
        ops[op] += 1
        if op in ("Const", "HostConst") and "value" in node.attr():
            tensor = node.attr()["value"].tensor()
            constants.append((tensors.size_of(tensor), node.name(), function, tensor))
    largest = heapq.nlargest(_LARGEST, constants, key=lambda constant: constant[0])
    return {
        "nodes": graph.node_size(),
        "functions": graph.library().function_size(),
        "function_nodes": ops.total() - graph.node_size(),
        "ops": dict(sorted(ops.items(), key=lambda item: (-item[1], item[0]))),
        "constants": len(constants),
        "constant_bytes": sum(constant[0] for constant in constants),
        "largest_constants": [
            {"name": name, "function": function or None, **tensors.summarize(tensor)}
            for _, name, function, tensor in largest
        ],
    }


def describe_graph(graph: Summary) -> list[str]:
    lines = [counted(graph["nodes"], "node")]
    if graph["functions"]:
        functions = counted(graph["functions"], "function")
        lines[0] += f", and {graph['function_nodes']:,} more in {functions}"
    if graph["ops"]:
        rows = [(f"{count:,}", op) for op, count in graph["ops"].items()]
        lines += table([("count", "op"), *rows], right={0})
    if largest := graph["largest_constants"]:
        named = [
            [c["name"] + (f" (in {c['function']})" if c["function"] else ""), *tensors.row(c)]
            for c in largest
        ]
        total = f"{counted(graph['constants'], 'constant')}, {byte_size(graph['constant_bytes'])}"
        lines += ["", f"Largest {len(largest)} of {total} in all:"]
        lines += table([["name", *tensors.COLUMNS], *named], right={3})
    return lines


def _summarize_argument(info: tfn.TensorInfo) -> Summary:
    kind = "sparse" if info.has_coo_sparse() else "composite" if info.has_composite_tensor() else ""
    return {
        "dtype": dtype_name(info.dtype()) if info.dtype() else None,
        "shape": sizes_of(info.tensor_shape()),
        "tensor": f"({kind})" if kind else info.name(),
    }


def summarize_meta_graph(meta: tfn.MetaGraphDef) -> Summary:
    return {
        "tags": list(meta.meta_info_def().tags()),
        "tensorflow_version": meta.meta_info_def().tensorflow_version(),
        "signatures": {
            name: {
                "method": signature.method_name(),
                "inputs": {k: _summarize_argument(v) for k, v in signature.inputs().items()},
                "outputs": {k: _summarize_argument(v) for k, v in signature.outputs().items()},
            }
            for name, signature in meta.signature_def().items()
        },
        "graph": summarize_graph(meta.graph_def()),
    }


def describe_meta_graph(meta: Summary) -> list[str]:
    lines = [f"Tags: {', '.join(meta['tags']) or 'none'}"]
    if meta["tensorflow_version"]:
        lines.append(f"Written by TensorFlow {meta['tensorflow_version']}")
    for name, signature in meta["signatures"].items():
        method = signature["method"] and f" ({signature['method']})"
        rows = [
            (role, key, info["dtype"] or "", sizes_text(info["shape"]), info["tensor"])
            for role in ("input", "output")
            for key, info in signature[f"{role}s"].items()
        ]
        lines += ["", f"Signature {name}{method}:", *table(rows)]
    if not meta["signatures"]:
        lines += ["", "No signatures."]
    return [*lines, "", *describe_graph(meta["graph"])]


def summarize_saved_model(model: tfn.SavedModel) -> Summary:
    return {"meta_graphs": [summarize_meta_graph(meta) for meta in model.meta_graphs()]}


def describe_saved_model(model: Summary) -> list[str]:
    lines = [line for meta in model["meta_graphs"] for line in ["", *describe_meta_graph(meta)]]
    return lines[1:] or ["No meta graphs."]
