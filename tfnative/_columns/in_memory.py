"""One record batch from messages that are in memory."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._columns.arrow import ArrowBuilder
from tfnative._core import Owner, lib, type_id_of
from tfnative._core.buffers import is_frozen_buffer, joined_with_spans, wire_source
from tfnative._core.describe_value import is_pb2, kind_of
from tfnative._errors import EncodeError
from tfnative._schema import info as schema
from tfnative._wire.codec import serialize

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from pyarrow import RecordBatch
    from typing_extensions import Buffer as BytesLike

# Small messages are joined into pieces, so that one call takes many. A piece stays in the cache.
_PIECE_SIZE, _MOST_IN_PIECE = 256 << 10, 4096


def _wire_bytes(given: Any, type_id: int) -> BytesLike:
    if isinstance(given, Owner) and hasattr(given, "_type_id"):
        if (found := lib.tfn_type_of(given._handle)) == type_id:
            return serialize(given)
        wanted, other = (schema.type_info(one).full_name for one in (type_id, found))
        other += " of another schema" if wanted == other else ""
        raise TypeError(f"expected a {wanted}, not a {other}")
    if is_pb2(given) and not isinstance(given, type):
        if (other := given.DESCRIPTOR.full_name) == (wanted := schema.type_info(type_id).full_name):
            return bytes(given.SerializePartialToString())
        raise TypeError(f"expected a {wanted}, not a {other}")
    if isinstance(given, np.bytes_):
        raise TypeError("NumPy's fixed-width bytes have lost any trailing zeros; use dtype=object")
    with suppress(TypeError, ValueError):  # Arrow's null raises the second
        if not isinstance(given, np.generic):
            return wire_source(given, alias=is_frozen_buffer(given))[0]
    raise TypeError(f"expected wire bytes or a message, not {given!r:.80}")


def _pieces(messages: Iterator[Any], type_id: int) -> Iterator[tuple[BytesLike, NDArray[np.int64]]]:
    """Buffers, each with the spans of the messages in it."""
    done, count = 0, 1
    while group := list(islice(messages, count)):
        is_bytes = set(map(type, group)) == {bytes}
        for index, given in enumerate(() if is_bytes else group):
            try:
                group[index] = _wire_bytes(given, type_id)
            except (TypeError, EncodeError) as error:
                raise type(error)(f"record {done + index}: {error}") from None
        size = sum(map(len, group)) if is_bytes else sum(memoryview(one).nbytes for one in group)
        if count == 1 or size > 4 * _PIECE_SIZE:
            yield from ((one, np.array([0, memoryview(one).nbytes])) for one in group)
        else:
            yield joined_with_spans(group if is_bytes else [*map(bytes, group)])
        done += len(group)
        count = max(1, min(8 * count, _MOST_IN_PIECE, _PIECE_SIZE * count // (size + 1)))


def to_arrow(
    messages: Iterable[Any],
    cls: type[Owner],
    *,
    columns: Iterable[str] | None = None,
    discard_unknown: bool = False,
) -> RecordBatch:
    """Give a `pyarrow.RecordBatch` with a row for each message of type `cls`.

    `messages` holds wire bytes or messages, whose values are copied. A message is a struct, a
    repeated field a list, and a map a map in the order of its keys. A field with presence is null
    when it is unset. `columns` are paths such as "tracks.states.x", whose nesting is kept. By
    default every field is taken.

    Damage anywhere in a message raises DecodeError, and an unknown field raises EncodeError unless
    `discard_unknown` is true. Each error gives the record's number. This needs pyarrow.
    """
    if isinstance(messages, type):
        raise TypeError("to_arrow() takes the messages first, and then their class")
    is_one = isinstance(messages, bytes | bytearray | memoryview | str | Mapping | io.IOBase)
    if is_one or hasattr(messages, "_type_id") or not isinstance(messages, Iterable):
        raise TypeError(
            f"to_arrow() takes a list of messages or of their bytes, not one {kind_of(messages)}; "
            "for a file, use records.to_arrow()"
        )
    builder = ArrowBuilder(cls, columns, discard_unknown)
    for data, spans in _pieces(iter(messages), type_id_of(cls, "to_arrow()")):
        if error := builder.append(data, spans)[1]:
            raise type(error)(f"record {builder.rows}: {error}")
    return builder.finish()
