"""The Python classes of message types and enums, each made on its first use."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Any, cast

from tfnative._schema import info as schema
from tfnative._schema import naming, portable, units
from tfnative._schema.portable import Origin
from tfnative._schema.units import LazyTable


class _Members(dict[int, IntEnum]):
    """An enum's members by number. A number with no name stands for itself."""

    def __missing__(self, number: int) -> int:
        return number


class LazyAttribute:
    """A class attribute that is made when it is first read."""

    def __init__(self, make: Callable[[], object]) -> None:
        self._make = make

    def __get__(self, instance: object, owner: type | None = None) -> object:
        return self._make()


def _names(key: str, api: str) -> tuple[str, str, Origin | None]:
    """The `__module__` and the `__qualname__` of a key's class, and a loaded one's origin."""
    package, unit = schema.package_of(key), units.unit_of(key)
    if unit is not None:
        portable.add_module(api, package, unit)
    origin = None if unit is None else Origin(api, key, unit)
    return naming.module_name(package, api), key.removeprefix(f"{package}."), origin


def new_class(
    key: str,
    bases: tuple[type, ...],
    namespace: dict[str, Any],
    suffix: str = "",
    api: str = "tfnative",
) -> Any:
    module, name, origin = _names(key, api)
    names: dict[str, Any] = {"__slots__": (), "__module__": module, "__qualname__": name + suffix}
    if origin:
        names["_origin"] = origin._replace(key=key + suffix)
    make = portable.LoadedClass if origin else type
    return make((name + suffix).rpartition(".")[2], bases, namespace | names)


def int_enum(
    key: str,
    values: dict[str, int],
    base: Any = IntEnum,
    api: str = "tfnative",
) -> type[IntEnum]:
    module, qualname, origin = _names(key, api)
    make = portable.loaded_enum_base(base) if origin else base
    members = naming.member_names(key, values)
    made = make(key.rpartition(".")[2], members, module=module, qualname=qualname)
    if origin:
        made._origin = origin
    return cast("type[IntEnum]", made)


# _messages/__init__.py says how these are made.
message_classes = units.table_by_type()

enum_classes: LazyTable[int, type[IntEnum]] = units.table_by_enum()
enum_classes.make = lambda index: int_enum(schema.enum_key(index), schema.enum_values(index))

enum_members: LazyTable[int, _Members] = units.table_by_enum()
enum_members.make = lambda index: _Members({member.value: member for member in enum_classes[index]})

portable.tables["tfnative"] = message_classes, enum_classes
