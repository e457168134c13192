"""What live sequences and mappings share."""

from __future__ import annotations

from typing import Any, ClassVar

from tfnative._core import Owner, abi, glue, lib, own
from tfnative._core.getters import guard_getters
from tfnative._errors import StalePointerError
from tfnative._pointer import Constant


@guard_getters
class LiveField(glue.Field):
    """One field of one message. It keeps the message alive, and goes stale with it."""

    __slots__ = ()

    _flags: ClassVar[int] = abi.TFN_CONST

    def _detached(self, key: Any) -> Any:
        """Give a value that outlives its place in the field: a copy of a message, or a scalar."""
        while isinstance(value := self[key], Owner):
            try:
                return own(type(value), lib.tfn_clone, value._handle, 0, 0)
            except StalePointerError:
                continue  # another thread has just removed it
        return value

    @property
    def size(self) -> Constant:
        """The number of elements. It may also be called, as in C++: `field.size()`."""
        return Constant(len(self))

    def empty(self) -> bool:
        """Say whether the field has no elements."""
        return len(self) == 0

    def __copy__(self) -> Any:
        return self

    def _contents(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        try:
            return f"<{self._field.label} of {len(self)}: {self._contents()}>"
        except StalePointerError:
            return f"<stale {self._field.label}>"
