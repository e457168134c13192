"""A checkpoint's data files."""

from __future__ import annotations

from functools import partial

from tfnative._core.aside import Aside
from tfnative._errors import DecodeError
from tfnative._files.weight_paths import shard_path
from tfnative._io.changes import StableFile
from tfnative._io.mapped_file import MappedFile
from tfnative._io.sniff import Kind, identify
from tfnative.checkpoints._aligned import HUGE_PAGE, aligned_bytes
from tfnative.checkpoints._crc import crc_of, joined_crc
from tfnative.checkpoints._source import Bytes, open_bytes

MOST_SHARDS = 50_000  # Linux gives a process about 65,000 mappings
_LFS_START = b"version https://git-lfs.github.com/spec/"
_LONGEST_POINTER = 1024
_WORTH_SHARING = 2 * HUGE_PAGE
_PIECE = 1 << 20  # small enough to be in the cache still, for its CRC


class Shards:
    """A checkpoint's data files. All are opened at once, so that a later `save` cannot mix them."""

    def __init__(self, prefix: str, count: int, *, mapped: bool, verified: bool) -> None:
        self.paths = [shard_path(prefix, shard, count) for shard in range(count)]
        self._opened: dict[int, Bytes] = {}
        self._failures: dict[int, tuple[int | None, str]] = {}
        self._sound: set[int] = set()
        for shard, path in enumerate(self.paths):
            try:
                self._opened[shard] = data = open_bytes(path, mapped)
            except OSError as error:  # the index alone is still enough to list the variables
                self._failures[shard] = error.errno, error.strerror or str(error)
            else:
                if isinstance(data, StableFile) and not verified:
                    data.settle()

    def size(self, shard: int) -> int | None:
        return len(self._opened[shard]) if shard in self._opened else None

    def holding(self, shard: int, offset: int, size: int, key: str) -> Bytes:
        """Give a shard, or raise if it is missing or too short to have these bytes."""
        path = self.paths[shard]
        if shard in self._failures:
            number, reason = self._failures[shard]
            raise OSError(number, f"{reason}, for a shard of the checkpoint", path)
        data = self._opened[shard]
        if shard not in self._sound:
            if len(data) < _LONGEST_POINTER and data[: len(_LFS_START)] == _LFS_START:
                raise DecodeError(f"{path}: it is {identify(data[:].tobytes()).text}")
            self._sound.add(shard)
        if offset + size > len(data):
            found = identify(data[:512].tobytes())
            is_known = found.kind is not Kind.UNMARKED
            cause = (
                f"it is {found.text}" if is_known else "it is cut off, or is another checkpoint's"
            )
            raise DecodeError(
                f"{path}: {key!r:.200} has {size} bytes at offset {offset}, past the end of the "
                f"file's {len(data)}: {cause}"
            )
        return data


def read_part(data: Bytes, offset: int, size: int, summed: bool) -> tuple[memoryview, int]:
    """The bytes, in their mapping or in aligned memory of their own, and their CRC if `summed`."""
    if isinstance(data, MappedFile):
        part = data[offset : offset + size]
        return part, crc_of(part) if summed else 0
    part = (memory := aligned_bytes(size)).data
    if size <= _PIECE:
        data.read_into(part, offset)
        return part, crc_of(part) if summed else 0
    crcs: dict[int, int] = {}

    def fill(start: int, end: int) -> None:
        crc = 0
        for at in range(start, end, _PIECE):
            # With no GIL, two threads that slice one memoryview can release it.
            data.read_into(piece := memory[at : min(at + _PIECE, end)].data, offset + at)
            crc = crc_of(piece, crc) if summed else 0
        crcs[start] = crc

    if size < _WORTH_SHARING:
        fill(0, size)
        return part, crcs[0]
    # The kernel clears and fills fresh pages at one core's pace, so a second core takes the end.
    middle = (size + HUGE_PAGE) // (2 * HUGE_PAGE) * HUGE_PAGE
    rest = Aside(partial(fill, middle, size))
    fill(0, middle)
    rest.finish()
    return part, joined_crc(crcs[0], crcs[middle], size - middle)
