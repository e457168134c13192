"""JavaCPP's pointers, scopes and arenas."""

from __future__ import annotations

from tfnative._core import handle_of, lib
from tfnative._pointer.base import OWNERSHIP, Ownership, share
from tfnative._pointer.pointer import BytePointer, Pointer, cast

__all__ = ["BytePointer", "Constant", "Pointer", "cast", "live_objects", "ownership", "share"]


class Constant(int):
    """An int that may also be called, because JavaCPP has each constant as a method too."""

    __slots__ = ()

    def __call__(self) -> int:
        return int(self)


def ownership(pointer: Pointer) -> Ownership:
    """Say who frees the object that `pointer` points at.

    The result is "owned" if this pointer does, "arena" for a top-level message on an arena,
    "borrowed" for a part of another message or array or for a default instance, and "stale" if
    there is no object.
    """
    if isinstance(pointer, Pointer):
        return pointer._ownership()
    handle = handle_of(pointer, "ownership()", "a Pointer")
    return OWNERSHIP[lib.tfn_ownership(handle)] if handle else "stale"


def live_objects() -> int:
    """Count the native messages, arrays, arenas, streams and views that something holds."""
    return lib.tfn_live_objects()
