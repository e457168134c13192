"""A tensor in short: its dtype, shape, size and first values."""

from __future__ import annotations

import math
from typing import Any

import tfnative as tfn
from tfnative._cli.terminal import Summary, table
from tfnative._tensors.bits import has_array_form, numbers_of, storage_of, stored_bits
from tfnative._tensors.dtypes import DT_STRING, dtype_name
from tfnative._tensors.shapes import sizes_of, sizes_text
from tfnative._tensors.stored import Stored, elements
from tfnative._text.sizes import byte_size

COLUMNS = ("dtype", "shape", "size", "first values")
SHOWN = 4
_LONGEST_STRING = 256


def _value_text(value: Any) -> str:
    if isinstance(value, bytes):
        return repr(value[:16]) + ("..." if len(value) > 16 else "")
    return f"{value:.4g}" if isinstance(value, float | complex) else str(value)


def shortened(values: list[Any]) -> list[Any]:
    """Cut the long strings among the values, because one may be a whole image."""
    return [value[:_LONGEST_STRING] if isinstance(value, bytes) else value for value in values]


def values_text(first: list[Any], count: int) -> str:
    return " ".join(map(_value_text, first)) + (" ..." if count > len(first) else "")


def _first_values(tensor: tfn.TensorProto) -> tuple[list[Any], int]:
    """A few elements, and the bytes in all of them. This works without ml_dtypes."""
    stored = Stored.of(tensor)
    first = elements(bits := stored_bits(stored), 0, min(stored.size, SHOWN))
    if stored.dtype == DT_STRING:
        repeated = (stored.size - len(bits)) * sum(map(len, bits[-1:]))
        return shortened(list(first)), sum(map(len, bits)) + repeated
    size = bits.itemsize * stored.size
    try:
        return numbers_of(stored.dtype, first).tolist(), size
    except tfn.TensorError:  # ml_dtypes is not installed
        return [f"{byte:#04x}" for byte in first], size


def size_of(tensor: tfn.TensorProto) -> int:
    """Count the bytes of the elements without decoding them. For strings, count those stored."""
    if (dtype := tensor.dtype()) == DT_STRING:
        return sum(map(len, tensor.string_val())) + len(tensor.tensor_content())
    if not has_array_form(dtype):
        return tensor.ByteSizeLong()
    # The cap keeps a shape that no memory could hold printable.
    count = 1
    for size in sizes_of(tensor.tensor_shape()) or ():
        count = min(count * max(size, 0), 2**63)
    return count * storage_of(dtype).itemsize


def summarize(tensor: tfn.TensorProto) -> Summary:
    summary: Summary = {
        "dtype": dtype_name(tensor.dtype()),
        "shape": sizes_of(tensor.tensor_shape()),
    }
    try:
        first, size = _first_values(tensor)
    except tfn.TensorError as error:
        return summary | {"bytes": size_of(tensor), "error": str(error)}
    return summary | {"bytes": size, "first_values": first}


def row(tensor: Summary) -> list[str]:
    if "error" in tensor:
        values = f"({tensor['error']})"
    else:
        values = values_text(tensor["first_values"], math.prod(tensor["shape"] or ()))
    return [tensor["dtype"], sizes_text(tensor["shape"]), byte_size(tensor["bytes"]), values]


def describe(tensor: Summary) -> list[str]:
    return table([COLUMNS, row(tensor)], right={2})
