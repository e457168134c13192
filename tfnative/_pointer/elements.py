"""Numbers on their way into and out of typed memory. A float may be rounded, and nothing else."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import glue
from tfnative._core.buffers import bytes_view
from tfnative._core.describe_value import kind_of
from tfnative._core.numbers import in_range
from tfnative._errors import ReadOnlyError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_INTEGERS = (int, np.integer)
_FLOATS = (float, np.floating)


def is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number | np.bool_)


def is_integer(value: object) -> bool:
    """Whether it is an integer. A bool is none, because Java takes none as a count or an index."""
    return isinstance(value, _INTEGERS) and not isinstance(value, bool | np.timedelta64)


def as_byte(value: int) -> int:
    """Give a byte as 0 to 255. It may be signed, as Java's are, or unsigned, as Python's are."""
    if not -128 <= operator.index(value) <= 255:
        raise OverflowError(f"{value} is not a byte")
    return operator.index(value) % 256


def part_of(values: Any, offset: int, length: int | None) -> Any:
    rest = values[in_range("offset", offset, 0, len(values)) :]
    return rest if length is None else rest[: in_range("length", length, 0, len(rest))]


def array_over(source: Any, dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """A view of an array or a buffer that is meant for `dtype`, or None for anything else."""
    if isinstance(source, np.ndarray):
        if np.any(getattr(source, "_mask", False)):
            raise ValueError("the array has a masked value: fill it or leave it out first")
        return np.asarray(source)
    if is_number(source) or isinstance(source, np.generic):
        return None
    try:
        array = np.asarray(bytes_view(source))
    except TypeError:
        return None
    is_untyped = isinstance(source, bytes | bytearray | memoryview | glue.Window)
    if is_untyped and array.itemsize == 1 < dtype.itemsize:
        raise TypeError(
            f"{kind_of(source)} holds bytes, not {dtype.name} values: to read them as numbers, "
            "cast a BytePointer or use numpy.frombuffer()"
        )
    return array


def _require_range(least: int, most: int, dtype: np.dtype[Any]) -> None:
    limits = np.iinfo(dtype.name)
    for extreme in least, most:
        if not limits.min <= extreme <= (255 if dtype.itemsize == 1 else limits.max):
            raise OverflowError(f"{extreme} does not fit {dtype.name}")


def _require_exact(integers: list[int], dtype: np.dtype[Any]) -> None:
    digits = np.finfo(dtype.name).nmant + 1
    for integer in integers:
        if integer % (1 << max(0, integer.bit_length() - digits)):
            raise ValueError(f"{dtype.name} would round the integer {integer}: pass a float")


def _rounded(given: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        rounded = given.astype(dtype)
    if (lost := np.isinf(rounded) & np.isfinite(given)).any():
        raise OverflowError(f"{given[lost][0]} does not fit {dtype.name}")
    return rounded


def _from_array(given: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if given.dtype == dtype:
        return given
    if not given.size:
        return np.empty(0, dtype)
    if given.dtype.kind not in ("iuf" if dtype.kind == "f" else "iu"):
        raise TypeError(f"{dtype.name} elements cannot take {given.dtype.name} values")
    if dtype.kind != "f":
        _require_range(int(given.min()), int(given.max()), dtype)
        return given.astype(dtype)
    rounded = _rounded(given, dtype)
    if given.dtype.kind != "f":
        always_exact = 2 ** (np.finfo(dtype.name).nmant + 1)
        _require_exact(given[abs(rounded) >= always_exact].tolist(), dtype)
    return rounded


def _from_sequence(values: list[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Give Python's numbers as an array of `dtype`, or raise if one would change.

    NumPy alone would make 1 of True, parse a str, and make floats of large integers.
    """
    allowed = _INTEGERS + _FLOATS if dtype.kind == "f" else _INTEGERS
    kinds = set(map(type, values))
    for kind in kinds:
        if not issubclass(kind, allowed) or kind in (bool, np.timedelta64):
            raise TypeError(f"{dtype.name} elements cannot take a {kind.__name__}")
    if dtype.kind == "f":
        if kinds != {float}:
            _require_exact([int(one) for one in values if isinstance(one, _INTEGERS)], dtype)
        widest = np.longdouble if np.longdouble in kinds else np.float64
        return _rounded(np.array(values, widest), dtype)
    integers = list(map(int, values))
    _require_range(min(integers, default=0), max(integers, default=0), dtype)
    return np.array(integers, np.int16 if dtype.itemsize == 1 else dtype).astype(dtype, copy=False)


def as_elements(values: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A number, a sequence or an array, as a row of `dtype`. Bytes may be signed or not."""
    if is_number(values):
        return _from_sequence([values], dtype)
    if (array := array_over(values, dtype)) is not None:
        return _from_array(array.reshape(-1), dtype)
    if isinstance(values, str) or not isinstance(values, Sequence):
        raise TypeError(f"expected a number, a sequence or a NumPy array, not {kind_of(values)}")
    return _from_sequence(list(values), dtype)


def converted(array: NDArray[Any], dtype: DTypeLike | None, copy: bool | None) -> NDArray[Any]:
    """What `__array__` gives for its two arguments."""
    if copy is False and dtype is not None and np.dtype(dtype) != array.dtype:
        raise ValueError(f"the memory holds {array.dtype}, so {np.dtype(dtype)} needs a copy")
    return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))


class Destination:
    """The part of a list or an array that a bulk `get` fills, checked before anything is read."""

    def __init__(self, target: Any, offset: int, length: int | None, dtype: np.dtype[Any]) -> None:
        self._target = target if isinstance(target, list) else self._array(target, dtype)
        self._places: range = part_of(range(len(self._target)), offset, length)

    @staticmethod
    def _array(target: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
        array = array_over(target, dtype)
        if array is None or array.ndim != 1:
            raise TypeError(
                "get() takes an index, or fills a list or an array of one dimension, "
                f"not this {kind_of(target)}"
            )
        if not array.flags.writeable:
            raise ReadOnlyError("get() cannot fill a read-only array")
        if dtype.itemsize == array.itemsize == 1 and array.dtype.kind != "b":
            return array.view(dtype)
        # NumPy calls int64 to float64 safe, although it rounds.
        would_round = dtype.kind != "f" and dtype.itemsize == 8 and array.dtype.kind == "f"
        if array.dtype.kind not in "iuf" or would_round or not np.can_cast(dtype, array.dtype):
            raise TypeError(f"an array of {array.dtype} cannot hold {dtype.name} values")
        return array

    def __len__(self) -> int:
        return len(self._places)

    def receive(self, values: NDArray[Any]) -> None:
        places = slice(self._places.start, self._places.stop)
        self._target[places] = values.tolist() if isinstance(self._target, list) else values
