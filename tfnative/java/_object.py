"""The methods that every Java object has."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfnative._core.getters import guard_getters

if TYPE_CHECKING:
    from typing_extensions import Self


@guard_getters
class JavaObject:
    __slots__ = ()

    def equals(self, other: object) -> bool:
        return self == other

    def hashCode(self) -> int:
        return hash(self) % 2**32 - 2**31

    def toString(self) -> str:
        return str(self)

    def getClass(self) -> type[Self]:
        return type(self)
