"""Rewrite a message, a model, weights, records or a Parquet table in another format.

The output's name decides: .json, .pbtxt and .pb for a message, .safetensors and .npz for tensors,
and .parquet for records. A further .gz compresses a message or records. Under any other name, a
SavedModel is copied, weights become a checkpoint or go into a SavedModel, and rows become a record
file. Standard output gets a message as text, or as binary with --align.
"""

from __future__ import annotations

import argparse
import io
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import tfnative as tfn
from tfnative._cli.commands.extract import write_tensors
from tfnative._cli.inputs import (
    FILE_HELP,
    STANDARD_STREAM,
    Input,
    add_reading_options,
    open_input,
    reading_of,
)
from tfnative._cli.outputs import Output, add_force_option
from tfnative._cli.progress import progress
from tfnative._cli.terminal import CommandError, complain
from tfnative._cli.type_options import add_type_options
from tfnative._files import saving, weight_paths
from tfnative._files.classify import Content
from tfnative._files.loading import format_of_message
from tfnative._files.model_copies import copy_model
from tfnative._files.model_needs import needs_of
from tfnative._io import saved_models
from tfnative._io.drafts import replace_file
from tfnative._io.inflate import compression_for
from tfnative._io.parquet_folders import is_parquet_name
from tfnative._io.places import Place
from tfnative._io.sniff import Kind
from tfnative._text.printing import escaped
from tfnative._text.reading import FORMAT_NAMES
from tfnative._wire.codec import alignment

_EXPORTS = ("safetensors", "npz")
# Of a folder that holds several things, each format takes the first that it can.
_ANYTHING = Content.MESSAGE, Content.TABLE, Content.RECORDS, Content.WEIGHTS
_PREFERRED = {
    "parquet": (Content.RECORDS, *_ANYTHING),
    "records": (Content.TABLE, Content.RECORDS, *_ANYTHING),
    "checkpoint": (Content.WEIGHTS, *_ANYTHING),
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
    return "parquet" if is_parquet_name(name) else saving.format_in_name(name)


def _print(save: Callable[..., None], form: str, output: Output) -> None:
    if form == "binary" or not output.is_terminal:
        save(output.binary(), format=form)
        return
    save(text := io.StringIO(), format=form)
    # Both formats leave the control characters above ASCII as they are.
    for line in text.getvalue().split("\n")[:-1]:
        safe = line.isprintable()
        print(line if safe else "".join(c if c.isprintable() else escaped(c, form) for c in line))


def _file_to_write(message: Any, source: Input, output: Output, form: str | None) -> str:
    """A SavedModel's folder is copied to a new name that says nothing, as `cp -r` would do it."""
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
    if form in ("parquet", "records"):
        raise CommandError(f"{source.name}: only record files and Parquet become {form}")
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


def _copy_records(source: Input, name: str, file: Any) -> None:
    with tfn.records.Writer(file, compression=compression_for(name)) as writer:
        for record in tfn.records.read(source.data_set()):
            writer.write(record)


def _from_records(source: Input, output: Output, form: Any, arguments: argparse.Namespace) -> None:
    is_copy = form == "records" or (form in (None, "binary") and not output.is_stream)
    if form != "parquet" and not is_copy:
        raise CommandError(
            f"{source.name}: a record file becomes Parquet, another record file, a .safetensors "
            "file or an .npz file; name one, or give --to"
        )
    if not os.path.isfile(source.found.path) or not is_copy:
        output.refuse_inputs(source.found.files(Content.RECORDS))
    output.require_kind(Kind.RECORDS if is_copy else Kind.PARQUET)
    output.refuse_sibling(source.found.path)
    with progress(f"writing {output.path}", source.fraction_read):
        if not is_copy:
            return tfn.records.to_parquet(source.data_set(), output.binary())
        if isinstance(target := output.binary(), str):
            return replace_file(Place(target), partial(_copy_records, source, target))
        return _copy_records(source, "", target)


def _from_table(source: Input, output: Output, form: Any, arguments: argparse.Namespace) -> None:
    if form not in (None, "records", "binary"):
        raise CommandError(
            f"{source.name}: Parquet becomes a record file, a .safetensors file or an .npz file; "
            "name one, such as a.tfrecord"
        )
    try:
        output.require_kind(Kind.RECORDS)
    except CommandError as error:
        raise CommandError(f"Parquet becomes a record file, but {error}") from None
    try:
        with progress(f"writing {output.path}") as report:
            tfn.records.from_parquet(source.found.path, output.binary(), progress=report)
    except (TypeError, OverflowError) as error:  # a column that no Example holds
        raise CommandError(str(error)) from None


_CONVERSIONS = {
    Content.MESSAGE: _from_message,
    Content.WEIGHTS: _from_weights,
    Content.RECORDS: _from_records,
    Content.TABLE: _from_table,
}


def run(arguments: argparse.Namespace) -> int:
    output = Output(arguments.output, arguments.force)
    form = arguments.to or _format_in_name(output.path)
    with open_input(arguments.file, reading_of(arguments)) as source:
        content = source.found.first_of(*_PREFERRED.get(form or "", _ANYTHING))
        reads_one = content is Content.MESSAGE
        writes_one = reads_one and form not in (*_EXPORTS, *_PREFERRED)
        if (source.reading.flags and not reads_one) or (
            (arguments.align or arguments.to in ("text", "json")) and not writes_one
        ):
            raise CommandError(f"{source.name}: these options are for one message")
        if form in _EXPORTS:
            write_tensors(source, output, form, arguments.type)
        else:
            _CONVERSIONS[content](source, output, form, arguments)
    return 0
