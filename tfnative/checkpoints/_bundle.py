"""Reading TensorFlow's checkpoint format: an index, and data files that it points into."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfnative._errors import DecodeError
from tfnative._files.weight_paths import INDEX
from tfnative._io.changes import StableFile
from tfnative._io.mapped_file import MappedFile
from tfnative._tensors.bits import storage_of
from tfnative._tensors.dtypes import DT_STRING
from tfnative.checkpoints import _slices, _strings
from tfnative.checkpoints._aligned import aligned_array
from tfnative.checkpoints._crc import masked
from tfnative.checkpoints._shards import MOST_SHARDS, Shards, read_part
from tfnative.checkpoints._source import (
    Bytes,
    Damage,
    Info,
    WeightsReader,
    dimensions,
    key_bytes,
    parsed,
)

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow import DataType
    from numpy.typing import NDArray

    from tfnative.checkpoints._table import Entries

VERSION = 1
_BIG_ENDIAN = 1


class Entry(NamedTuple):
    dtype: DataType
    shape: tuple[int, ...]
    shard: int
    offset: int
    size: int
    crc: int


class _Part(NamedTuple):
    coded: bytes  # its key in the index
    region: _slices.Region | None
    entry: Entry


def _entry(message: Any) -> Entry:
    place = message.shard_id(), message.offset(), message.size()
    if min(place) < 0:
        raise Damage("it has a negative shard, offset or size")
    return Entry(message.dtype(), dimensions(message.shape()), *place, message.crc32c())


class Bundle(WeightsReader):
    format = "checkpoint"

    def __init__(
        self, index: StableFile, first: bytes, entries: Entries, verify: bool, mapped: bool
    ) -> None:
        header = parsed(first, "BundleHeaderProto")
        if (needed := header.version().min_consumer()) > VERSION:
            raise Damage(f"it needs a reader of version {needed}, and this one is of {VERSION}")
        if not 0 <= (count := header.num_shards()) <= MOST_SHARDS:
            raise Damage(f"it has {count} shards, and the limit is {MOST_SHARDS:,}")
        self.order: _strings.Order = "big" if header.endianness() == _BIG_ENDIAN else "little"
        self._variables: dict[str, bytes] = {}
        self._slices: dict[bytes, bytes] = {}
        for key, value in entries:
            if key.startswith(b"\0"):
                self._slices[key] = value
            else:
                self._variables[key.decode(errors="surrogateescape")] = value
        self.path, self.keys, self._verify = index.path, self._variables, verify
        self._shards = Shards(self.path.removesuffix(INDEX), count, mapped=mapped, verified=verify)
        self.files = [self.path, *self._shards.paths]
        self._verified: set[Entry] = set()  # in a mapping, which is checked only once

    def _layout(self, key: str) -> tuple[Entry, list[_Part]]:
        with self.reading(key):
            message = parsed(self._variables[key], "BundleEntryProto")
            whole = _entry(message)
            if not message.slices_size():
                return whole, [_Part(key_bytes(key), None, whole)]
            return whole, [self._slice(key, whole, one.extent()) for one in message.slices()]

    def _slice(self, key: str, whole: Entry, extents: Any) -> _Part:
        coded, region = _slices.key_and_region(key_bytes(key), whole.shape, extents)
        if coded not in self._slices:
            raise Damage("one of its slices has no entry")
        entry = _entry(parsed(self._slices[coded], "BundleEntryProto"))
        if (entry.dtype, entry.shape) != (whole.dtype, _slices.shape_of(region)):
            raise Damage("one of its slices has the wrong dtype or shape")
        return _Part(coded, region, entry)

    def _shard(self, key: str, entry: Entry) -> Bytes:
        if entry.shard >= (count := len(self._shards.paths)):
            raise DecodeError(f"{self.path}: {key!r:.200} is in shard {entry.shard} of {count}")
        return self._shards.holding(entry.shard, entry.offset, entry.size, key)

    def info(self, key: str) -> Info:
        whole, parts = self._layout(key)
        return Info(whole.dtype, whole.shape, sum(part.entry.size for part in parts))

    def check(self, key: str) -> None:
        for part in self._layout(key)[1]:
            self._shard(key, part.entry)

    def require_no_overlap(self) -> None:
        used: Counter[int] = Counter()
        for key in self.keys:
            with suppress(DecodeError):  # reading it will say so
                for *_, entry in self._layout(key)[1]:
                    if entry.offset + entry.size <= (self._shards.size(entry.shard) or 0):
                        used[entry.shard] += entry.size
        if any(size > (self._shards.size(shard) or 0) for shard, size in used.items()):
            raise DecodeError(f"{self.path}: its variables overlap in their data file")

    def opaque(self, key: str) -> list[memoryview]:
        entries = (part.entry for part in self._layout(key)[1])
        return [self._shard(key, one)[one.offset : one.offset + one.size] for one in entries]

    def stored(self, key: str) -> Iterator[tuple[bytes, bytes, tuple[Bytes, Entry] | None]]:
        """Each of a variable's keys and values in the index, and the bytes that it points to."""
        if (parts := self._layout(key)[1])[0].region is not None:
            yield key_bytes(key), self._variables[key], None
        for coded, region, entry in {part.coded: part for part in parts}.values():
            value = self._variables[key] if region is None else self._slices[coded]
            yield coded, value, (self._shard(key, entry), entry)

    def _elements(self, key: str, entry: Entry, storage: np.dtype[Any]) -> NDArray[Any]:
        shard, count = self._shard(key, entry), math.prod(entry.shape)
        verify, is_text = self._verify and entry not in self._verified, entry.dtype == DT_STRING
        with self.reading(key, self._shards.paths[entry.shard]):
            if not is_text and count * storage.itemsize != entry.size:
                raise Damage(
                    f"the index gives it {entry.size} bytes, which its shape does not have"
                )
            data, crc = read_part(shard, entry.offset, entry.size, verify and not is_text)
            if is_text:
                flat = _strings.decode(data, count, self.order, entry.crc if verify else None)
            elif verify and masked(crc) != entry.crc:
                raise Damage("its data fails its CRC")
            else:
                flat = np.ndarray(count, storage, data)
                flat = flat.byteswap(inplace=not data.readonly) if self.order == "big" else flat
        if isinstance(shard, MappedFile):
            self._verified.add(entry)
        return flat.reshape(entry.shape)

    def _require_sound_slices(self, key: str, whole: Entry, parts: Any, least_item: int) -> None:
        shards = {part.entry.shard: self._shard(key, part.entry) for part in parts}
        available = sum(map(len, shards.values()))
        with self.reading(key):
            if math.prod(whole.shape) * least_item > available:
                raise Damage("its shape is larger than the shards of its slices")
            if sum(part.entry.size for part in parts) > available:
                raise Damage("its slices are larger than their shards")
            _slices.require_cover(whole.shape, [part.region for part in parts])

    def read(self, key: str) -> NDArray[Any]:
        whole, parts = self._layout(key)
        self.require_array_form(key, whole.dtype, whole.shape)
        storage = storage_of(whole.dtype)
        if parts[0].region is not None:
            least_item = 1 if whole.dtype == DT_STRING else storage.itemsize
            self._require_sound_slices(key, whole, parts, least_item)
        if len(parts) == 1:
            return self._elements(key, parts[0].entry, storage)
        array = aligned_array(whole.shape, storage)
        for _, region, entry in parts:
            array[region] = self._elements(key, entry, storage)
        return array
