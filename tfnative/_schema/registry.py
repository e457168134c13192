"""The Python classes of message types and enums, each made on its first use."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Any, Generic, TypeVar, cast

from tfnative._schema import info as schema
from tfnative._schema import naming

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


def int_enum(
    full_name: str,
    values: dict[str, int],
    base: Any = IntEnum,
    module_of: Callable[[str], str] = naming.module_name,
) -> type[IntEnum]:
    package = schema.package_of(full_name)
    name, qualname = full_name.rpartition(".")[2], full_name.removeprefix(f"{package}.")
    return cast("type[IntEnum]", base(name, values, module=module_of(package), qualname=qualname))


# _messages/__init__.py says how these are made.
message_classes: LazyTable[Any] = LazyTable()

enum_classes: LazyTable[type[IntEnum]] = LazyTable()
enum_classes.make = lambda index: int_enum(schema.enum_names()[index], schema.enum_values(index))

enum_members: LazyTable[_Members] = LazyTable()
enum_members.make = lambda index: _Members({member.value: member for member in enum_classes[index]})
