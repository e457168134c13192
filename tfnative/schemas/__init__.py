"""Your own message types, loaded at run time with no compiler and no protoc."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable
from enum import IntEnum
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from tfnative._core import glue
from tfnative._core.publishing import publish_all as _publish_all
from tfnative._schema import info, pool, units
from tfnative._schema.extensions import Extension, extension_at
from tfnative._schema.registry import enum_classes, message_classes
from tfnative.schemas._services import Service, find_service
from tfnative.schemas._sources import Include, sources_of, sources_of_text

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

    SchemaSource = str | os.PathLike[str] | BytesLike | ModuleType

__all__ = ["Extension", "Schema", "Service", "load", "loads"]
_publish_all(__name__)

_MOST_UNUSED_BYTES = 256 << 10


class _Unused(NamedTuple):
    loaded: pool.Loaded
    size: int
    keys: dict[str, str]  # of its top-level types, by their full names


_schemas: units.WeakTable[int, Schema] = units.WeakTable()
# The latest schemas from which nothing has been taken. A program may load one as
# it would import a module, only so that its names can be found.
_unused: dict[int, _Unused] = {}


def _not_found(kind: str, full_name: str, names: list[str], note: str = "") -> KeyError:
    near = [name for name in names if name.endswith(f".{full_name}")]
    near += difflib.get_close_matches(full_name, names, 1)
    hint = f"; did you mean {near[0]}?" if near else note
    return KeyError(f"the schema has no {kind} named {full_name}{hint}")


class Schema:
    """The types of some .proto files, as `load` and `loads` give them.

    They stay loaded for as long as anything refers to them. A Schema can be pickled.
    """

    def __init__(self, _loaded: pool.Loaded) -> None:
        self._loaded = _loaded
        self._units = list(map(units.unit_of, _loaded.file_keys))
        self._services: dict[str, Service] = {}

    def message_names(self) -> list[str]:
        """List the full names of the schema's own message types, nested ones included."""
        pending = [key for file in self._loaded.files() for key in file.types]
        names = []
        while pending:
            found = info.type_named(pending.pop())
            pending += found.types
            names += [] if found.is_map_entry else [found.full_name]
        return sorted(names)

    def extension_names(self) -> list[str]:
        """List the full names of the extensions that the schema declares."""
        return sorted(info.plain(key) for file in self._loaded.files() for key in file.extensions)

    def message_class(self, full_name: str) -> Any:
        """Give the class of the message type `full_name`, such as "pkg.Outer.Inner".

        The type is the schema's own, or TensorFlow's or Google's. An unknown name raises KeyError.
        """
        key = self._key(full_name)
        if not info.is_type(key) or info.type_named(key).id < 0:
            raise _not_found("message type", full_name, self.message_names())
        return message_classes[info.type_named(key).id]

    def enum_class(self, full_name: str) -> type[IntEnum]:
        """Give the IntEnum of the enum `full_name`. An unknown name raises KeyError."""
        key = self._key(full_name)
        if not info.is_enum(key) or info.enum_named(key).id < 0:
            raise KeyError(f"the schema has no enum named {full_name}")
        return enum_classes[info.enum_named(key).id]

    def extension(self, full_name: str) -> Any:
        """Give the Extension `full_name`, which `GetExtension` and the like take.

        An unknown name raises KeyError.
        """
        if not info.is_extension(key := self._key(full_name)):
            note = "; those of Google's options are not loaded"
            raise _not_found("extension", full_name, self.extension_names(), note)
        return extension_at(key)

    def service(self, full_name: str) -> Service:
        """Give the gRPC Service `full_name`, which is the schema's own or TensorFlow Serving's.

        An unknown name raises KeyError.
        """
        return find_service(self, self._loaded.descriptor_set(), full_name, self._services)

    def _key(self, full_name: str) -> str:
        if not isinstance(full_name, str):
            raise TypeError(f"a type's name is a str, not {type(full_name).__name__}")
        with glue.locked(units.lock):
            _unused.pop(self._loaded.id, None)
        name = full_name.replace("\0", "\\0")
        return units.key_in(self._loaded.unit_of(name).id, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self._loaded.descriptor_set(),)

    def __repr__(self) -> str:
        return f"<Schema of {list(map(info.plain, self._loaded.file_keys))}>"


def _keep_unused(loaded: pool.Loaded) -> None:
    keys = {info.plain(key): key for file in loaded.files() for key in file.types}
    for schema_id, older in _unused.copy().items():
        if any(keys.get(name, key) != key for name, key in older.keys.items()):
            del _unused[schema_id]  # its names now have another meaning
    _unused[loaded.id] = _Unused(loaded, len(loaded.descriptor_set()), keys)
    while len(_unused) > 1 and sum(one.size for one in _unused.values()) > _MOST_UNUSED_BYTES:
        del _unused[next(iter(_unused))]


def _schema_of(sources: list[pool.Source]) -> Schema:
    loaded = pool.Loaded(sources)
    with glue.locked(units.lock):
        if (known := _schemas.get(loaded.id)) is not None:
            return known
        schema = _schemas.put(loaded.id, Schema(loaded))
        _keep_unused(loaded)
    return schema


def load(source: SchemaSource | Iterable[SchemaSource], *, include: Include = ()) -> Schema:
    """Load message types at run time, and give their Schema.

    `source` is a .proto file, a FileDescriptorSet's file or bytes, a `_pb2` module, or a list of
    those. Imports are looked for in the `include` folders and then beside the files. TensorFlow's
    and Google's need no file. Schemas that have a file in common share its classes. A fault in a
    file, or a missing import, raises DecodeError.
    """
    return _schema_of(sources_of(source, include))


def loads(text: str | BytesLike, *, include: Include = ()) -> Schema:
    """Load the `text` of a .proto file, and give its Schema.

    Its imports are looked for in the `include` folders. A fault in the text, or a missing import,
    raises DecodeError.
    """
    return _schema_of(sources_of_text(text, include))
