"""Rewrite a message as binary, text or JSON, records as Parquet or back, or make a checkpoint.

The output's name decides: .json is JSON, .pbtxt is text, any other is binary, and a further .gz
compresses it. Standard output gets text, or binary with --align. Examples become Parquet if the
output is .parquet, and Parquet becomes a record file. From .safetensors or .npz, the output is a
checkpoint's prefix or a SavedModel's folder.
"""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

import tfnative as tfn
from tfnative._cli import inputs, npz, parquet, safetensors, weights
from tfnative._cli.inputs import STANDARD_STREAM, CommandError
from tfnative._cli.progress import progress
from tfnative._cli.type_options import add_type_options
from tfnative._files.saving import Format, format_of
from tfnative._io.paths import descriptor_of
from tfnative._text import FORMAT_NAMES
from tfnative._wire.codec import alignment


def _alignment(text: str) -> int:
    try:
        return alignment(int(text))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not a power of two up to 4096") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=inputs.FILE_HELP)
    parser.add_argument(
        "output", metavar="OUTPUT", nargs="?", default="-", help="standard output if left out"
    )
    add_type_options(parser)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--to", choices=[*FORMAT_NAMES, "parquet"], help="the format, whatever the name"
    )
    choice.add_argument(
        "--json", dest="to", action="store_const", const="json", help="the same as --to json"
    )
    parser.add_argument(
        "--discard-unknown",
        action="store_true",
        help="drop the unknown fields that text and JSON cannot hold, instead of failing",
    )
    parser.add_argument(
        "--align",
        type=_alignment,
        metavar="N",
        help="start each big tensor at a multiple of N bytes, such as 64, for mapping",
    )


def _escaped(character: str) -> str:
    units = character.encode("utf-16-be").hex()
    return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))


def _print(save: Callable[..., None], form: Format) -> None:
    if not sys.stdout.isatty():
        save(sys.stdout.buffer, format=form)
        return
    if form == "binary":
        raise CommandError(inputs.NOT_FOR_A_TERMINAL)
    save(text := io.StringIO(), format=form)
    # The text format is ASCII. JSON leaves the control characters above ASCII as they are.
    for line in text.getvalue().split("\n")[:-1]:
        safe = line.isprintable()
        print(line if safe else "".join(c if c.isprintable() else _escaped(c) for c in line))


class _Counting(Mapping[str, Any]):
    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._arrays, self._count, self._taken = arrays, len(arrays), 0

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __getitem__(self, key: str) -> Any:
        self._taken += 1
        return self._arrays[key]

    def fraction(self) -> float:
        return max(self._taken - 1, 0) / self._count


def _arrays_in(source: inputs.Input) -> Mapping[str, Any] | None:
    head = source.rewound().read(16)
    if safetensors.is_safetensors(head):
        return safetensors.Archive(source.rewound(), source.name)
    # Any other zip archive gets the error that says what it is.
    return (
        npz.Archive(source.rewound(), source.name) or None if head.startswith(b"PK\3\4") else None
    )


def _make_checkpoint(arrays: Mapping[str, Any], arguments: argparse.Namespace) -> int:
    output = arguments.output
    if output == STANDARD_STREAM or descriptor_of(output) is not None or arguments.to:
        raise CommandError(
            "a checkpoint is two files in one format: name their prefix, with no --to"
        )
    counting = _Counting(arrays)
    try:
        with progress(f"writing {output}", counting.fraction if arrays else None):
            tfn.checkpoints.save(output, counting)
    except ValueError as error:
        raise CommandError(f"{arguments.file}: {error}") from None
    return 0


def _refuse_message_options(arguments: argparse.Namespace, *formats: str) -> None:
    if arguments.to not in (None, *formats) or arguments.align or arguments.discard_unknown:
        raise CommandError(f"{arguments.file}: these options are for one message, not for rows")


def _convert_rows(source: inputs.Source, arguments: argparse.Namespace) -> bool:
    """Returns whether it was a job for Parquet."""
    if _asks_for_parquet(arguments) and source.holds_records():
        _refuse_message_options(arguments, "parquet")
        parquet.from_records(source, arguments.output)
    elif arguments.to == "parquet":
        raise CommandError(f"{source.name}: only record files become Parquet")
    elif isinstance(source, inputs.Input) and parquet.is_parquet(source):
        _refuse_message_options(arguments, "binary")
        parquet.to_records([nullcontext(source)], arguments.output)
    else:
        return False
    return True


def _asks_for_parquet(arguments: argparse.Namespace) -> bool:
    if arguments.to:
        return bool(arguments.to == "parquet")
    return parquet.is_parquet_name(arguments.output)


def run(arguments: argparse.Namespace) -> int:
    if weights.is_checkpoint(arguments.file) or arguments.output.lower().endswith(
        (".safetensors", ".npz")
    ):
        raise CommandError(
            "to write tensors or a checkpoint as .safetensors or .npz, use `extract`"
        )
    to_parquet = _asks_for_parquet(arguments)
    if not to_parquet and (parts := parquet.parts_in(arguments.file)):
        _refuse_message_options(arguments, "binary")
        parquet.to_records(map(inputs.open_input, parts), arguments.output)
        return 0
    open_source = inputs.open_input_or_folder if to_parquet else inputs.open_input
    with open_source(arguments.file) as source:
        if _convert_rows(source, arguments):
            return 0
        if isinstance(source, inputs.Input) and (arrays := _arrays_in(source)) is not None:
            return _make_checkpoint(arrays, arguments)
        message, _ = source.load(arguments.type)
    output, align = arguments.output, arguments.align
    save = partial(tfn.save, message, discard_unknown=arguments.discard_unknown, align=align)
    try:
        if output == STANDARD_STREAM:
            _print(save, arguments.to or ("binary" if align else "text"))
        elif descriptor_of(output) == 1 and sys.stdout.isatty():
            _print(save, arguments.to or format_of(output))
        else:
            with progress(f"writing {output}"):
                save(output, format=arguments.to)
    except ValueError as error:
        raise CommandError(f"{source.name}: {error}") from None
    return 0
