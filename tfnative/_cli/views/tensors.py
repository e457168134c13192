"""A tensor in short: its dtype, shape, size and first values."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import tfnative as tfn
from tfnative._cli.terminal import Summary, table
from tfnative._tensors.dtypes import DT_STRING, dtype_name, numpy_dtypes, widen_bfloat16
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
    """A string may be a whole image."""
    return [value[:_LONGEST_STRING] if isinstance(value, bytes) else value for value in values]


def values_text(first: list[Any], count: int) -> str:
    return " ".join(map(_value_text, first)) + (" ..." if count > len(first) else "")


def _first_values(tensor: tfn.TensorProto) -> tuple[list[Any], int]:
    """A few elements, and the bytes in all of them. This works without ml_dtypes."""
    stored = Stored.of(tensor)
    shown, raw = min(stored.size, SHOWN), memoryview(stored.buffer)
    if stored.dtype == DT_STRING:
        strings = stored.values()
        repeated = (stored.size - len(strings)) * sum(map(len, strings[-1:]))
        return shortened(list(elements(strings, 0, shown))), sum(map(len, strings)) + repeated
    size = raw.nbytes // max(stored.length, 1) * stored.size
    if stored.dtype == tfn.DT_BFLOAT16:
        return elements(widen_bfloat16(raw[: 2 * SHOWN]), 0, shown).tolist(), size
    try:
        return elements(stored.values(), 0, shown).tolist(), size
    except tfn.TensorError:
        return [f"{byte:#04x}" for byte in elements(np.asarray(raw), 0, shown)], size


def shape_of(shape: tfn.TensorShapeProto) -> list[int] | None:
    return None if shape.unknown_rank() else [dim.size() for dim in shape.dim()]


def shape_text(shape: list[int] | None) -> str:
    if shape is None:
        return "unknown"
    return f"[{', '.join('?' if size < 0 else str(size) for size in shape)}]"


def size_of(tensor: tfn.TensorProto) -> int:
    """The bytes of the elements, without decoding them. Of strings, the bytes stored."""
    name = dtype_name(tensor.dtype())
    if name == "string":
        return sum(map(len, tensor.string_val())) + len(tensor.tensor_content())
    if name in ("resource", "variant") or name.startswith("dtype"):
        return tensor.ByteSizeLong()
    try:
        item_size = numpy_dtypes[tensor.dtype()].itemsize
    except tfn.TensorError:  # no ml_dtypes
        item_size = 2 if name == "bfloat16" else 1
    # The cap keeps a shape that no memory could hold printable.
    count = 1
    for size in shape_of(tensor.tensor_shape()) or ():
        count = min(count * max(size, 0), 2**63)
    return count * item_size


def summarize(tensor: tfn.TensorProto) -> Summary:
    summary: Summary = {
        "dtype": dtype_name(tensor.dtype()),
        "shape": shape_of(tensor.tensor_shape()),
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
    return [tensor["dtype"], shape_text(tensor["shape"]), byte_size(tensor["bytes"]), values]


def describe(tensor: Summary) -> list[str]:
    return table([COLUMNS, row(tensor)], right={2})
