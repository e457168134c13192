"""The schemas that were loaded at run time, and how their classes are pickled."""

from __future__ import annotations

import copyreg
import sys
import types
from collections.abc import Callable, Sequence
from enum import EnumMeta
from functools import cache, partial
from typing import Any, NamedTuple

from tfnative._core import ffi, lib
from tfnative._core.importing import import_late
from tfnative._schema import info as schema
from tfnative._schema.naming import module_name


class Source(NamedTuple):
    name: str | None  # that imports know a .proto file by; None for a FileDescriptorSet
    path: str  # for errors
    data: bytes


def _native(sources: Sequence[Source]) -> tuple[Any, object]:
    """The C array, and what owns its strings."""

    def text(value: str) -> Any:
        return ffi.new("char[]", value.encode(errors="backslashreplace"))

    rows = [
        (ffi.NULL if name is None else text(name), text(path), ffi.from_buffer(data), len(data))
        for name, path, data in sources
    ]
    return ffi.new("tfn_private_schema_source[]", rows), rows


def imports_of(source: Source) -> tuple[str, ...]:
    (native, _kept), names = _native([source]), ffi.new("char**")
    lib.tfn_private_schema_imports(native, names)
    return schema.lines_of(names[0])


def load(sources: Sequence[Source]) -> int:
    native, _kept = _native(sources)
    return lib.tfn_private_schema_load(native, len(sources))


@cache
def _described(schema_id: int) -> tuple[bytes, tuple[str, ...]]:
    data, files = ffi.new("char**"), ffi.new("char**")
    size = lib.tfn_private_schema_describe(schema_id, data, files)
    return ffi.unpack(data[0], size), schema.lines_of(files[0], schema.key_in(schema_id, ""))


def files_of(schema_id: int) -> list[schema.FileInfo]:
    """Its own, each after those that it imports."""
    return [schema.file_info(key) for key in _described(schema_id)[1]]


def descriptor_set(schema_id: int) -> bytes:
    return _described(schema_id)[0]


def portable(key: str) -> tuple[bytes, str]:
    """What names the same thing in any process. Google's files are in every schema."""
    schema_id = schema.schema_of(key)
    return descriptor_set(schema_id) if schema_id > 0 else b"", schema.plain(key)


@cache
def _schema_of_set(data: bytes) -> int:
    schema_id = load([Source(None, "the schema", data)])
    return schema_id if data else 0


def key_of(data: bytes, name: str) -> str:
    return schema.key_in(_schema_of_set(data), name)


# By the module of each API: its message classes and its enums, by id.
tables: dict[str, tuple[Any, Any]] = {}


def _class_at(api: str, key: str) -> Any:
    classes, enums = tables[api]
    if schema.is_type(key):
        return classes[schema.type_named(key).id]
    scope, _, name = key.rpartition(".")
    if schema.is_enum(key):
        return enums[schema.enum_named(key).id]
    if schema.is_type(scope):  # a oneof's cases, or a Builder
        outer = _class_at(api, scope)
        return outer._case_enums.get(key) or getattr(outer, name)
    if schema.is_type(key.removesuffix("OrBuilder")):
        return _class_at(api, key.removesuffix("OrBuilder")).__bases__[0]
    raise AttributeError(f"the schema has nothing named {schema.plain(key)}")


def restore_class(api: str, data: bytes, full_name: str) -> Any:
    import_late(api)
    return _class_at(api, key_of(data, full_name))


def restore_descriptor(cls: Callable[[str], object], data: bytes, name: str) -> object:
    return cls(key_of(data, name))


restore_class.__module__ = restore_descriptor.__module__ = "tfnative._pickling"

_scopes: dict[str, tuple[str, str]] = {}  # by module: its API and its package's key


def _attribute(api: str, scope: str, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return _class_at(api, f"{scope}.{name}")


def add_module(api: str, scope: str) -> None:
    """cloudpickle would copy a class that it cannot find in a module."""
    name = module_name(scope, api)
    module = types.ModuleType(name)
    vars(module)["__getattr__"] = partial(_attribute, api, scope)
    _scopes[name] = api, scope
    sys.modules.setdefault(name, module)


class LoadedClass(type):
    """The type of a loaded class. Its pickle carries its schema."""


class LoadedEnum(EnumMeta):
    """The same for an enum."""


@cache
def loaded_enum_base(base: type) -> Any:
    return types.new_class(base.__name__, (base,), {"metaclass": LoadedEnum})


def _reduce_class(cls: type) -> Any:
    if cls.__module__ not in _scopes:  # a user's subclass
        return cls.__qualname__
    api, scope = _scopes[cls.__module__]
    return restore_class, (api, *portable(f"{scope}.{cls.__qualname__}"))


copyreg.pickle(LoadedClass, _reduce_class)
copyreg.pickle(LoadedEnum, _reduce_class)
