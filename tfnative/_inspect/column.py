"""One path across repeated fields and maps, read in one native call."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import Buffer, Owner, abi, ffi, glue, handle_of, lib, own, type_id_of
from tfnative._core.buffers import COPIED, is_frozen_buffer, wire_source
from tfnative._inspect.field_paths import FieldPath, paths_of
from tfnative._messages.assign import NUMBER_DTYPES
from tfnative._schema.registry import message_classes

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer as BytesLike

    Values = NDArray[Any] | list[Any]


def _values(found: Buffer, path: FieldPath) -> Values:
    if path.value_type in NUMBER_DTYPES:
        return np.frombuffer(found, NUMBER_DTYPES[path.value_type]).copy()
    data = memoryview(found)
    count = data[-8:].cast("q")[0]
    return glue.slices(data, data[-8 - 16 * count : -8], path.value_type == "string")


def _from_message(message: Owner, path: FieldPath) -> Values:
    arguments = message._handle, path.steps, len(path.steps)
    if path.value_type == "message":
        return glue.own_each(message_classes[path.value_id], lib.tfn_private_column, *arguments)
    return _values(own(Buffer, lib.tfn_private_column, *arguments), path)


def _from_bytes(data: BytesLike, type_id: int, path: FieldPath) -> Values:
    # Nothing that is given back points into a read-only mapping, so the scan need not copy it.
    scanned, mode = wire_source(data, alias=is_frozen_buffer(data))
    if mode == COPIED and lib.tfn_private_watching() & abi.TFN_WATCH_COPIES:
        glue.parse(Owner, type_id, None, scanned, mode, 0)  # counts the payloads in that copy
    with ffi.from_buffer(scanned) as start:
        arguments = type_id, start, len(start), path.steps, len(path.steps)
        found: Buffer | None = own(Buffer, lib.tfn_private_wire_column, *arguments)
    if found is not None:
        return _values(found, path)
    source = wire_source(scanned, alias=path.value_type != "message" or None)
    return _from_message(glue.parse(Owner, type_id, None, *source, 0), path)


def column(msg: Owner | BytesLike, path: str, cls: type[Owner] | None = None) -> Values:
    """Give every value at `path` in the message `msg`: a NumPy array for numbers, else a list.

    A path is written like "node.op". A repeated field or a map on the way gives all its values, a
    map's in the order of its keys. `node[0]` and `attr[T]` pick one, and `attr.key` gives a map's
    keys. An extension is written in brackets, as in `options.[pkg.name].size`. A path that the type
    does not have raises ValueError.

    An unset field or a missing key gives the default, so that columns of one message line up.
    Numbers and strings are copied, and messages come as const pointers.

    With `cls`, `msg` is any buffer of that type's wire bytes. The result, or the DecodeError, is
    the one that parsing first would give, but no message is built.
    """
    if not isinstance(path, str):
        raise TypeError(f"the path must be a str such as 'node.op', not {type(path).__name__}")
    given: Any = msg
    if cls is None:
        handle = handle_of(msg, "column()", "a message, or wire bytes with their class")
        return _from_message(given, paths_of(lib.tfn_type_of(handle))(path))
    type_id = type_id_of(cls, "column()")
    return _from_bytes(given, type_id, paths_of(type_id)(path))
