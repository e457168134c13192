"""Tensors as arrays that plain NumPy can load, within one budget for what they expand to."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import Owner
from tfnative._errors import TensorError
from tfnative._tensors.bits import numbers_of, storage_of, stored_bits
from tfnative._tensors.dtypes import DT_BFLOAT16, DT_STRING, dtype_name, numpy_dtypes
from tfnative._tensors.stored import Stored, elements
from tfnative._text.sizes import byte_size
from tfnative.checkpoints._names import LENGTHS

if TYPE_CHECKING:
    from numpy.typing import NDArray

    # The arrays to store for a tensor, by the suffix for its key: "" or ".lengths".
    Plain = dict[str, NDArray[Any]]

MOST_GROWTH = 2**31
_PLAIN_WIDTHS = ("16", "32", "64")  # any other float is written as float32


def _loadable(values: NDArray[Any]) -> Plain:
    if values.dtype.kind == "O":
        # Objects would need pickle. Fixed-width bytes hide trailing NULs, which lengths keep.
        lengths = np.fromiter(map(len, values), np.int64, len(values))
        hides_nuls = any(string.endswith(b"\0") for string in values)
        fixed = values.astype(f"S{lengths.max(initial=1)}")
        return {"": fixed, **({LENGTHS: lengths} if hides_nuls else {})}
    if values.dtype.type.__module__ != "numpy":
        values = values.astype(np.float32 if "float" in values.dtype.name else np.int8)
    return {"": values}


def _growth(stored: Stored) -> int:
    """The bytes that repeating its last value, and padding its strings, would add."""
    if stored.dtype != DT_STRING:
        widened = "float" in (name := dtype_name(stored.dtype)) and name[5:] not in _PLAIN_WIDTHS
        item_size = 4 if widened else memoryview(stored.buffer).nbytes // max(stored.length, 1)
        return item_size * (stored.size - stored.length)
    strings = stored.values()
    width = max(1, max(map(len, strings), default=1))
    lengths = 8 if any(string.endswith(b"\0") for string in strings) else 0
    return (width + lengths) * stored.size - sum(map(len, strings)) - lengths * len(strings)


def padding_of(bits: NDArray[Any]) -> int:
    """The bytes that padding its strings to one width would add."""
    if bits.dtype.kind != "O":
        return 0
    return int(max(map(len, bits.flat), default=0) * bits.size - sum(map(len, bits.flat)))


def past_the_budget(total: int) -> TensorError:
    return TensorError(
        f"the stored values would expand by {byte_size(total)} in all, past the limit of "
        "2 GiB; choose fewer tensors, as --name does on the command line"
    )


def require_budget(tensors: Iterable[Owner]) -> int:
    """Give the bytes that the tensors expand by in all, or raise if that is past the limit."""
    total = 0
    for tensor in tensors:
        with suppress(TensorError):
            growth = _growth(Stored.of(tensor))
            total += growth if growth <= MOST_GROWTH else 0  # or it alone is refused
    if total > MOST_GROWTH:
        raise past_the_budget(total)
    return total


def plain_constant(tensor: Owner) -> Plain:
    stored = Stored.of(tensor)
    if (growth := _growth(stored)) > MOST_GROWTH:
        what = "padded to one width, its strings" if stored.dtype == DT_STRING else "its values"
        raise TensorError(f"{what} would expand by {byte_size(growth)}, past the 2 GiB limit")
    arrays = _loadable(numbers_of(stored.dtype, stored_bits(stored))).items()
    try:
        return {key: elements(flat, 0, stored.size).reshape(stored.shape) for key, flat in arrays}
    except ValueError as error:  # no elements, but dimensions whose product is too large
        raise TensorError(str(error)) from None


def plain_variable(dtype: int, bits: NDArray[Any]) -> Plain:
    if (growth := padding_of(bits)) > MOST_GROWTH:
        raise TensorError(
            f"padded to one width, its strings would expand by {byte_size(growth)}, "
            "past the 2 GiB limit"
        )
    flat = numbers_of(dtype, bits).reshape(-1)
    return {key: values.reshape(bits.shape) for key, values in _loadable(flat).items()}


def restored(plain: NDArray[Any], dtype: int) -> NDArray[Any] | None:
    """The bits of a dtype that NumPy lacks, from its stand-in. None unless every value is kept."""
    storage, name = storage_of(dtype), dtype_name(dtype)
    if storage.metadata is None:
        return None
    if name.startswith("q"):
        return plain.view(storage) if plain.dtype == storage else None
    if plain.dtype != (np.float32 if "float" in name else np.int8):
        return None
    flat = plain.reshape(-1)
    with np.errstate(all="ignore"):
        if dtype == DT_BFLOAT16:
            bits = (flat.view(np.uint32) >> 16).astype(storage)
        else:
            bits = flat.astype(numpy_dtypes[dtype]).view(storage)
        again = numbers_of(dtype, bits).astype(plain.dtype)
    return bits.reshape(plain.shape) if np.array_equal(again, flat, equal_nan=True) else None
