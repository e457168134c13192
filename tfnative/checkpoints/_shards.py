"""A checkpoint's data files."""

from __future__ import annotations

from tfnative._core import Buffer, lib
from tfnative._errors import DecodeError
from tfnative._io.mapping import map_file
from tfnative._io.sniff import foreign_kind
from tfnative.checkpoints._paths import shard_path

MOST_SHARDS = 50_000  # Linux gives a process about 65,000 mappings
_LFS_START = b"version https://git-lfs.github.com/spec/"
_LONGEST_POINTER = 1024
_WORTH_DROPPING = 4 << 20


class Shards:
    """All are mapped at once, so that they stay those of the index if the files are replaced."""

    def __init__(self, prefix: str, count: int) -> None:
        self.paths = [shard_path(prefix, shard, count) for shard in range(count)]
        self._mapped: dict[int, Buffer] = {}
        self._failures: dict[int, tuple[int | None, str]] = {}
        self._touched: set[int] = set()
        self._touched_bytes = 0
        for shard, path in enumerate(self.paths):
            try:
                self._mapped[shard] = map_file(path)[0]
            except OSError as error:  # the index alone is still enough to list the variables
                self._failures[shard] = error.errno, error.strerror or str(error)

    def whole(self, shard: int) -> memoryview:
        if shard in self._failures:
            number, reason = self._failures[shard]
            raise OSError(number, f"{reason}, for a shard of the checkpoint", self.paths[shard])
        data = memoryview(self._mapped[shard])
        if len(data) < _LONGEST_POINTER and data[: len(_LFS_START)] == _LFS_START:
            raise DecodeError(f"{self.paths[shard]}: it is {foreign_kind(data.tobytes())}")
        return data

    def part(self, shard: int, offset: int, size: int, key: str) -> memoryview:
        data = self.whole(shard)
        if offset + size > len(data):
            kind = foreign_kind(data[:512].tobytes())
            cause = f"it is {kind}" if kind else "it is cut off, or is another checkpoint's"
            raise DecodeError(
                f"{self.paths[shard]}: {key!r:.200} has {size} bytes at offset {offset}, past the "
                f"end of the file's {len(data)}: {cause}"
            )
        self._touched.add(shard)
        self._touched_bytes += size
        return data[offset : offset + size]

    def drop_pages(self) -> None:
        """Take what has been read out of the process's memory. Arrays stay valid."""
        if self._touched_bytes >= _WORTH_DROPPING:
            touched, self._touched, self._touched_bytes = self._touched, set(), 0
            for shard in touched:
                lib.tfn_private_drop_pages(self._mapped[shard]._handle)
