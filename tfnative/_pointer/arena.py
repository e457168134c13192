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
    """A `google::protobuf::Arena`, which allocates many messages and frees them together.

    `Arena()` makes one, and `Arena(p)` casts a pointer to one. It lives while any of its messages
    is held, or until it is closed, which makes them stale.
    """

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
        """Count the bytes that messages occupy in the arena's blocks.

        Long strings live elsewhere.
        """
        return lib.tfn_arena_space_used(self._handle)

    def SpaceAllocated(self) -> int:
        """Give the total size of the arena's blocks, in bytes."""
        return lib.tfn_arena_space_allocated(self._handle)

    def Reset(self) -> int:
        """Free every message on the arena, and give the bytes that it had allocated.

        Pointers to those messages go stale, and the arena can be used again.
        """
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
