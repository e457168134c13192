"""Writing a checkpoint's two files, and putting them in place of another's as one step."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from tfnative._files.weight_paths import INDEX, shard_path, shards_beside
from tfnative._io import system
from tfnative._io.drafts import Draft, sync_folder
from tfnative._io.turns import in_turn
from tfnative._messages.classes import message_class
from tfnative._tensors.dtypes import DT_STRING
from tfnative._wire.codec import serialize
from tfnative.checkpoints import _strings
from tfnative.checkpoints._aligned import ALIGN
from tfnative.checkpoints._bundle import VERSION, Bundle
from tfnative.checkpoints._crc import crc_of, masked
from tfnative.checkpoints._source import key_bytes, parsed
from tfnative.checkpoints._table import write_table

if TYPE_CHECKING:
    from numpy.typing import NDArray

_WRITTEN_AHEAD = 8 << 20
_PIECE = 1 << 20  # small enough to be in the cache still, after its CRC


class DataFile:
    """Tensors on their way to a data file, and their entries for its index."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._entry = file, message_class("tensorflow.BundleEntryProto")
        self.entries: list[tuple[bytes, bytes]] = []
        self._queued = 0

    def _next_offset(self) -> int:
        if (end := self._file.tell()) - self._queued >= _WRITTEN_AHEAD:
            system.start_writing_out(self._file.fileno(), self._queued, end)
            self._queued = end
        return end + self._file.write(bytes(-end % ALIGN))

    def add(self, key: str, dtype: int, bits: NDArray[Any]) -> None:
        offset, crc = self._next_offset(), 0
        if dtype == DT_STRING:
            parts, crc = _strings.encode(bits)
            size = sum(map(self._file.write, parts))
        else:
            data = bits.reshape(-1).view(np.uint8).data
            size = len(data)
            for start in range(0, size, _PIECE):
                crc = crc_of(piece := data[start : start + _PIECE], crc)
                self._file.write(piece)
        shape = {"dim": [{"size": length} for length in bits.shape]}
        entry = self._entry(dtype=dtype, shape=shape, offset=offset, size=size, crc32c=masked(crc))
        self.entries.append((key_bytes(key), serialize(entry)))

    def copy(self, key: str, bundle: Bundle) -> None:
        """Keep a variable's bytes, slices and CRCs as they are, whatever its dtype."""
        for coded, value, place in bundle.stored(key):
            if place is not None:
                (shard, old), entry = place, parsed(value, "BundleEntryProto")
                entry.set_shard_id(0)
                entry.set_offset(self._next_offset())
                shard.copy_to(self._file, old.offset, old.offset + old.size)
                value = serialize(entry)
            self.entries.append((coded, value))


class Replacement:
    """Puts a new index and data file in the place of a checkpoint's, as one step.

    Two files cannot be renamed at once, but the index alone says what its data file is called.

    So the new data first goes in under a name that no index uses, as shard 0 of several. An index
    for that name replaces the old one, which frees the usual name for the data and a last index.
    """

    def __init__(self, index: str) -> None:
        self._index, self._bridging = Draft(index), Draft(index)
        self._prefix = self._index.target.removesuffix(INDEX)
        self._data = Draft(shard_path(self._prefix, 0, 1), like=index)
        self._entries: list[tuple[bytes, bytes]] = []

    def _fill_index(self, draft: Draft, shards: int) -> None:
        header = message_class("tensorflow.BundleHeaderProto")
        first = serialize(header(num_shards=shards, version={"producer": VERSION}))
        draft.fill(lambda file: file.write(write_table([(b"", first), *self._entries])))

    def _bridge(self, first: Callable[[], object]) -> None:
        """Leave no index that refers to the usual name of the data."""
        used = {int(path[-5:]) for path in shards_beside(self._prefix)}
        count = min(set(range(2, len(used) + 3)) - used)
        self._fill_index(self._bridging, count)
        first()
        try:
            os.link(self._data.path, twin := shard_path(self._prefix, 0, count))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            return os.unlink(self._index.target)  # with no hard links, a moment has no index
        try:
            sync_folder(os.path.dirname(twin))
            return self._bridging.publish()
        finally:
            if not self._bridging.is_published:
                os.unlink(twin)

    def _commit(self, first: Callable[[], object], last: Callable[[], object]) -> None:
        if os.path.exists(self._index.target):
            self._bridge(first)
        else:
            first()
        self._data.publish()
        self._index.publish()
        last()
        for path in set(shards_beside(self._prefix)) - {self._data.target}:
            with suppress(OSError):
                os.unlink(path)

    def run(
        self,
        write: Callable[[DataFile], None],
        first: Callable[[], object] = lambda: None,
        last: Callable[[], object] = lambda: None,
    ) -> None:
        """Have `write` fill the data file, and then put both files in place.

        `first` and `last` are called around the renames, while no other writer makes its own.
        """

        def fill(file: IO[bytes]) -> None:
            write(data := DataFile(file))
            self._entries = data.entries

        try:
            self._data.fill(fill)
            self._fill_index(self._index, 1)
            in_turn(self._index.target, lambda: self._commit(first, last))
        finally:
            for draft in self._data, self._index, self._bridging:
                draft.discard()
