"""The files named on the command line."""

from __future__ import annotations

import argparse
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NoReturn

import tfnative as tfn
from tfnative._cli.progress import progress
from tfnative._files import binary_type
from tfnative._files.candidates import type_ids
from tfnative._files.contents import HEAD_SIZE, SAVED_MODEL_NAMES, saved_model_in
from tfnative._files.loading import read_message
from tfnative._io.sniff import looks_like_records
from tfnative._schema.registry import message_classes
from tfnative.records._source import File, list_files

STANDARD_STREAM = "-"
NOT_FOR_A_TERMINAL = "binary output is not for a terminal; name a file or use a pipe"
FILE_HELP = "a file, a folder, or - for standard input"
_RECORD_TYPES = type_ids(
    "Example", "Event", "SequenceExample", "serving.PredictionLog", "serving.ExampleListWithContext"
)


class CommandError(Exception):
    """The one line to print."""


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for a program")


def record_type(records: list[bytes]) -> type[tfn.MessageLite] | None:
    """The type that most of a file's first records have, if there is one."""
    records = [record for record in records if record]

    def fields_read(type_id: int) -> int:
        fits = [binary_type.fit_of(record, type_id) for record in records]
        good = [fit for fit in fits if fit.plausible and not fit.malformed]
        return sum(fit.known - fit.flaws for fit in good) if 2 * len(good) > len(fits) else 0

    best = max(_RECORD_TYPES, key=fields_read)
    return message_classes[best] if fields_read(best) > 0 else None


@dataclass
class Input:
    """An open file that can be read again from its start."""

    name: str
    file: IO[bytes]

    def rewound(self) -> IO[bytes]:
        self.file.seek(0)
        return self.file

    def record_files(self) -> list[File]:
        return [self.rewound()]

    def holds_records(self) -> bool:
        return looks_like_records(self.rewound().read(HEAD_SIZE))

    def fraction_read(self) -> float:
        descriptor = self.file.fileno()
        return os.lseek(descriptor, 0, os.SEEK_CUR) / max(os.fstat(descriptor).st_size, 1)

    def load(self, cls: type[tfn.MessageLite] | None, *, mapped: bool = False) -> tuple[Any, str]:
        """The message and its format."""
        try:
            with progress(f"reading {self.name}"):
                return read_message(self.rewound(), cls, mapped, tfn.Arena())
        except tfn.DecodeError as error:
            raise CommandError(f"{self.name}: {error}") from None


@dataclass
class Folder:
    """The record files in a folder."""

    name: str
    paths: list[File]

    def record_files(self) -> list[File]:
        return self.paths

    def holds_records(self) -> bool:
        return True

    fraction_read = None

    def load(self, cls: object, *, mapped: bool = False) -> NoReturn:
        raise CommandError(f"{self.name}: not one message: it is a folder of record files")


Source = Input | Folder


@contextmanager
def _seekable_copy(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as copy:
        with progress(f"reading {name}", shown=not stream.isatty()):
            shutil.copyfileobj(stream, copy)
            copy.flush()
        with io.FileIO(copy.fileno(), closefd=False) as reader:
            reader.name = name  # errors in records quote it
            yield reader


@contextmanager
def open_input(path: str) -> Iterator[Input]:
    with ExitStack() as stack:
        file: IO[bytes]
        if path != STANDARD_STREAM:
            name = str(saved_model_in(Path(path))) if os.path.isdir(path) else path
            file = stack.enter_context(open(name, "rb"))
        elif sys.stdin is None:
            raise CommandError("standard input is closed")
        else:
            name, file = "standard input", sys.stdin.buffer
        try:
            if path == STANDARD_STREAM or not file.seekable():
                file = stack.enter_context(_seekable_copy(file, name))
            yield Input(name, file)
        except OSError as error:
            error.filename = error.filename or name
            raise


@contextmanager
def open_input_or_folder(path: str) -> Iterator[Source]:
    """A folder that holds no SavedModel may hold record files."""
    is_folder = path != STANDARD_STREAM and os.path.isdir(path)
    if not is_folder or any(Path(path, name).exists() for name in SAVED_MODEL_NAMES):
        with open_input(path) as source:
            yield source
        return
    try:
        paths = list_files(path)
    except FileNotFoundError as error:
        if "lie deeper" not in str(error):
            saved_model_in(Path(path))  # raises, and names any SavedModel beneath
        raise
    yield Folder(path, paths)
