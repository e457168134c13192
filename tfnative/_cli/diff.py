"""Compare two messages, models, checkpoints or record files, by field path.

The two may be in different formats. Exits with 0 if they agree, 1 if they differ and 2 on an error.
"""

from __future__ import annotations

import argparse
import itertools
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

import tfnative as tfn
from tfnative._cli import inputs, weights
from tfnative._cli.inputs import STANDARD_STREAM, CommandError, Source
from tfnative._cli.progress import progress
from tfnative._cli.record_files import TYPE_SAMPLE
from tfnative._cli.terminal import byte_size, complain, counted, print_json, print_lines
from tfnative._cli.type_options import add_type_options
from tfnative._inspect.diff import ABSENT, Difference, differences, join_path, value_texts
from tfnative.checkpoints import Checkpoint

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
    parser.add_argument("left", metavar="LEFT", help=inputs.FILE_HELP)
    parser.add_argument("right", metavar="RIGHT", help="the same")
    add_type_options(parser)
    inputs.add_json_option(parser)
    parser.add_argument("--rtol", type=_tolerance, default=0.0, help="relative float tolerance")
    parser.add_argument("--atol", type=_tolerance, default=0.0, help="absolute float tolerance")
    parser.add_argument(
        "--limit",
        type=_count,
        default=_LIMIT,
        help=f"the most differences to list, or 0 for all (default: {_LIMIT})",
    )
    parser.set_defaults(failure=2)


def _messages(left: Source, right: Source, cls: Any, **tolerance: float) -> Iterator[Difference]:
    first, second = left.load(cls)[0], right.load(cls)[0]
    if type(first) is not type(second):
        raise CommandError(
            f"{left.name} is a {first._info.name}, but {right.name} is a {second._info.name}"
        )
    return differences(first, second, **tolerance)


def _record_pair(left: bytes, right: bytes, cls: Any, **tolerance: float) -> Iterator[Difference]:
    try:
        messages = cls and (tfn.parse(left, cls), tfn.parse(right, cls))
    except tfn.DecodeError:
        messages = None
    if messages:
        return differences(messages[0], messages[1], **tolerance)
    return iter([Difference("", *value_texts(left, right))])


def _records(left: Source, right: Source, cls: Any, **tolerance: float) -> Iterator[Difference]:
    def read(source: Source) -> Iterator[bytes]:
        return tfn.records.read(source.record_files())

    cls = cls or inputs.record_type(list(itertools.islice(read(left), TYPE_SAMPLE)))
    for index, (a, b) in enumerate(itertools.zip_longest(read(left), read(right))):
        path = f"record[{index}]"
        if a is None or b is None:
            yield Difference(path, *(ABSENT if r is None else byte_size(len(r)) for r in (a, b)))
        elif a != b:
            for found in _record_pair(a, b, cls, **tolerance):
                yield found._replace(path=join_path(path, found.path) if found.path else path)


def _files(arguments: argparse.Namespace, **tolerance: float) -> Iterator[Difference]:
    with (
        inputs.open_input_or_folder(arguments.left) as left,
        inputs.open_input_or_folder(arguments.right) as right,
    ):
        records = left.holds_records() and right.holds_records()
        found = (_records if records else _messages)(left, right, arguments.type, **tolerance)
        with progress("comparing", left.fraction_read if records else None):
            yield from found


def _everything(arguments: argparse.Namespace) -> Generator[Difference, None, None]:
    tolerance = {"rtol": arguments.rtol, "atol": arguments.atol}
    paths = arguments.left, arguments.right
    alone = [weights.is_checkpoint(path) for path in paths]
    left, right = (
        Checkpoint(path)
        if weights.is_checkpoint(path, beside_records=any(alone))
        else weights.of_saved_model(path)
        for path in paths
    )
    if not any(alone):
        yield from _files(arguments, **tolerance)
    if left is not None and right is not None:
        yield from weights.differences(left, right, **tolerance)
    elif any(alone):
        raise CommandError(
            f"{paths[right is None]} has no variables to compare with the checkpoint's"
        )
    elif (held := left or right) and all(map(os.path.isdir, paths)):
        texts = [counted(len(held), "variable"), ABSENT]
        yield Difference("variables", *(texts if left else texts[::-1]))
    elif held:
        complain(f"only the graphs are compared: {paths[right is None]} has no variables beside it")


def run(arguments: argparse.Namespace) -> int:
    if arguments.left == arguments.right == STANDARD_STREAM:
        raise CommandError("only one of the two files can be standard input")
    with closing(_everything(arguments)) as found:
        listed = list(itertools.islice(found, arguments.limit or None))
        more = sum(1 for _ in found)
    if arguments.json:
        print_json({"count": len(listed) + more, "differences": [d._asdict() for d in listed]})
    else:
        print_lines(map(str, listed))
        if more:
            print(f"... and {counted(more, 'more difference')}; --limit 0 lists them all")
    return 1 if listed else 0
