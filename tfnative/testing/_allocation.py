"""The value of the `allocation` fixture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from tfnative._messages.assign import assign_fields
from tfnative._messages.message import MessageLite
from tfnative._pointer.arena import Arena
from tfnative._wire.codec import parse

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

M = TypeVar("M", bound=MessageLite)


@dataclass(frozen=True)
class Allocation:
    """Makes messages on `arena`, or on the heap if that is None."""

    arena: Arena | None

    def new(self, cls: type[M], /, **fields: Any) -> M:
        """Make a message of class `cls`, with the `fields` that its constructor would take."""
        message = self.parse(b"", cls)
        assign_fields(message, cls._info, fields)
        return message

    def parse(self, data: BytesLike, cls: type[M], *, alias: bool | None = None) -> M:
        """Parse `data` as a message of class `cls`. `alias` is as for `tfnative.parse`."""
        return parse(data, cls, arena=self.arena, alias=alias)
