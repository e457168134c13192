"""What `convert` makes of record files, Parquet and JSON Lines."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import IO, Any

import tfnative as tfn
from tfnative._cli import json_lines
from tfnative._cli.inputs import Input
from tfnative._cli.outputs import Output
from tfnative._cli.progress import progress
from tfnative._cli.record_types import printed_records, required_type
from tfnative._cli.terminal import CommandError, print_escaped
from tfnative._files.classify import Content
from tfnative._io.drafts import replace_file
from tfnative._io.inflate import compression_for
from tfnative._io.places import Place
from tfnative._io.record_folders import is_record_name
from tfnative._io.sniff import Kind
from tfnative._wire.codec import serialize


def _write(output: Output, write: Callable[[IO[bytes]], None]) -> None:
    if isinstance(target := output.binary(), str):
        replace_file(Place(target), write)
    else:
        write(target)


def _write_records(records: Iterable[bytes], output: Output) -> None:
    def write(file: IO[bytes]) -> None:
        with tfn.records.Writer(file, compression=compression_for(output.path)) as writer:
            for record in records:
                writer.write(record)

    _write(output, write)


def _to_records(source: Input, output: Output) -> None:
    if not os.path.isfile(source.found.path):
        output.refuse_inputs(source.found.files(Content.RECORDS))
    output.require_kind(Kind.RECORDS)
    output.refuse_sibling(source.found.path)
    with progress(f"writing {output.path}", source.fraction_read):
        _write_records(tfn.records.read(source.data_set()), output)


def _to_parquet(source: Input, output: Output, arguments: argparse.Namespace) -> None:
    output.refuse_inputs(source.found.files(Content.RECORDS))
    output.require_kind(Kind.PARQUET)
    output.refuse_sibling(source.found.path)
    cls, options = required_type(source, arguments.type), {}
    if cls not in (tfn.Example, tfn.SequenceExample):
        options = {"cls": cls, "discard_unknown": arguments.discard_unknown}
    elif arguments.discard_unknown:
        raise CommandError(f"{source.name}: --discard-unknown is not for Examples to Parquet")
    with progress(f"writing {output.path}", source.fraction_read):
        tfn.records.to_parquet(source.data_set(), output.binary(), **options)


def _to_json_lines(source: Input, output: Output, arguments: argparse.Namespace) -> None:
    output.refuse_inputs(source.found.files(Content.RECORDS))
    output.require_replaceable("JSON Lines", json_lines.is_json_lines)
    output.refuse_sibling(source.found.path)
    line_of = partial(json_lines.line_of, discard_unknown=arguments.discard_unknown)
    lines = printed_records(source, required_type(source, arguments.type), line_of)
    if output.is_terminal:
        return print_escaped(lines, "json")
    compressed = output.path.lower().endswith(".gz")
    with progress(f"writing {output.path}", source.fraction_read, shown=not output.is_standard):
        return _write(output, partial(json_lines.write_lines, lines, compressed))


def from_records(source: Input, output: Output, form: Any, arguments: argparse.Namespace) -> None:
    if form == "jsonl" or arguments.to == "json":
        _to_json_lines(source, output, arguments)
    elif form == "parquet":
        _to_parquet(source, output, arguments)
    elif form == "records" or (form in (None, "binary") and not output.is_stream):
        _to_records(source, output)
    else:
        raise CommandError(
            f"{source.name}: a record file becomes Parquet, JSON Lines (.jsonl, or --json), "
            "another record file, a .safetensors file or an .npz file; name one, or give --to"
        )


def from_table(source: Input, output: Output, form: Any, arguments: argparse.Namespace) -> None:
    if form not in (None, "records", "binary"):
        raise CommandError(
            f"{source.name}: Parquet becomes a record file, a .safetensors file or an .npz file; "
            "name one, such as a.tfrecord"
        )
    if arguments.type not in (None, tfn.Example, tfn.SequenceExample):
        raise CommandError(f"{source.name}: Parquet becomes Examples, and no other type")
    try:
        output.require_kind(Kind.RECORDS)
    except CommandError as error:
        raise CommandError(f"Parquet becomes a record file, but {error}") from None
    try:
        with progress(f"writing {output.path}") as report:
            tfn.records.from_parquet(source.found.path, output.binary(), progress=report)
    except (TypeError, OverflowError) as error:  # a column that no Example holds
        raise CommandError(str(error)) from None


def from_json_lines(
    source: Input, output: Output, form: Any, arguments: argparse.Namespace
) -> None:
    if form not in (None, "records") or arguments.align:
        raise CommandError(
            f"{source.name}: JSON Lines become a record file; name one, such as a.tfrecord"
        )
    output.refuse_inputs([source.found.path])
    output.require_kind(Kind.RECORDS)
    output.refuse_sibling(source.found.path)
    messages = json_lines.read_lines(source.found.path, arguments.type, source.reading)
    with progress(f"writing {output.path}"):
        _write_records(map(partial(serialize, deterministic=True), messages), output)


def holds_json_lines(source: Input, output: Output, form: Any) -> bool:
    """Whether a file with no mark is JSON Lines. One line is also one message, so names decide."""
    if not os.path.isfile(source.found.path):
        return False
    wants_records = form == "records" or (form is None and is_record_name(output.path))
    is_named = json_lines.is_json_lines_name(source.name)
    return is_named or (wants_records and json_lines.starts_as_json(source.found.path))
