"""Compare two messages, models, weights, record files, tables or runs, by field path.

The two may be in different formats. Exits with 0 if everything was compared and agrees, with 1 if
they differ or a part cannot be compared, and with 2 on an error.
"""

from __future__ import annotations

import argparse
import itertools
import sys
from contextlib import closing

from tfnative._cli.inputs import (
    FILE_HELP,
    STANDARD_STREAM,
    add_reading_options,
    open_input,
    reading_of,
)
from tfnative._cli.pairing import Comparison
from tfnative._cli.terminal import CommandError, add_json_option, print_json, print_lines
from tfnative._cli.type_options import add_type_options
from tfnative._text.sizes import counted

_LIMIT = 100


def _tolerance(text: str) -> float:
    try:
        if float(text) >= 0:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text} is not a number from zero up")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from zero up")
    return min(int(text), sys.maxsize)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("left", metavar="LEFT", help=FILE_HELP)
    parser.add_argument("right", metavar="RIGHT", help="the same")
    add_type_options(parser)
    add_reading_options(parser)
    add_json_option(parser)
    parser.add_argument("--rtol", type=_tolerance, default=0.0, help="relative float tolerance")
    parser.add_argument("--atol", type=_tolerance, default=0.0, help="absolute float tolerance")
    parser.add_argument(
        "--limit",
        type=_count,
        default=_LIMIT,
        help=f"the most differences to list, or 0 for all (default: {_LIMIT})",
    )
    parser.set_defaults(failure=2)


def run(arguments: argparse.Namespace) -> int:
    if arguments.left == arguments.right == STANDARD_STREAM:
        raise CommandError("only one of the two files can be standard input")
    comparison = Comparison(arguments.type, rtol=arguments.rtol, atol=arguments.atol)
    with (
        open_input(arguments.left, reading_of(arguments)) as left,
        open_input(arguments.right, reading_of(arguments)) as right,
        closing(comparison.everything(left, right)) as found,
    ):
        listed = list(itertools.islice(found, arguments.limit or None))
        more = sum(1 for _ in found)
    if arguments.json:
        print_json({"count": len(listed) + more, "differences": [d._asdict() for d in listed]})
    else:
        print_lines(map(str, listed))
        if more:
            print(f"... and {counted(more, 'more difference')}; --limit 0 lists them all")
    return 1 if listed else 0
