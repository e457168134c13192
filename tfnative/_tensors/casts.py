"""Casts that may round a float, but change no integer and make none from a fraction."""

from __future__ import annotations

import math
import numbers
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._errors import TensorError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

_LARGEST_INTEGER = 2.0**64  # any float past this is whole, and stands for no integer
_BLOCK = 1 << 16
_FIRST_LOOK = 32


class FloatRangeError(TensorError):
    """The cast would make a finite number infinite."""


def is_inexact(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "c" or "float" in dtype.name  # ml_dtypes' floats have several kinds


def _refuse(value: object, dtype: np.dtype[Any], why: str = "") -> TensorError:
    return TensorError(f"a cast to {dtype} would change the value {value!r:.80}{why}")


def _surely_holds(dtype: np.dtype[Any], least: int, most: int) -> bool:
    """Whether every integer in a range fits, so that the elements need not be compared."""
    if dtype.kind in "iu":
        return bool(np.iinfo(dtype).min <= least and most <= np.iinfo(dtype).max)
    return dtype.char in "efdFD" and max(most, -least) <= 2 ** (np.finfo(dtype).nmant + 1)


def _comparable(array: Array) -> Array:
    """The same values, as 64-bit integers or as floats of at least 64 bits."""
    dtype = array.dtype
    if is_inexact(dtype):
        wide = np.result_type(dtype, np.float64) if dtype.char in "fdgFDG" else np.float64
        return array.astype(wide, copy=False)
    return array.astype(np.uint64 if dtype.kind == "u" else np.int64, copy=False)


def _differ(a: Array, b: Array) -> Array:
    """Say exactly which elements differ. NumPy would compare a 64-bit integer as a float."""
    a, b = sorted(map(_comparable, (a, b)), key=lambda array: array.dtype.kind in "fc")
    unequal: Any
    if a.dtype.kind in "fc":
        unequal = a != b
    elif b.dtype.kind not in "fc":
        unequal = ((a < 0) != (b < 0)) | (a.astype(np.uint64) != b.astype(np.uint64))
    else:
        real, limits = b.real, np.iinfo(a.dtype)
        fits = (real >= float(limits.min)) & (real < float(limits.max + 1)) & (b == np.trunc(real))
        unequal = ~fits | (np.where(fits, real, 0).astype(a.dtype) != a)
    return np.asarray(unequal)


def require_equal(given: Array, cast: Array, why: str = "") -> None:
    for start in range(0, given.size, _BLOCK):
        before, after = (array.flat[start : start + _BLOCK] for array in (given, cast))
        if (changed := _differ(before, after)).any():
            raise _refuse(before[changed.argmax()].item(), cast.dtype, why)


def _is_whole(values: Array) -> bool:
    """Whether each finite value is an integer. Most columns of floats show a fraction at once."""
    starts = [0, *range(_FIRST_LOOK, values.size, _BLOCK), values.size]
    for start, stop in zip(starts, starts[1:], strict=False):  # noqa: RUF007
        block = values.flat[start:stop]
        if (np.trunc(block) < block).any() or (np.trunc(block) > block).any():
            return False
    return True


def _require_only_rounded(given: Array, cast: Array) -> None:
    """Raise if a cast between floats overflowed, or changed a column of whole numbers.

    pandas makes float64 of integers that have a gap, so such a column counts as integers.
    """
    if np.can_cast(given.dtype, cast.dtype):
        return
    is_finite = np.isfinite(cast)
    if not is_finite.all() and (lost := given[~is_finite & np.isfinite(given)]).size:
        raise FloatRangeError(f"{lost.flat[0]} does not fit in {cast.dtype}")
    if given.dtype.char in "dg" and _is_whole(given):
        integers = abs(given) <= _LARGEST_INTEGER
        why = ", and all the values are whole; give them as integers, or round them yourself"
        require_equal(given[integers], cast[integers], why)


def _cast_mixed(objects: Array, target: Array) -> None:
    """Cast Python's integers and floats to floats. Only the integers are checked one by one."""
    is_float = np.fromiter((type(value) is float for value in objects.flat), bool, objects.size)
    flat, given = target.reshape(-1), objects.reshape(-1)
    flat[is_float] = cast(given[is_float].astype(np.float64), target.dtype)
    try:
        integers = given[~is_float].astype(np.int64)
    except OverflowError:
        integers = given[~is_float]
    flat[~is_float] = cast(integers, target.dtype)


def _cast_objects(objects: Array, target: Array) -> None:
    """Cast Python's numbers one by one, because their integers have no limit."""
    flat = target.reshape(-1)
    # Older versions of ml_dtypes take no integer past 63 bits.
    wants_floats = is_inexact(target.dtype) and target.dtype.itemsize <= 2
    limits = np.iinfo(target.dtype) if target.dtype.kind in "iu" else None
    for index, given in enumerate(objects.flat):
        if not isinstance(given, numbers.Number | np.bool_) or isinstance(given, np.timedelta64):
            raise TensorError(f"cannot cast {type(given).__name__} elements to {target.dtype}")
        value: Any = given.item() if isinstance(given, np.generic) else given
        if limits and isinstance(value, int) and not limits.min <= value <= limits.max:
            raise _refuse(value, target.dtype)  # NumPy 1 would warn, and wrap it
        try:
            flat[index] = float(value) if wants_floats and isinstance(value, int) else value
        except (OverflowError, TypeError, ValueError):
            raise _refuse(value, target.dtype) from None
        # A whole Decimal or Fraction is an integer too.
        is_whole = isinstance(value, int) or (
            not isinstance(value, complex | float) and math.isfinite(value) and value == int(value)
        )
        is_exact = is_whole or not is_inexact(target.dtype)
        if is_exact and flat[index].item() != value:
            raise _refuse(value, target.dtype)
        if not is_exact and not np.isfinite(flat[index]) and np.isfinite(complex(value)):
            raise FloatRangeError(f"{value} does not fit in {target.dtype}")


def cast_into(target: Array, values: Array) -> None:
    """Fill a contiguous array, or raise TensorError."""
    if not values.size:
        return
    if values.dtype.names and len(values.dtype.names) == 1:  # quantized
        values = values[values.dtype.names[0]]
    old, new = values.dtype, target.dtype
    if values.dtype == object:
        if is_inexact(new) and set(map(type, values.flat)) in ({float}, {int, float}):
            return _cast_mixed(values, target)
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
        values = values.astype(np.float32 if is_inexact(old) else np.int8)
    with np.errstate(all="ignore"):
        np.copyto(target, values, casting="unsafe")
        if is_inexact(old) and is_inexact(new):
            _require_only_rounded(values, target)
        elif old.kind not in "biu" or not _surely_holds(new, int(values.min()), int(values.max())):
            require_equal(values, target)


def cast(values: Array, dtype: Any) -> Array:
    if values.dtype == dtype:
        return values
    cast_into(target := np.empty(values.shape, dtype), values)
    return target
