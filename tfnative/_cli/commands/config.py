"""Print the paths and flags for building C or C++ against tfnative."""

from __future__ import annotations

import argparse

from tfnative._core.install_dirs import build_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name in build_settings():
        parser.add_argument(
            f"--{name}", dest="wanted", action="append_const", const=name, help="print this value"
        )


def run(arguments: argparse.Namespace) -> int:
    settings = build_settings()
    if arguments.wanted:
        print(*(settings[name] for name in arguments.wanted))
    else:
        for name, value in settings.items():
            print(f"{name}: {value}")
    return 0
