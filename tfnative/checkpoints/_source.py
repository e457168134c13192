"""What the reader of each format gives a Checkpoint."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from tfnative._core import abi
from tfnative._errors import DecodeError, TensorError
from tfnative._io.changes import StableFile
from tfnative._io.mapped_file import MappedFile
from tfnative._messages.classes import message_class
from tfnative._schema import info as schema
from tfnative._schema.registry import enum_members
from tfnative._tensors.arrays import MAX_RANK
from tfnative._tensors.bits import has_array_form, storage_of
from tfnative._tensors.dtypes import dtype_name
from tfnative._wire.codec import parse

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow import DataType
    from numpy.typing import NDArray

# A file's bytes: read when they are sliced, or mapped.
Bytes = StableFile | MappedFile


class Damage(Exception):
    """A fault in a file. The caller, who knows the file's name, makes a DecodeError of it."""


def data_type(number: int) -> DataType:
    member: Any = enum_members[schema.enum_named("tensorflow.DataType").id][number]
    return member  # type: ignore[no-any-return]


class Info(NamedTuple):
    """A variable's `dtype`, as a DataType, its `shape`, and the `nbytes` of its stored values."""

    dtype: DataType
    shape: tuple[int, ...]
    nbytes: int  # in the data files


class _Reading:
    """Adds the file and the key to any Damage. It is a class because a generator costs more."""

    def __init__(self, key: str, path: str) -> None:
        self._key, self._path = key, path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, Damage):
            raise DecodeError(f"{self._path}: {self._key!r:.200}: {error}") from None


class WeightsReader(ABC):
    """Reads the variables of one format. Each method takes only a key that is in `keys`."""

    path: str  # what errors name
    format: str
    files: list[str]
    keys: Collection[str]

    @abstractmethod
    def info(self, key: str) -> Info: ...

    @abstractmethod
    def read(self, key: str) -> NDArray[Any]:
        """The elements, in the dtype that `storage_of` gives."""

    def check(self, key: str) -> None:  # noqa: B027
        """Raise if the variable's bytes are not all there. It reads none of them."""

    def require_no_overlap(self) -> None:  # noqa: B027
        """Raise if variables share their bytes, which would let a small file fill a disk."""

    def opaque(self, key: str) -> list[memoryview]:
        """The stored bytes of a variable that has no array form."""
        raise TensorError(f"{self.path}: {key!r:.200} has no array form")

    def extras(self) -> Mapping[str, Callable[[], Any]]:
        """How to read each other thing in the file, by its path in a difference."""
        return {}

    def reading(self, key: str, path: str = "") -> AbstractContextManager[None]:
        return _Reading(key, path or self.path)

    def require_array_form(self, key: str, dtype: int, shape: tuple[int, ...]) -> None:
        if not has_array_form(dtype):
            raise TensorError(f"{self.path}: {key!r:.200}: {dtype_name(dtype)} has no array form")
        if len(shape) > MAX_RANK or (
            0 in shape and math.prod(filter(None, shape)) * storage_of(dtype).itemsize >= 2**63
        ):
            raise TensorError(f"{self.path}: {key!r:.200}: NumPy cannot hold its shape")


def open_bytes(path: str, mapped: bool) -> Bytes:
    return MappedFile(path) if mapped else StableFile(path)


def key_bytes(key: str) -> bytes:
    return key.encode(errors="surrogateescape")


@cache
def _class_named(name: str) -> Any:
    return message_class(f"tensorflow.{name}")


def parsed(data: bytes, name: str) -> Any:
    try:
        return parse(data, _class_named(name))
    except DecodeError as error:
        raise Damage(str(error)) from None


def dimensions(shape: Any) -> tuple[int, ...]:
    if (rank := shape.dim_size()) > abi.TFN_MAX_RANK:
        raise Damage(f"its rank is past TensorFlow's limit of {abi.TFN_MAX_RANK}")
    sizes = tuple([shape.dim(axis).size() for axis in range(rank)])
    if sizes and min(sizes) < 0:
        raise Damage("it has a negative dimension")
    return sizes
