"""Write the tensors of a message, a model, weights or a table to an .npz or a .safetensors file.

A constant is named after its node, and any other tensor after its field path. In an .npz file, each
character that could make a name a path becomes an underscore.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Mapping
from typing import Any

import tfnative as tfn
from tfnative._cli.inputs import FILE_HELP, Input, add_reading_options, open_input, reading_of
from tfnative._cli.outputs import Output, add_force_option
from tfnative._cli.progress import progress
from tfnative._cli.record_types import required_type
from tfnative._cli.terminal import (
    CommandError,
    add_json_option,
    complain,
    print_json,
    print_lines,
    table,
)
from tfnative._cli.type_options import add_type_options
from tfnative._files.classify import Content
from tfnative._files.weight_paths import export_kind, weights_kind
from tfnative._inspect.table_arrays import TableArrays, batch_arrays
from tfnative._io.parquet import ParquetTable
from tfnative._io.places import Place
from tfnative._io.sniff import Kind
from tfnative._tensors.shapes import sizes_text
from tfnative._text.sizes import counted

_Tensors = Mapping[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "output",
        metavar="OUTPUT",
        help="an .npz or .safetensors file, or - for .npz on standard output",
    )
    parser.add_argument(
        "--name",
        action="append",
        default=[],
        metavar="PATTERN",
        help="only the tensors with this name, which may have * and ?; can be repeated",
    )
    add_type_options(parser)
    add_reading_options(parser)
    add_json_option(parser)
    add_force_option(parser)


def _of_records(source: Input, cls: Any) -> _Tensors:
    """The columns of Examples, or else each record's tensors."""
    cls = required_type(source, cls)
    if cls in (tfn.Example, tfn.SequenceExample):
        features = tfn.records.infer_features(source.data_set(), limit=None)
        (*whole,) = tfn.records.batches(source.data_set(), features, batch_size=sys.maxsize)
        return batch_arrays(whole[0] if whole else {})
    records = enumerate(tfn.records.read(source.data_set(), cls))
    return {
        f"record[{number}].{name}": tensor
        for number, record in records
        for name, tensor in tfn.tensors(record).items()
    }


def _tensors(source: Input, output: Output, cls: Any) -> tuple[_Tensors, _Tensors]:
    """The variables or columns, and the constants."""
    found, what = source.found, "it"
    content = found.first_of(Content.MESSAGE, Content.WEIGHTS, Content.RECORDS, Content.TABLE)
    arrays: _Tensors = {}
    constants: _Tensors = {}
    output.refuse_inputs(found.files(content))
    if content is Content.MESSAGE:
        message, _ = source.load(cls)
        what = f"this {message._info.name}"
        try:
            constants = tfn.tensors(message)
        except tfn.TensorError as error:
            raise CommandError(f"{source.name}: {error}") from None
    if content is Content.RECORDS:
        with progress(f"reading {source.name}", source.fraction_read):
            arrays = _of_records(source, cls)
    elif content is Content.TABLE:
        arrays = TableArrays(ParquetTable([found.path], one_set=True))
    elif found.files(Content.WEIGHTS):
        output.refuse_inputs((arrays := source.weights()).files)
    if not arrays and not constants:
        is_own = (
            content is Content.MESSAGE
            and cls is not None
            and not cls._info.key.startswith("tensorflow.")
        )
        lack = (
            "has no tensorflow.TensorProto, and only those are extracted"
            if is_own
            else "holds no tensors"
        )
        raise CommandError(f"{source.name}: {what} {lack}")
    return arrays, constants


def write_tensors(
    source: Input, output: Output, form: Any, cls: Any, **options: Any
) -> tfn.checkpoints.Exported:
    Place(output.path).refuse_folder()
    target = output.binary()
    arrays, constants = _tensors(source, output, cls)
    output.require_kind(Kind[form.upper()])
    output.refuse_sibling(source.found.path)
    with progress(f"writing {output.path}") as report:
        return tfn.checkpoints.export(
            target, arrays, format=form, constants=constants, progress=report, **options
        )


def _describe(written: tfn.checkpoints.Exported, output: str) -> list[str]:
    rows = [(t.key, t.dtype, sizes_text(list(t.shape)), t.name) for t in written.tensors]
    title = f"Wrote {counted(len(rows), 'tensor')} to {output}"
    return [title, *table([("key", "dtype", "shape", "name"), *rows])]


def run(arguments: argparse.Namespace) -> int:
    output = Output(arguments.output, arguments.force)
    if output.is_standard and (output.is_terminal or arguments.json):
        raise CommandError("an .npz file cannot go to a terminal, or along with --json")
    is_there = not output.is_stream and os.path.isfile(output.path)
    kind = export_kind(output.path) or (is_there and weights_kind(output.path))
    form = "safetensors" if kind is Kind.SAFETENSORS else "npz"
    with open_input(arguments.file, reading_of(arguments)) as source:
        written = write_tensors(
            source, output, form, arguments.type, names=arguments.name, on_error="skip"
        )
    if arguments.json:
        skipped = [{"name": name, "reason": reason} for name, reason in written.skipped.items()]
        print_json({"tensors": [one._asdict() for one in written.tensors], "skipped": skipped})
    elif not output.is_standard:
        print_lines(_describe(written, output.path))
    for name, reason in written.skipped.items():
        complain(f"skipped {name}: {reason}")
    return 1 if written.skipped else 0
