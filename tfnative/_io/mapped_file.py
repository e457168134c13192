"""Mapping a file with no descriptor kept, which `mmap.mmap` cannot do before Python 3.13."""

from __future__ import annotations

import os
from typing import IO

from tfnative._core import Buffer, lib, own
from tfnative._io.changes import open_regular


def map_descriptor(descriptor: int, size: int, *, at_random: bool = False) -> Buffer:
    return own(Buffer, lib.tfn_private_map_file, descriptor, size, at_random)


def map_file(path: str, *, at_random: bool = False) -> tuple[Buffer, os.stat_result]:
    file, status = open_regular(path)
    with file:
        return map_descriptor(file.fileno(), status.st_size, at_random=at_random), status


class MappedFile:
    """A mapped file, which is sliced as a StableFile is. Threads may share one."""

    def __init__(self, path: str) -> None:
        # This keeps no memoryview: with no GIL, two threads that slice one can release it.
        self._mapping, status = map_file(path)
        self._size = status.st_size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> memoryview:
        return memoryview(self._mapping)[part]

    def copy_to(self, file: IO[bytes], start: int, stop: int) -> None:
        file.write(self[start:stop])
