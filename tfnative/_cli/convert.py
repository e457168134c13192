"""Rewrite a message as binary, text or JSON.

The output's name decides: .json is JSON, .pbtxt is text, any other is binary, and a further .gz
compresses it. Standard output gets text, or binary with --align.
"""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Callable
from functools import partial

import tfnative as tfn
from tfnative._cli import inputs
from tfnative._cli.inputs import STANDARD_STREAM, CommandError
from tfnative._cli.progress import progress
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
    inputs.add_type_option(parser)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--to", choices=list(FORMAT_NAMES), help="the format, whatever the name")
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
        raise CommandError("binary output is not for a terminal; name a file or use a pipe")
    save(text := io.StringIO(), format=form)
    # The text format is ASCII. JSON leaves the control characters above ASCII as they are.
    for line in text.getvalue().split("\n")[:-1]:
        safe = line.isprintable()
        print(line if safe else "".join(c if c.isprintable() else _escaped(c) for c in line))


def run(arguments: argparse.Namespace) -> int:
    with inputs.open_input(arguments.file) as source:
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
