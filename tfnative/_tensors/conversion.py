"""The one way from a caller's values to an array, in which no integer changes and no gap is filled.

`np.asarray` alone would make floats of a list with one large integer, NaN of a null, and data of
whatever lies under a mask.
"""

from __future__ import annotations

import itertools
import numbers
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import Owner, glue
from tfnative._core.describe_value import is_pb2, kind_of
from tfnative._errors import StalePointerError, TensorError
from tfnative._tensors.casts import cast, require_equal
from tfnative._tensors.dlpack import import_array

if TYPE_CHECKING:
    from numpy.typing import NDArray

_PLAIN = {bool, int, float, complex, str, bytes}


def is_array(value: object) -> bool:
    """Whether it is an array or a tensor of any library, and not a message or a NumPy scalar."""
    is_arraylike = hasattr(value, "__array__") or hasattr(value, "__dlpack__")
    return is_arraylike and not isinstance(value, np.generic | Owner | glue.UncalledGetter)


def is_from(module: str, given: object, *kinds: str) -> bool:
    """Whether it is an instance of an optional library's classes. The library is not imported."""
    library = sys.modules.get(module)
    return any(isinstance(given, getattr(library, kind, ())) for kind in kinds)


def mask_of(given: object) -> NDArray[np.bool_] | None:
    """A masked array's mask, if it hides anything."""
    if type(given) is np.ndarray or not is_from("numpy.ma", given, "MaskedArray"):
        return None
    mask: NDArray[Any] = sys.modules["numpy.ma"].getmaskarray(given)
    if mask.dtype.names:
        mask = np.logical_or.reduce([mask[name] for name in mask.dtype.names])
    return mask if mask.any() else None


def _missing(source: object) -> TensorError:
    return TensorError(
        f"this {type(source).__name__} has a masked or missing value, which a tensor cannot hold; "
        "fill it or leave it out first"
    )


def _has_nulls(source: Any) -> bool:
    if is_from("pyarrow", source, "Array", "ChunkedArray"):
        return bool(source.null_count or source.is_null().to_numpy(zero_copy_only=False).any())
    if is_from("polars", source, "Series"):
        if not source.null_count() and hasattr(source.dtype, "size") and len(source):
            return _has_nulls(source.explode())  # lists of one length become a dimension
        return bool(source.null_count())
    # In a column of NumPy's own floats, NaN is a value.
    is_extension = is_from("pandas.api.extensions", getattr(source, "dtype", 0), "ExtensionDtype")
    return is_extension and bool(np.any(source.isna()))


def _columns(source: Any) -> list[Any]:
    """A table's columns, which NumPy joins in one dtype. Anything else has none."""
    if is_from("pandas", source, "DataFrame"):
        return [column for _, column in source.items()]
    if is_from("polars", source, "Series") and hasattr(source.dtype, "fields"):
        source = source.struct.unnest()
    if is_from("polars", source, "DataFrame"):
        return list(source.get_columns())
    return list(source.columns) if is_from("pyarrow", source, "Table", "RecordBatch") else []


def require_columns_fit(source: object, dtype: Any) -> None:
    """Raise unless each column of a table can be cast to `dtype` by itself.

    Once the columns are joined, integers and floats look alike.
    """
    for column in _columns(source):
        cast(as_array(column), dtype)


def _foreign_array(source: Any) -> NDArray[Any]:
    """Give another library's tensor as an array, by `__array__` or else by DLPack.

    DLPack comes second because TensorFlow's export aborts on strings, and PyTorch's can lose a
    sign.
    """
    if not hasattr(source, "__array__"):
        return import_array(source)
    if _has_nulls(source) or any(map(_has_nulls, columns := _columns(source))):
        raise _missing(source)
    try:
        array = np.asarray(source)
    except MemoryError:
        raise
    except Exception as error:
        lacks_dtype = isinstance(error, TypeError | ValueError | NotImplementedError)
        if lacks_dtype and hasattr(source, "__dlpack__"):
            return import_array(source)
        raise TensorError(f"cannot read this {type(source).__name__}: {error}") from error
    if array.dtype.kind in "fc" and array.shape[1:] == (len(columns),):
        for column, joined in zip(map(as_array, columns), array.T, strict=True):
            if column.dtype.kind in "iu":
                require_equal(column, joined, ", as it joins columns of several dtypes")
    # NumPy gets TensorFlow's quantized numbers as plain integers.
    is_quantized = getattr(getattr(source, "dtype", None), "is_quantized", None) is True
    return array.view(source.dtype.as_numpy_dtype) if is_quantized else array


def _levels(source: Any, depth: int) -> Iterator[tuple[list[Any], set[type]]]:
    """The items at each depth of nested sequences, and their types. It does not enter an array."""
    items = [source]
    for _ in range(depth):
        rows = items if set(map(type, items)) <= {list, tuple} else filter(_is_row, items)
        items = list(itertools.chain.from_iterable(rows))
        yield items, set(map(type, items))


def _is_row(item: object) -> bool:
    return (
        hasattr(item, "__len__")
        and not is_array(item)
        and not isinstance(item, str | bytes | Owner)
    )


def _may_hide_integers(source: Any, array: NDArray[Any]) -> bool:
    """Whether a sequence has integers that became floats. It also checks the arrays inside."""
    has_integers = False
    for items, types in _levels(source, array.ndim):
        has_integers |= any(issubclass(one, numbers.Integral) for one in types)
        if not all(one in _PLAIN or issubclass(one, list | tuple | np.generic) for one in types):
            for item in filter(is_array, items):
                has_integers |= as_array(item).dtype.kind in "iu"
    return has_integers and array.dtype.kind in "fc"


def _sequence_array(source: Any, will_be_cast: bool) -> NDArray[Any]:
    try:
        array = np.asarray(source)
    except (MemoryError, StalePointerError):
        raise
    except Exception as error:  # rows of unequal length, or another library's objects
        if isinstance(source, glue.UncalledGetter):
            raise
        raise TensorError(f"cannot read this {type(source).__name__}: {error}") from error
    if array.dtype.kind == "O" and is_pb2(source):
        raise TensorError(f"expected an array, not {kind_of(source)}")
    if isinstance(source, np.generic | Owner | memoryview) or not _may_hide_integers(source, array):
        # NumPy's own string dtypes drop trailing NULs.
        return np.asarray(source, object) if array.dtype.kind in "SU" else array
    exact_up_to = 2 ** (np.finfo(array.dtype).nmant + 1) if array.dtype.char in "efdgFDG" else 0
    if not will_be_cast and not (abs(array) >= exact_up_to).any():
        return array
    objects = np.array(source, object)
    if not set(map(type, objects.flat)) <= _PLAIN:  # an array of no dimensions stays whole
        for place, value in enumerate(objects.flat):
            objects.flat[place] = as_array(value).item() if is_array(value) else value
    if will_be_cast:
        return objects
    if not all(isinstance(value, numbers.Integral | np.bool_) for value in objects.flat):
        return cast(objects, array.dtype)
    return cast(objects, np.uint64 if (array >= 2**63).any() and (array >= 0).all() else np.int64)


def as_array(source: Any, *, will_be_cast: bool = False) -> NDArray[Any]:
    """Give any values as an array, or raise TensorError if one would change or is missing.

    With `will_be_cast`, integers among floats come as objects, for the cast to judge.
    """
    if isinstance(source, np.ndarray):
        if mask_of(source) is not None:
            raise _missing(source)
        return np.asarray(source)
    return _foreign_array(source) if is_array(source) else _sequence_array(source, will_be_cast)
