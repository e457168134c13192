"""Replacing a file whole or not at all."""

from __future__ import annotations

import errno
import io
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO

from tfnative._core.steps import chained
from tfnative._io.paths import Path, descriptor_of, open_in_place, refuse_folder

Write = Callable[[IO[bytes]], None]


def _sync_folder(folder: str) -> None:
    with suppress(OSError):  # not every file system can, and the file is in place already
        opened: list[int] = []
        try:
            chained(partial(os.open, folder, os.O_RDONLY), opened.append)
            os.fsync(opened[0])
        finally:
            if opened:
                os.close(opened[0])


def _rename_over(target: str, old: os.stat_result | None, write: Write) -> None:
    folder = os.path.dirname(target)
    temporary = os.path.join(folder, f".tfnative-{os.urandom(8).hex()}.tmp")
    mode = 0o666 if old is None else stat.S_IMODE(old.st_mode)
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            if old is not None:
                with suppress(OSError):  # only root may give a file away
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                with suppress(OSError):  # the umask has had its say, and FAT has no modes
                    os.fchmod(file.fileno(), mode)
            write(file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    _sync_folder(folder)


def replace_file(path: Path, write: Write) -> None:
    """Have `write` fill a file, which takes the place of `path` if that ends well.

    A link is followed, and a device, a pipe or a descriptor is written to directly.
    """
    refuse_folder(path)
    try:
        old = os.stat(path) if os.path.exists(path) else None
        if descriptor_of(path) is not None or (old is not None and not stat.S_ISREG(old.st_mode)):
            with io.BufferedWriter(open_in_place(path)) as file:
                return write(file)
        if old is not None and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        _rename_over(os.path.realpath(path), old, write)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
