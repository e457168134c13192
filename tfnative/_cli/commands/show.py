"""Describe a graph, a SavedModel, weights, a record file, a table, a log folder or any message."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

import tfnative as tfn
from tfnative._cli.inputs import FILE_HELP, Input, add_reading_options, open_input, reading_of
from tfnative._cli.progress import progress
from tfnative._cli.terminal import (
    Summary,
    add_json_option,
    complain,
    print_json,
    print_lines,
    reason_for,
)
from tfnative._cli.type_options import add_type_options
from tfnative._cli.views import (
    fields,
    first_records,
    graphs,
    record_files,
    response,
    runs,
    serving_files,
    tables,
    tensors,
    traces,
    weights,
)
from tfnative._files.candidates import type_name
from tfnative._files.classify import Content
from tfnative._io.parquet import ParquetTable
from tfnative._io.places import Place
from tfnative._io.record_folders import event_files_by_run
from tfnative._io.shard_names import require_no_gap
from tfnative._text.sizes import byte_size, counted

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


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not a count of records")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "--head", type=_count, metavar="N", help="print a record file's first N records instead"
    )
    add_type_options(parser)
    add_reading_options(parser, ", and those of records that --head cannot print")
    add_json_option(parser)


def _message(source: Input, cls: Any) -> tuple[Summary, list[str]]:
    message, form = source.load(cls)
    name, size = type_name(message._type_id), tfn.MessageLite.ByteSizeLong(message)
    summarize, describe = _VIEWS.get(message._info.key.removeprefix("tensorflow."), _ANY_OTHER)
    with progress(f"summing up {source.name}"):
        summary = {"type": name, "format": form, "message_bytes": size, **summarize(message)}
    title = f"{name}, {byte_size(size)}"
    if "fetches" in summary:
        title += f", {counted(len(summary['fetches']), 'fetch', 'fetches')}"
    lines = [title, *describe(summary)]
    try:
        if source.found.files(Content.WEIGHTS):
            summary |= weights.summarize(source.weights())
            lines += ["", *weights.describe(summary)]
    except (OSError, tfn.DecodeError) as error:  # the graph is still worth showing
        summary["damage"] = [reason_for(error)]
    return summary, lines


def _records(source: Input, cls: Any) -> tuple[Summary, list[str]]:
    if source.found.is_folder:
        require_no_gap(source.record_files(), source.name, Place(source.name).entries())
    summary = record_files.summarize(source, cls)
    return summary, record_files.describe(summary)


def _table(source: Input, cls: Any) -> tuple[Summary, list[str]]:
    summary = tables.summarize(ParquetTable([source.found.path]))
    return summary, tables.describe(summary)


def _weights(source: Input, cls: Any) -> tuple[Summary, list[str]]:
    loaded = source.weights()
    summary = {"type": "checkpoint", "format": loaded.format, **weights.summarize(loaded)}
    title, *rows = weights.describe(summary)
    form = "" if loaded.format == "checkpoint" else f" ({loaded.format})"
    return summary, [f"Checkpoint{form}, {title}", *rows]


# A folder that holds several of these is shown as the first.
_CONTENTS = {
    Content.MESSAGE: _message,
    Content.RECORDS: _records,
    Content.TABLE: _table,
    Content.WEIGHTS: _weights,
}


def _contents(source: Input, cls: Any) -> tuple[Summary, list[str]]:
    return _CONTENTS[source.found.first_of(*_CONTENTS)](source, cls)


def _with_runs(source: Input, cls: Any) -> tuple[Summary, list[str]]:
    """What a folder holds itself, if anything, and then the runs in and beneath it."""
    if not source.found.is_folder or source.found.model:
        return _contents(source, cls)
    try:
        files_by_run = event_files_by_run(Place(source.found.path))
    except PermissionError as error:  # of a subfolder, which need not be a run
        complain(f"{error.filename}: {error.strerror}, so no runs are listed")
        files_by_run = {}
    try:
        summary, lines = _contents(source, cls)
    except (FileNotFoundError, IsADirectoryError, tfn.DecodeError) as error:
        if not files_by_run:
            raise
        unread = [] if source.found.is_bare else [reason_for(error)]
        summary, lines = {"type": "runs", "damage": unread}, []
    if files_by_run:
        with record_files.noting_damage() as damage:
            summary["runs"] = runs.summarize(files_by_run)
        summary["damage"] = list(dict.fromkeys([*summary.get("damage", ()), *damage]))
        lines += ([""] if lines else []) + runs.describe(summary["runs"])
    return summary, lines


def run(arguments: argparse.Namespace) -> int:
    with open_input(arguments.file, reading_of(arguments)) as source:
        if arguments.head is not None:
            first_records.print_first(source, arguments.head, arguments.type, arguments.json)
            return 0
        summary, lines = _with_runs(source, arguments.type)
    if arguments.json:
        print_json(summary)
    else:
        print_lines(lines)
    for damage in summary.get("damage", ()):
        complain(damage)
    # A SavedModel's graph is whole, whatever has become of its variables.
    return 1 if summary.get("damage") and summary.get("type") != "SavedModel" else 0
