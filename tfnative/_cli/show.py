"""Describe a graph, a SavedModel, a checkpoint, a record file, a log folder or any message."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from typing import Any

from tfnative._cli import (
    fields,
    graphs,
    inputs,
    record_files,
    response,
    runs,
    serving_files,
    tensors,
    traces,
    weights,
)
from tfnative._cli.progress import progress
from tfnative._cli.terminal import Summary, byte_size, complain, counted, print_json, print_lines
from tfnative._cli.type_options import add_type_options
from tfnative._errors import DecodeError
from tfnative._files.candidates import type_name
from tfnative.checkpoints import Checkpoint
from tfnative.checkpoints._paths import saved_model_prefix
from tfnative.records._folders import event_files_by_run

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
    add_type_options(parser)
    inputs.add_json_option(parser)


def _message(source: inputs.Source, cls: Any) -> tuple[Summary, list[str]]:
    message, form = source.load(cls, mapped=True)
    name, size = type_name(message._type_id), message.ByteSizeLong()
    summarize, describe = _VIEWS.get(message._info.key.removeprefix("tensorflow."), _ANY_OTHER)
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


def _with_runs(path: str, cls: Any) -> tuple[Summary, list[str]]:
    """What a folder holds itself, if anything, and then the runs in and beneath it."""
    if path == inputs.STANDARD_STREAM or not os.path.isdir(path) or saved_model_prefix(path):
        return _contents(path, cls)
    try:
        files_by_run = event_files_by_run(path)
    except PermissionError as error:  # of a subfolder, which need not be a run
        complain(f"{error.filename}: {error.strerror}, so no runs are listed")
        files_by_run = {}
    try:
        summary, lines = _contents(path, cls)
    except (FileNotFoundError, IsADirectoryError, DecodeError) as error:
        if not files_by_run:
            raise
        unread = [weights.reason_for(error)] if weights.is_checkpoint(path) else []
        summary, lines = {"type": "runs", "damage": unread}, []
    if files_by_run:
        with record_files.noting_damage() as damage:
            summary["runs"] = runs.summarize(files_by_run)
        summary["damage"] = list(dict.fromkeys([*summary.get("damage", ()), *damage]))
        lines += [""] * bool(lines) + runs.describe(summary["runs"])
    return summary, lines


def run(arguments: argparse.Namespace) -> int:
    summary, lines = _with_runs(arguments.file, arguments.type)
    if arguments.json:
        print_json(summary)
    else:
        print_lines(lines)
    for damage in summary.get("damage", ()):
        complain(damage)
    # A SavedModel's graph is whole, whatever has become of its variables.
    return 1 if summary.get("damage") and summary.get("type") != "SavedModel" else 0
