"""Finding the native objects that a stretch of code made and did not let go of."""

from __future__ import annotations

import gc
import re
import sys
from collections import Counter
from typing import TYPE_CHECKING

from tfnative._core import Buffer, Handle, Owner, abi, lib, own
from tfnative._core.tracking import set_tracking
from tfnative._errors import StalePointerError
from tfnative._schema import info as schema
from tfnative.testing._watches import Watch

if TYPE_CHECKING:
    from typing_extensions import Self

# These make objects on their caller's behalf.
_LIBRARIES = frozenset({"tfnative", "numpy", "copy", "pickle", "collections", "contextlib"})
_FIRST_SWEEP = 4096
_LEAKS = re.compile(r"\d+ native objects? leaked:(\n  .*)*")


def _caller() -> str:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def _holds_an_object(handle: Handle) -> bool:
    try:
        if lib.tfn_ownership(handle) == abi.TFN_ENDED:
            return False
        if not lib.tfn_flags(handle) & abi.TFN_CONST:
            return True
        default = own(Owner, lib.tfn_default_instance, lib.tfn_type_of(handle))
        return lib.tfn_address(handle) != lib.tfn_address(default._handle)
    except StalePointerError:  # released
        return False
    except TypeError:  # const, but not a message
        return True


def _type_name(cls: type, handle: Handle) -> str:
    if cls is Buffer:
        return "view"
    if cls is not Owner:
        return cls.__qualname__
    try:
        return schema.type_info(lib.tfn_type_of(handle)).name
    except (TypeError, StalePointerError):
        return "native object"


class LeakFinder:
    """Notes where each object is made, on any thread, while its `with` lasts.

    It keeps handles and not the objects, so it holds nothing alive. No handle is issued twice.
    """

    def __init__(self) -> None:
        self._made: dict[Handle, tuple[type, str]] = {}
        self._next_sweep = _FIRST_SWEEP
        self._others = Watch(abi.TFN_WATCH_LEAKS)  # the handles that no Python object owns

    def __enter__(self) -> Self:
        set_tracking(self._note, True)
        return self

    def __exit__(self, *exception: object) -> None:
        set_tracking(self._note, False)
        self._others.__exit__()

    def _note(self, owner: Owner) -> None:
        lib.tfn_private_unwatch_handle(owner._handle)
        self._made[owner._handle] = type(owner), _caller()
        if len(self._made) >= self._next_sweep:
            self._next_sweep = sys.maxsize  # a sweep makes objects too
            self._sweep()
            self._next_sweep = max(_FIRST_SWEEP, 2 * len(self._made))

    def _sweep(self) -> None:
        for handle in self._made.copy():
            if not _holds_an_object(handle):
                self._made.pop(handle, None)

    def _other_leaks(self) -> str:
        # The plugin has a longer watch of its own for the wrong releases that follow these.
        found = _LEAKS.match(self._others.report())
        return found[0] if found else ""

    def report(self) -> str:
        """Describe what is still held, or give an empty string. Call it last in the `with`."""
        set_tracking(self._note, False)
        self._sweep()
        others = self._other_leaks()
        if self._made or others:
            gc.collect()
            self._sweep()
            others = self._other_leaks()
        leaks = Counter(
            f"{_type_name(cls, handle)} made at {where}"
            for handle, (cls, where) in self._made.copy().items()
        )
        lines = [
            f"  {leak}" + (f" ({count} times)" if count > 1 else "")
            for leak, count in leaks.items()
        ]
        total = leaks.total() + int(others.partition(" ")[0] or 0)
        lines += others.splitlines()[1:]
        noun = "objects" if total > 1 else "object"
        return "\n".join([f"{total} native {noun} leaked:", *lines]) if total else ""
