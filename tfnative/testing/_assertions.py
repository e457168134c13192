"""Assertions about identity, shared memory, copies and values."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tfnative._core import Owner, abi, handle_of, lib
from tfnative._core.describe_value import kind_of
from tfnative._errors import StalePointerError
from tfnative._inspect.diff import differences
from tfnative._inspect.views import view
from tfnative._messages.repeated import RepeatedNumbers
from tfnative._pointer import Pointer
from tfnative._schema import info as schema
from tfnative._schema.telling_apart import types_apart
from tfnative._tensors.arrays import is_tensor
from tfnative.testing._watches import Watch

_MOST_DIFFERENCES = 20


def _address(pointer: Owner) -> int:
    handle = handle_of(pointer, "assert_same_object()", "a pointer, a message or a Builder")
    try:
        return Pointer.address(pointer) if isinstance(pointer, Pointer) else lib.tfn_address(handle)
    except StalePointerError as error:
        raise AssertionError(f"there is no object: {error}") from None


def assert_same_object(first: Owner, second: Owner) -> None:
    """Raise AssertionError unless `first` and `second` point at one live C++ object.

    Equal values are not enough. Each is a pointer, a message or a Builder.
    """
    __tracebackhide__ = True
    left, right = _address(first), _address(second)
    if left == 0 or right == 0:
        raise AssertionError("there is no object: the pointer is null")
    if left != right:
        raise AssertionError(
            f"not the same object: {type(first).__qualname__} at {left:#x} and "
            f"{type(second).__qualname__} at {right:#x}"
        )


def _type_name(message: Owner) -> str:
    return schema.type_info(lib.tfn_type_of(message._handle)).full_name


def _memory_of(source: Any) -> np.ndarray[Any, Any]:
    if isinstance(source, np.ndarray | RepeatedNumbers):
        return np.asarray(source)
    if isinstance(source, Pointer) and source._is_raw:
        source = source.asBuffer()
    elif is_tensor(source):
        source = view(source, "tensor_content")
    try:
        return np.asarray(memoryview(source))
    except TypeError:
        raise TypeError(
            "assert_shares_memory() takes arrays, buffers, TensorProtos and repeated numbers, "
            f"not {kind_of(source)}"
        ) from None


def assert_shares_memory(first: object, second: object) -> None:
    """Raise AssertionError unless some byte is in both `first` and `second`.

    Each is an array, a buffer, a raw pointer, a repeated field of numbers, or a TensorProto, which
    stands for its `tensor_content`.
    """
    __tracebackhide__ = True
    left, right = _memory_of(first), _memory_of(second)
    if not np.shares_memory(left, right):
        spans = [f"{array.nbytes} bytes at {array.ctypes.data:#x}" for array in (left, right)]
        raise AssertionError(f"no memory is shared: {spans[0]} and {spans[1]}")


@contextmanager
def assert_no_copy() -> Iterator[None]:
    """Raise AssertionError if tfnative copies a payload, on any thread, in this `with` block.

    The failure's `__cause__` names the field, the call and the line of each copy.
    """
    __tracebackhide__ = True
    with Watch(abi.TFN_WATCH_COPIES) as watch:
        yield
        total, _, copies = watch.report().partition(":")
    if total:
        raise AssertionError(total) from AssertionError(f"the copies were:{copies}")


def assert_equal(actual: Owner, expected: Owner, *, rtol: float = 0.0, atol: float = 0.0) -> None:
    """Raise AssertionError unless the messages `actual` and `expected` agree.

    The error gives the path of each field that differs. Floats pass within `atol + rtol *
    abs(expected)`, and NaN equals NaN. Tensors are compared by dtype, shape and elements, however
    they are encoded.
    """
    __tracebackhide__ = True
    for message in actual, expected:
        handle_of(message, "assert_equal()")
    types = lib.tfn_type_of(actual._handle), lib.tfn_type_of(expected._handle)
    if types[0] != types[1]:
        raise AssertionError("the types differ: {} != {}".format(*types_apart(*types)))
    found = differences(actual, expected, rtol=rtol, atol=atol)
    lines = [f"  {difference}" for difference in itertools.islice(found, _MOST_DIFFERENCES + 1)]
    if len(lines) > _MOST_DIFFERENCES:
        lines[-1] = "  and more"
    if lines:
        heading = f"{_type_name(actual)} differs (actual != expected):"
        raise AssertionError("\n".join([heading, *lines]))
