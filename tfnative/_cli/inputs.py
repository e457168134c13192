"""The files named on the command line."""

from __future__ import annotations

import argparse
import io
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import tfnative as tfn
from tfnative._cli.json_lines import has_several_messages
from tfnative._cli.progress import progress
from tfnative._cli.terminal import CommandError
from tfnative._files.classify import Content, Found
from tfnative._files.loading import read_message
from tfnative._io import system
from tfnative._io.paths import descriptor_of, local_path
from tfnative._text.options import STRICT, Reading

STANDARD_STREAM = "-"
FILE_HELP = "a file, a folder, or - for standard input"
_JSON_LINES = "it is JSON Lines, not one message; `convert --to records` makes a record file of it"


def add_reading_options(parser: argparse.ArgumentParser, also_drops: str = "") -> None:
    parser.add_argument(
        "--lenient",
        action="store_true",
        help="let text set a field twice, and text or JSON lack a required field",
    )
    parser.add_argument(
        "--discard-unknown",
        action="store_true",
        help=f"drop the fields of text or JSON that the type lacks{also_drops}, instead of failing",
    )


def reading_of(arguments: argparse.Namespace) -> Reading:
    return Reading(arguments.lenient, arguments.discard_unknown)


class Input:
    """What a path holds, under the name that errors give it. It can be read many times."""

    def __init__(self, name: str, path: str, stack: ExitStack, reading: Reading) -> None:
        self.name, self.found, self.reading, self._stack = name, Found(path), reading, stack
        self._records: IO[bytes] | None = None

    def load(self, cls: type[tfn.MessageLite] | None) -> tuple[Any, str]:
        """The message and its format."""
        path = self.found.files(Content.MESSAGE)[0]
        with progress(f"reading {self.name}"), open(path, "rb") as file:
            try:
                return read_message(file, cls, arena=tfn.Arena(), reading=self.reading)
            except tfn.DecodeError as error:
                reason = (
                    _JSON_LINES if os.path.isfile(path) and has_several_messages(path) else error
                )
                raise CommandError(f"{path}: {reason}") from None

    def weights(self) -> tfn.checkpoints.Checkpoint:
        return tfn.checkpoints.load(self.found.weights_path())

    def record_files(self) -> list[Any]:
        """Give the record files. One alone comes open, so that `fraction_read` can follow it."""
        if not os.path.isfile(self.found.path):
            return self.found.files(Content.RECORDS)
        if self._records is None:
            opened = self._stack.enter_context(io.FileIO(self.found.path))
            opened.name, self._records = self.name, opened  # errors in records quote the name
        self._records.seek(0)
        return [self._records]

    def data_set(self) -> list[Any]:
        """Give `record_files`, but leave a folder to the reader, which takes one whole data set."""
        return [self.found.path] if self.found.is_folder else self.record_files()

    @property
    def fraction_read(self) -> Callable[[], float] | None:
        return self._fraction_read if os.path.isfile(self.found.path) else None

    def _fraction_read(self) -> float:
        if self._records is None:
            return 0.0
        return self._records.tell() / max(os.fstat(self._records.fileno()).st_size, 1)


def _stream_at(path: str, stack: ExitStack) -> IO[bytes] | None:
    """Open the file if it can be read only once, and must be copied. Otherwise give None."""
    if path == STANDARD_STREAM:
        if sys.stdin is None:
            raise CommandError("standard input is closed")
        return sys.stdin.buffer
    if not os.path.exists(path) or os.path.isdir(path):
        return None
    shares_position = system.descriptors_share_position() and descriptor_of(path) is not None
    if os.path.isfile(path) and not shares_position:
        return None
    system.go_to_start(file := stack.enter_context(open(path, "rb")))  # noqa: SIM115
    return None if file.seekable() and not shares_position else file


@contextmanager
def _calling(path: str, name: str) -> Iterator[None]:
    """Make errors about the copy at `path` use `name`, which is what it is a copy of."""
    try:
        yield
    except OSError as error:
        error.filename = name if error.filename == path else error.filename
        raise
    except Exception as error:
        copy = re.compile(re.escape(path) + r"\b")
        error.args = tuple(
            copy.sub(lambda _: name, a) if isinstance(a, str) else a for a in error.args
        )
        raise


@contextmanager
def open_input(given: str, reading: Reading = STRICT) -> Iterator[Input]:
    name = path = local_path(given, "the command line")
    with ExitStack() as stack:
        if (stream := _stream_at(path, stack)) is not None:
            name = "standard input" if given == STANDARD_STREAM else given
            copy, path = stack.enter_context(system.temporary_file())
            try:
                with progress(f"reading {name}", shown=not stream.isatty()):
                    shutil.copyfileobj(stream, copy)
                    copy.flush()
            except OSError as error:
                raise OSError(error.errno, error.strerror, name) from None
            stack.enter_context(_calling(path, name))
        yield Input(name, path, stack, reading)
