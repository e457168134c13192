"""PointerScope: frees the pointers that a block of code allocates."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextvars import ContextVar
from itertools import chain
from typing import TYPE_CHECKING

from tfnative._core import Owner, glue, lib
from tfnative._core.describe_value import kind_of
from tfnative._core.getters import guard_getters
from tfnative._core.glue import locked
from tfnative._core.tracking import set_tracking
from tfnative._pointer.base import counting
from tfnative._pointer.memory import MemoryMethods
from tfnative._schema.telling_apart import kind_beside

if TYPE_CHECKING:
    from typing_extensions import Self

# The open scopes, innermost first. Each asyncio task has its own, and takes nothing from another's.
_opened: ContextVar[tuple[PointerScope, ...]] = ContextVar("PointerScope", default=())


def _open_scopes() -> tuple[PointerScope, ...]:
    # A context outlives a scope that was closed elsewhere, and may be copied to another thread.
    thread = threading.get_ident()
    return tuple(scope for scope in _opened.get() if scope._thread == thread)


def adopt(pointer: MemoryMethods) -> None:
    """Attach a new allocation to the innermost scope that takes its class."""
    for scope in _open_scopes():
        if scope._takes(pointer):
            scope.attach(pointer)
            return


def _track(owner: Owner) -> None:
    # A cast, or the result of GetArena(), is a new pointer to an object that is not new.
    if (
        _opened.get()
        and isinstance(owner, MemoryMethods)
        and lib.tfn_private_is_sole_owner(owner._handle)
    ):
        adopt(owner)


_all_open: set[int] = set()  # by id, on any thread


@guard_getters
class PointerScope(glue.Closing):
    """Retains each pointer that this thread allocates while it is open, and releases it on close.

    As in JavaCPP, a scope is open from the moment that it is made, and a `with` block closes it.
    Given Pointer classes as `forClasses`, it takes only their instances and leaves the rest to the
    scopes around it.
    """

    __slots__ = ("__weakref__", "_classes", "_extended", "_leaving", "_pointers", "_thread")

    def __init__(self, *forClasses: type[MemoryMethods]) -> None:
        for cls in forClasses:
            if not (isinstance(cls, type) and issubclass(cls, MemoryMethods)):
                raise TypeError(f"PointerScope() takes Pointer classes, not {cls!r:.80}")
        self._classes = forClasses
        # By id, in the order of attaching: each pointer, as many times as it is retained.
        self._pointers: dict[int, list[MemoryMethods]] = {}
        self._leaving: list[MemoryMethods] = []
        self._extended = False
        self._thread: int | None = None
        self._open()

    @staticmethod
    def getInnerScope() -> PointerScope | None:
        """Give this thread's innermost open scope, or None."""
        return next(iter(_open_scopes()), None)

    @staticmethod
    def getScopeIterator() -> Iterator[PointerScope]:
        """Iterate over this thread's open scopes, from the innermost."""
        return iter(_open_scopes())

    def forClasses(self) -> tuple[type[MemoryMethods], ...]:
        """Give the classes that this scope was made with. With none, it takes every pointer."""
        return self._classes

    def _takes(self, pointer: object) -> bool:
        return isinstance(pointer, self._classes or MemoryMethods)

    def attach(self, pointer: MemoryMethods) -> Self:
        """Retain `pointer` until this scope closes, and return the scope.

        A pointer of a class that the scope does not take raises TypeError.
        """
        if not self._takes(pointer):
            pairs = [kind_beside(cls, pointer) for cls in self._classes]
            names = " or ".join(wanted for wanted, _ in pairs) or "Pointer"
            found = max((found for _, found in pairs), key=len, default=kind_of(pointer))
            raise TypeError(f"this scope takes {names}, not {found}")
        with locked(counting):
            retained = MemoryMethods.retainReference(pointer)
            self._pointers.setdefault(id(pointer), []).append(retained)
        return self

    def detach(self, pointer: MemoryMethods) -> Self:
        """Release `pointer` now, and return the scope.

        That frees it, unless something else has retained it. A pointer that is not attached raises
        ValueError.
        """
        with locked(counting):
            if not (held := self._pointers.get(id(pointer))):
                raise ValueError("the pointer is not attached to this scope")
            del held[-1]
            if not held:
                del self._pointers[id(pointer)]
        MemoryMethods.releaseReference(pointer)
        return self

    def extend(self) -> Self:
        """Keep the pointers through the next close, until the one after it.

        It returns the scope.
        """
        self._extended = True
        return self

    def _begin_leaving(self) -> None:
        self._leaving, self._pointers = [*chain(self._leaving, *self._pointers.values())], {}

    def _empty(self, deallocate: bool) -> None:
        """Release the pointers, newest first.

        A deallocator that raises does not spare the others.
        """
        end = MemoryMethods.deallocate if deallocate else MemoryMethods.releaseReference
        failure = None
        while self._leaving:
            try:
                end(self._leaving.pop())
            except Exception as error:
                failure = failure or error
        if failure is not None:
            raise failure

    def deallocate(self) -> None:
        """Free every attached pointer now, whatever its count."""
        with locked(counting):
            self._begin_leaving()
        self._empty(deallocate=True)

    def close(self) -> None:
        """Release the attached pointers, newest first, and take no new ones.

        That frees each one that nothing else has retained. After `extend`, it releases none.
        """
        with locked(counting):
            if not self._extended:
                self._begin_leaving()
            self._thread, self._extended = None, False
        self._finish_closing()

    def _finish_closing(self) -> None:
        with locked(counting):
            _all_open.discard(id(self))
            set_tracking(_track, bool(_all_open))
        _opened.set(tuple(scope for scope in _opened.get() if scope._thread is not None))
        self._empty(deallocate=False)

    def _resume_closing(self) -> None:
        return self._finish_closing() if self._thread is None else self.close()

    def _open(self) -> Self:
        if self._thread is not None:
            return self
        try:
            with locked(counting):
                _opened.set((self, *_open_scopes()))
                _all_open.add(id(self))
                set_tracking(_track, True)
            self._thread = threading.get_ident()
        except BaseException:
            self._finish_closing()
            raise
        return self

    def __enter__(self) -> Self:
        return self._open()
