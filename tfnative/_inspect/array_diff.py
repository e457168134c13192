"""The difference between two arrays of one dtype and shape."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._inspect.difference import Difference
from tfnative._inspect.values import value_texts
from tfnative._tensors.stored import elements

if TYPE_CHECKING:
    from numpy.typing import NDArray

_BLOCK = 1 << 20  # elements compared at once, which bounds the memory for big tensors


def _widened(array: NDArray[Any]) -> NDArray[Any]:
    """Floats of any width as doubles. Integers stay exact."""
    if array.dtype.kind == "c":
        return array.astype(np.complex128)
    return array.astype(np.float64) if "float" in array.dtype.name else array


def are_close(left: Any, right: Any, rtol: float, atol: float) -> Any:
    with np.errstate(all="ignore"):
        return np.isclose(left, right, rtol, atol, equal_nan=True)


def array_differences(
    left: NDArray[Any],
    right: NDArray[Any],
    shape: tuple[int, ...],
    path: str,
    decode: Callable[[NDArray[Any]], NDArray[Any]] | None = None,
    *,
    rtol: float,
    atol: float,
) -> list[Difference]:
    """Give the first difference between two flat arrays of one dtype, with a count of all.

    `decode` turns their bits into values. An array that is shorter than `shape` repeats its last
    value, so past the end of both, one pair of elements stands for all the rest.
    """
    size, stored = math.prod(shape), max(len(left), len(right))
    first, count, gap = 0, 0, 0.0
    for start in range(0, stored, _BLOCK):
        stop = min(start + _BLOCK, stored)
        a, b = elements(left, start, stop), elements(right, start, stop)
        if a.dtype != object and a.tobytes() == b.tobytes():
            continue
        a, b = (_widened(decode(side) if decode else side) for side in (a, b))
        inexact = a.dtype.kind in "fc"
        wrong = np.flatnonzero(~are_close(a, b, rtol, atol) if inexact else a != b)
        if not wrong.size:
            continue
        first = first if count else start + int(wrong[0])
        count += wrong.size + (size - stored if start + int(wrong[-1]) == stored - 1 else 0)
        if inexact:
            with np.errstate(all="ignore"):
                gap = float(np.maximum(gap, np.abs(a[wrong] - b[wrong]).max()))
        elif decode and a.dtype.kind not in "Ob":
            low, high = (pick(a, b).astype(np.uint64) for pick in (np.minimum, np.maximum))
            gap = max(gap, float((high - low).max()))
    if not count:
        return []
    index = [first // math.prod(shape[axis + 1 :]) % dim for axis, dim in enumerate(shape)]
    note = f"{count:,} of {size:,} elements differ" + (f", by up to {gap:g}" if gap else "")
    pair = (side[min(first, len(side) - 1) :][:1] for side in (left, right))
    texts = value_texts(*((decode(one) if decode else one)[0] for one in pair))
    return [Difference(f"{path}{index or ''}" or "value", *texts, note)]
