"""Counting references to a pointer, and freeing its object early."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

from tfnative._errors import StalePointerError
from tfnative._pointer import deallocators
from tfnative._pointer.arrays import ArrayMethods
from tfnative._pointer.deallocators import Lifetime, counting

if TYPE_CHECKING:
    from typing_extensions import Self


_ASKING: Any = object()


class LifetimeMethods(ArrayMethods):
    __slots__ = ()

    Deallocator = deallocators.Deallocator
    CustomDeallocator = deallocators.CustomDeallocator
    NativeDeallocator = deallocators.NativeDeallocator
    ReferenceCounter = deallocators.ReferenceCounter

    def _counted_lifetime(self) -> Lifetime | None:
        """None unless there is something for this pointer to free."""
        state = self._ownership()
        if state == "stale" or (state != "owned" and not hasattr(self, "_lifetime")):
            return None
        lifetime = self._shared_lifetime()
        frees = lifetime.cleanup is not None or (state == "owned" and not lifetime.disowned)
        return lifetime if frees else None

    def _deallocate(self) -> None:
        lifetime = self._shared_lifetime()
        try:
            lifetime.run_cleanup()
        finally:
            if lifetime.disowned:
                self.setNull()
            else:
                self._free()

    def close(self) -> None:
        """Release a reference. With no other, free what this pointer owns and make it stale."""
        if not hasattr(self, "_lifetime"):
            self._free()
        elif self._counted_lifetime() is None:
            self._deallocate()
        else:
            self.releaseReference()

    def deallocate(self, deallocate: bool = True, /) -> None:
        """Free the object whatever its count, unless it is borrowed.

        With False, give up that right: the object then lives for as long as anything points at it.
        """
        if not deallocate:
            lifetime = self._shared_lifetime()
            lifetime.disowned, lifetime.cleanup = True, None
        elif self._counted_lifetime() is not None or self._ownership() == "arena":
            self._deallocate()

    @overload
    def deallocator(self, /) -> deallocators.NativeDeallocator | None: ...
    @overload
    def deallocator(
        self, new: deallocators.Deallocator | Callable[[], object] | None, /
    ) -> Self: ...
    def deallocator(self, new: Any = _ASKING, /) -> Any:
        """Give what frees this pointer, or None; or set one more thing to do, once, before that.

        One that was set earlier is run now.
        """
        if new is _ASKING:
            return None if self._counted_lifetime() is None else self.NativeDeallocator(self)
        cleanup = getattr(new, "deallocate", new)
        if new is not None and not callable(cleanup):
            raise TypeError(f"a deallocator is a function, not {type(new).__name__}")
        if self.isNull():
            raise StalePointerError("a null pointer takes no deallocator")
        lifetime = self._shared_lifetime()
        lifetime.run_cleanup()
        lifetime.cleanup = cleanup
        return self

    def withDeallocator(self, function: Callable[[Self], object] | None = None, /) -> Self:
        """Set a deallocator that is given a pointer to the object, while that is still valid."""
        return self.deallocator(self.CustomDeallocator(self, function))

    def retainReference(self) -> Self:
        if (lifetime := self._counted_lifetime()) is not None:
            with counting:
                lifetime.count += 1
        return self

    def releaseReference(self) -> bool:
        """Count one reference less. If none is left, free the object and return True."""
        if (lifetime := self._counted_lifetime()) is None:
            return False
        with counting:
            left = lifetime.count = max(0, lifetime.count - 1)
        if left == 0:
            self._deallocate()
        return left == 0

    def referenceCount(self) -> int:
        """How often the object is retained, from 0; or -1 if this pointer frees nothing."""
        lifetime = self._counted_lifetime()
        return -1 if lifetime is None else lifetime.count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
