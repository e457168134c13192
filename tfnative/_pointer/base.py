"""What every pointer has: an identity, and the hooks that its other methods are built on."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, TypeVar

from tfnative._core import Owner, abi, lib, own
from tfnative._core.getters import guard_getters
from tfnative._core.glue import locked
from tfnative._pointer.accounting import Accounting

if TYPE_CHECKING:
    from typing_extensions import Self


P = TypeVar("P", bound=Owner)
Ownership = Literal["owned", "borrowed", "arena", "stale"]
OWNERSHIP: dict[int, Ownership] = {
    abi.TFN_OWNED: "owned",
    abi.TFN_BORROWED: "borrowed",
    abi.TFN_ON_ARENA: "arena",
    abi.TFN_ENDED: "stale",
}


# The lock is reentrant, because a finalizer may release a pointer at any moment.
counting = threading.RLock()
os.register_at_fork(
    before=counting.acquire, after_in_parent=counting.release, after_in_child=counting.release
)


class Lifetime:
    """The reference count and the deallocator that a pointer shares with its casts.

    It is made only when a pointer is first counted or cast, so that other pointers pay nothing.
    """

    __slots__ = ("cleanup", "count", "disowned")

    def __init__(self) -> None:
        self.count = 0
        self.cleanup: Callable[[], object] | None = None
        self.disowned = False

    def run_cleanup(self) -> None:
        with locked(counting):
            cleanup, self.cleanup = self.cleanup, None
        if cleanup is not None:
            cleanup()

    def __del__(self) -> None:
        cleanup = getattr(self, "cleanup", None)  # an interrupt may have cut __init__ short
        if cleanup is not None:
            cleanup()


class Bounds(NamedTuple):
    """The part of an array that a pointer sees. Positions count from the element at `origin`."""

    origin: int
    limit: int
    capacity: int


def share(cls: type[P], source: Owner) -> P:
    """Give another pointer to the same object, which is const if `source` is."""
    handle = source._handle
    return own(cls, lib.tfn_share, handle, lib.tfn_flags(handle) & abi.TFN_CONST)


@guard_getters
class PointerBase(Accounting):
    __slots__ = ()

    # These two stay unset until they are needed.
    _lifetime: Lifetime
    _window: Bounds
    _element_size: ClassVar[int] = 1
    _is_raw: ClassVar[bool] = False

    # A field of a loaded type may have the name of a public method, such as `position`, which then
    # raises. So the library calls private methods, or goes through a class.

    # Raw pointers and the streams override these hooks.

    def _address(self) -> int:
        return lib.tfn_address(self._handle) if self._handle else 0

    def _ownership(self) -> Ownership:
        return OWNERSHIP[lib.tfn_ownership(self._handle)] if self._handle else "stale"

    def _is_null(self) -> bool:
        return self._ownership() == "stale"

    def _set_null(self) -> None:
        if self._handle:
            lib.tfn_set_null(self._handle)
        self._lifetime = Lifetime()

    def _free(self) -> None:
        if self._handle:
            lib.tfn_close(self._handle)

    def _alias(self) -> Self:
        return share(type(self), self)

    def _place(self) -> tuple[int, int]:
        """This pointer's index in its whole array, and the array's length."""
        try:
            return lib.tfn_array_position(self._handle), lib.tfn_array_length(self._handle)
        except TypeError:  # not a message
            self._address()
            return 0, 1

    def _seek(self, index: int) -> None:
        if self._place() != (index, 1):
            lib.tfn_array_seek(self._handle, index)

    def _element(self, index: int) -> Self:
        if self._place() == (index, 1):
            return self._alias()._like(self)
        return own(type(self), lib.tfn_array_element, self._handle, index)

    # Identity

    def address(self) -> int:
        """Give the address of the C++ object or the element at this pointer's position.

        A null pointer gives 0, and a stale one raises StalePointerError.
        """
        return self._address()

    def isNull(self: PointerBase | None) -> bool:
        """Say whether this pointer is null or stale. `Pointer.isNull(None)` is true too."""
        return self is None or self._is_null()

    def setNull(self) -> None:
        """Make this pointer null, and leave its object to any others."""
        self._set_null()

    def equals(self, other: object) -> bool:
        """Say whether `other` points at the same object, whatever the values are.

        Null pointers, and None, equal each other.
        """
        if other is None or (isinstance(other, PointerBase) and other._is_null()):
            return self._is_null()
        return (
            isinstance(other, PointerBase)
            and not self._is_null()
            and self._address() == other._address()
        )

    def hashCode(self) -> int:
        """Give the address as a Java int, so that it agrees with `equals`."""
        return 0 if self._is_null() else (self._address() + 2**31) % 2**32 - 2**31

    def _shared_lifetime(self) -> Lifetime:
        with locked(counting):
            if not hasattr(self, "_lifetime"):
                self._lifetime = Lifetime()
            return self._lifetime

    def _like(self, source: PointerBase) -> Self:
        self._lifetime = source._shared_lifetime()
        if hasattr(source, "_window"):
            self._window = source._window
        return self
