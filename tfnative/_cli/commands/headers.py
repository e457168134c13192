"""Write typed C++ classes for your own schema, which load it themselves."""

from __future__ import annotations

import argparse
import contextlib
import os
from functools import partial
from typing import IO

from tfnative._cli import type_options
from tfnative._cli.outputs import Output, add_force_option
from tfnative._cli.terminal import CommandError
from tfnative._io.drafts import Draft, blaming
from tfnative._stubs.common import has_mark
from tfnative._stubs.headers import MARK, headers_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="+", metavar="SCHEMA", help=type_options.SCHEMA_HELP)
    parser.add_argument("folder", metavar="FOLDER", help="each .proto file gets a .hpp file here")
    type_options.add_include_option(parser)
    add_force_option(parser)


def _write(text: bytes, file: IO[bytes]) -> None:
    file.write(text)


def run(arguments: argparse.Namespace) -> int:
    output = Output(arguments.folder, arguments.force)
    is_file_name = output.path.endswith((".proto", ".hpp", ".h")) or os.path.lexists(output.path)
    if output.is_stream or (is_file_name and not os.path.isdir(output.path)):
        raise CommandError(f"{arguments.folder} is not a folder; name the one for the headers last")
    schema = type_options.load_schema(arguments.source, arguments.include)
    headers = {
        os.path.join(output.path, name): text for name, text in headers_of(schema._loaded).items()
    }
    if not headers:
        raise CommandError(
            f"{', '.join(arguments.source)}: all of it is built in; include <tfnative/messages.hpp>"
        )
    for path in headers:
        output.require_replaceable(
            "a file that `tfnative headers` wrote", partial(has_mark, MARK), path
        )
    # Every header is whole before any appears.
    with contextlib.ExitStack() as stack:
        drafts = []
        for path, text in headers.items():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with blaming(path):
                drafts.append(draft := Draft(os.path.realpath(path)))
                stack.callback(draft.discard)
                draft.fill(partial(_write, text))
        for path, draft in zip(headers, drafts, strict=True):
            with blaming(path):
                draft.publish()
    return 0
