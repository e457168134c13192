"""Rewrite a message, a model, weights, records or a Parquet table in another format.

The output's name decides: .json, .pbtxt and .pb for a message, .safetensors and .npz for tensors,
and .parquet and .jsonl for records. A further .gz compresses a message, records or JSON Lines.
Under any other name, a SavedModel is copied, weights become a checkpoint or go into a SavedModel,
and rows or JSON Lines become a record file. Standard output gets a message as text, or as binary
with --align, and records as JSON Lines with --json.
"""

from __future__ import annotations

import argparse
import io
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import tfnative as tfn
from tfnative._cli import record_conversions
from tfnative._cli.commands.extract import write_tensors
from tfnative._cli.inputs import (
    FILE_HELP,
    STANDARD_STREAM,
    Input,
    add_reading_options,
    open_input,
    reading_of,
)
from tfnative._cli.json_lines import is_json_lines_name
from tfnative._cli.outputs import Output, add_force_option
from tfnative._cli.progress import progress
from tfnative._cli.record_types import holds_no_records
from tfnative._cli.terminal import CommandError, complain, print_escaped
from tfnative._cli.type_options import add_type_options
from tfnative._files import saving, weight_paths
from tfnative._files.classify import Content
from tfnative._files.loading import format_of_message
from tfnative._files.model_copies import copy_model
from tfnative._files.model_needs import needs_of
from tfnative._io import saved_models
from tfnative._io.parquet_folders import is_parquet_name
from tfnative._io.places import Place
from tfnative._io.record_folders import is_record_name
from tfnative._io.sniff import Kind
from tfnative._text.reading import FORMAT_NAMES
from tfnative._wire.codec import alignment

_EXPORTS = ("safetensors", "npz")
# Of a folder that holds several things, each format takes the first that it can.
_ANYTHING = Content.MESSAGE, Content.TABLE, Content.RECORDS, Content.WEIGHTS
_PREFERRED = {
    "parquet": (Content.RECORDS, *_ANYTHING),
    "jsonl": (Content.RECORDS, *_ANYTHING),
    "records": (Content.TABLE, Content.RECORDS, *_ANYTHING),
    "checkpoint": (Content.WEIGHTS, *_ANYTHING),
}
_OF_RECORDS = {
    "parquet": "only record files become Parquet",
    "jsonl": "only record files become JSON Lines",
    "records": "only record files, Parquet and JSON Lines become records",
}


def _alignment(text: str) -> int:
    try:
        return alignment(int(text))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not a power of two up to 4096") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "output", metavar="OUTPUT", nargs="?", default="-", help="standard output if left out"
    )
    add_type_options(parser)
    add_reading_options(parser, ", and those of binary that they cannot hold")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--to",
        choices=[*FORMAT_NAMES, *_PREFERRED, *_EXPORTS],
        help="the format, whatever the name",
    )
    choice.add_argument(
        "--json", dest="to", action="store_const", const="json", help="the same as --to json"
    )
    parser.add_argument(
        "--align",
        type=_alignment,
        metavar="N",
        help="start each big tensor at a multiple of N bytes, such as 64, for mapping",
    )
    add_force_option(parser)


def _format_in_name(name: str) -> str | None:
    if kind := weight_paths.export_kind(name):
        return kind.name.lower()
    if name.endswith(weight_paths.INDEX):
        return "checkpoint"
    if is_json_lines_name(name):
        return "jsonl"
    return "parquet" if is_parquet_name(name) else saving.format_in_name(name)


def _print(save: Callable[..., None], form: str, output: Output) -> None:
    if form == "binary" or not output.is_terminal:
        save(output.binary(), format=form)
        return
    save(text := io.StringIO(), format=form)
    print_escaped(text.getvalue().split("\n")[:-1], form)


def _file_to_write(message: Any, source: Input, output: Output, form: str | None) -> str:
    """Give the path of the message's file.

    A SavedModel's folder is copied to a new name that gives no format, as `cp -r` would do it.
    """
    path, model = output.path, source.found.model
    has_parts = model and any(os.path.exists(os.path.join(model, p)) for p in saved_models.PARTS)
    is_copy = has_parts and source.found.is_folder and not form and not os.path.lexists(path)
    place = Place(os.path.join(path, "") if is_copy and not path.lower().endswith(".gz") else path)
    return saving.file_for(message, place, form).path


def _write_model(message: Any, source: Input, output: Output, graph: str, save: Any) -> None:
    folder, model = os.path.dirname(graph) or os.curdir, source.found.model
    if model is None or (os.path.isdir(folder) and os.path.samefile(model, folder)):
        save(graph if os.path.isdir(folder) else os.path.join(folder, ""))
    else:
        if not saved_models.model_folder(folder):
            parts = (os.path.join(folder, part) for part in saved_models.PARTS)
            output.require_absent("a SavedModel", parts)
        output.refuse_sibling(model, folder)
        saving.require_graph_format(message, Place(graph), save.keywords["format"])
        if not saved_models.has_variables(model):
            saving.require_loadable(message, Place(graph), save.keywords["format"], model)
        else:
            source.weights().check_files()
            if not source.found.is_folder and saved_models.has_variables(folder):
                variables = os.path.join(folder, saved_models.VARIABLES)
                output.require_absent("the graph's file that was named", [variables])
        copy_model(model, graph, save)
    if not saved_models.has_variables(folder) and needs_of(message):
        complain(f"{source.name} has no variables beside it, so {folder} has only its graph")


