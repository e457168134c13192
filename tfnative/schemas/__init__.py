"""Your own message types, loaded at run time with no compiler and no protoc."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable
from enum import IntEnum
from types import ModuleType
from typing import TYPE_CHECKING, Any

from tfnative._schema import info, pool
from tfnative._schema.registry import enum_classes, message_classes
from tfnative.schemas._services import Service, find_service
from tfnative.schemas._sources import sources_of

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

__all__ = ["Schema", "Service", "load"]


class Schema:
    """The types of some .proto files. It lasts as long as the process, as a module does."""

    def __init__(self, _id: int) -> None:
        self._id = _id
        self._services: dict[str, Service] = {}

    def message_names(self) -> list[str]:
        """The full names of its own message types, nested ones included."""
        pending = [key for file in pool.files_of(self._id) for key in file.types]
        names = []
        while pending:
            found = info.type_named(pending.pop())
            pending += found.types
            names += [] if found.is_map_entry else [found.full_name]
        return sorted(names)

    def message_class(self, full_name: str) -> Any:
        """The class of one of its types, or TensorFlow's or Google's. Raises KeyError if none."""
        key = self._key(full_name)
        if not info.is_type(key) or info.type_named(key).id < 0:
            names = self.message_names()
            near = [name for name in names if name.endswith(f".{full_name}")]
            near += difflib.get_close_matches(full_name, names, 1)
            hint = f"; did you mean {near[0]}?" if near else ""
            raise KeyError(f"the schema has no message type named {full_name}{hint}")
        return message_classes[info.type_named(key).id]

    def enum_class(self, full_name: str) -> type[IntEnum]:
        """The same for an enum."""
        key = self._key(full_name)
        if not info.is_enum(key) or info.enum_named(key).id < 0:
            raise KeyError(f"the schema has no enum named {full_name}")
        return enum_classes[info.enum_named(key).id]

    def service(self, full_name: str) -> Service:
        """One of its gRPC services, or TensorFlow Serving's. Raises KeyError if none."""
        return find_service(self, pool.descriptor_set(self._id), full_name, self._services)

    def _key(self, full_name: str) -> str:
        if not isinstance(full_name, str):
            raise TypeError(f"a type's name is a str, not {type(full_name).__name__}")
        return info.key_in(self._id, full_name.replace("\0", "\\0"))

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (pool.descriptor_set(self._id),)

    def __repr__(self) -> str:
        return f"<Schema of {[file.name for file in pool.files_of(self._id)]}>"


_loaded: dict[int, Schema] = {}


def load(
    source: str | os.PathLike[str] | BytesLike | ModuleType,
    *,
    include: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] = (),
) -> Schema:
    """Load a .proto file, a FileDescriptorSet's file or bytes, or a `_pb2` module.

    Imports are looked for in the `include` folders and then beside the file; TensorFlow's and
    Google's need no file. An equal schema gives the same classes. Raises DecodeError for a fault.
    """
    schema_id = pool.load(sources_of(source, include))
    return _loaded.setdefault(schema_id, Schema(schema_id))
