"""Arrow's arrays as columns to encode. A null is a missing feature."""

from __future__ import annotations

import re
import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import abi
from tfnative._errors import EncodeError
from tfnative._io.parquet import pyarrow
from tfnative.records._arrow import FEATURE_LIST_MARK
from tfnative.records._encoder import NO_VALUES, Column, Groups, Values
from tfnative.records._from_numpy import nested, stepped, values_of
from tfnative.records._ragged import splits_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")  # what pandas adds for a filtered frame
_LISTS = ("list<", "large_list<", "fixed_size_list<", "list_view<", "large_list_view<")
_STRINGS = re.compile(r"(large_|fixed_size_)?(string|binary)(_view|\[\d+\])?")


def _is_pandas(given: object, kind: str) -> bool:
    return isinstance(given, getattr(sys.modules.get("pandas"), kind, ()))


def is_arrow(given: object) -> bool:
    exports = hasattr(given, "__arrow_c_stream__") or hasattr(given, "__arrow_c_array__")
    return exports or _is_pandas(given, "Series")


def _fields(given: Any) -> list[tuple[str, Any, bool]]:
    if _is_pandas(given, "DataFrame"):  # as a whole, it would lose an index of evenly spaced ids
        levels = [name for name in given.index.names if name is not None]
        frame = given.reset_index(levels) if levels else given
        return [(str(name), series, False) for name, series in frame.items()]
    table = pyarrow().table(given)
    return [
        (field.name, column, FEATURE_LIST_MARK in (field.metadata or ()))
        for field, column in zip(table.schema, table.columns, strict=True)
        if not _UNNAMED_INDEX.fullmatch(field.name)
    ]


def fields_of(given: Any) -> list[tuple[str, Any, bool]]:
    """Each column of a table: its name, its values, and whether it is marked as a feature list."""
    fields = _fields(given)
    for name, count in Counter(name for name, _, _ in fields).items():
        if count > 1:
            raise EncodeError(f"the column {name!r} is given {count} times")
    return fields


def _plain(array: Any) -> Any:
    """With no extension type, dictionary, run-end encoding or view of strings."""
    pa = pyarrow()
    if isinstance(array.type, pa.BaseExtensionType):
        chunks = [chunk.storage for chunk in array.chunks]
        return _plain(pa.chunked_array(chunks, array.type.storage_type))
    if pa.types.is_run_end_encoded(array.type):
        return _plain(pyarrow("compute").run_end_decode(array))
    if pa.types.is_dictionary(array.type):
        words = _plain(pa.chunked_array([], array.type.value_type))
        pairs = [(_plain(pa.chunked_array([c.dictionary])), c.indices) for c in array.chunks]
        taken = [part for known, indices in pairs for part in known.take(indices).chunks]
        return pa.chunked_array(taken, words.type)
    return array.cast(pa.large_binary()) if _STRINGS.fullmatch(str(array.type)) else array


def _whole(array: Any) -> Any:
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def _numpy(array: Any) -> NDArray[Any]:
    return np.asarray(_whole(array).to_numpy(zero_copy_only=False))


def _values(array: Any) -> Values:
    pa = pyarrow()
    if pa.types.is_null(array.type):
        return NO_VALUES
    if pa.types.is_large_binary(array.type):
        if not len(array):
            return Values(abi.TFN_BYTES_LIST, np.zeros(1, np.int64))
        whole = _whole(array)
        _, offsets, joined = whole.buffers()
        splits = np.frombuffer(offsets, np.int64, len(whole) + 1, 8 * whole.offset)
        return Values(abi.TFN_BYTES_LIST, splits, joined or b"")
    checks = pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean
    if not any(check(array.type) for check in checks):
        raise TypeError(f"an Example holds integers, floats or strings, not {array.type}")
    return values_of(_numpy(array))


def _column(array: Any, is_feature_list: bool = False) -> Column:
    array, compute = _plain(array), pyarrow("compute")
    present = _numpy(array.is_valid()) if array.null_count else None
    if not str(array.type).startswith(_LISTS):
        if present is None:
            return Column(_values(array), Groups(len(array)))
        lists = Groups(len(array), splits_of(present), present=present)
        return Column(_values(array.drop_null()), lists)
    length = getattr(array.type, "list_size", None)
    if length is None or present is not None:
        lengths = _numpy(compute.list_value_length(array).fill_null(0))
        groups = Groups(len(array), splits_of(lengths), present=present)
    else:
        groups = Groups(len(array), length=length)
    inner = _column(compute.list_flatten(array))
    return (stepped if is_feature_list else nested)(groups, inner)


def _has_steps(arrow_type: Any) -> bool:
    """Whether it is lists of lists, and not just rows of one fixed shape."""
    is_fixed = []
    while str(arrow_type := getattr(arrow_type, "storage_type", arrow_type)).startswith(_LISTS):
        is_fixed.append(hasattr(arrow_type, "list_size"))
        arrow_type = arrow_type.value_type
    return len(is_fixed) > 1 and not all(is_fixed)


def arrow_column(given: Any, is_marked: bool = False) -> Column:
    pa = pyarrow()
    array = pa.chunked_array(given if hasattr(given, "__arrow_c_stream__") else [pa.array(given)])
    return _column(array, is_marked or _has_steps(array.type))
