"""What live sequences and mappings share."""

from __future__ import annotations

from typing import Any, ClassVar

from tfnative._core import Owner, abi, glue, lib, own
from tfnative._errors import StalePointerError
from tfnative._schema.info import FieldInfo
from tfnative._schema.registry import enum_members, message_classes


class LiveField:
    """One field of one message. It keeps the message alive, and goes stale with it."""

    __slots__ = ("_field", "_message")

    _flags: ClassVar[int] = abi.TFN_CONST

    def __init__(self, message: Owner, field: FieldInfo) -> None:
        # A handle of its own, because the caller's pointer may be moved or closed.
        self._message = own(Owner, lib.tfn_share, message._handle, self._flags)
        self._field = field

    def __len__(self) -> int:
        return glue.size(self._message, self._field.number)

    def _read(self, key: object) -> Any:
        field = self._field
        if field.value_type == "message":
            cls = message_classes[field.value_id]
            return glue.child(self._message, field.number, cls, self._flags, key)
        value = glue.get(self._message, field.number, key)
        return (
            enum_members[field.value_id].get(value, value) if field.value_type == "enum" else value
        )

    def _detached(self, key: Any) -> Any:
        """A value that outlives its place in the field: a copy of a message, or a scalar."""
        while isinstance(value := self._read(key), Owner):
            try:
                return own(type(value), lib.tfn_clone, value._handle, 0, 0)
            except StalePointerError:
                continue  # another thread has just removed it
        return value

    def _contents(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        try:
            return f"<{self._field.label} of {len(self)}: {self._contents()}>"
        except StalePointerError:
            return f"<stale {self._field.label}>"
