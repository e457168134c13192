"""Weights in any format, as a mapping from their keys to arrays."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tfnative._core.progress import Progress
from tfnative._errors import DecodeError, MissingNameError
from tfnative._files.naming import true_nature
from tfnative._files.weight_paths import INDEX, file_to_read, weights_kind
from tfnative._inspect.diff import Variables
from tfnative._inspect.difference import Difference
from tfnative._io.changes import StableFile, changed
from tfnative._io.paths import local_path
from tfnative._io.sniff import Kind
from tfnative._tensors.bits import data_type_in
from tfnative._tensors.dtypes import dtype_name, numpy_dtypes
from tfnative.checkpoints._bundle import Bundle
from tfnative.checkpoints._diff import differences
from tfnative.checkpoints._names import OBJECT_GRAPH, keys_by_name, names_in_graph, shared_name
from tfnative.checkpoints._npz import Npz
from tfnative.checkpoints._one_file import OneFile, is_listing
from tfnative.checkpoints._safetensors import Safetensors, ShardedSafetensors
from tfnative.checkpoints._source import Damage, Info, WeightsReader
from tfnative.checkpoints._table import read_table

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MOST_TRIES = 1000


def _open_table(file: StableFile, verify: bool, mapped: bool) -> WeightsReader:
    entries = read_table(file)
    key, first = next(entries, (None, b""))
    if key != b"":
        raise Damage("it is a table with no header, and so not a checkpoint's index")
    if is_listing(first):
        return OneFile(file, first)
    return Bundle(file, first, entries, verify, mapped)


def _open(file: StableFile, verify: bool, mapped: bool) -> WeightsReader:
    kind = weights_kind(file.path)
    if kind is Kind.NPZ:
        return Npz(file)
    if kind is Kind.SAFETENSORS:
        return Safetensors(file, mapped)
    if kind is Kind.SAFETENSORS_INDEX:
        return ShardedSafetensors(file, mapped)
    try:
        return _open_table(file, verify, mapped)
    except Damage as damage:
        if nature := true_nature(file.path, Kind.CHECKPOINT):
            raise DecodeError(
                f"{file.path}: it is not a checkpoint's index: it is {nature}"
            ) from None
        raise DecodeError(f"{file.path}: {damage}") from None


class Checkpoint(Mapping[str, "NDArray[Any]"], Variables):
    """A read-only mapping from the keys of a model's variables to arrays, as `load` gives it.

    Its arguments are those of `load`. It iterates over keys, and takes a readable name such as
    "dense/kernel" wherever it takes a key. A name that is unknown, or that several variables share,
    raises KeyError. Threads may share a Checkpoint, but it cannot be pickled.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, verify: bool = True, mmap: bool = False
    ) -> None:
        given = local_path(path, "checkpoints.load()")
        self._names: dict[str, str] | None = None
        self._keys_by_name: dict[str, list[str]] | None = None
        for _ in range(_MOST_TRIES):
            file = StableFile(file_to_read(given))
            self._source, self._stamp = _open(file, verify, mmap), file.stamp
            # `save` replaces the index before the data, so these shards are this index's.
            if file.is_at_its_path():
                return
        raise changed(given)

    @property
    def format(self) -> str:
        """The format's name: "checkpoint", "one-file checkpoint", "safetensors" or "npz"."""
        return self._source.format

    @property
    def files(self) -> list[str]:
        """The paths of the files that the weights are in."""
        return list(self._source.files)

    def __len__(self) -> int:
        return len(self._source.keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self._source.keys)

    def __contains__(self, name: object) -> bool:
        if name in self._source.keys:
            return True
        with suppress(OSError, DecodeError):  # the index alone has no names
            return name in self._named()
        return False

    def __getitem__(self, name: str) -> NDArray[Any]:
        """Read the variable with this key or name, as a read-only array.

        Each call reads it again.
        """
        bits = self._source.read(self._key(name))
        bits.flags.writeable = False
        if bits.dtype.metadata is None or dtype_name(data_type_in(bits.dtype)).startswith("q"):
            return bits
        return bits.view(numpy_dtypes[data_type_in(bits.dtype)])

    def get(self, name: str, default: Any = None) -> Any:
        """Read the variable with the key or name `name`, or give `default` if there is none.

        A name that several variables share raises KeyError here too.
        """
        return self[name] if name in self else default  # noqa: SIM401

    __eq__, __hash__ = object.__eq__, object.__hash__  # a Mapping's would compare arrays

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Checkpoint cannot be pickled: load it in the other process")

    def __repr__(self) -> str:
        return f"<Checkpoint {self._source.path.removesuffix(INDEX)!r} of {len(self)} variables>"

    def info(self, key: str) -> Info:
        """Give the `dtype`, `shape` and `nbytes` of the variable with this key or name.

        They come from the index, so they cost no read of the values.
        """
        return self._source.info(self._key(key))

    def name(self, key: str) -> str:
        """Give the readable name of the variable `key`, such as "dense/kernel".

        The names are in the object graph. A variable that has none there is named by its key.
        """
        key = self._key(key)
        return self._names_by_key()[key]

    def names(self) -> dict[str, str]:
        """Give each variable's `name`, by its key.

        If the object graph cannot be read, every name is the key.
        """
        try:
            return dict(self._names_by_key())
        except (OSError, DecodeError):
            return {key: key for key in self}

    def check_files(self) -> None:
        """Raise if a data file is missing or too short. It reads no values.

        The error is a FileNotFoundError or a DecodeError, and names the file.
        """
        for key in self:
            self._source.check(key)

    def _differences(
        self, other: Checkpoint, rtol: float, atol: float, progress: Progress
    ) -> Iterator[Difference]:
        names = other.names() | self.names()
        return differences(self._source, other._source, names, progress, rtol=rtol, atol=atol)

    def _names_by_key(self) -> dict[str, str]:
        if self._names is None:
            try:
                has_graph = OBJECT_GRAPH in self._source.keys
                listed = names_in_graph(self._source.read(OBJECT_GRAPH)) if has_graph else {}
            except Damage:
                path = self._source.path
                raise DecodeError(f"{path}: {OBJECT_GRAPH} is not an object graph") from None
            self._names = {key: listed.get(key, key) for key in self}
        return self._names

    def _named(self) -> dict[str, list[str]]:
        if self._keys_by_name is None:
            self._keys_by_name = keys_by_name(self._names_by_key())
        return self._keys_by_name

    def _key(self, name: str) -> str:
        if name in self._source.keys:
            return name
        if not (keys := self._named().get(name)):
            raise MissingNameError(f"{self._source.path} has no key or name {name!r:.200}")
        if len(keys) > 1:
            raise shared_name(self._source.path, name, keys)
        return keys[0]


def load(path: str | os.PathLike[str], *, verify: bool = True, mmap: bool = False) -> Checkpoint:
    """Open a model's weights, as a `Checkpoint` that maps keys to arrays.

    `path` is a checkpoint's prefix or one of its files, a SavedModel, a run's folder, or a
    .safetensors or .npz file. A damaged index or another kind of file raises DecodeError.

    Only the index is read now. Each read of a variable gives a read-only, aligned array in memory
    of its own, and checks its CRC unless `verify` is false. It raises DecodeError if the file has
    been written over.

    With `mmap=True`, an array points into its file where the format allows. Nothing may then change
    or shorten that file in place, but `save` over it is safe.
    """
    return Checkpoint(path, verify=verify, mmap=mmap)
