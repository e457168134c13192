"""The names by which an error tells two types apart, where they may have one short name."""

from __future__ import annotations

from tfnative._core.describe_value import kind_of
from tfnative._schema import info as schema
from tfnative._schema.units import unit_id_of


def _file_of(key: str) -> schema.FileInfo:
    declared = schema.enum_named(key) if schema.is_enum(key) else schema.type_named(key)
    return schema.file_info(declared.file_key)


def _short_name(key: str) -> str:
    return schema.plain(key).removeprefix(f"{_file_of(key).package}.")


def _name_beside(key: str, other: str) -> str:
    if key == other or _short_name(key) != _short_name(other):
        return _short_name(key)
    file, loaded = _file_of(key), unit_id_of(key)
    if file.package and file.package != _file_of(other).package:
        return schema.plain(key)
    origin = "built in" if loaded < 0 else f"from {file.name}, in loaded schema {loaded}"
    return f"{schema.plain(key)} ({origin})"


def names_apart(first: str, second: str) -> tuple[str, str]:
    """The shortest names that differ, given the keys of two message types or of two enums."""
    return _name_beside(first, second), _name_beside(second, first)


def types_apart(first: int, second: int) -> tuple[str, str]:
    """Give the shortest names that differ, given the ids of two message types."""
    return names_apart(schema.type_key(first), schema.type_key(second))


def kind_beside(cls: type, value: object) -> tuple[str, str]:
    """The names of a message class and of the type of a value that is not one of its instances."""
    wanted, found = getattr(cls, "_type_id", None), getattr(type(value), "_type_id", None)
    if wanted is None or found is None:
        return cls.__qualname__, kind_of(value)
    if wanted != found:
        return types_apart(wanted, found)
    return (
        f"{cls.__module__}.{cls.__qualname__}",
        f"{type(value).__module__}.{type(value).__qualname__}",
    )
