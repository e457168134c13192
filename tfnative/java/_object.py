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
        """Say whether the two are equal, as `==` does."""
        return self == other

    def hashCode(self) -> int:
        """Give a hash as a signed 32-bit number. It is not the number that Java gives."""
        return hash(self) % 2**32 - 2**31

    def toString(self) -> str:
        """Give the text that `str()` gives."""
        return str(self)

    def getClass(self) -> type[Self]:
        """Give the object's class."""
        return type(self)
