"""One table row for a tensor."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import tfnative as tfn
from tfnative._cli.terminal import byte_size
from tfnative._core import glue
from tfnative._dtypes import DT_STRING, dtype_name, numpy_dtypes
from tfnative._tensors import MAX_RANK

COLUMNS = ("dtype", "shape", "size", "first values")
_SHOWN = 4
# Showing four values is no reason to expand a tensor to gigabytes.
_MAX_BYTES = 64 << 20


def _value_text(value: Any) -> str:
    if isinstance(value, bytes):
        return repr(value[:16]) + ("..." if len(value) > 16 else "")
    return f"{value:.4g}" if isinstance(value, float | complex) else str(value)


def _first_values(tensor: tfn.TensorProto) -> tuple[list[Any], int]:
    """A few elements, and the bytes in all of them. This works without ml_dtypes."""
    if tensor.dtype() == DT_STRING:
        strings = tfn.as_numpy(tensor, max_bytes=_MAX_BYTES).ravel()
        return list(strings[:_SHOWN]), sum(map(len, strings))
    number, _, _, buffer = glue.tensor_get(tensor, 0, _MAX_BYTES, MAX_RANK)
    raw = memoryview(buffer)
    if number == tfn.DT_BFLOAT16:  # the upper half of a float32
        bits = np.frombuffer(raw, np.uint16)[:_SHOWN].astype(np.uint32) << 16
        return bits.view(np.float32).tolist(), raw.nbytes
    try:
        return np.frombuffer(raw, numpy_dtypes[number])[:_SHOWN].tolist(), raw.nbytes
    except tfn.TensorError:
        return [f"{byte:#04x}" for byte in raw[:_SHOWN]], raw.nbytes


def tensor_row(tensor: tfn.TensorProto) -> list[str]:
    shape = [dim.size() for dim in tensor.tensor_shape().dim()]
    try:
        first, size = _first_values(tensor)
        values = " ".join(map(_value_text, first)) + (" ..." if math.prod(shape) > _SHOWN else "")
    except tfn.TensorError as error:
        size, values = tensor.ByteSizeLong(), f"({error})"
    return [dtype_name(tensor.dtype()), str(shape), byte_size(size), values]
