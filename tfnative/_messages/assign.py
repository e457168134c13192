"""Setting fields from Python values: messages, dicts, lists and arrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tfnative._core import Owner, abi, ffi, glue, lib
from tfnative._core.describe_value import kind_of
from tfnative._messages.dict_methods import put_entries
from tfnative._messages.raw_memory import require_list_of_bytes
from tfnative._schema.info import MAP, REPEATED, FieldInfo, TypeInfo, type_key
from tfnative._schema.registry import message_classes
from tfnative._tensors.arrays import set_numpy
from tfnative._tensors.conversion import as_array, is_array

NUMBER_DTYPES: dict[str, np.dtype[Any]] = {
    proto_type: np.dtype(dtype)
    for dtype, proto_types in {
        "float64": ["double"],
        "float32": ["float"],
        "bool": ["bool"],
        "int64": ["int64", "sint64", "sfixed64"],
        "int32": ["int32", "sint32", "sfixed32", "enum"],
        "uint64": ["uint64", "fixed64"],
        "uint32": ["uint32", "fixed32"],
    }.items()
    for proto_type in proto_types
}


def field_value(field: FieldInfo, value: Any) -> Any:
    """Make a message from a dict, or a TensorProto from an array. The library checks the rest."""
    if field.value_type != "message" or isinstance(value, Owner):
        return value
    cls = message_classes[field.value_id]
    if isinstance(value, Mapping):
        return cls(**value)
    is_tensor = type_key(field.value_id) == "tensorflow.TensorProto"
    if is_tensor and (is_array(value) or isinstance(value, np.generic)):
        set_numpy(tensor := cls(), value)
        return tensor
    return value


def listed(field: FieldInfo, values: Iterable[Any]) -> tuple[Any, ...]:
    if field.value_type != "message" and (is_array(values) or getattr(values, "_is_raw", False)):
        values = as_array(values)  # another library's elements are its own objects
        if field.value_type == "bytes":
            require_list_of_bytes(field, values)
    if isinstance(values, str | bytes | bytearray | Mapping) or not isinstance(values, Iterable):
        raise TypeError(f"{field.label} takes a list of values, not {kind_of(values)}")
    return tuple(values)


def field_values(field: FieldInfo, values: Iterable[Any]) -> tuple[Any, ...]:
    if field.value_type != "message":
        return listed(field, values)
    return tuple(field_value(field, value) for value in listed(field, values))


def _as_field_numbers(field: FieldInfo, array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    dtype = NUMBER_DTYPES[field.value_type]
    if array.ndim != 1:
        raise ValueError(f"{field.label} takes a one-dimensional array, not shape {array.shape}")
    if array.dtype == dtype or array.size == 0:
        return np.ascontiguousarray(array, dtype)
    if dtype.kind == "f":
        accepted = array.dtype.kind == "f" or np.can_cast(array.dtype, np.float64)
    else:
        accepted = array.dtype.kind in "iu"
    if not accepted or array.dtype.kind == "b":
        raise TypeError(f"{field.label} takes {dtype} values, not an array of {array.dtype}")
    if dtype.kind != "f":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        for extreme in int(array.min()), int(array.max()):
            if not low <= extreme <= high:
                raise OverflowError(f"{field.label}: {extreme} is out of range ({low} to {high})")
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(array, dtype)


def extend_field(message: Owner, field: FieldInfo, values: Iterable[Any]) -> None:
    """Append all the values or, if one is refused, none."""
    if field.value_type in NUMBER_DTYPES and (hasattr(values, "__array__") or is_array(values)):
        # Anything but an array is copied first: it may be a live view of this very field.
        array = as_array(values) if isinstance(values, np.ndarray) else as_array(values).copy()
        if array.dtype != object:
            numbers = _as_field_numbers(field, array)
            data = ffi.from_buffer(numbers)
            lib.tfn_append_numbers(message._handle, field.number, data, numbers.nbytes)
            return
    glue.splice(message, field.number, abi.TFN_END, 0, field_values(field, values))


def assign_fields(message: Owner, info: TypeInfo, values: Mapping[str, Any]) -> None:
    chosen: dict[str, str] = {}
    for name, value in values.items():
        field = info.field_for(name)
        if field is None:
            raise TypeError(f"{info.name} has no field named {name!r}")
        if value is None:
            continue
        if field.oneof and chosen.setdefault(field.oneof, name) != name:
            raise ValueError(
                f"{info.name}: {chosen[field.oneof]} and {name} are in one oneof; give one of them"
            )
        if field.cardinality == MAP:
            if not isinstance(value, Mapping):
                raise TypeError(f"{field.label} takes a mapping, not {kind_of(value)}")
            entries = [(key, field_value(field, item)) for key, item in value.items()]
            put_entries(message, field, entries, abi.TFN_PRIVATE_ONLY_THESE)
        elif field.cardinality == REPEATED:
            lib.tfn_clear_field(message._handle, field.number)
            extend_field(message, field, value)
        else:
            glue.put(message, field.number, field_value(field, value))
