"""Arrays whose rows vary in length."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np

from tfnative._errors import TensorError
from tfnative._tensors.casts import cast
from tfnative._tensors.conversion import as_array

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Self

    Indices = slice | Sequence[int] | NDArray[np.integer[Any] | np.bool_]


def splits_of(lengths: Any) -> NDArray[np.int64]:
    splits = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=splits[1:])
    return splits


def position_in(count: int, index: SupportsIndex) -> int:
    position = operator.index(index)
    if not -count <= position < count:
        raise IndexError(f"index {position} is out of range for {count} rows")
    return position % count


def positions_in(count: int, index: Indices) -> NDArray[np.int64]:
    """The rows that a slice, integers or a mask picks, in a new array."""
    if isinstance(index, slice):
        rows = range(count)[index]
        return np.arange(len(rows)) * (rows.step if len(rows) > 1 else 0) + (rows or [0])[0]
    given = np.asarray(index)
    if given.dtype == bool and given.ndim == 1:
        if len(given) != count:
            raise IndexError(f"a mask of {len(given)} does not fit {count} rows")
        return np.flatnonzero(given)
    if given.ndim != 1 or (given.dtype.kind not in "iu" and len(given)):
        raise TypeError(
            f"rows are picked by an integer, a slice or a flat array of integers, not {index!r:.80}"
        )
    if not len(given):
        return np.empty(0, np.int64)
    positions = given.astype(np.int64)
    if positions.view(np.uint64).max() < count:  # where a negative one is huge
        return positions
    position_in(count, given.min()), position_in(count, given.max())
    return positions % count


def is_one_index(index: object) -> bool:
    """Whether an index asks for one row. An array of one element still asks for a batch."""
    return hasattr(index, "__index__") and getattr(index, "ndim", 0) == 0


@dataclass(frozen=True, eq=False)
class RaggedArray:
    """Rows of varying length. Row `i` is `values[row_splits[i]:row_splits[i + 1]]`.

    It has a length, iterates over its rows, and takes an integer, a slice, integers or a mask as an
    index.
    """

    values: NDArray[Any]
    row_splits: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.row_splits) - 1

    @overload
    def __getitem__(self, index: Indices) -> Self: ...
    @overload
    def __getitem__(self, index: SupportsIndex) -> NDArray[Any]: ...
    def __getitem__(self, index: Any) -> Any:
        """Give one row, or a RaggedArray of several.

        An integer or a plain slice copies no values.
        """
        if is_one_index(index):
            row = position_in(len(self), index)
            return self.values[self.row_splits[row] : self.row_splits[row + 1]]
        if isinstance(index, tuple):
            raise TypeError("a RaggedArray takes one index; write array[row][place]")
        if isinstance(index, slice) and index.step in (None, 1):
            start, stop, _ = index.indices(len(self))
            splits = self.row_splits[start : max(start, stop) + 1]
            return type(self)(self.values[splits[0] : splits[-1]], splits - splits[0])
        rows, splits = positions_in(len(self), index), self.row_splits
        starts = splits[rows].astype(np.int64)
        lengths = splits[rows + 1].astype(np.int64) - starts
        splits = splits_of(lengths)
        taken = np.repeat(starts - splits[:-1], lengths) + np.arange(splits[-1])
        return type(self)(self.values[taken], splits)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        bounds = itertools.pairwise(self.row_splits.tolist())
        return (self.values[start:stop] for start, stop in bounds)

    def row_lengths(self) -> NDArray[np.int64]:
        """Give the count of values in each row."""
        return np.diff(self.row_splits)

    def tolist(self) -> list[list[Any]]:
        """Give a copy of the rows, as lists of Python's own values."""
        return [row.tolist() for row in self]

    def padded(self, fill: object = None, *, width: int | None = None) -> NDArray[Any]:
        """Give a copy as a dense array, whose rows end in `fill`: by default zero, or empty bytes.

        It is as wide as the longest row, or else `width`, to which longer rows are cut. A `fill`
        that the dtype cannot hold raises ValueError.
        """
        lengths = self.row_lengths().astype(np.int64)
        width = int(lengths.max(initial=0)) if width is None else operator.index(width)
        if width < 0:
            raise ValueError(f"width cannot be negative, as {width} is")
        kept = np.arange(width) < lengths[:, None]
        rows, places = np.nonzero(kept)
        values: Any = self.values[np.asarray(self.row_splits, np.int64)[rows] + places]
        if isinstance(values, RaggedArray):
            values = values.padded(fill)
        dense = np.empty((len(self), width, *values.shape[1:]), values.dtype)
        dense[...] = _filling(fill, values.dtype)
        dense[kept] = values
        return dense


def _filling(fill: object, dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind == "O":
        return np.array(
            b"" if fill is None else fill.encode() if type(fill) is str else fill, dtype
        )
    if fill is None:
        return np.zeros((), dtype)
    try:
        return cast(as_array(fill), dtype)
    except TensorError:
        raise ValueError(f"cannot pad {dtype} values with {fill!r:.80}") from None


@dataclass(frozen=True, eq=False)
class FeatureListArray(RaggedArray):
    """A FeatureList's column, whose rows are steps. For Ragged steps, `values` is a RaggedArray."""

    values: Any
