"""Replacing a file whole or not at all."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO


def _sync_folder(folder: str) -> None:
    with suppress(OSError):  # not every file system can, and the file is in place already
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _renamed_over(target: str, old: os.stat_result | None) -> Iterator[IO[bytes]]:
    folder = os.path.dirname(target)
    temporary = os.path.join(folder, f".tfnative-{os.urandom(8).hex()}.tmp")
    mode = 0o666 if old is None else stat.S_IMODE(old.st_mode)
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if old is not None:
                with suppress(OSError):  # only root may give a file away
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                with suppress(OSError):  # the umask has had its say, and FAT has no modes
                    os.fchmod(file.fileno(), mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    _sync_folder(folder)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once the block ends well.

    A link is followed, and a device or pipe is written to directly.
    """
    try:
        old = os.stat(path) if os.path.exists(path) else None
        if old is not None and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        special = old is not None and not stat.S_ISREG(old.st_mode)
        with open(path, "wb") if special else _renamed_over(os.path.realpath(path), old) as file:
            yield file
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
