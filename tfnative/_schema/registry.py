"""The Python classes of message types and enums, each made on its first use."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Any, Generic, TypeVar, cast

from tfnative._schema import info as schema
from tfnative._schema import naming, pool

T = TypeVar("T")


class LazyTable(dict[int, T], Generic[T]):
    """Values by id. If two threads make the same one, both get the first."""

    make: Callable[[int], T]

    def __missing__(self, key: int) -> T:
        return self.setdefault(key, self.make(key))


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


def _module(key: str, api: str) -> tuple[str, str]:
    """The `__module__` and the `__qualname__` of a key's class."""
    package = schema.package_of(key)
    if schema.schema_of(key) >= 0:
        pool.add_module(api, package)
    return naming.module_name(package, api), key.removeprefix(f"{package}.")


def new_class(
    key: str,
    bases: tuple[type, ...],
    namespace: dict[str, Any],
    suffix: str = "",
    api: str = "tfnative",
) -> Any:
    module, name = _module(key, api)
    names = {"__slots__": (), "__module__": module, "__qualname__": name + suffix}
    make = pool.LoadedClass if schema.schema_of(key) >= 0 else type
    return make((name + suffix).rpartition(".")[2], bases, namespace | names)


def int_enum(
    key: str,
    values: dict[str, int],
    base: Any = IntEnum,
    api: str = "tfnative",
) -> type[IntEnum]:
    module, qualname = _module(key, api)
    make = pool.loaded_enum_base(base) if schema.schema_of(key) >= 0 else base
    members = naming.member_names(key, values)
    made = make(key.rpartition(".")[2], members, module=module, qualname=qualname)
    return cast("type[IntEnum]", made)


# _messages/__init__.py says how these are made.
message_classes: LazyTable[Any] = LazyTable()

enum_classes: LazyTable[type[IntEnum]] = LazyTable()
enum_classes.make = lambda index: int_enum(schema.enum_key(index), schema.enum_values(index))

enum_members: LazyTable[_Members] = LazyTable()
enum_members.make = lambda index: _Members({member.value: member for member in enum_classes[index]})

pool.tables["tfnative"] = message_classes, enum_classes
