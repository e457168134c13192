"""Tensors as arrays that plain NumPy can load, within one budget for what they expand to."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tfnative as tfn
from tfnative._cli.inputs import CommandError
from tfnative._cli.tensors import widen_bfloat16
from tfnative._cli.terminal import byte_size
from tfnative._tensors.dtypes import dtype_name
from tfnative._tensors.stored import Stored, elements

_MAX_GROWTH = 2**31
_PLAIN_WIDTHS = ("16", "32", "64")  # any other float is written as float32


def _plain_values(stored: Stored) -> dict[str, NDArray[Any]]:
    if stored.dtype == tfn.DT_BFLOAT16:
        return {"": widen_bfloat16(memoryview(stored.buffer))}
    return _loadable(stored.values())


def _loadable(values: NDArray[Any]) -> dict[str, NDArray[Any]]:
    if values.dtype.kind == "O":
        # Objects would need pickle. Fixed-width bytes hide trailing NULs, which lengths keep.
        lengths = np.fromiter(map(len, values), np.int64, len(values))
        hides_nuls = any(string.endswith(b"\0") for string in values)
        fixed = values.astype(f"S{lengths.max(initial=1)}")
        return {"": fixed, **({".lengths": lengths} if hides_nuls else {})}
    if values.dtype.type.__module__ != "numpy":
        values = values.astype(np.float32 if "float" in values.dtype.name else np.int8)
    return {"": values}


def _growth(stored: Stored) -> int:
    """The bytes that repeating its last value, and padding its strings, would add."""
    if stored.dtype != tfn.DT_STRING:
        widened = "float" in (name := dtype_name(stored.dtype)) and name[5:] not in _PLAIN_WIDTHS
        item_size = 4 if widened else memoryview(stored.buffer).nbytes // max(stored.length, 1)
        return item_size * (stored.size - stored.length)
    strings = stored.values()
    width = max(1, max(map(len, strings), default=1))
    lengths = 8 * any(string.endswith(b"\0") for string in strings)
    return (width + lengths) * stored.size - sum(map(len, strings)) - lengths * len(strings)


def require_budget(tensors: Iterable[tfn.TensorProto]) -> None:
    total = 0
    for tensor in tensors:
        with suppress(tfn.TensorError):
            growth = _growth(Stored.of(tensor))
            total += growth if growth <= _MAX_GROWTH else 0  # or it alone is skipped
    if total > _MAX_GROWTH:
        raise CommandError(
            f"the stored values would expand by {byte_size(total)} in all, past the limit of "
            "2 GiB; choose fewer tensors with --name"
        )


def plain_arrays(tensor: tfn.TensorProto) -> dict[str, NDArray[Any]]:
    """By the suffix of their key."""
    stored = Stored.of(tensor)
    if (growth := _growth(stored)) > _MAX_GROWTH:
        what = "padded to one width, its strings" if stored.dtype == tfn.DT_STRING else "its values"
        raise tfn.TensorError(f"{what} would expand by {byte_size(growth)}, past the 2 GiB limit")
    arrays = _plain_values(stored).items()
    try:
        return {key: elements(flat, 0, stored.size).reshape(stored.shape) for key, flat in arrays}
    except ValueError as error:  # no elements, but dimensions whose product is too large
        raise tfn.TensorError(str(error)) from None


def plain_variable(array: NDArray[Any]) -> dict[str, NDArray[Any]]:
    flat = array.reshape(-1)
    if flat.dtype.kind == "O":
        growth = max(map(len, flat), default=0) * len(flat) - sum(map(len, flat))
        if growth > _MAX_GROWTH:
            raise tfn.TensorError(
                f"padded to one width, its strings would expand by {byte_size(growth)}, "
                "past the 2 GiB limit"
            )
    return {key: values.reshape(array.shape) for key, values in _loadable(flat).items()}
