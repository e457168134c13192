"""The `tfnative` command."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import tfnative as tfn
from tfnative._cli.response import describe_response
from tfnative._cli.terminal import printable


def _show(arguments: argparse.Namespace) -> int:
    response = tfn.parse(Path(arguments.file).read_bytes(), tfn.RunCallableResponse)
    print("\n".join(describe_response(response)))
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="tfnative", description=tfn.__doc__)
    parser.add_argument("--version", action="version", version=f"tfnative {tfn.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    show = commands.add_parser("show", help="describe a RunCallableResponse")
    show.add_argument("file")
    show.set_defaults(run=_show)
    arguments = parser.parse_args(argv)
    try:
        return int(arguments.run(arguments))
    except (OSError, tfn.Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        print(printable(f"tfnative: {arguments.file}: {reason}"), file=sys.stderr)
        return 1
