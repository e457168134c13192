"""Arrays, RaggedArrays and lists as columns to encode."""

from __future__ import annotations

import itertools
import math
import numbers
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import abi, glue
from tfnative._errors import EncodeError
from tfnative._tensors.casts import FloatRangeError, cast
from tfnative._tensors.conversion import as_array, mask_of, require_columns_fit
from tfnative.records._encoder import NO_VALUES, Column, Groups, Values
from tfnative.records._ragged import FeatureListArray, splits_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

_INT64 = np.iinfo(np.int64)


def _strings(items: list[Any]) -> Values | None:
    if (joined := glue.join_strings(items)) is None:
        return None
    splits = np.frombuffer(joined, np.int64, len(items) + 1)
    return Values(abi.TFN_BYTES_LIST, splits, memoryview(joined)[splits.nbytes :])


def _require_int64(*extremes: int) -> None:
    for value in extremes:
        if not _INT64.min <= value <= _INT64.max:
            raise OverflowError(f"{value!r:.80} does not fit in int64")


def _floats(given: NDArray[Any]) -> Values:
    try:
        return Values(abi.TFN_FLOAT_LIST, cast(given, np.float32))
    except FloatRangeError as error:
        raise OverflowError(str(error)) from None


def _objects(items: list[Any]) -> Values:
    """Give Python's values as one list of an Example.

    NumPy would make floats of integers if one is large, and text of a mixed list.
    """
    if strings := _strings(items):
        return strings
    types = set(map(type, items))
    if np.timedelta64 in types:  # NumPy counts it among the integers
        raise TypeError("an Example holds integers, floats or strings, not timedelta64")
    if all(issubclass(one, numbers.Integral | np.bool_) for one in types):
        integers = list(map(int, items))
        _require_int64(min(integers), max(integers))
        return Values(abi.TFN_INT64_LIST, np.array(integers, np.int64))
    if all(issubclass(one, numbers.Real | np.bool_) for one in types):
        if any(issubclass(one, numbers.Integral) for one in types):
            whole: list[Any] = [item for item in items if isinstance(item, numbers.Integral)]
            _floats(as_array(whole, will_be_cast=True))  # raises if one would be rounded
        return _floats(np.array(items, np.float64))
    if all(issubclass(one, str | bytes | bytearray | memoryview) for one in types):
        return _objects([one.encode() if isinstance(one, str) else bytes(one) for one in items])
    names = " and ".join(sorted(one.__name__ for one in types))
    raise TypeError(f"an Example's list holds either numbers or strings, not {names}")


def values_of(array: NDArray[Any]) -> Values:
    flat, dtype = array.reshape(-1), array.dtype
    if dtype.kind in "OSUT":
        return _objects(flat.tolist())
    if dtype.kind == "u" and dtype.itemsize == 8:
        _require_int64(int(flat.max(initial=0)))
    # The rest are ml_dtypes' own.
    if dtype.kind in "biu" or dtype.name.startswith(("int", "uint")):
        return Values(abi.TFN_INT64_LIST, flat.astype(np.int64, copy=False))
    if "float" in dtype.name:
        return _floats(flat)
    raise TypeError(f"an Example holds integers, floats or strings, not {dtype}")


def _dense(array: NDArray[Any]) -> Column:
    if array.ndim == 0:
        raise TypeError("it is one value, and not a value for each row")
    rows, length = len(array), math.prod(array.shape[1:])
    if rows and length * (4 if array.dtype.kind == "f" else 1) > abi.TFN_RECORD_MAX_SIZE:
        raise EncodeError(f"a row of {length} values is past the 2 GiB limit of a record")
    if (mask := mask_of(array)) is None:
        return Column(values_of(np.asarray(array)), Groups(rows, length=length))
    hidden: Any = mask.reshape(rows, length)
    if (hidden.any(axis=1) != (missing := hidden.all(axis=1))).any():
        raise EncodeError("a row is masked in part, and only a whole feature can be missing")
    lists = Groups(rows, splits_of(~missing * length), present=~missing)
    return Column(values_of(np.asarray(array)[~missing]), lists)


