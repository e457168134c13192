"""A tensor's values as they are stored, for looking at one whose shape may be huge."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfnative._core import Buffer, Owner, glue
from tfnative._tensors.arrays import MAX_RANK, string_array
from tfnative._tensors.dtypes import DT_STRING, numpy_dtypes

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Stored(NamedTuple):
    """The first `length` elements. The last of those fills the rest of the shape."""

    dtype: int
    shape: tuple[int, ...]
    length: int
    buffer: Buffer

    @classmethod
    def of(cls, tensor: Owner) -> Stored:
        return cls(*glue.tensor_stored(tensor, MAX_RANK))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def values(self) -> NDArray[Any]:
        """Empty only if the tensor is."""
        if self.dtype == DT_STRING:
            return string_array((max(self.length, min(self.size, 1)),), self.length, self.buffer)
        return np.ndarray(self.length, numpy_dtypes[self.dtype], self.buffer)


def elements(values: NDArray[Any], start: int, stop: int) -> NDArray[Any]:
    """A tensor's elements from `start` to `stop`, given its stored values."""
    if stop <= len(values):
        return values[start:stop]
    part, filled = np.empty(stop - start, values.dtype), max(0, len(values) - start)
    part[:filled], part[filled:] = values[start:], values[-1:]
    return part
