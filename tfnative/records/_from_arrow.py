"""Arrow's arrays as columns to encode. A null is a missing feature."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import abi
from tfnative._io.parquet import pyarrow
from tfnative._tensors.conversion import is_from
from tfnative.records._encoder import NO_VALUES, Column, Groups, Values
from tfnative.records._from_numpy import nested, numpy_column, stepped, values_of
from tfnative.records._from_tables import require_no_objects, require_understood
from tfnative.records._ragged import splits_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

_EXTENSIONS = ("arrow.fixed_shape_tensor", "arrow.bool8", "arrow.json")
_LISTS = ("list<", "large_list<", "fixed_size_list<", "list_view<", "large_list_view<")
_STRINGS = re.compile(r"(large_|fixed_size_)?(string|binary)(_view|\[\d+\])?")


def is_arrow(given: object) -> bool:
    exports = hasattr(given, "__arrow_c_stream__") or hasattr(given, "__arrow_c_array__")
    return (
        exports
        or is_from("pandas", given, "Series", "DataFrame", "Index")
        or is_from("pandas.api.extensions", given, "ExtensionArray")
    )


def _storage(array: Any) -> Any:
    """An extension type's values, if it is one whose storage is known to mean the same."""
    pa, kind = pyarrow(), array.type
    if kind.extension_name not in _EXTENSIONS:
        raise TypeError(f"the extension type {kind.extension_name!r} is not understood")
    storage = pa.chunked_array([chunk.storage for chunk in array.chunks], kind.storage_type)
    if kind.extension_name == "arrow.bool8":
        return pyarrow("compute").not_equal(storage, 0)
    if not (order := getattr(kind, "permutation", None)) or order == sorted(order):
        return storage
    # Dimension i of a tensor is dimension `order[i]` of what is stored.
    within = np.arange(size := kind.storage_type.list_size).reshape(kind.shape).transpose(order)
    chunks = []
    for chunk in storage.chunks:
        starts = (chunk.offset + np.arange(len(chunk))) * size
        values = chunk.values.take((starts[:, None] + within.ravel()).ravel())
        chunks.append(
            pa.FixedSizeListArray.from_arrays(values, type=storage.type, mask=chunk.is_null())
        )
    return pa.chunked_array(chunks, storage.type)


def _plain(array: Any) -> Any:
    """Give the same values with no extension type, dictionary, run-end encoding or view."""
    pa = pyarrow()
    if isinstance(array.type, pa.BaseExtensionType):
        return _plain(_storage(array))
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


def _chunks_of(given: Any) -> Any:
    pa = pyarrow()
    if is_from("polars", given, "Series"):
        require_no_objects(given.dtype)
    if type(given).__module__.startswith("pandas"):
        given = pa.array(given, from_pandas=True)
    if isinstance(given, pa.Array | pa.ChunkedArray):
        return given if isinstance(given, pa.ChunkedArray) else pa.chunked_array([given])
    if hasattr(given, "__arrow_c_array__"):
        if hasattr(given, "__arrow_c_schema__"):
            require_understood(pa.field(given))
        return pa.chunked_array([pa.array(given)])
    return pa.chunked_array(given)


def arrow_column(given: Any, is_marked: bool = False) -> Column:
    if is_from("pandas", given, "DataFrame"):
        raise TypeError("it is a data frame, and not one column")
    if is_from("pandas", getattr(given, "dtype", None), "SparseDtype"):
        raise TypeError("pandas' sparse dtype is not understood; make the column dense")
    if is_from("pandas", given, "Series", "Index") and given.dtype == object:
        # pyarrow would settle on one type for the objects, and round or unmask some to fit it.
        pairs = zip(given.tolist(), np.asarray(given.isna()).tolist(), strict=True)
        return numpy_column([None if is_missing else value for value, is_missing in pairs])
    array = _chunks_of(given)
    require_understood(pyarrow().field("", array.type))
    return _column(array, is_marked or _has_steps(array.type))
