"""Reference counts and deallocators, which a pointer shares with its casts."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfnative._pointer.lifetime import LifetimeMethods

# Reentrant, because a finalizer may release a pointer at any moment.
counting = threading.RLock()
os.register_at_fork(
    before=counting.acquire, after_in_parent=counting.release, after_in_child=counting.release
)


class Lifetime:
    """Made only when a pointer is first counted or cast, so that other pointers pay nothing."""

    __slots__ = ("cleanup", "count", "disowned")

    def __init__(self) -> None:
        self.count = 0
        self.cleanup: Callable[[], object] | None = None
        self.disowned = False

    def run_cleanup(self) -> None:
        with counting:
            cleanup, self.cleanup = self.cleanup, None
        if cleanup is not None:
            cleanup()

    def __del__(self) -> None:
        if self.cleanup is not None:
            self.cleanup()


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


class NativeDeallocator(Deallocator, ReferenceCounter):
    """What `Pointer.deallocator()` gives: it frees and counts for that pointer."""

    __slots__ = ("_pointer",)

    def __init__(self, pointer: LifetimeMethods) -> None:
        self._pointer = pointer

    def deallocate(self) -> None:
        self._pointer._deallocate()

    def retain(self) -> None:
        self._pointer.retainReference()

    def release(self) -> bool:
        return self._pointer.releaseReference()

    def count(self) -> int:
        return self._pointer.referenceCount()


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
