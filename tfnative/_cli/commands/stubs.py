"""Write a module of your own schema's classes, with a .pyi stub for editors and type checkers."""

from __future__ import annotations

import argparse
import os
from functools import partial
from typing import IO

from tfnative._cli import type_options
from tfnative._cli.outputs import Output, add_force_option
from tfnative._io.drafts import replace_file
from tfnative._io.places import Place
from tfnative._stubs.common import has_mark
from tfnative._stubs.loaded import MARK, module_and_stub


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="+", metavar="SCHEMA", help=type_options.SCHEMA_HELP)
    parser.add_argument("module", metavar="MODULE.py", type=_module, help="the .pyi goes beside it")
    type_options.add_include_option(parser)
    add_force_option(parser)


def _module(name: str) -> str:
    if not name.endswith((".py", ".pyi")):
        raise argparse.ArgumentTypeError(f"{name} does not end in .py")
    return name


def run(arguments: argparse.Namespace) -> int:
    output = Output(arguments.module, arguments.force)
    module, stub = (Place(os.path.splitext(output.path)[0] + end) for end in (".py", ".pyi"))
    for place in module, stub:
        output.require_replaceable(
            "a file that `tfnative stubs` wrote", partial(has_mark, MARK), place.path
        )
    schema = type_options.load_schema(arguments.source, arguments.include)
    code, types = module_and_stub(schema._loaded)

    def write_stub(file: IO[bytes]) -> None:
        file.write(types.encode())

    # Both files are whole before either appears.
    replace_file(
        module, lambda file: file.write(code.encode()), lambda: replace_file(stub, write_stub)
    )
    return 0
