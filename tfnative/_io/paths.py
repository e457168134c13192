"""What an output's path names: a folder, an open descriptor, or a file."""

from __future__ import annotations

import errno
import io
import os
import re
import sys
from contextlib import suppress

Path = str | os.PathLike[str]

_MOST_LINKS = 40


def names_a_folder(path: Path) -> bool:
    return os.path.basename(path) in ("", os.curdir, os.pardir) or os.path.isdir(path)


def refuse_folder(path: Path) -> None:
    if os.fspath(path) and names_a_folder(path):
        raise IsADirectoryError(errno.EISDIR, "a folder; name a file in it", os.fspath(path))


def descriptor_of(path: Path) -> int | None:
    """The descriptor that /dev/stdout, /dev/fd/3 or a link to one of those stands for."""
    name = os.fsdecode(path)
    for _ in range(_MOST_LINKS):
        folder, last = os.path.split(name)
        folder = os.path.realpath(folder)
        if last.isdecimal() and re.fullmatch(rf"/proc/{os.getpid()}(/task/\d+)?/fd", folder):
            return int(last)
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


def open_in_place(path: Path) -> io.FileIO:
    """A descriptor is written on from where it stands. To open its path would empty its file."""
    refuse_folder(path)
    if (descriptor := descriptor_of(path)) is None:
        return io.FileIO(path, "wb")
    for printed in sys.stdout, sys.stderr:
        with suppress(AttributeError, OSError, ValueError):  # replaced, or closed
            if printed.fileno() == descriptor:
                printed.flush()
    return io.FileIO(os.fspath(path), "wb", opener=lambda name, flags: os.dup(descriptor))


def open_without_waiting(path: str) -> io.FileIO:
    """For a reader that needs a regular file. To open a pipe would wait for its writer."""
    return io.FileIO(path, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))
