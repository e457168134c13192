"""The `tfnative` command."""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import tfnative as tfn
from tfnative._cli.commands import config, convert, diff, extract, headers, show, stubs
from tfnative._cli.terminal import CommandError, complain
from tfnative._cli.type_options import resolve_type
from tfnative._files.candidates import suggesting
from tfnative._text.options import spelled_as_flags

UNEXPECTED = "a fault in tfnative:"
_USAGE = 2
_SIGNALLED = 128


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help)")
        self.exit(_USAGE)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="tfnative", description="Look inside TensorFlow's protobuf files.")
    parser.add_argument("--version", action="version", version=f"tfnative {tfn.__version__}")
    parser.set_defaults(failure=1, own_types=tuple)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (show, convert, diff, extract, stubs, headers, config):
        name = module.__name__.rpartition(".")[2]
        purpose = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=purpose, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _drop_output() -> None:
    """Drop output that could not be written, which would fail again when Python exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _inputs(arguments: argparse.Namespace) -> str:
    given = (getattr(arguments, name, None) for name in ("file", "left", "right", "source"))
    return " and ".join(filter(None, given)) or "config"


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if hasattr(arguments, "schema"):
            resolve_type(arguments)
        with spelled_as_flags(), suggesting(arguments.own_types):
            status = int(arguments.run(arguments))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _SIGNALLED + signal.SIGINT
    except BrokenPipeError:
        _drop_output()
        return _SIGNALLED + signal.SIGPIPE
    except OSError as error:
        _drop_output()
        complain(f"{error.filename or 'standard output'}: {error.strerror or error}")
    except MemoryError:
        complain(f"{_inputs(arguments)}: there is not enough memory for this")
    except (CommandError, tfn.Error, ValueError, ImportError) as error:
        complain(str(error))
    except Exception as error:
        complain(f"{_inputs(arguments)}: {UNEXPECTED} {error!r:.500}")
    return int(arguments.failure)
