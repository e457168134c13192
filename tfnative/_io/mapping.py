"""Mapping a file with no descriptor kept, which `mmap.mmap` cannot do before Python 3.13."""

from __future__ import annotations

import errno
import os
import stat

from tfnative._core import Buffer, lib, own
from tfnative._io.paths import open_without_waiting


def map_file(path: str, *, at_random: bool = False) -> tuple[Buffer, os.stat_result]:
    with open_without_waiting(path) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.ENODEV, "not a regular file, so it cannot be mapped", path)
        mapping = own(Buffer, lib.tfn_private_map_file, file.fileno(), status.st_size, at_random)
        return mapping, status
