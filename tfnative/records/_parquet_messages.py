"""What a Parquet file of messages needs, beyond their Arrow columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfnative._errors import EncodeError
from tfnative._io.parquet import pyarrow

# This key in a file's metadata keeps messages with flat fields from coming back as Examples.
_TYPE_MARK = b"tfnative.message_type"


def _stored_type(given: Any) -> Any:
    """Give the type that Parquet stores.

    A struct with no fields becomes a bool that may be null.
    """
    pa = pyarrow()
    if pa.types.is_map(given):
        return pa.map_(given.key_field, _stored_field(given.item_field))
    if pa.types.is_large_list(given):
        return pa.large_list(_stored_field(given.value_field))
    if pa.types.is_struct(given):
        return pa.struct(map(_stored_field, given)) if given.num_fields else pa.bool_()
    return given


def _stored_field(field: Any) -> Any:
    return field.with_type(_stored_type(field.type))


def _stored_array(array: Any, stored: Any) -> Any:
    pa = pyarrow()
    if array.type == stored:
        return array
    if pa.types.is_boolean(stored):
        return pa.array(np.ones(len(array), bool), mask=np.asarray(array.is_null()))
    if pa.types.is_struct(stored):
        children = [_stored_array(array.field(n), field.type) for n, field in enumerate(stored)]
        mask = array.is_null() if array.null_count else None
        return pa.StructArray.from_arrays(children, fields=list(stored), mask=mask)
    items = _stored_array(array.values, stored.field(0).type)
    return pa.Array.from_buffers(
        stored, len(array), array.buffers()[:2], array.null_count, array.offset, [items]
    )


def storable(reader: Any, type_name: str) -> Any:
    """Wrap a reader of messages so that Parquet can hold its batches."""
    pa = pyarrow()
    if not len(reader.schema):
        raise EncodeError(f"{type_name} gives no column, and Parquet needs one")
    schema = pa.schema(map(_stored_field, reader.schema), {_TYPE_MARK: type_name})

    def stored(batch: Any) -> Any:
        arrays = list(map(_stored_array, batch.columns, schema.types))
        return pa.RecordBatch.from_arrays(arrays, schema=schema)

    return pa.RecordBatchReader.from_batches(schema, map(stored, reader))


def refuse_messages(parts: Sequence[str], schemas: Sequence[Any]) -> None:
    for part, schema in zip(parts, schemas, strict=True):
        if name := (schema.metadata or {}).get(_TYPE_MARK):
            raise EncodeError(
                f"{part}: its rows were {name.decode(errors='replace')} messages, and Parquet "
                "becomes only Examples. JSON Lines convert both ways; for Examples of flat "
                "columns, give the table to Writer.write_batch"
            )
