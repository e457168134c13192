"""CRCs and dtypes, as the index and the data files both use them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import ffi, lib
from tfnative._errors import TensorError
from tfnative._tensors.dtypes import DT_STRING, data_type_of, data_types, dtype_name, numpy_dtypes

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

_MARK = "tensorflow"


class Damage(Exception):
    """What is wrong, for a caller who knows the file's name."""


def crc_of(data: BytesLike, before: int = 0) -> int:
    with ffi.from_buffer(data) as start:
        return lib.tfn_private_extend_crc(before, start, len(start))


def masked(crc: int) -> int:
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def storage_of(dtype: int) -> np.dtype[Any]:
    """A dtype of plain NumPy with the same bits, marked with the DataType if it is not that one."""
    if data_type_of(dtype) == DT_STRING:
        return np.dtype(object)
    name = dtype_name(dtype)
    if name.startswith("q"):
        plain = name[1:]
    elif name == "bfloat16":
        plain = "uint16"
    elif "_" in name or name.endswith(("int4", "int2")):
        plain = "uint8"
    else:
        return numpy_dtypes[dtype]
    return np.dtype(plain, metadata={_MARK: int(dtype)})


def data_type_in(stored: np.dtype[Any]) -> int:
    """NumPy may carry the mark over to a result of another dtype, where it does not count."""
    mark = stored.metadata.get(_MARK) if stored.metadata else None
    return int(mark) if mark and storage_of(mark) == stored else data_types[stored]


def has_array_form(dtype: int) -> bool:
    try:
        data_type_of(dtype)
    except TensorError:
        return False
    return True
