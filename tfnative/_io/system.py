"""The file calls that differ between Linux and other systems, such as macOS."""

from __future__ import annotations

import errno
import fcntl
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

_MOST_READ = 1 << 30  # macOS refuses a read of 2 GiB, where Linux makes a short one
_MOST_COPIED = 1 << 20


def sync(descriptor: int) -> None:
    """Wait until a file or a folder is on the disk, and so would outlast a loss of power."""
    os.fsync(descriptor)
    if sys.platform == "darwin":  # its fsync leaves the bytes in the drive's cache
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:  # a network file system may lack this call
            if error.errno not in (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY):
                raise


def start_writing_out(descriptor: int, start: int, stop: int) -> None:
    """Ask the system to write a part of a file now, so that the last sync has little left."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.posix_fadvise(descriptor, start, stop - start, os.POSIX_FADV_DONTNEED)


def read_at(descriptor: int, target: memoryview, offset: int) -> int:
    """Read into the start of `target`, and give the count of bytes, which may be short."""
    if hasattr(os, "preadv"):  # a Python that was built for a macOS before 11 lacks it
        return os.preadv(descriptor, [target[:_MOST_READ]], offset)
    data = os.pread(descriptor, min(len(target), _MOST_COPIED), offset)
    target[: len(data)] = data
    return len(data)


def copy_in_kernel(source: int, target: int, start: int, stop: int) -> int:
    """Append what the kernel will of one file to another, and give the offset that it reached.

    A fault is not raised, because the caller meets it again when it copies the rest.
    """
    if sys.platform == "linux":  # elsewhere, sendfile writes only to a socket
        with suppress(OSError):
            while count := os.sendfile(target, source, start, stop - start):
                start += count
    return start


def is_descriptor_folder(real_path: str) -> bool:
    """Whether the names in a folder are this process's open descriptors."""
    return bool(re.fullmatch(rf"/dev/fd|/proc/{os.getpid()}(/task/\d+)?/fd", real_path))


def descriptors_share_position() -> bool:
    """Whether opening /dev/fd/3 only copies the descriptor. Linux opens its file anew."""
    return sys.platform != "linux"


def go_to_start(file: IO[bytes]) -> None:
    """Make a file that was just opened by name stand at its start, even if that is /dev/stdin."""
    if descriptors_share_position() and file.seekable():
        file.seek(0)


@contextmanager
def temporary_file() -> Iterator[tuple[IO[bytes], str]]:
    """Give a new file, and a path that opens it. On Linux, not even a kill leaves it behind."""
    if descriptors_share_position():
        with tempfile.NamedTemporaryFile() as named:
            yield named, named.name
    else:
        with tempfile.TemporaryFile() as file:
            yield file, f"/dev/fd/{file.fileno()}"
