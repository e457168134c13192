"""What the reader of each format gives a Checkpoint."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfnative._core import abi, ffi
from tfnative._errors import DecodeError, TensorError
from tfnative._io.changes import StableFile
from tfnative._io.mapped_file import MappedFile
from tfnative._messages.classes import message_class
from tfnative._tensors.arrays import MAX_RANK
from tfnative._tensors.dtypes import dtype_name
from tfnative._wire.codec import parse
from tfnative.checkpoints._bytes import Damage, has_array_form, storage_of

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow import DataType
    from numpy.typing import NDArray

# A file's bytes: read when they are sliced, or mapped.
Bytes = StableFile | MappedFile

ALIGN = 64
HUGE_PAGE = 2 << 20


class Info(NamedTuple):
    dtype: DataType
    shape: tuple[int, ...]
    nbytes: int  # in the data files


class _Reading:
    """Names the file and the key of any Damage. A generator would cost more than a small read."""

    def __init__(self, key: str, path: str) -> None:
        self._key, self._path = key, path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, Damage):
            raise DecodeError(f"{self._path}: {self._key!r:.200}: {error}") from None


class Source(ABC):
    """A key that is passed in is one of `keys`."""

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
        """Variables that share their bytes would let a small file fill a disk."""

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


def aligned_bytes(size: int) -> NDArray[np.uint8]:
    """A large block starts on a huge page, which NumPy asks for: small pages take twice as long."""
    boundary = HUGE_PAGE if size >= 2 * HUGE_PAGE else ALIGN
    block = np.empty(size + boundary, np.uint8)
    start = -int(ffi.cast("uintptr_t", ffi.from_buffer(block))) % boundary
    return block[start : start + size]


def aligned_array(shape: tuple[int, ...], storage: np.dtype[Any]) -> NDArray[Any]:
    if storage.hasobject:
        return np.empty(shape, object)
    return np.ndarray(shape, storage, aligned_bytes(math.prod(shape) * storage.itemsize))


def aligned_copy(array: NDArray[Any], storage: np.dtype[Any]) -> NDArray[Any]:
    (copy := aligned_array(array.shape, storage))[...] = array
    return copy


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
