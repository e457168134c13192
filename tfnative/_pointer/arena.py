"""Arena: one allocator for many messages."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfnative._core import Handle, lib, own
from tfnative._core.getters import guard_getters
from tfnative._pointer import Pointer, cast

if TYPE_CHECKING:
    from typing_extensions import Self


@guard_getters
class Arena(Pointer):
    """A `google::protobuf::Arena`. It lives while any of its messages is held, or until closed."""

    __slots__ = ()

    def __new__(cls, source: Pointer | None = None, /) -> Self:
        if source is None:
            return own(cls, lib.tfn_arena_new)
        if not isinstance(source, Pointer):
            raise TypeError(f"Arena() takes a Pointer or nothing, not {type(source).__name__}")
        arena = cast(cls, source)
        arena.SpaceUsed()  # raises for anything but an arena
        return arena

    def SpaceUsed(self) -> int:
        """The bytes that messages occupy in the arena's blocks. Long strings live elsewhere."""
        return lib.tfn_arena_space_used(self._handle)

    def SpaceAllocated(self) -> int:
        """The total size of the arena's blocks."""
        return lib.tfn_arena_space_allocated(self._handle)

    def Reset(self) -> int:
        """Free every message on the arena, and return the bytes that it had allocated."""
        return lib.tfn_arena_reset(self._handle)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Arena):
            return NotImplemented
        return self is other or (not self.isNull() and Pointer.equals(self, other))

    def __hash__(self) -> int:
        return hash(Arena)  # the address is gone once the arena is closed, and a hash must last


def arena_handle(arena: Arena | None) -> Handle:
    if arena is None:
        return Handle(0)
    if not isinstance(arena, Arena):
        raise TypeError(f"expected an Arena or None, not {type(arena).__name__}")
    return arena._handle
