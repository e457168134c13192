"""Any tensor's elements in a dtype of plain NumPy with the same bits, which needs no ml_dtypes."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import Owner, glue
from tfnative._errors import TensorError
from tfnative._tensors.arrays import MAX_RANK, joined_strings, string_array
from tfnative._tensors.conversion import as_array
from tfnative._tensors.dtypes import (
    DT_BFLOAT16,
    DT_STRING,
    data_type_of,
    data_types,
    dtype_name,
    numpy_dtypes,
)
from tfnative._tensors.stored import Stored

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MARK = "tensorflow"


@cache
def storage_of(dtype: int) -> np.dtype[Any]:
    """Give a dtype of plain NumPy with a DataType's bits.

    A stand-in is marked with the DataType.
    """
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
    """Give the DataType that a dtype stands for, by its mark if it has one.

    NumPy may carry the mark over to a result of another dtype, where it does not count.
    """
    mark = stored.metadata.get(_MARK) if stored.metadata else None
    return int(mark) if mark and storage_of(mark) == stored else data_types[stored]


@lru_cache
def has_array_form(dtype: int) -> bool:
    try:
        data_type_of(dtype)
    except TensorError:
        return False
    return True


def numbers_of(dtype: int, bits: NDArray[Any]) -> NDArray[Any]:
    """The values of an array in `storage_of(dtype)`. A bfloat16 needs no ml_dtypes."""
    if dtype == DT_BFLOAT16:  # it is the upper half of a float32
        return (bits.reshape(-1).astype(np.uint32) << 16).view(np.float32).reshape(bits.shape)
    return bits if bits.dtype.metadata is None else bits.view(numpy_dtypes[dtype])


def bits_of(value: Any) -> tuple[int, NDArray[Any]]:
    """An array's DataType, and its elements in C order, in `storage_of` that."""
    array = as_array(value)
    if (dtype := data_type_in(array.dtype)) != DT_STRING:
        plain = array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
        return dtype, plain.view(storage_of(dtype))
    if array.dtype != object or set(map(type, array.flat)) - {bytes}:
        array = string_array(array.shape, array.size, joined_strings(array))
    return dtype, array


def bits_of_tensor(tensor: Owner, most_bytes: int = 2**31) -> NDArray[Any]:
    dtype, shape, stored, buffer = glue.tensor_get(tensor, 0, most_bytes, MAX_RANK)
    try:
        if dtype == DT_STRING:
            return string_array(shape, stored, buffer)
        return np.ndarray(shape, storage_of(dtype), buffer)
    except ValueError:  # no elements, but dimensions whose product is too large
        raise TensorError(f"NumPy cannot hold the shape {shape}") from None


def stored_bits(stored: Stored) -> NDArray[Any]:
    """The values that a tensor stores, flat, in the dtype that `storage_of` gives."""
    if stored.dtype == DT_STRING:
        return stored.values()
    return np.ndarray(stored.length, storage_of(stored.dtype), stored.buffer)