def _from_message(source: Input, output: Output, form: Any, arguments: argparse.Namespace) -> None:
    if form in _OF_RECORDS:
        raise CommandError(f"{source.name}: {_OF_RECORDS[form]}")
    message, _ = source.load(arguments.type)
    if form == "checkpoint":
        _require_prefix(output)
        if not (constants := tfn.tensors(message)):
            raise CommandError(f"{source.name}: this {message._info.name} has no tensors to save")
        return tfn.checkpoints.save(output.path, constants)
    align = arguments.align
    save = partial(tfn.save, message, discard_unknown=arguments.discard_unknown, align=align)
    if output.path == STANDARD_STREAM or output.is_terminal:
        is_binary = align or output.path != STANDARD_STREAM
        return _print(save, form or ("binary" if is_binary else "text"), output)
    path = _file_to_write(message, source, output, form)
    try:
        form = form or ("binary" if align else saving.format_for(message, Place(path))[0])
    except ValueError:  # the file that is there is no message
        form = saving.default_format(message)
    what, cls = f"a {FORMAT_NAMES[form]} message", type(message)
    format_of = partial(format_of_message, cls=cls, reading=source.reading)
    output.require_replaceable(what, lambda old: format_of(old) == form, path)
    with progress(f"writing {output.path}"):
        is_model = os.path.basename(path) in saved_models.GRAPH_NAMES
        if is_model and isinstance(message, tfn.SavedModel):
            return _write_model(message, source, output, path, partial(save, format=form))
        output.refuse_sibling(source.found.path)
        return save(path, format=form)


def _require_prefix(output: Output) -> None:
    if output.is_stream:
        raise CommandError("a checkpoint is two files: name their prefix, or give --to safetensors")
    path, kind = weight_paths.file_to_write(output.path)
    output.require_kind(kind, path)
    if kind is Kind.CHECKPOINT and not saved_models.model_folder(output.path):
        output.require_replaceable("a checkpoint", lambda old: _is_of_checkpoint(old, path))


def _is_of_checkpoint(file: str, index: str) -> bool:
    return os.path.exists(index) or weight_paths.weights_kind(file) is Kind.CHECKPOINT


def _from_weights(source: Input, output: Output, form: Any, arguments: argparse.Namespace) -> None:
    if form not in (None, "checkpoint"):
        raise CommandError(
            f"{source.name}: weights become a checkpoint, a .safetensors file or an .npz file, "
            f"not {FORMAT_NAMES.get(form, form)}"
        )
    _require_prefix(output)
    output.refuse_sibling(source.found.path)
    with progress(f"writing {output.path}") as report:
        tfn.checkpoints.convert(
            source.found.weights_path(), output.path, replace=arguments.force, progress=report
        )


_CONVERSIONS = {
    Content.MESSAGE: _from_message,
    Content.WEIGHTS: _from_weights,
    Content.RECORDS: record_conversions.from_records,
    Content.TABLE: record_conversions.from_table,
}


def _require_options_apply(
    source: Input, content: Content, form: Any, arguments: argparse.Namespace
) -> None:
    reads_one = content is Content.MESSAGE
    writes_one = reads_one and form not in (*_EXPORTS, *_PREFERRED)
    prints_records = content is Content.RECORDS and "json" in (arguments.to, form)
    parses_records = prints_records or (content is Content.RECORDS and form in ("jsonl", "parquet"))
    if (
        (arguments.lenient and not reads_one)
        or (arguments.discard_unknown and not reads_one and not parses_records)
        or ((arguments.align or arguments.to == "text") and not writes_one)
        or (arguments.to == "json" and not writes_one and not prints_records)
    ):
        raise CommandError(f"{source.name}: these options are for one message")


def run(arguments: argparse.Namespace) -> int:
    output = Output(arguments.output, arguments.force)
    form = arguments.to or _format_in_name(output.path)
    with open_input(arguments.file, reading_of(arguments)) as source:
        content = source.found.first_of(*_PREFERRED.get(form or "", _ANYTHING))
        if content is Content.MESSAGE:
            if record_conversions.holds_json_lines(source, output, form):
                record_conversions.from_json_lines(source, output, form, arguments)
                return 0
            if (form in _OF_RECORDS or is_record_name(source.name)) and holds_no_records(source):
                content = Content.RECORDS
        _require_options_apply(source, content, form, arguments)
        if form in _EXPORTS:
            write_tensors(source, output, form, arguments.type)
        else:
            _CONVERSIONS[content](source, output, form, arguments)
    return 0
