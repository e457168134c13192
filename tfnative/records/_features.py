"""The forms of a column, and the array that a ragged one comes in."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import abi

if TYPE_CHECKING:
    from numpy.typing import NDArray

KIND_NAMES = {
    abi.TFN_BYTES_LIST: "bytes",
    abi.TFN_FLOAT_LIST: "float32",
    abi.TFN_INT64_LIST: "int64",
}
_KINDS = {
    np.dtype(object): abi.TFN_BYTES_LIST,
    np.dtype(np.float32): abi.TFN_FLOAT_LIST,
    np.dtype(np.int64): abi.TFN_INT64_LIST,
}
_ALIASES = {
    **dict.fromkeys([bytes, str, "bytes", "string", "DT_STRING"], "object"),
    **dict.fromkeys([float, "float", "DT_FLOAT"], "float32"),
    **dict.fromkeys([int, "int", "DT_INT64"], "int64"),
}


def _checked_dtype(given: Any) -> np.dtype[Any]:
    name = getattr(given, "name", given)  # of a DataType, or of TensorFlow's or NumPy's dtype
    try:
        dtype = np.dtype(_ALIASES.get(name, name))
        if dtype.kind == "S" and not dtype.itemsize:
            return np.dtype(object)
        if dtype in _KINDS:
            return dtype
    except TypeError:
        pass
    raise TypeError(f'an Example holds "float32", "int64" or "bytes", not {given!r}')


def _checked_default(default: object, dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind == "O":
        given = np.array(default, object)
        items = [item.encode() if isinstance(item, str) else item for item in given.flat]
        if all(isinstance(item, bytes) for item in items):
            return np.fromiter(items, object, len(items)).reshape(given.shape)
    else:
        given = np.asarray(default)
        if given.dtype.kind in "biuf":
            with np.errstate(invalid="ignore"):
                converted = given.astype(dtype)
            if dtype.kind == "f" or converted.tolist() == given.tolist():
                return converted
    raise TypeError(f"the default {default!r:.80} is not {KIND_NAMES[_KINDS[dtype]]}")


def kind_of(feature: Dense | Ragged) -> int:
    return _KINDS[feature.dtype]


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Dense:
    """A feature with as many values in each record as `shape` holds.

    `dtype` is "float32", "int64" or "bytes". A record that lacks the feature gets `default`, which
    is one value or a whole row; with no default, it raises.
    """

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    default: NDArray[Any] | None

    def __init__(self, dtype: Any, shape: int | Iterable[int] = (), default: object = None) -> None:
        dtype = _checked_dtype(dtype)
        dims = tuple(shape) if isinstance(shape, Iterable) else (shape,)
        if any(dim is None or operator.index(dim) < 0 for dim in dims):
            raise ValueError(f"the shape {dims} is not fixed; use Ragged where the length varies")
        dims = tuple(map(operator.index, dims))
        if math.prod(dims) > abi.TFN_RECORD_MAX_SIZE:
            raise ValueError(f"the shape {dims} is past the 2 GiB limit of a record")
        row = None if default is None else _checked_default(default, dtype)
        if row is not None:
            if row.ndim and row.size != math.prod(dims):
                raise ValueError(f"a default of shape {row.shape} does not fill the shape {dims}")
            row = row.reshape(dims) if row.ndim else row
            row.flags.writeable = False
        self.__dict__.update(dtype=dtype, shape=dims, default=row)

    def __repr__(self) -> str:
        shape = f", {self.shape}" if self.shape else ""
        default = "" if self.default is None else f", default={self.default.tolist()!r}"
        return f'Dense("{KIND_NAMES[kind_of(self)]}"{shape}{default})'

    def __eq__(self, other: object) -> bool:
        return repr(self) == repr(other) if isinstance(other, Dense) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.dtype, self.shape))


@dataclass(frozen=True, init=False, repr=False)
class Ragged:
    """A feature with any number of values in each record. One that lacks it gets an empty row."""

    dtype: np.dtype[Any]

    def __init__(self, dtype: Any) -> None:
        self.__dict__.update(dtype=_checked_dtype(dtype))

    def __repr__(self) -> str:
        return f'Ragged("{KIND_NAMES[kind_of(self)]}")'


Features = dict[str, Dense | Ragged]


@dataclass(frozen=True, eq=False)
class RaggedArray:
    """Rows of varying length. Row `i` is `values[row_splits[i]:row_splits[i + 1]]`."""

    values: NDArray[Any]
    row_splits: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.row_splits) - 1

    def __getitem__(self, index: int) -> NDArray[Any]:
        row = range(len(self))[operator.index(index)]
        return self.values[self.row_splits[row] : self.row_splits[row + 1]]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        bounds = itertools.pairwise(self.row_splits.tolist())
        return (self.values[start:stop] for start, stop in bounds)

    def row_lengths(self) -> NDArray[np.int64]:
        return np.diff(self.row_splits)

    def tolist(self) -> list[list[Any]]:
        return [row.tolist() for row in self]
