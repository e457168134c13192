"""JavaCPP's members for a string or bytes field that take or give a BytePointer."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from tfnative._core import Buffer, Owner, abi, glue, lib, own
from tfnative._errors import ReadOnlyError, StalePointerError
from tfnative._messages.native import Method
from tfnative._pointer.base import share
from tfnative._pointer.blocks import Block, address_of
from tfnative._pointer.pointer import BytePointer
from tfnative._pointer.raw import RawMethods
from tfnative._pointer.regions import readable_string
from tfnative._schema.info import FieldInfo

if TYPE_CHECKING:
    from typing_extensions import Self


class _FieldBlock(Block):
    """One string in a message. Each access finds it afresh, so it may grow and move."""

    def __init__(self, message: Owner, field: FieldInfo, *index: int) -> None:
        self._message, self._number, self._index = share(Owner, message), field.number, index
        self.label, self._in_oneof = field.label, bool(field.oneof)

    def is_live(self) -> bool:
        has_ended = lib.tfn_ownership(self._message._handle) == abi.TFN_ENDED
        return not has_ended and not self._is_unselected()

    def _is_unselected(self) -> bool:
        return self._in_oneof and not glue.has(self._message, self._number)

    def memory(self) -> memoryview:
        if self._is_unselected():
            raise StalePointerError(
                f"{self.label} is no longer the member of its oneof that is set"
            )
        return memoryview(glue.view(self._message, self._number, 0, *self._index))

    def write(self, data: bytes | bytearray) -> None:
        glue.put(self._message, self._number, data, *self._index)

    if not TYPE_CHECKING:
        address = property(lambda self: address_of(self.memory()))
        size = property(lambda self: glue.string_size(self._message, self._number, *self._index))


class StringPointer(BytePointer):
    """What `mutable_x()` gives for a string. Each write sets the whole field, which checks it."""

    __slots__ = ()

    def _field(self) -> _FieldBlock:
        if not isinstance(block := self._live_block(), _FieldBlock):
            raise StalePointerError("this BytePointer points into no field")
        return block

    def _writable_bytes(self, end: int) -> memoryview:
        raise ReadOnlyError(
            f"{self._field().label} is written through put(), putString() or fill()"
        )

    def _store(self, offset: int, data: bytes | memoryview) -> None:
        start = self._index + operator.index(offset)
        self._at(offset, len(data))
        changed = bytearray(self._field().memory())
        changed[start : start + len(data)] = data
        self._field().write(changed)

    def _assign(self, data: bytes, *, append: bool) -> None:
        end = self._bounds().origin + self._limit_ahead() if append else self._index
        self._field().write(self._field().memory()[:end].tobytes() + data)
        if hasattr(self, "_window"):
            del self._window

    def put(self, first: Any, /, *more: Any) -> Self:
        # A view of this very field would pin it.
        return super().put(bytes(first) if isinstance(first, RawMethods) else first, *more)

    def _fill(self, byte: int) -> Self:
        return self.put(BytePointer(self._limit_ahead() - self.position()).fill(byte))

    def putString(self, text: str, encoding: str = "utf-8") -> Self:
        """Make the text the rest of the string, whatever its length was."""
        self._assign(str.encode(text, encoding), append=False)
        return self


def _pointer_to(message: Owner, field: FieldInfo, *index: int) -> BytePointer:
    pointer = StringPointer()
    pointer._point_at(_FieldBlock(message, field, *index), borrows=True)
    return pointer


def _add(field: FieldInfo, message: Owner) -> BytePointer:
    return _pointer_to(message, field, lib.tfn_add_string(message._handle, field.number))


def _element(field: FieldInfo, index: Any, message: Owner) -> BytePointer:
    glue.string_size(message, field.number, index)  # checks the index
    glue.splice(message, field.number, abi.TFN_END, 0, ())  # and that the message is not const
    return _pointer_to(message, field, operator.index(index))


def _first_bytes(value: Any, size: int) -> bytes:
    if not isinstance(size, int) and not hasattr(size, "__index__"):
        raise TypeError(f"a size in bytes is an int, not {type(size).__name__}")
    return readable_string(value, size).tobytes()


def other_form(
    field: FieldInfo, role: str, usual: int, given: tuple[Any, ...]
) -> tuple[object, ...] | Callable[[Owner], object] | None:
    """Adapt a call with an unusual number of arguments: give the usual ones, or a function."""
    if role == "get":
        return partial(_element, field, given[0]) if len(given) == 1 else None
    if len(given) == usual + 1:
        return (*given[:-2], _first_bytes(*given[-2:]))
    return partial(_add, field) if role == "add" and not given else None


def mutable(field: FieldInfo) -> Method:
    def mutable_string(self: Owner) -> BytePointer:
        pointer = _pointer_to(self, field)
        lib.tfn_add_string(self._handle, field.number)
        return pointer

    return mutable_string


def release(field: FieldInfo) -> Method:
    def release_string(self: Owner) -> BytePointer | None:
        copy: Buffer | None = own(Buffer, lib.tfn_release_string, self._handle, field.number)
        return None if copy is None else BytePointer()._own(Block(memoryview(copy)))

    return release_string


def set_allocated(field: FieldInfo) -> Method:
    def set_allocated_string(self: Owner, value: object) -> None:
        if isinstance(value, str) and field.value_type == "bytes":
            value = value.encode()
        if value is not None:
            glue.put(self, field.number, value)
        elif field.oneof:
            lib.tfn_clear_oneof(self._handle, field.number)
        else:
            lib.tfn_clear_field(self._handle, field.number)

    return set_allocated_string
