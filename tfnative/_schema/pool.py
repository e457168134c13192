"""Loading a schema, and keeping it loaded."""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from tfnative._core import ffi, glue, lib
from tfnative._schema import info as schema
from tfnative._schema import units
from tfnative._schema.units import Kept, Unit, WeakTable

# The library needs about 60 times the size of a file's descriptor, and the collector cannot see it.
_BYTES_BETWEEN_COLLECTIONS = 256 << 10
_bytes_after_collection = [0]
# The modules that loaded classes name as theirs.
modules: WeakTable[str, Unit] = WeakTable()


class Source(NamedTuple):
    name: str | None  # that imports know a .proto file by; None for a FileDescriptorSet
    path: str  # for errors
    data: bytes
    is_reference: bool = False  # a copy of a built-in file, read only for its types' names


def _native(sources: Sequence[Source]) -> tuple[Any, object]:
    """The C array, and what owns its strings."""

    def text(value: str) -> Any:
        return ffi.new("char[]", value.encode(errors="backslashreplace"))

    rows = [
        (
            ffi.NULL if name is None else text(name),
            text(path),
            ffi.from_buffer(data),
            len(data),
            mark,
        )
        for name, path, data, mark in sources
    ]
    return ffi.new("tfn_private_schema_source[]", rows), rows


def imports_of(source: Source) -> tuple[str, ...]:
    (native, _strings), kept = _native([source]), Kept()
    lib.tfn_private_schema_imports(native, kept.struct)
    return kept.lines


def _tidy(*, is_needed: bool) -> None:
    """Run the collector when due. Classes are in cycles, so only it frees a dropped schema."""
    loaded = lib.tfn_private_loaded_bytes()
    least = _bytes_after_collection[0] = min(_bytes_after_collection[0], loaded)
    if is_needed or (gc.isenabled() and loaded > 2 * least + _BYTES_BETWEEN_COLLECTIONS):
        gc.collect()
        _bytes_after_collection[0] = lib.tfn_private_loaded_bytes()
    with glue.locked(units.lock):
        for name in modules.drop_dead():
            sys.modules.pop(name, None)
    units.drop_dead_entries()


class Loaded:
    """A schema in the library, which stays for as long as this object does."""

    def __init__(self, sources: Sequence[Source], *, is_stored: bool = False) -> None:
        (native, _strings), self._kept = _native(sources), Kept()
        arguments = native, len(sources), is_stored, self._kept.struct
        _tidy(is_needed=False)
        try:
            self.id = lib.tfn_private_schema_load(*arguments)
        except OverflowError:
            _tidy(is_needed=True)
            self.id = lib.tfn_private_schema_load(*arguments)

    @property
    def file_keys(self) -> tuple[str, ...]:
        """The keys of the schema's own files, each after those that it imports."""
        return self._kept.lines

    def files(self) -> list[schema.FileInfo]:
        return list(map(schema.file_info, self.file_keys))

    def descriptor_set(self) -> bytes:
        data = ffi.new("char**")
        size = lib.tfn_private_schema_set(self.id, data)
        return bytes(ffi.buffer(data[0], size))

    def unit_of(self, full_name: str) -> Unit:
        """Give the unit that declares a type or an extension, or Google's for any other name."""
        name = full_name.encode(errors="backslashreplace")
        return units.unit_with_id(lib.tfn_private_schema_take(self.id, name))
