"""Write a module of your own schema's classes, with a .pyi stub for editors and type checkers."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path
from typing import IO

from tfnative import schemas
from tfnative._cli import type_options
from tfnative._io.atomic import replace_file
from tfnative._stubs.loaded import module_and_stub


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SCHEMA", help=type_options.SCHEMA_HELP)
    parser.add_argument("module", metavar="MODULE.py", type=_module, help="the .pyi goes beside it")
    type_options.add_include_option(parser)


def _module(name: str) -> Path:
    if not name.endswith((".py", ".pyi")):
        raise argparse.ArgumentTypeError(f"{name} does not end in .py")
    return Path(name)


def _write(text: str, file: IO[bytes]) -> None:
    file.write(text.encode())


def run(arguments: argparse.Namespace) -> int:
    texts = module_and_stub(schemas.load(arguments.source, include=arguments.include)._id)
    for suffix, text in zip((".py", ".pyi"), texts, strict=True):
        replace_file(arguments.module.with_suffix(suffix), partial(_write, text))
    return 0
