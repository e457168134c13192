"""Casts that may round a float, but change no integer and make none from a fraction."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._errors import TensorError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

# From here on, a float64 may be an integer that NumPy rounded as it read a list.
_FIRST_ROUNDED = 2**53


def _is_inexact(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "c" or "float" in dtype.name  # ml_dtypes' floats have several kinds


def _refuse(value: object, dtype: np.dtype[Any]) -> TensorError:
    return TensorError(f"a cast to {dtype} would change the value {value!r:.80}")


def _surely_holds(dtype: np.dtype[Any], least: int, most: int) -> bool:
    """Whether every integer in a range fits, so that the elements need not be compared."""
    if dtype.kind in "iu":
        return bool(np.iinfo(dtype).min <= least and most <= np.iinfo(dtype).max)
    return dtype.char in "efdFD" and max(most, -least) <= 2 ** (np.finfo(dtype).nmant + 1)


def _require_equal(given: Array, cast: Array) -> None:
    dtypes = given.dtype, cast.dtype
    is_long = any((d.kind in "iu" and d.itemsize == 8) or d.char in "gG" for d in dtypes)
    wide = np.dtype(np.longdouble if is_long else np.float64)
    if any(dtype.kind == "c" for dtype in dtypes):
        wide = np.result_type(wide, np.complex64)
    flags: Any = ["buffered", "external_loop", "zerosize_ok"]
    blocks: Any = np.nditer(
        [given, given, cast], flags, op_dtypes=[given.dtype, wide, wide], casting="unsafe"
    )
    for values, before, after in blocks:
        if (changed := before != after).any():
            raise _refuse(values[changed.argmax()].item(), cast.dtype)


def _cast_objects(objects: Array, target: Array) -> None:
    """Python's numbers, whose integers have no limit."""
    flat = target.reshape(-1)
    # Older versions of ml_dtypes take no integer past 63 bits.
    wants_floats = _is_inexact(target.dtype) and target.dtype.itemsize <= 2
    for index, value in enumerate(objects.flat):
        if not isinstance(value, numbers.Number):
            raise TensorError(f"cannot cast {type(value).__name__} elements to {target.dtype}")
        try:
            flat[index] = float(value) if wants_floats and isinstance(value, int) else value
        except (OverflowError, TypeError, ValueError):
            raise _refuse(value, target.dtype) from None
        is_exact = isinstance(value, numbers.Integral) or not _is_inexact(target.dtype)
        if is_exact and flat[index].item() != value:
            raise _refuse(value, target.dtype)


def with_all_digits(values: Array, given: object) -> Array:
    """The array of what the caller gave, as objects if NumPy may have rounded an integer in it."""
    is_guess = isinstance(given, list | tuple) and values.dtype == np.float64
    may_be_rounded = is_guess and (abs(values) >= _FIRST_ROUNDED).any()
    return np.array(given, object) if may_be_rounded else values


def cast_into(target: Array, values: Array) -> None:
    """Fill a contiguous array, or raise TensorError."""
    if not values.size:
        return
    if values.dtype.names and len(values.dtype.names) == 1:  # quantized
        values = values[values.dtype.names[0]]
    old, new = values.dtype, target.dtype
    if values.dtype == object:
        with np.errstate(over="ignore"):
            return _cast_objects(values, target)
    if old.kind in "SUTmM" or not (old.kind in "biufc" or np.can_cast(old, np.float64)):
        raise TensorError(f"cannot cast {old} elements to {new}")
    if old.kind == "c" and new.kind != "c":
        if (imaginary := values.imag != 0).any():
            raise _refuse(values.flat[imaginary.argmax()].item(), new)
        values = values.real
    if old.kind not in "biufc" or (old.itemsize == 1 and old.kind == "f"):
        # ml_dtypes has no casts between most of its types.
        values = values.astype(np.float32 if _is_inexact(old) else np.int8)
    if _is_inexact(old) and _is_inexact(new):
        return np.copyto(target, values, casting="unsafe")
    with np.errstate(all="ignore"):
        np.copyto(target, values, casting="unsafe")
        if old.kind not in "biu" or not _surely_holds(new, int(values.min()), int(values.max())):
            _require_equal(values, target)
