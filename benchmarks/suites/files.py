"""Single messages: loading, text and JSON, against Google's Python protobuf."""

from __future__ import annotations

import importlib
import json
import mmap
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import DATA, upb

_WEIGHTS = 256


def _same(ours: Any, theirs: Any) -> bool:
    return bool(ours == tfn.parse(theirs.SerializeToString(), type(ours)))


def _format_rows() -> Iterator[Row]:
    texts, jsons = (
        importlib.import_module(f"google.protobuf.{name}_format") for name in ("text", "json")
    )
    data, cls = (DATA / "graph.pb").read_bytes(), upb("GraphDef")
    graph, theirs = tfn.parse(data, tfn.GraphDef), cls.FromString(data)
    text, as_json, tenfold = (
        tfn.to_text(graph),
        tfn.to_json(graph),
        tfn.parse(data * 10, tfn.GraphDef),
    )
    yield Row(
        "`to_text`, the graph",
        lambda: tfn.to_text(graph),
        "`text_format`",
        lambda: texts.MessageToString(theirs),
        agree=lambda a, b: texts.Parse(a, cls()) == texts.Parse(b, cls()),
        rounds=3,
    )
    yield Row(
        "`from_text`, the graph",
        lambda: tfn.from_text(text, tfn.GraphDef),
        "`text_format`",
        lambda: texts.Parse(text, cls()),
        agree=_same,
        rounds=3,
    )
    yield Row(
        "`to_json`, the graph",
        lambda: tfn.to_json(graph),
        "`json_format`",
        lambda: jsons.MessageToJson(theirs),
        agree=lambda a, b: json.loads(a) == json.loads(b),
        rounds=3,
    )
    yield Row(
        "`from_json`, the graph",
        lambda: tfn.from_json(as_json, tfn.GraphDef),
        "`json_format`",
        lambda: jsons.Parse(as_json, cls()),
        agree=_same,
        rounds=3,
    )
    long_json = tfn.to_json(tenfold)
    yield Row(
        "`from_json`, the graph ten times",
        lambda: tfn.from_json(long_json, tfn.GraphDef),
        "tfnative, a tenth of the input",
        lambda: tfn.from_json(as_json, tfn.GraphDef),
        agree=lambda a, b: a.node_size() == 10 * b.node_size(),
    )


def _frozen_graph_rows(path: Path) -> Iterator[Row]:
    weights = tfn.TensorProto()
    tfn.set_numpy(weights, np.ones(2**30 // _WEIGHTS, np.uint8))
    nodes = [
        tfn.NodeDef(name=f"w{index}", op="Const", attr={"value": tfn.AttrValue(tensor=weights)})
        for index in range(_WEIGHTS)
    ]
    tfn.save(tfn.GraphDef(node=nodes), path)

    def their_names() -> list[str]:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
            return [node.name for node in upb("GraphDef").FromString(memoryview(mapped)).node]

    yield Row(
        "List the nodes of a 1 GiB frozen graph, `mmap=True`",
        lambda: [node.name() for node in tfn.load(path, mmap=True).node()],
        "upb, on a mapping",
        their_names,
        rounds=3,
    )


def rows() -> Iterator[Row]:
    yield from _format_rows()
    with tempfile.TemporaryDirectory() as folder:
        yield from _frozen_graph_rows(Path(folder) / "frozen.pb")
