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
    """What `Pointer.deallocator(d)` takes, beside a plain function."""

    __slots__ = ()

    def deallocate(self) -> None:
        raise NotImplementedError


class ReferenceCounter:
    """The count of a pointer's references."""

    __slots__ = ()

    def retain(self) -> None:
        raise NotImplementedError

    def release(self) -> bool:
        raise NotImplementedError

    def count(self) -> int:
        raise NotImplementedError


@guard_getters
class NativeDeallocator(Deallocator, ReferenceCounter):
    """What `Pointer.deallocator()` gives: it frees and counts for that pointer."""

    __slots__ = ("_pointer",)

    def __init__(self, pointer: LifetimeMethods) -> None:
        self._pointer = pointer

    def deallocate(self) -> None:
        self._pointer._deallocate()

    def retain(self) -> None:
        LifetimeMethods.retainReference(self._pointer)

    def release(self) -> bool:
        return LifetimeMethods.releaseReference(self._pointer)

    def count(self) -> int:
        return LifetimeMethods.referenceCount(self._pointer)


class CustomDeallocator(Deallocator):
    """Calls `function`, or else the class's own static `deallocate`, with a pointer like this."""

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
        # With a lifetime of its own, or the two would keep each other alive.
        self._pointer = pointer._alias()

    def deallocate(self) -> None:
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
                self._set_null()
            else:
                self._free()

    def close(self) -> None:
        """Release a reference. With no other, free what this pointer owns and make it stale."""
        if not hasattr(self, "_lifetime"):
            self._free()
        elif self._counted_lifetime() is None:
            self._deallocate()
        else:
            LifetimeMethods.releaseReference(self)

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
    def deallocator(self, /) -> _NativeDeallocator | None: ...
    @overload
    def deallocator(self, new: _Deallocator | Callable[[], object] | None, /) -> Self: ...
    def deallocator(self, new: Any = _ASKING, /) -> Any:
        """Give what frees this pointer, or None; or set one more thing to do, once, before that.

        One that was set earlier is run now.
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
        """Set a deallocator that is given a pointer to the object, while that is still valid."""
        return LifetimeMethods.deallocator(self, CustomDeallocator(self, function))

    def retainReference(self) -> Self:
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
        """How often the object is retained, from 0; or -1 if this pointer frees nothing."""
        lifetime = self._counted_lifetime()
        return -1 if lifetime is None else lifetime.count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # A subclass may have a `close` of its own, and a field named so leaves the class with none.
        getattr(type(self), "close", LifetimeMethods.close)(self)
