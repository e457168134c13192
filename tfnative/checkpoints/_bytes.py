"""CRCs and dtypes, as every format of weights uses them."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import Owner, ffi, glue, lib
from tfnative._errors import TensorError
from tfnative._schema import info as schema
from tfnative._schema.registry import enum_members
from tfnative._tensors.arrays import MAX_RANK, joined_strings, string_array
from tfnative._tensors.conversion import as_array
from tfnative._tensors.dtypes import (
    DT_BFLOAT16,
    DT_STRING,
    data_type_of,
    data_types,
    dtype_name,
    numpy_dtypes,
    widen_bfloat16,
)

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow import DataType
    from numpy.typing import NDArray
    from typing_extensions import Buffer as BytesLike

_MARK = "tensorflow"
_CASTAGNOLI = 0x82F63B78
_X_TO_THE_8 = 1 << 23


class Damage(Exception):
    """What is wrong, for a caller who knows the file's name."""


def crc_of(data: BytesLike, before: int = 0) -> int:
    with ffi.from_buffer(data) as start:
        return lib.tfn_private_extend_crc(before, start, len(start))


def joined_crc(first: int, second: int, second_size: int) -> int:
    """The CRC of two runs of bytes, one after the other, from the CRC of each."""
    for bit in range(second_size.bit_length()):
        if second_size >> bit & 1:
            first = _product(first, _shift_by_bytes(bit))
    return first ^ second


@cache
def _shift_by_bytes(exponent: int) -> int:
    """What a CRC is multiplied by when 2**exponent bytes follow."""
    if exponent == 0:
        return _X_TO_THE_8
    return _product(half := _shift_by_bytes(exponent - 1), half)


def _product(left: int, right: int) -> int:
    """Of two polynomials, modulo CRC32C's. The top bit is the lowest term."""
    product = 0
    for bit in range(31, -1, -1):
        if left >> bit & 1:
            product ^= right
        right = right >> 1 ^ (_CASTAGNOLI if right & 1 else 0)
    return product


def masked(crc: int) -> int:
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


@cache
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


@lru_cache
def has_array_form(dtype: int) -> bool:
    try:
        data_type_of(dtype)
    except TensorError:
        return False
    return True


def data_type(number: int) -> DataType:
    member: Any = enum_members[schema.enum_named("tensorflow.DataType").id][number]
    return member  # type: ignore[no-any-return]


def numbers_of(dtype: int, bits: NDArray[Any]) -> NDArray[Any]:
    """The values of an array in `storage_of(dtype)`. A bfloat16 needs no ml_dtypes."""
    if dtype == DT_BFLOAT16:
        return widen_bfloat16(bits.reshape(-1).data).reshape(bits.shape)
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
