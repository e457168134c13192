"""Counting references to a pointer, its deallocators, and freeing its object early."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, overload

from tfnative._core.getters import guard_getters
from tfnative._core.glue import locked
from tfnative._errors import StalePointerError
from tfnative._pointer.arrays import ArrayMethods
from tfnative._pointer.base import Lifetime, counting

if TYPE_CHECKING:
    from typing_extensions import Self


_ASKING: Any = object()


class Deallocator:
    """The base of an object that `Pointer.deallocator(d)` takes in place of a plain function."""

    __slots__ = ()

    def deallocate(self) -> None:
        """Do the cleaning up. A subclass overrides this."""
        raise NotImplementedError


class ReferenceCounter:
    """The interface of an object that counts a pointer's references."""

    __slots__ = ()

    def retain(self) -> None:
        """Count one more reference."""
        raise NotImplementedError

    def release(self) -> bool:
        """Count one reference less. If none is left, free the object and return True."""
        raise NotImplementedError

    def count(self) -> int:
        """Give the count of references."""
        raise NotImplementedError


@guard_getters
class NativeDeallocator(Deallocator, ReferenceCounter):
    """What `Pointer.deallocator()` gives: it frees and counts for that pointer."""

    __slots__ = ("_pointer",)

    def __init__(self, pointer: LifetimeMethods) -> None:
        self._pointer = pointer

    def deallocate(self) -> None:
        """Free the pointer's object now, whatever its count."""
        self._pointer._deallocate()

    def retain(self) -> None:
        """Count one more reference, as the pointer's `retainReference` does."""
        LifetimeMethods.retainReference(self._pointer)

    def release(self) -> bool:
        """Count one reference less. If none is left, free the object and return True."""
        return LifetimeMethods.releaseReference(self._pointer)

    def count(self) -> int:
        """Give the pointer's `referenceCount()`."""
        return LifetimeMethods.referenceCount(self._pointer)


class CustomDeallocator(Deallocator):
    """A deallocator that calls `function` with another pointer to the object of `pointer`.

    Without `function`, it calls the static `deallocate` of the pointer's class, and raises
    TypeError if there is none.
    """

    __slots__ = ("_function", "_pointer")

    def __init__(
        self, pointer: LifetimeMethods, function: Callable[[Any], object] | None = None
    ) -> None:
        if function is None:
            function = vars(type(pointer)).get("deallocate")
            if not isinstance(function, staticmethod):
                raise TypeError(
                    f"{type(pointer).__name__} has no static deallocate(pointer): pass a function"
                )
        if not callable(function):
            raise TypeError(f"a deallocator is a function, not {type(function).__name__}")
        self._function: Callable[[Any], object] = function
        # The alias has a lifetime of its own, or the two would keep each other alive.
        self._pointer = pointer._alias()

    def deallocate(self) -> None:
        """Call the function."""
        self._function(self._pointer)


# Inside the class below, the plain names are its attributes.
_Deallocator = Deallocator
_NativeDeallocator = NativeDeallocator


@guard_getters
class LifetimeMethods(ArrayMethods):
    __slots__ = ()

    Deallocator = Deallocator
    CustomDeallocator = CustomDeallocator
    NativeDeallocator = NativeDeallocator
    ReferenceCounter = ReferenceCounter

    def _counted_lifetime(self) -> Lifetime | None:
        """Give the shared lifetime, or None if this pointer has nothing to free."""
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
                self._set_null()
            else:
                self._free()

    def close(self) -> None:
        """Release one reference and, if no other is left, free what this pointer owns.

        The pointer is then stale. A `with` block calls this as it ends, and a second call does
        nothing.
        """
        if not hasattr(self, "_lifetime"):
            self._free()
        elif self._counted_lifetime() is None:
            self._deallocate()
        else:
            LifetimeMethods.releaseReference(self)

    def deallocate(self, deallocate: bool = True, /) -> None:
        """Free the object now, whatever its count, unless it is borrowed.

        Given False, the pointer gives up that right instead, and drops its deallocator.
        The object then lives for as long as anything points at it.
        """
        if not deallocate:
            lifetime = self._shared_lifetime()
            lifetime.disowned, lifetime.cleanup = True, None
        elif self._counted_lifetime() is not None or self._ownership() == "arena":
            self._deallocate()

    @overload
    def deallocator(self, /) -> _NativeDeallocator | None: ...
    @overload
    def deallocator(self, new: _Deallocator | Callable[[], object] | None, /) -> Self: ...
    def deallocator(self, new: Any = _ASKING, /) -> Any:
        """Give the object that frees this pointer, or None if it frees nothing; or set `new`.

        `new` is a Deallocator, a function with no arguments, or None. It runs once, just before the
        object is freed. One that was set earlier runs now. Setting one returns this pointer, and
        raises StalePointerError if that is null.
        """
        if new is _ASKING:
            return None if self._counted_lifetime() is None else NativeDeallocator(self)
        is_pointer = isinstance(new, LifetimeMethods)
        cleanup = (
            partial(LifetimeMethods.deallocate, new)
            if is_pointer
            else getattr(new, "deallocate", new)
        )
        if new is not None and not callable(cleanup):
            raise TypeError(f"a deallocator is a function, not {type(new).__name__}")
        if self._is_null():
            raise StalePointerError("a null pointer takes no deallocator")
        lifetime = self._shared_lifetime()
        lifetime.run_cleanup()
        lifetime.cleanup = cleanup
        return self

    def withDeallocator(self, function: Callable[[Self], object] | None = None, /) -> Self:
        """Have `function` called just before the object is freed, and return this pointer.

        The function is given a pointer to the object, which is still valid then. By default it is
        the static `deallocate` of this pointer's class.
        """
        return LifetimeMethods.deallocator(self, CustomDeallocator(self, function))

    def retainReference(self) -> Self:
        """Count one more reference, and return this pointer.

        It does nothing if this pointer frees nothing, as a borrowed one does not.
        """
        if (lifetime := self._counted_lifetime()) is not None:
            with locked(counting):
                lifetime.count += 1
        return self

    def releaseReference(self) -> bool:
        """Count one reference less. If none is left, free the object and return True."""
        if (lifetime := self._counted_lifetime()) is None:
            return False
        with locked(counting):
            left = lifetime.count = max(0, lifetime.count - 1)
        if left == 0:
            self._deallocate()
        return left == 0

    def referenceCount(self) -> int:
        """Give how often the object is retained, from 0, or -1 if this pointer frees nothing."""
        lifetime = self._counted_lifetime()
        return -1 if lifetime is None else lifetime.count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # A subclass may have a `close` of its own, and a field named so leaves the class with none.
        getattr(type(self), "close", LifetimeMethods.close)(self)
