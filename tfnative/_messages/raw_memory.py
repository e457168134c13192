"""Arrays and other buffers as the values of a `bytes` field."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfnative._core.buffers import holds_objects
from tfnative._schema.info import FieldInfo
from tfnative._tensors.conversion import as_array, is_array, mask_of

_STRINGS = "SUT"  # NumPy's kinds
_SCATTERED = "an array that is {}: pass np.ascontiguousarray(array)"


def _in_order(view: memoryview) -> memoryview | str:
    if view.c_contiguous:
        return view
    if view.ndim == 1 and view.format == "B":  # mere bytes, which have only one order
        return memoryview(view.tobytes())
    return _SCATTERED.format("in Fortran order" if view.f_contiguous else "not contiguous")


def _memory_of_array(array: np.ndarray[Any, Any]) -> memoryview | str | None:
    if array.ndim == 0 and array.dtype.kind in f"O{_STRINGS}" and type(array.item()) is bytes:
        return memoryview(array.item())  # a scalar string tensor
    if array.dtype.kind in _STRINGS:
        return f"an array of strings ({array.dtype}): encode or join them first"
    if array.dtype.hasobject:
        return "an array of Python objects: encode or join them first"
    if array.nbytes == 0:
        return memoryview(b"")
    if array.flags.c_contiguous:
        return array.reshape(-1).view(np.uint8).data  # a buffer cannot describe every dtype
    if array.dtype == np.uint8:
        return _in_order(array.data)
    return _SCATTERED.format("in Fortran order" if array.flags.f_contiguous else "not contiguous")


def memory_of(value: Any) -> memoryview | str | None:
    """Give a contiguous view of a value's bytes, or the words that refuse it.

    A value that has no bytes gives None.
    """
    if isinstance(value, np.generic):
        return None  # a number, though it is a buffer too
    if not isinstance(value, np.ndarray):
        try:
            view = memoryview(value)
        except (TypeError, ValueError, BufferError):
            if not is_array(value):
                return None
        else:
            return "a buffer of Python objects" if holds_objects(view) else _in_order(view)
    if mask_of(value) is not None:
        return "an array with a masked value: fill it first"
    return _memory_of_array(as_array(value))


def require_list_of_bytes(field: FieldInfo, array: np.ndarray[Any, Any]) -> None:
    """Refuse a tensor where the list of elements belongs: its rows would pass for them."""
    is_opaque = array.dtype.type is np.void and array.dtype.names is None
    is_empty_list = array.shape == (0,) and array.dtype == np.float64  # as np.array([]) is
    if not (array.dtype.kind in f"O{_STRINGS}" or (is_opaque and array.ndim == 1) or is_empty_list):
        raise TypeError(
            f"{field.label} takes a list of values, not an array of {array.dtype}: "
            "write [array] for one element, or list(array) for one from each row"
        )
