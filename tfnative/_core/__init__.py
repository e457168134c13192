"""The private tier over the native library. Every call in it raises instead of giving a status."""

import operator
from typing import Any

import numpy as np

from tfnative import _errors
from tfnative._core import glue
from tfnative._core.describe_value import described, kind_of
from tfnative._core.glue import Buffer, Handle, Owner, abi, ffi, lib, own

__all__ = [
    "Buffer",
    "Handle",
    "Owner",
    "abi",
    "ffi",
    "glue",
    "handle_of",
    "handle_or_null",
    "lib",
    "own",
    "type_id_of",
]

_ERRORS: dict[int, type[Exception]] = {
    abi.TFN_BAD_HANDLE: _errors.StalePointerError,
    abi.TFN_STALE: _errors.StalePointerError,
    abi.TFN_READ_ONLY: _errors.ReadOnlyError,
    abi.TFN_BAD_OWNERSHIP: _errors.OwnershipError,
    abi.TFN_PINNED: BufferError,
    abi.TFN_BAD_TYPE: TypeError,
    abi.TFN_BAD_VALUE: ValueError,
    abi.TFN_BAD_INDEX: IndexError,
    abi.TFN_BAD_KEY: KeyError,
    abi.TFN_OVERFLOW: OverflowError,
    abi.TFN_DECODE_FAILED: _errors.DecodeError,
    abi.TFN_ENCODE_FAILED: _errors.EncodeError,
    abi.TFN_BAD_TENSOR: _errors.TensorError,
    abi.TFN_COPY_NEEDED: _errors.CopyNeededError,
    abi.TFN_NO_MEMORY: MemoryError,
    abi.TFN_ABI_MISMATCH: ImportError,
    abi.TFN_INTERNAL: _errors.Error,
    abi.TFN_IO_FAILED: OSError,
}


def _coerce(value: Any) -> object:
    """Give the plain Python value that the glue should pass on, or `value` if there is none."""
    if isinstance(value, glue.UncalledGetter):
        raise TypeError(f"expected a value, not {value!r}")
    if isinstance(value, Owner) and not isinstance(value, Buffer):
        return value.getStringBytes() if hasattr(value, "getStringBytes") else value
    if isinstance(value, np.ndarray) and np.any(getattr(value, "_mask", False)):
        return value  # what lies under a mask is no value
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return value if value.dtype.kind in "mM" else value.item()
    if isinstance(value, np.ndarray):
        return value.tobytes() if value.dtype == np.uint8 else value
    if hasattr(value, "__index__"):
        return operator.index(value)
    if hasattr(value, "__float__") and not isinstance(value, complex):
        return float(value)
    try:
        return memoryview(value).tobytes()
    except TypeError:
        return value


def handle_of(value: object, user: str, wanted: str = "a message") -> Handle:
    """The handle of an argument. The library checks what kind of object it names."""
    if not isinstance(value, Owner):
        raise TypeError(f"{user} takes {wanted}, not {kind_of(value)}")
    return value._handle


def handle_or_null(value: object, user: str, wanted: str) -> Handle:
    return Handle(0) if value is None else handle_of(value, user, wanted)


def type_id_of(cls: object, user: str) -> int:
    """The type id of an argument that must be a pointer class or a Java class."""
    if not (isinstance(cls, type) and issubclass(cls, Owner) and hasattr(cls, "_type_id")):
        raise TypeError(f"{user} takes a message class, not {described(cls)}")
    return int(cls._type_id)


glue.configure(_ERRORS, _coerce, kind_of)
lib.tfn_check_abi(abi.TFN_ABI_VERSION)
