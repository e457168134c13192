"""What the pybind11 and nanobind casters call for enums and spans."""

from __future__ import annotations

import enum
import operator
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfnative._core.describe_value import described
from tfnative._messages.message import MessageLite
from tfnative._schema.registry import enum_classes, enum_members
from tfnative._tensors.arrays import as_numpy, is_tensor
from tfnative._tensors.dtypes import numpy_dtypes


def enum_member(enum_id: int, number: int) -> int:
    """Give the member with this `number` of the enum whose id in the C ABI is `enum_id`.

    An unknown number gives a plain int.
    """
    return enum_members[enum_id][number]


def enum_number(enum_id: int, value: Any) -> int:
    """Give the number of `value`, an int or a member of the enum whose C ABI id is `enum_id`.

    Another enum's member raises TypeError, and a number past 32 bits OverflowError.
    """
    cls = enum_classes[enum_id]
    is_foreign = isinstance(value, enum.Enum) and type(value).__name__ != cls.__name__
    if is_foreign or isinstance(value, bool | np.bool_):
        raise TypeError(f"expected a {cls.__name__}, not {described(value)}")
    number = operator.index(value)
    if not -(2**31) <= number < 2**31:
        raise OverflowError(f"{number} is out of range for a {cls.__name__}")
    return number


def span_parts(value: object, dtype: int, writable: bool) -> tuple[object, int, tuple[int, ...]]:
    """Give the owner, the address and the shape of a C++ span over `value`.

    `value` is an array or a TensorProto. Its elements must be of the DataType `dtype`, or this
    raises TypeError. They are copied only if they are not aligned and in C order, and with
    `writable` that raises ValueError.
    """
    if isinstance(value, MessageLite):
        tensor: Any = value
        if not is_tensor(tensor) or tensor.dtype() != dtype:
            raise TypeError(f"expected a TensorProto of {numpy_dtypes[dtype]}")
        value = as_numpy(tensor, aligned=True, writable=writable)
    if not isinstance(value, np.ndarray) or value.dtype != numpy_dtypes[dtype]:
        raise TypeError(f"expected an array of {numpy_dtypes[dtype]}, not {described(value)}")
    if isinstance(value, np.ma.MaskedArray):
        raise ValueError("a span has no mask: pass the array's filled() or its data")
    # The view keeps the array from being resized while C++ has its address.
    array = np.require(value, requirements=["C", "A"]).view()
    if writable and not (
        value.flags.writeable and value.flags.c_contiguous and value.flags.aligned
    ):
        raise ValueError(
            "this function writes to its array, which must be writable, aligned and in C order"
        )
    return array, array.ctypes.data, array.shape


def span_array(
    owner: object, address: int, shape: Sequence[int], dtype: int, writable: bool
) -> NDArray[Any]:
    """Give an array over the elements of a C++ span at `address`, with no copy.

    They have this `shape` and the DataType `dtype`, and the array is read-only unless `writable` is
    true. It holds `owner`, which must keep them valid. The address is trusted.
    """
    element = numpy_dtypes[dtype]
    interface = {
        "version": 3,
        "shape": tuple(shape),
        "typestr": f"|V{element.itemsize}",
        "data": (address, not writable),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner)).view(element)
