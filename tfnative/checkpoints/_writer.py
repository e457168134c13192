"""Writing a checkpoint, and putting its two files in place of another's as one step."""

from __future__ import annotations

import errno
import fcntl
import glob
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from tfnative._core.kinds import kind_of
from tfnative._core.steps import chained
from tfnative._errors import TensorError
from tfnative._io.paths import names_a_folder
from tfnative._messages.classes import message_class
from tfnative._tensors.arrays import as_array
from tfnative._tensors.dtypes import DT_STRING
from tfnative._wire.codec import serialize
from tfnative.checkpoints import _strings
from tfnative.checkpoints._bytes import crc_of, data_type_in, masked
from tfnative.checkpoints._paths import INDEX, saved_model_prefix, shard_path
from tfnative.checkpoints._reader import VERSION, Checkpoint, key_bytes
from tfnative.checkpoints._table import write_table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_ALIGN = 64
_PIECE = 1 << 20  # small enough to be in the cache still, after its CRC
_ANY_SHARD = f".data-{'[0-9]' * 5}-of-{'[0-9]' * 5}"

_Entries = list[tuple[bytes, bytes]]


def _checked_key(key: object) -> bytes:
    if not isinstance(key, str):
        raise TypeError(f"a checkpoint's key is a str, not {kind_of(key)}")
    if not key or key.startswith("\0"):
        raise ValueError(
            f"the key {key!r:.200} is empty or starts with a NUL, as only the index's own do"
        )
    return key_bytes(key)


def _write_tensor(file: IO[bytes], array: NDArray[Any]) -> dict[str, Any]:
    dtype, crc = data_type_in(array.dtype), 0
    file.write(bytes(-file.tell() % _ALIGN))
    offset = file.tell()
    if dtype == DT_STRING:
        parts, crc = _strings.encode(array)
        file.writelines(parts)
    else:
        plain = array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
        data = plain.reshape(-1).view(np.uint8).data
        for start in range(0, len(data), _PIECE):
            crc = crc_of(piece := data[start : start + _PIECE], crc)
            file.write(piece)
    shape = {"dim": [{"size": size} for size in array.shape]}
    place = {"offset": offset, "size": file.tell() - offset, "crc32c": masked(crc)}
    return {"dtype": dtype, "shape": shape, **place}


def _write_data(file: IO[bytes], arrays: Mapping[str, ArrayLike]) -> _Entries:
    keys = {_checked_key(key): key for key in arrays}
    entry, entries = message_class("tensorflow.BundleEntryProto"), []
    read = arrays._next if isinstance(arrays, Checkpoint) else arrays.__getitem__
    for coded, key in keys.items():
        value = read(key)
        try:
            entries.append((coded, serialize(entry(**_write_tensor(file, as_array(value))))))
        except TensorError as error:
            raise TensorError(f"{key!r:.200}: {error}") from None
        del value  # before the next one is made
    return entries


def _index(entries: _Entries, shards: int) -> bytes:
    header = message_class("tensorflow.BundleHeaderProto")
    first = serialize(header(num_shards=shards, version={"producer": VERSION}))
    return write_table([(b"", first), *entries])


class _Replacement:
    """Two files cannot be renamed at once, but the index alone says what its data file is called.

    So the new data first goes in under a name that no index uses, as shard 0 of several. An index
    for that name replaces the old one, which frees the usual name for the data and a last index.
    """

    def __init__(self, prefix: str, folder: int) -> None:
        self._prefix, self._folder = prefix, folder
        self._index, self._data = prefix + INDEX, shard_path(prefix, 0, 1)
        self._stem = os.path.join(os.path.dirname(prefix), f".tfnative-{os.urandom(8).hex()}")
        self._temporaries: list[str] = []

    def _temporary(self) -> str:
        self._temporaries.append(path := f"{self._stem}-{len(self._temporaries)}.tmp")
        return path

    def _synced(self, write: Any) -> tuple[str, Any]:
        with open(path := self._temporary(), "xb") as file:
            with suppress(OSError):  # there may be no old one, and FAT has no modes
                shutil.copymode(self._index, path)
            result = write(file)
            file.flush()
            os.fsync(file.fileno())
        return path, result

    def _rename(self, old: str, new: str) -> None:
        os.replace(old, new)
        with suppress(OSError):  # not every file system can
            os.fsync(self._folder)

    def _shard_files(self) -> set[str]:
        return set(glob.glob(glob.escape(self._prefix) + _ANY_SHARD))

    def _bridge(self, data: str, entries: _Entries) -> None:
        """Leave no index that refers to the usual name of the data."""
        used = {int(path[-5:]) for path in self._shard_files()}
        count = min(set(range(2, len(used) + 3)) - used)
        index, _ = self._synced(lambda file: file.write(_index(entries, count)))
        try:
            os.link(data, twin := self._temporary())
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            return os.unlink(self._index)  # with no hard links, there is a moment with no index
        self._rename(twin, shard_path(self._prefix, 0, count))
        return self._rename(index, self._index)

    def run(self, arrays: Mapping[str, ArrayLike]) -> None:
        try:
            data, entries = self._synced(partial(_write_data, arrays=arrays))
            index, _ = self._synced(lambda file: file.write(_index(entries, 1)))
            with suppress(OSError):  # not every file system can
                fcntl.flock(self._folder, fcntl.LOCK_EX)
            if os.path.exists(self._index):
                self._bridge(data, entries)
            self._rename(data, self._data)
            self._rename(index, self._index)
            self._temporaries += self._shard_files() - {self._data}
        finally:
            for path in self._temporaries:
                with suppress(OSError):
                    os.unlink(path)
            with suppress(OSError):
                fcntl.flock(self._folder, fcntl.LOCK_UN)  # a forked child has the descriptor too


def save(prefix: str | os.PathLike[str], arrays: Mapping[str, ArrayLike]) -> None:
    """Write `prefix.index` and its data file, or replace a SavedModel's weights.

    The arrays are taken one at a time, and may point into the checkpoint that is replaced. After a
    failure or a kill, the old checkpoint or the new one is there, whole.
    """
    if not isinstance(arrays, Mapping):
        raise TypeError(f"save() takes a mapping from keys to arrays, not {kind_of(arrays)}")
    given = os.fsdecode(prefix)
    path = saved_model_prefix(given) or given.removesuffix(INDEX)
    if not os.path.basename(path) or (names_a_folder(path) and not os.path.isfile(path + INDEX)):
        raise IsADirectoryError(errno.EISDIR, "a folder; name a prefix in it", given)
    folder, opened = os.path.dirname(path) or os.curdir, list[int]()
    os.makedirs(folder, exist_ok=True)
    try:
        chained(partial(os.open, folder, os.O_RDONLY), opened.append)
        _Replacement(path, opened[0]).run(arrays)
    except OSError as error:
        is_ours = error.filename is None or ".tfnative-" in str(error.filename)
        if error.errno is None or not is_ours:
            raise
        raise OSError(error.errno, error.strerror, given) from None
    finally:
        if opened:
            os.close(opened[0])
