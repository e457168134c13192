"""TensorProto to NumPy and back."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from tfnative._core import Buffer, Owner, abi, glue, lib, own
from tfnative._core.buffers import COPY, MUTABLE, alias_mode, origin_of
from tfnative._core.describe_value import kind_of
from tfnative._errors import TensorError
from tfnative._tensors.casts import cast_into
from tfnative._tensors.conversion import as_array, require_columns_fit
from tfnative._tensors.dtypes import DT_STRING, data_type_of, data_types, numpy_dtypes

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

CONTENT_FIELD = 4
MAX_RANK = 32 if np.__version__.startswith("1.") else 64


def string_array(shape: tuple[int, ...], stored: int, buffer: Buffer | bytes) -> NDArray[Any]:
    data, start = memoryview(buffer), 8 * (stored + 1)
    strings = glue.split_strings(data[start:], data[:start])
    if stored == math.prod(shape):
        return np.fromiter(strings, object, stored).reshape(shape)
    array = np.empty(shape, object)
    flat = array.reshape(-1)
    flat[:stored] = np.fromiter(strings, object, stored)
    flat[stored:].fill(strings[-1] if strings else b"")
    return array


def as_numpy(
    tensor: Owner,
    *,
    copy: bool | None = None,
    aligned: bool = False,
    writable: bool = False,
    max_bytes: int = 2**31,
) -> NDArray[Any]:
    """Give the elements of the TensorProto `tensor` as an array, as TensorFlow would decode them.

    By default this is a read-only view of `tensor_content` that outlives any change to the message,
    or a copy if the values are stored another way. `copy=False` gives a view or raises TensorError,
    and `copy=True` gives a writable copy. `aligned=True` copies if the view would not be aligned.
    `writable=True` gives the tensor storage of its own, and pins it while the array lives.

    Strings come as an array of `bytes` objects. TensorError is raised if the values do not fit the
    dtype and the shape, or if a few stored values would be repeated to more than `max_bytes`.
    """
    flags = 0
    if copy is not None or aligned or writable:
        flags = (
            (0 if copy is None else abi.TFN_ALWAYS_COPY if copy else abi.TFN_NEVER_COPY)
            | (abi.TFN_ALIGNED if aligned else 0)
            | (abi.TFN_WRITABLE if writable else 0)
        )
    dtype, shape, stored, buffer = glue.tensor_get(tensor, flags, max_bytes, MAX_RANK)
    try:
        if dtype == DT_STRING:
            return string_array(shape, stored, buffer)
        return np.ndarray(shape, numpy_dtypes[dtype], buffer)
    except TensorError:
        raise
    except ValueError as error:  # no elements, but dimensions whose product is too large
        raise TensorError(f"TensorProto.tensor_shape: NumPy cannot hold {shape}") from error


def joined_strings(array: NDArray[Any]) -> bytes:
    items = array.ravel().tolist()
    if (joined := glue.join_strings(items)) is not None:
        return joined
    strings = []
    for index, item in enumerate(items):
        if not isinstance(item, bytes | str | bytearray):
            raise TensorError(
                f"TensorProto.string_val: element {index} is {kind_of(item)}, not bytes or str"
            )
        try:
            strings.append(item.encode() if isinstance(item, str) else bytes(item))
        except UnicodeEncodeError as error:
            raise TensorError(f"TensorProto.string_val: element {index}: {error}") from None
    return cast(bytes, glue.join_strings(strings))


def can_alias(values: NDArray[Any], dtype: int) -> bool:
    stored = values.dtype
    is_plain = values.flags.c_contiguous and stored.isnative and dtype != DT_STRING
    return is_plain and stored == numpy_dtypes[dtype]


def _set_copied(tensor: Owner, values: NDArray[Any], dtype: int) -> None:
    if dtype == DT_STRING:
        return glue.tensor_set(tensor, dtype, values.shape, joined_strings(values), COPY)
    target = numpy_dtypes[dtype]
    payload = own(Buffer, lib.tfn_view_new, values.size * target.itemsize)
    if values.dtype.newbyteorder("=") == target:
        np.copyto(np.ndarray(values.shape, target, payload), values)
    else:
        cast_into(np.ndarray(values.shape, target, payload), values)
    lib.tfn_private_count_copy(values.size * target.itemsize)
    glue.tensor_set(tensor, dtype, values.shape, payload, COPY)


def set_numpy(
    tensor: Owner, array: ArrayLike, *, alias: bool = False, dtype: DTypeLike | int | None = None
) -> None:
    """Replace the dtype, shape and values of the TensorProto `tensor` with those of `array`.

    `array` is a NumPy array, another library's tensor, nested lists or one value. Its elements are
    copied once, and cast to `dtype` if that is given, as NumPy's dtype or as a DataType. A float
    may be rounded. A masked or missing value, and an integer or a fraction that would be lost,
    raise TensorError.

    With `alias=True` the tensor keeps the array alive and points into it, so later writes to the
    array show. That needs C-contiguous numbers in native byte order and no cast, or it raises
    TensorError.
    """
    values = array if type(array) is np.ndarray else as_array(array, will_be_cast=dtype is not None)
    if dtype is None:
        number = data_types[stored := values.dtype]
        as_it_is = values.flags.c_contiguous and stored.isnative and number != DT_STRING
    else:
        as_it_is = can_alias(values, number := data_type_of(dtype))
        if values is not array and not as_it_is and number != DT_STRING:
            require_columns_fit(array, numpy_dtypes[number])
    if as_it_is:
        source, mode = _aliased(tensor, values) if alias else (values, COPY)
        glue.tensor_set(tensor, number, values.shape, source, mode)
        if alias and isinstance(array, list | tuple):
            lib.tfn_private_count_copy(values.nbytes)
    elif alias:
        raise TensorError(
            "alias=True needs C-contiguous numbers in native byte order, and no cast; without it, "
            "this array is copied once"
        )
    else:
        _set_copied(tensor, values, number)


def _checked_shape(shape: Any, dtype: np.dtype[Any]) -> tuple[int, ...]:
    try:
        dims = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        raise TypeError(f"a shape is an int or a sequence of ints, not {shape!r:.80}") from None
    if len(dims) > MAX_RANK:
        raise TensorError(f"rank {len(dims)} is past NumPy's limit of {MAX_RANK}")
    if any(size < 0 for size in dims):
        raise TensorError(f"the shape {dims} has a negative dimension")
    if math.prod(filter(None, dims)) * dtype.itemsize >= 2**63:  # NumPy refuses even an empty one
        raise TensorError(f"the shape {dims!s:.200} overflows: its size in bytes is past int64")
    return dims


def allocate(tensor: Owner, shape: int | Iterable[int], dtype: DTypeLike | int) -> NDArray[Any]:
    """Fill the TensorProto `tensor` with zeros, and give them as an array to write to.

    The tensor gets `shape` and `dtype`, which is NumPy's dtype or a DataType. The array is the
    tensor's own storage, is aligned to 64 bytes, and pins it as `as_numpy(writable=True)` does.
    Strings and a negative dimension raise TensorError.
    """
    if (number := data_type_of(dtype)) == DT_STRING:
        raise TensorError("strings cannot be written in place: use set_numpy()")
    dims = _checked_shape(shape, stored := numpy_dtypes[number])
    return np.ndarray(dims, stored, glue.tensor_allocate(tensor, number, dims))


def _aliased(tensor: Owner, values: NDArray[Any]) -> tuple[object, int]:
    """Give the object that the tensor is to hold, and the mode to hold it in.

    A payload of ours is shared directly, so that no chain of views grows.
    """
    if values.base is None:
        return values, MUTABLE
    mode, origin = alias_mode(values), origin_of(values)
    if mode == COPY or not values.size or type(origin) in (np.ndarray, bytes, bytearray):
        return values, mode
    if not isinstance(origin, Buffer) and is_tensor(tensor):
        origin = glue.view(tensor, CONTENT_FIELD, 0)  # another library may be holding it
    if isinstance(origin, Buffer) and not origin._pins:
        start = values.__array_interface__["data"][0]
        part = own(Buffer, lib.tfn_private_view_part, origin._handle, start, values.nbytes)
        if part is not None:
            return part, mode
    return values, mode


def is_tensor(message: object) -> bool:
    if not isinstance(message, Owner) or isinstance(message, Buffer):
        return False
    return lib.tfn_type_of(message._handle) == lib.tfn_type_find(b"tensorflow.TensorProto")
