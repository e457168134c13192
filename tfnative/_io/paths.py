"""What a name stands for: a URL, an open descriptor, or a local file."""

from __future__ import annotations

import errno
import io
import os
import re
import sys
from contextlib import suppress

from tfnative._io import system

Path = str | os.PathLike[str]

_MOST_LINKS = 40
_URL = re.compile(r"(?:[\w.+-]+::)*[A-Za-z][\w.+-]+://")
# pathlib and os.path.abspath turn "gs://bucket" into "gs:/bucket".
_BROKEN_URL = re.compile(r"(?:^|/)[a-z][a-z0-9]+:/")


def is_url(name: str) -> bool:
    return bool(_URL.match(name))


def local_path(path: Path, user: str) -> str:
    """The path as text. A URL is refused, so that it never becomes a local folder."""
    if is_url(name := os.fsdecode(path)):
        raise io.UnsupportedOperation(errno.ENOTSUP, f"{user} takes a local path, not a URL", name)
    if (scheme := _BROKEN_URL.search(name)) and not os.path.isdir(name[: scheme.end()]):
        reason = "a URL that has lost a slash, as it does in a pathlib.Path; give it as a str"
        raise io.UnsupportedOperation(errno.ENOTSUP, reason, name)
    return name


def descriptor_of(path: Path) -> int | None:
    """The descriptor that /dev/stdout, /dev/fd/3 or a link to one of those stands for."""
    name = os.fsdecode(path)
    for _ in range(_MOST_LINKS):
        folder, last = os.path.split(name)
        folder = os.path.realpath(folder)
        if last.isdecimal() and system.is_descriptor_folder(folder):
            return int(last)
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


def open_in_place(path: Path) -> io.FileIO:
    """Open a device, a pipe or a descriptor's path for writing.

    A descriptor is written on from where it stands, because opening its path would empty its file.
    """
    if (descriptor := descriptor_of(path)) is None:
        return io.FileIO(path, "wb")
    for printed in sys.stdout, sys.stderr:
        with suppress(AttributeError, OSError, ValueError):  # replaced, or closed
            if printed.fileno() == descriptor:
                printed.flush()
    return io.FileIO(os.fspath(path), "wb", opener=lambda name, flags: os.dup(descriptor))


def open_without_waiting(path: str) -> io.FileIO:
    """Open a file to read, without waiting for a writer if it turns out to be a pipe."""
    return io.FileIO(path, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))