def _is_sequence(cls: type) -> bool:
    is_array = hasattr(cls, "__array__") and not issubclass(cls, np.generic)
    return is_array or issubclass(cls, list | tuple)


def _array_of(given: Any) -> NDArray[Any]:
    array = as_array(given, will_be_cast=True)
    if array is not given and array.dtype.kind == "f":
        require_columns_fit(given, np.float32)
    return array


def _items(row: Any) -> Any:
    if isinstance(row, list | tuple):
        return row
    return _array_of(row).ravel() if _is_sequence(type(row)) else (row,)


def _listed(rows: list[Any]) -> Column:
    """Give a list as a column.

    A row is a value, an array, a list of values or of steps, or None.
    """
    if strings := _strings(rows):
        return Column(strings, Groups(len(rows)))
    types = set(map(type, rows))
    if any(hasattr(one, "mask") and issubclass(one, np.ndarray) for one in types):
        rows = [None if (mask := mask_of(row)) is not None and mask.all() else row for row in rows]
        types = set(map(type, rows))
    if type(None) not in types and not any(map(_is_sequence, types)):
        return Column(_objects(rows), Groups(len(rows)))
    present = np.array([row is not None for row in rows])
    given = list(map(_items, itertools.compress(rows, present)))
    lengths = np.zeros(len(rows), np.int64)
    lengths[present] = list(map(len, given))
    groups = Groups(len(rows), splits_of(lengths), present=present)
    if set(map(type, given)) == {np.ndarray} and len({row.dtype for row in given}) == 1:
        return Column(values_of(np.concatenate(given)), groups)
    items = list(itertools.chain.from_iterable(given))
    if any(map(_is_sequence, set(map(type, items)))):
        if any(mask_of(item) is not None and item.ndim == 0 for item in items):
            raise EncodeError("a list in it has a masked value")
        return stepped(groups, _listed(items))
    return Column(_objects(items) if items else NO_VALUES, groups)


def _groups(array: Any, items: int) -> Groups:
    splits = np.array(array.row_splits)
    if splits.ndim != 1 or not len(splits) or splits.dtype.kind not in "iu":
        raise EncodeError("its row_splits are not a flat array of one or more integers")
    if splits[0] < 0 or splits[-1] > items or (splits[1:] < splits[:-1]).any():
        raise EncodeError(f"its row_splits do not rise from 0 or more to {items} or less")
    return Groups(len(splits) - 1, splits.astype(np.int64, copy=False))


def nested(outer: Groups, inner: Column) -> Column:
    """Join each group of lists, which all have one length, into one list."""
    if inner.steps or inner.lists.splits is not None:
        raise EncodeError("a list in it has a missing value, or more lists of varying length")
    length = inner.lists.length
    if outer.splits is None:
        return Column(inner.values, outer._replace(length=outer.length * length))
    return Column(inner.values, outer._replace(splits=outer.splits * length))


def stepped(steps: Groups, inner: Column) -> Column:
    if inner.steps:
        raise EncodeError("its lists are nested deeper than a feature list's")
    return inner._replace(steps=steps)


def _is_ragged(given: object) -> bool:
    """Whether it has a RaggedArray's two parts, as TensorFlow's RaggedTensor does too."""
    return hasattr(given, "row_splits") and hasattr(given, "values")


def _ragged(array: Any) -> Column:
    inner = numpy_column(array.values)
    is_feature_list = isinstance(array, FeatureListArray) or _is_ragged(array.values)
    return (stepped if is_feature_list else nested)(_groups(array, inner.rows), inner)


def numpy_column(given: Any) -> Column:
    if _is_ragged(given):
        return _ragged(given)
    if isinstance(given, list | tuple):
        return _listed(list(given))
    array = given if isinstance(given, np.ndarray) else _array_of(given)
    if type(array) is np.ndarray and array.dtype.kind in "OT" and array.ndim == 1:
        return _listed(array.tolist())
    return _dense(array)
