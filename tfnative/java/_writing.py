"""Changes to many values of a field at once. If one value is refused, nothing changes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from tfnative._core import abi, glue
from tfnative._messages.assign import NUMBER_DTYPES, extend_field, listed
from tfnative._messages.dict_methods import put_entries
from tfnative._schema.info import FieldInfo
from tfnative.java._values import Acceptor


def accepted(field: FieldInfo, accept: Acceptor | None, values: Iterable[Any]) -> tuple[Any, ...]:
    given = listed(field, values)
    return tuple(map(accept, given)) if accept else given


def add_all(builder: Any, field: FieldInfo, accept: Acceptor | None, values: Iterable[Any]) -> None:
    if accept is None and field.value_type in NUMBER_DTYPES:
        extend_field(builder, field, values)
    else:
        glue.splice(builder, field.number, abi.TFN_END, 0, accepted(field, accept, values))


def put_all(
    builder: Any,
    field: FieldInfo,
    accept: Acceptor | None,
    entries: Mapping[Any, Any],
    clear_first: bool = False,
) -> None:
    if not isinstance(entries, Mapping):
        raise TypeError(f"{field.label} takes a mapping, not {type(entries).__name__}")
    pairs = [(key, accept(value) if accept else value) for key, value in entries.items()]
    put_entries(builder, field, pairs, abi.TFN_PRIVATE_ONLY_THESE if clear_first else 0)
