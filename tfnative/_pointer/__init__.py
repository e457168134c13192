"""Pointer: the base of everything that holds a native object."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, overload

from tfnative._core import handle_of, lib
from tfnative._pointer.arrays import in_range as in_range
from tfnative._pointer.base import OWNERSHIP
from tfnative._pointer.base import Ownership as Ownership
from tfnative._pointer.base import Window as Window
from tfnative._pointer.base import share as share
from tfnative._pointer.memory import MemoryMethods

if TYPE_CHECKING:
    from typing_extensions import Self


Q = TypeVar("Q", bound="Pointer")


class Constant(int):
    """An int that may also be called, because JavaCPP has each constant as a method too."""

    __slots__ = ()

    def __call__(self) -> int:
        return int(self)


def cast(cls: type[Q], source: Pointer) -> Q:
    """Like `share`, and with the same bounds and reference count."""
    if source._is_raw:
        raise TypeError(f"cannot make a {cls.__qualname__} from raw memory")
    return share(cls, source)._like(source)


class Pointer(MemoryMethods):
    """An untyped pointer. `Pointer(p)` points where `p` does, and `Pointer()` is null."""

    __slots__ = ()

    def __new__(cls, source: Pointer | None = None, /) -> Self:
        if source is None:
            return super().__new__(cls)
        handle_of(source, "Pointer()", "a Pointer")
        if not isinstance(source, Pointer):
            return share(cls, source)
        if source._is_raw:  # it has no handle, so it keeps its class
            return source._alias()._like(source)  # type: ignore[return-value]
        return cast(cls, source)

    @overload
    def getPointer(self, offset: int = 0, /) -> Self: ...
    @overload
    def getPointer(self, cls: type[Q], offset: int = 0, /) -> Q: ...
    def getPointer(self, first: Any = 0, offset: int | None = None, /) -> Pointer:
        """A new pointer, of this class or `cls`, `offset` elements on. It borrows from an array."""
        if isinstance(first, type) and issubclass(first, Pointer):
            return first(Pointer(self)).getPointer(0 if offset is None else offset)
        if offset is not None:
            raise TypeError(f"getPointer() takes a Pointer class, not {first!r:.80}")
        index, window = self._shifted(first)
        element = self._element(index)
        element._window = window
        return element

    @classmethod
    def sizeof(cls, of: type[Pointer] | None = None, /) -> int:
        """The size of the C++ class, or 1 for a pointer to anything but a message."""
        if of is not None and not (isinstance(of, type) and issubclass(of, Pointer)):
            raise TypeError(f"sizeof() takes a Pointer class, not {of!r:.80}")
        return (of or cls)._element_size

    @classmethod
    def offsetof(cls, first: type[Pointer] | str, member: str | None = None, /) -> int:
        """-1, because every C++ member is private. As in JavaCPP, "sizeof" gives the size."""
        of, name = (cls, first) if isinstance(first, str) else (first, member)
        size = cls.sizeof(of)
        return size if name == "sizeof" else -1

    def toString(self) -> str:
        address = 0 if self.isNull() else self.address()
        return (
            f"{type(self).__qualname__}[address={address:#x},position={self.position()},"
            f"limit={self.limit()},capacity={self.capacity()}]"
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied")

    def __repr__(self) -> str:
        where = "null" if self.isNull() else f"at {self.address():#x}"
        return f"<{type(self).__qualname__} {where}>"


def ownership(pointer: Pointer) -> Ownership:
    """Say who frees the object.

    "owned": this pointer does. "arena": it is a top-level message on an arena. "borrowed": it is
    part of another message or array, or a default instance. "stale": there is no object.
    """
    if isinstance(pointer, Pointer):
        return pointer._ownership()
    handle = handle_of(pointer, "ownership()", "a Pointer")
    return OWNERSHIP[lib.tfn_ownership(handle)] if handle else "stale"


def live_objects() -> int:
    """Count the native messages, arrays, arenas, streams and views that something holds."""
    return lib.tfn_live_objects()
