"""Columns in the layout that the library encodes, and their rows as framed records."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfnative._core import abi, ffi, lib
from tfnative._errors import EncodeError

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Groups(NamedTuple):
    """Values in lists, or lists in records: by `splits`, or else `length` in each."""

    size: int
    splits: NDArray[np.int64] | None = None
    length: int = 1
    present: NDArray[np.bool_] | None = None


class Values(NamedTuple):
    kind: int
    numbers: NDArray[Any]  # float32, int64, or the splits of `joined`
    joined: Any = b""

    @property
    def size(self) -> int:
        return len(self.numbers) - (self.kind == abi.TFN_BYTES_LIST)


class Column(NamedTuple):
    values: Values
    lists: Groups
    steps: Groups | None = None  # for a feature list

    @property
    def rows(self) -> int:
        return (self.steps or self.lists).size


NO_VALUES = Values(abi.TFN_NO_LIST, np.empty(0, np.int64))
_NUMBERS = {abi.TFN_FLOAT_LIST: np.float32}


class _Describer:
    """Makes the library's structs, and keeps alive what they point to."""

    def __init__(self) -> None:
        self._kept: list[Any] = []

    def _pointer(self, c_type: str, data: Any, dtype: Any = None) -> Any:
        if data is None:
            return ffi.NULL
        held = data if dtype is None else np.require(data, dtype, ("C", "A"))
        self._kept.append(ffi.from_buffer(f"{c_type}[]", held))
        return self._kept[-1]

    def _groups(self, groups: Groups) -> tuple[Any, ...]:
        splits = self._pointer("int64_t", groups.splits, np.int64)
        present = self._pointer("uint8_t", groups.present, bool)
        # The library checks each split against the items, but trusts these two lengths.
        assert groups.splits is None or len(splits) == groups.size + 1
        assert groups.present is None or len(present) == groups.size
        return groups.size, splits, groups.length, present

    def column(self, name: bytes, column: Column) -> tuple[Any, ...]:
        values = column.values
        numbers = self._pointer("char", values.numbers, _NUMBERS.get(values.kind, np.int64))
        joined = self._pointer("char", values.joined)
        return (
            *(self._pointer("char", name), len(name), values.kind, column.steps is not None),
            *(numbers, values.size, joined, len(joined)),
            *(self._groups(column.lists), self._groups(column.steps or Groups(0))),
        )


def _row_count(columns: Mapping[str, Column]) -> int:
    first, rows = next(((name, column.rows) for name, column in columns.items()), ("", 0))
    for name, column in columns.items():
        if column.rows != rows:
            raise EncodeError(
                f"the column {name!r} has {column.rows} rows, and {first!r} has {rows}"
            )
    return rows


def encode(columns: Mapping[str, Column]) -> bytes:
    """Give the rows as framed records.

    Features are sorted by name, so equal rows give equal bytes.
    """
    describer, rows = _Describer(), _row_count(columns)
    named = {name.encode(errors="surrogateescape"): column for name, column in columns.items()}
    described = [describer.column(name, named[name]) for name in sorted(named)]
    structs = ffi.new("tfn_private_source_column[]", described)
    table = ffi.new("tfn_private_table*", (structs, len(structs), rows))
    size = lib.tfn_private_encoded_size(table)
    if not table.failure:
        records = bytes(size)  # filled before anything else can see it
        lib.tfn_private_encode_examples(table, ffi.from_buffer(records), size)
    if table.failure:
        raise EncodeError(f"row {table.failed_row}: {ffi.string(table.failure).decode()}")
    return records
