"""The file that a command writes, and whether what is there may be replaced."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import IO

from tfnative._cli.inputs import STANDARD_STREAM
from tfnative._cli.terminal import CommandError
from tfnative._files.naming import true_nature
from tfnative._files.weight_paths import weights_kind
from tfnative._io.paths import descriptor_of, local_path
from tfnative._io.sniff import Kind, identify_file

_KIND_NAMES = {
    Kind.RECORDS: "a record file",
    Kind.PARQUET: "a Parquet file",
    Kind.CHECKPOINT: "a checkpoint",
    Kind.SAFETENSORS: "a .safetensors file",
    Kind.NPZ: "an .npz file",
}
_ADVICE = "name another, or replace it with --force"


def add_force_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace a file that is not of the format being written",
    )


def _without_numbers(path: str) -> tuple[str, str]:
    folder, name = os.path.split(os.path.abspath(path))
    return folder, re.sub(r"\d+", "0", name)


class Output:
    def __init__(self, given: str, force: bool) -> None:
        self.path, self._force = local_path(given, "the command line"), force
        descriptor = 1 if given == STANDARD_STREAM else descriptor_of(given)
        self.is_stream, self.is_standard = descriptor is not None, descriptor == 1

    @property
    def is_terminal(self) -> bool:
        return self.is_standard and sys.stdout.isatty()

    def binary(self) -> str | IO[bytes]:
        """What to give a function that writes binary to a path or a file."""
        if self.is_terminal:
            raise CommandError("binary output is not for a terminal; name a file or use a pipe")
        return sys.stdout.buffer if self.path == STANDARD_STREAM else self.path

    def refuse_inputs(self, inputs: Iterable[str]) -> None:
        if not self.is_stream and os.path.isfile(self.path):
            for path in inputs:
                if os.path.exists(path) and os.path.samefile(path, self.path):
                    raise CommandError(f"{self.path} is the input; name another file to write")

    def refuse_sibling(self, source: str, path: str = "") -> None:
        """Raise if the output looks like another shard or version of the input.

        A shell pattern that fits two of them puts one where the output goes.
        """
        if self._force or self.is_stream or not os.path.exists(path := path or self.path):
            return
        is_another = os.path.exists(source) and not os.path.samefile(source, path)
        if is_another and _without_numbers(source) == _without_numbers(path):
            raise CommandError(
                f"{path} exists, and is named like {source}, so it may be a second input; {_ADVICE}"
            )

    def require_replaceable(
        self, what: str, is_one: Callable[[str], object], path: str = ""
    ) -> None:
        """Raise if a file of another kind would be replaced, unless --force is given.

        `what` names the kind that is being written, and `is_one` says whether a file is of it.
        """
        path = path or self.path
        is_at_stake = not self.is_stream and os.path.isfile(path) and os.path.getsize(path) > 0
        if is_at_stake and not self._force and not is_one(path):
            nature = true_nature(path, Kind.UNMARKED, advice=False)
            fault = f"is {nature}, not {what}" if nature else f"is not {what}"
            raise CommandError(f"{path} exists and {fault}; {_ADVICE}")

    def require_kind(self, kind: Kind, path: str = "") -> None:
        def is_one(file: str) -> bool:
            return (weights_kind(file) or identify_file(file).kind) is kind

        self.require_replaceable(_KIND_NAMES[kind], is_one, path)

    def require_absent(self, what: str, paths: Iterable[str]) -> None:
        for path in paths:
            if not self._force and os.path.lexists(path):
                raise CommandError(f"{path} exists and is no part of {what}; {_ADVICE}")
