"""Views of bytes fields."""

from __future__ import annotations

from tfnative._core import Owner, glue, handle_of, lib
from tfnative._schema import info as schema


def view(msg: Owner, field: str, index: int | None = None) -> memoryview:
    """Give a read-only view of the bytes or string field named `field` in `msg`, with no copy.

    `index` picks one element of a repeated field. An unknown name raises ValueError, and a field of
    another kind TypeError.

    A view of `tensor_content`, or of a loaded type's bytes, outlives any change to the message. Any
    other pins its field: a call that would free those bytes raises BufferError.
    """
    handle = handle_of(msg, "view()")
    info = getattr(msg, "_info", None) or schema.type_info(lib.tfn_type_of(handle))
    found = info.fields.get(field) or info.all_fields().get(field)
    if found is None:
        raise ValueError(f"{info.name} has no field named {field!r}")
    if found.value_type not in ("bytes", "string") or found.cardinality == schema.MAP:
        raise TypeError(f"{found.label} is not a bytes or string field")
    key = () if index is None else (index,)
    return memoryview(glue.view(msg, found.number, 0, *key))
