"""A checkpoint as a mapping from its keys to arrays."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfnative._errors import DecodeError, TensorError
from tfnative._io.mapping import map_file
from tfnative._messages.classes import message_class
from tfnative._tensors.arrays import MAX_RANK
from tfnative._tensors.dtypes import DT_STRING, dtype_name, numpy_dtypes
from tfnative._wire.codec import parse
from tfnative.checkpoints import _slices, _strings
from tfnative.checkpoints._bytes import Damage, crc_of, has_array_form, masked, storage_of
from tfnative.checkpoints._paths import INDEX, index_path
from tfnative.checkpoints._shards import MOST_SHARDS, Shards
from tfnative.checkpoints._table import read_table

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow import DataType
    from numpy.typing import NDArray

OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"
VERSION = 1
_BIG_ENDIAN = 1
_OLD_FORMAT = (
    "it is a checkpoint in TensorFlow's old one-file format (V1), which is not read; restore it "
    "with tf.compat.v1.train.Saver and save it again"
)


def key_bytes(key: str) -> bytes:
    return key.encode(errors="surrogateescape")


def _parsed(data: bytes, name: str) -> Any:
    try:
        return parse(data, message_class(f"tensorflow.{name}"))
    except DecodeError as error:
        raise Damage(str(error)) from None


class Info(NamedTuple):
    dtype: DataType
    shape: tuple[int, ...]
    nbytes: int  # in the data files


class _Entry(NamedTuple):
    dtype: DataType
    shape: tuple[int, ...]
    shard: int
    offset: int
    size: int
    crc: int


_Parts = list[tuple[_slices.Region | None, _Entry]]


class Checkpoint(Mapping[str, "NDArray[Any]"]):
    """What `load` gives. An array is read-only, and keeps its file mapped while it lives."""

    def __init__(self, path: str | os.PathLike[str], *, verify: bool = True) -> None:
        self._path, self._verify = index_path(os.fsdecode(path)), verify
        self._verified: set[_Entry] = set()
        self._names: dict[str, str] | None = None
        while True:
            table, status = map_file(self._path)
            try:
                self._read_index(memoryview(table))
            except Damage as damage:
                raise DecodeError(f"{self._path}: {damage}") from None
            # `save` replaces the index before the data, so these shards are this index's.
            if os.path.samestat(status, os.stat(self._path)):
                return

    def _read_index(self, table: memoryview) -> None:
        entries = read_table(table)
        key, value = next(entries, (None, b""))
        if key != b"":
            raise Damage("it is a table with no header, and so not a checkpoint's index")
        if value.startswith(b"\n"):  # field 1 is a message there, and a number here
            raise Damage(_OLD_FORMAT)
        header = _parsed(value, "BundleHeaderProto")
        if (needed := header.version().min_consumer()) > VERSION:
            raise Damage(f"it needs a reader of version {needed}, and this one is of {VERSION}")
        if not 0 <= (count := header.num_shards()) <= MOST_SHARDS:
            raise Damage(f"it has {count} shards, and the limit is {MOST_SHARDS:,}")
        self._order: _strings.Order = "big" if header.endianness() == _BIG_ENDIAN else "little"
        self._variables: dict[str, bytes] = {}
        self._slices: dict[bytes, bytes] = {}
        for key, value in entries:
            if key.startswith(b"\0"):
                self._slices[key] = value
            else:
                self._variables[key.decode(errors="surrogateescape")] = value
        self._shards = Shards(self._path.removesuffix(INDEX), count)

    def __len__(self) -> int:
        return len(self._variables)

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __contains__(self, key: object) -> bool:
        return key in self._variables

    def __getitem__(self, key: str) -> NDArray[Any]:
        dtype, bits = self._read(key)
        is_final = bits.dtype.metadata is None or dtype_name(dtype).startswith("q")
        return bits if is_final else bits.view(numpy_dtypes[dtype])

    __eq__, __hash__ = object.__eq__, object.__hash__  # a Mapping's would compare arrays

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Checkpoint cannot be pickled: load it in the other process")

    def __repr__(self) -> str:
        return f"<Checkpoint {self._path.removesuffix(INDEX)!r} of {len(self)} variables>"

    def info(self, key: str) -> Info:
        """A variable's `dtype`, `shape` and `nbytes`, from the index alone."""
        whole, parts = self._layout(key)
        return Info(whole.dtype, whole.shape, sum(entry.size for _, entry in parts))

    def name(self, key: str) -> str:
        """The variable's name in the object graph, such as "dense/kernel", or else its key."""
        if key not in self:
            raise self._no_key(key)
        if self._names is None:
            self._names = self._names_in_graph() if OBJECT_GRAPH in self else {}
        return self._names.get(key) or key

    def _names_in_graph(self) -> dict[str, str]:
        packed = self[OBJECT_GRAPH]
        with suppress(Damage):
            if packed.dtype == object and packed.size == 1:
                nodes = _parsed(packed.item(), "TrackableObjectGraph").nodes()
                return {a.checkpoint_key(): a.full_name() for n in nodes for a in n.attributes()}
        raise DecodeError(f"{self._path}: {OBJECT_GRAPH} is not an object graph")

    def _no_key(self, key: object) -> KeyError:
        return KeyError(f"{self._path} has no key {key!r:.200}")

    def _entry(self, message: Any) -> _Entry:
        shape = tuple(dim.size() for dim in message.shape().dim())
        place = message.shard_id(), message.offset(), message.size()
        if min(*shape, *place) < 0:
            raise Damage("it has a negative dimension, shard, offset or size")
        return _Entry(message.dtype(), shape, *place, message.crc32c())

    def _layout(self, key: str) -> tuple[_Entry, _Parts]:
        if key not in self:
            raise self._no_key(key)
        try:
            message = _parsed(self._variables[key], "BundleEntryProto")
            whole = self._entry(message)
            if not message.slices_size():
                return whole, [(None, whole)]
            return whole, [self._slice(key, whole, one.extent()) for one in message.slices()]
        except Damage as damage:
            raise DecodeError(f"{self._path}: {key!r:.200}: {damage}") from None

    def _slice(self, key: str, whole: _Entry, extents: Any) -> tuple[_slices.Region, _Entry]:
        coded, region = _slices.key_and_region(key_bytes(key), whole.shape, extents)
        if coded not in self._slices:
            raise Damage("one of its slices has no entry")
        entry = self._entry(_parsed(self._slices[coded], "BundleEntryProto"))
        if (entry.dtype, entry.shape) != (whole.dtype, _slices.shape_of(region)):
            raise Damage("one of its slices has the wrong dtype or shape")
        return region, entry

    def _bytes(self, key: str, entry: _Entry) -> memoryview:
        if entry.shard >= len(self._shards.paths):
            raise DecodeError(
                f"{self._path}: {key!r:.200} is in shard {entry.shard} of {len(self._shards.paths)}"
            )
        return self._shards.part(entry.shard, entry.offset, entry.size, key)

    def _elements(self, key: str, entry: _Entry, storage: np.dtype[Any]) -> NDArray[Any]:
        data, count = self._bytes(key, entry), math.prod(entry.shape)
        crc = entry.crc if self._verify and entry not in self._verified else None
        try:
            if entry.dtype == DT_STRING:
                flat = _strings.decode(data, count, self._order, crc)
            elif count * storage.itemsize != entry.size:
                raise Damage(
                    f"the index gives it {entry.size} bytes, which its shape does not have"
                )
            elif crc is not None and masked(crc_of(data)) != crc:
                raise Damage("its data fails its CRC")
            else:
                flat = np.ndarray(count, storage, data)
                flat = flat.byteswap() if self._order == "big" else flat
        except Damage as damage:
            raise DecodeError(
                f"{self._shards.paths[entry.shard]}: {key!r:.200}: {damage}"
            ) from None
        self._verified.add(entry)
        flat.flags.writeable = False
        return flat.reshape(entry.shape)

    def _joined(self, key: str, whole: _Entry, parts: Any, storage: np.dtype[Any]) -> NDArray[Any]:
        for _, entry in parts:
            self._bytes(key, entry)  # each lies within its shard
        shards = {entry.shard for _, entry in parts}
        available = sum(len(self._shards.whole(shard)) for shard in shards)
        least_item = 1 if whole.dtype == DT_STRING else storage.itemsize
        try:
            if math.prod(whole.shape) * least_item > available:
                raise Damage("its shape is larger than the shards of its slices")
            if sum(entry.size for _, entry in parts) > available:
                raise Damage("its slices are larger than their shards")
            _slices.require_cover(whole.shape, [region for region, _ in parts])
        except Damage as damage:
            raise DecodeError(f"{self._path}: {key!r:.200}: {damage}") from None
        if len(parts) == 1:
            return self._elements(key, parts[0][1], storage)
        array = np.empty(whole.shape, storage)
        for region, entry in parts:
            array[region] = self._elements(key, entry, storage)
            self._shards.drop_pages()
        array.flags.writeable = False
        return array

    def _read(self, key: str) -> tuple[int, NDArray[Any]]:
        """The DataType, and the elements in a dtype that needs no ml_dtypes."""
        whole, parts = self._layout(key)
        if not has_array_form(whole.dtype):
            raise TensorError(
                f"{self._path}: {key!r:.200}: {dtype_name(whole.dtype)} has no array form"
            )
        storage = storage_of(whole.dtype)
        too_large = (
            0 in whole.shape and math.prod(filter(None, whole.shape)) * storage.itemsize >= 2**63
        )
        if len(whole.shape) > MAX_RANK or too_large:
            raise TensorError(f"{self._path}: {key!r:.200}: NumPy cannot hold its shape")
        if parts[0][0] is None:
            return whole.dtype, self._elements(key, whole, storage)
        return whole.dtype, self._joined(key, whole, parts, storage)

    # For the command line, which goes through every variable and keeps none.

    def _next(self, key: str) -> NDArray[Any]:
        self._shards.drop_pages()
        return self._read(key)[1]

    def _opaque(self, key: str) -> list[memoryview]:
        return [self._bytes(key, entry) for _, entry in self._layout(key)[1]]


def load(path: str | os.PathLike[str], *, verify: bool = True) -> Checkpoint:
    """Open a prefix, an .index file, a folder with a `checkpoint` file, or a SavedModel.

    Only the index is read now. A variable's array points into its mapped data file, unless it holds
    strings or was saved big-endian or in slices. Its CRC is checked on its first reading, unless
    `verify` is false. Nothing may change or shorten those files in place; `save` over them is safe.
    """
    return Checkpoint(path, verify=verify)
