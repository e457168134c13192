"""Describe a graph, a SavedModel, a checkpoint, a response, a record file or any other message."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

from tfnative._cli import (
    fields,
    graphs,
    inputs,
    record_files,
    response,
    serving_files,
    tensors,
    traces,
    weights,
)
from tfnative._cli.progress import progress
from tfnative._cli.terminal import Summary, byte_size, complain, counted, print_json, print_lines
from tfnative._errors import DecodeError
from tfnative._files.candidates import type_name
from tfnative.checkpoints import Checkpoint

_View = tuple[Callable[[Any], Summary], Callable[[Summary], list[str]]]
_VIEWS: dict[str, _View] = {
    "GraphDef": (graphs.summarize_graph, graphs.describe_graph),
    "MetaGraphDef": (graphs.summarize_meta_graph, graphs.describe_meta_graph),
    "SavedModel": (graphs.summarize_saved_model, graphs.describe_saved_model),
    "RunCallableResponse": (response.summarize_response, response.describe_response),
    "RunMetadata": (response.summarize_metadata, response.describe_metadata),
    "TensorProto": (tensors.summarize, tensors.describe),
    "Example": (fields.summarize_example, fields.describe_example),
    "serving.ModelServerConfig": (serving_files.summarize_config, serving_files.describe_config),
    "profiler.XSpace": (traces.summarize, traces.describe),
}
_ANY_OTHER: _View = (fields.summarize_fields, fields.describe_fields)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=inputs.FILE_HELP)
    inputs.add_type_option(parser)
    inputs.add_json_option(parser)


def _message(source: inputs.Source, cls: Any) -> tuple[Summary, list[str]]:
    message, form = source.load(cls, mapped=True)
    name, size = type_name(message._type_id), message.ByteSizeLong()
    summarize, describe = _VIEWS.get(name, _ANY_OTHER)
    with progress(f"summing up {source.name}"):
        summary = {"type": name, "format": form, "message_bytes": size, **summarize(message)}
    title = f"{name}, {byte_size(size)}"
    if "fetches" in summary:
        title += f", {counted(len(summary['fetches']), 'fetch', 'fetches')}"
    return summary, [title, *describe(summary)]


def _contents(path: str, cls: Any) -> tuple[Summary, list[str]]:
    if weights.is_checkpoint(path):
        summary = {"type": "checkpoint", **weights.summarize(Checkpoint(path))}
        title, *rows = weights.describe(summary)
        return summary, [f"Checkpoint, {title}", *rows]
    with inputs.open_input_or_folder(path) as source:
        if source.holds_records():
            summary = record_files.summarize(source, cls)
            return summary, record_files.describe(summary)
        summary, lines = _message(source, cls)
    try:
        if (variables := weights.of_saved_model(path)) is not None:
            summary |= weights.summarize(variables)
            lines += ["", *weights.describe(summary)]
    except (OSError, DecodeError) as error:  # the graph is still worth showing
        summary["damage"] = [weights.reason_for(error)]
    return summary, lines


def run(arguments: argparse.Namespace) -> int:
    summary, lines = _contents(arguments.file, arguments.type)
    if arguments.json:
        print_json(summary)
    else:
        print_lines(lines)
    for damage in summary.get("damage", ()):
        complain(damage)
    # A SavedModel's graph is whole, whatever has become of its variables.
    return 1 if summary.get("damage") and summary.get("type") != "SavedModel" else 0
