"""Pointer, the base of all that holds a native object, and the BytePointer that it allocates."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, overload

import numpy as np

from tfnative._core import handle_of
from tfnative._core.describe_value import kind_of
from tfnative._core.getters import guard_getters
from tfnative._errors import OwnershipError, StalePointerError
from tfnative._pointer.base import share
from tfnative._pointer.byte_methods import ByteMethods
from tfnative._pointer.elements import as_byte
from tfnative._pointer.exporters import address_of
from tfnative._pointer.memory import MemoryMethods
from tfnative._pointer.raw import RawMethods
from tfnative._pointer.regions import flat, leading, readable

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

Q = TypeVar("Q", bound="Pointer")


def cast(cls: type[Q], source: Pointer) -> Q:
    """Like `share`, and with the same bounds and reference count."""
    if source._is_raw:
        raise TypeError(f"cannot make a {cls.__qualname__} from raw memory")
    return share(cls, source)._like(source)


@guard_getters
class Pointer(MemoryMethods):
    """An untyped pointer. `Pointer(p)` points where `p` does, and `Pointer()` is null."""

    __slots__ = ()

    def __new__(cls, source: Pointer | None = None, /) -> Self:
        if source is None:
            return super().__new__(cls)
        handle_of(source, "Pointer()", "a Pointer")
        if not isinstance(source, Pointer):
            return share(cls, source)
        if isinstance(source, BytePointer):  # it has no handle, so it keeps its class
            return source._alias()._like(source)  # type: ignore[return-value]
        if source._is_raw:  # an untyped pointer counts bytes
            return BytePointer(source)  # type: ignore[return-value]
        return cast(cls, source)

    @overload
    def getPointer(self, offset: int = 0, /) -> Self: ...
    @overload
    def getPointer(self, cls: type[Q], offset: int = 0, /) -> Q: ...
    def getPointer(self, first: Any = 0, offset: int | None = None, /) -> Pointer:
        """A new pointer, of this class or `cls`, `offset` elements on. It borrows from an array."""
        if isinstance(first, type) and issubclass(first, Pointer):
            return Pointer.getPointer(first(Pointer(self)), 0 if offset is None else offset)
        if offset is not None:
            raise TypeError(f"getPointer() takes a Pointer class, not {first!r:.80}")
        index, window = self._shifted(first)
        element = self._element(index)
        element._window = window
        return element

    @classmethod
    def sizeof(cls, of: type[Pointer] | Pointer | None = None, /) -> int:
        """The size of a message's C++ class or of a number, and 1 for any other pointer."""
        if of is None:
            return cls._element_size
        if not issubclass(of if isinstance(of, type) else type(of), Pointer):
            raise TypeError(f"sizeof() takes a Pointer or its class, not {of!r:.80}")
        return of._element_size

    @classmethod
    def offsetof(cls, first: type[Pointer] | str, member: str | None = None, /) -> int:
        """-1, because every C++ member is private. As in JavaCPP, "sizeof" gives the size."""
        of, name = (cls, first) if isinstance(first, str) else (first, member)
        size = Pointer.sizeof(of)
        return size if name == "sizeof" else -1

    def put(self, source: Any, /) -> Self:
        """Copy the bytes from the position of `source` to its limit."""
        if not isinstance(source, Pointer):
            raise TypeError(f"put() takes a Pointer, not {kind_of(source)}")
        data = source._bytes_to_limit()
        Pointer.memmove(self, data, data.nbytes)
        return self

    def fill(self, byte: int, /) -> Self:
        """Set every byte from position to limit."""
        return self._fill(byte)

    def _fill(self, byte: int) -> Self:
        target = self._writable_bytes(self._limit_ahead())
        Pointer.memset(target, byte, target.nbytes)
        return self

    def zero(self) -> Self:
        return self._fill(0)

    @staticmethod
    def getDirectBufferAddress(buffer: BytesLike, /) -> int:
        return address_of(flat(readable(buffer)))

    @staticmethod
    def malloc(size: int, /) -> BytePointer:
        """New raw memory. It is zeroed, and freed with its last pointer if not before."""
        return BytePointer(operator.index(size))

    @staticmethod
    def calloc(count: int, size: int, /) -> BytePointer:
        count, size = operator.index(count), operator.index(size)
        if count < 0:
            raise ValueError(f"cannot allocate {count} elements")
        return BytePointer(count * size)

    @staticmethod
    def realloc(pointer: Pointer | None, size: int, /) -> BytePointer:
        """Move raw memory to a new allocation. Pointers into the old one go stale."""
        old, new = _allocation(pointer, "realloc()"), Pointer.malloc(size)
        if old is not None:
            new.put(old._live_block().memory()[:size])
            Pointer.free(pointer)
        return new

    @staticmethod
    def free(pointer: Pointer | None, /) -> None:
        """Free raw memory. Raises for anything but the start of a live allocation, or null."""
        if (allocation := _allocation(pointer, "free()")) is None:
            return
        block = allocation._live_block()
        try:
            allocation._shared_lifetime().run_cleanup()
        finally:
            block.free()  # the pointer stays stale, not null, so that a second free() is noticed

    @staticmethod
    def memchr(pointer: Pointer, byte: int, size: int, /) -> BytePointer | None:
        start = BytePointer(pointer)
        offset = leading(start, size).tobytes().find(as_byte(byte))
        return None if offset < 0 else start.getPointer(offset)

    @staticmethod
    def memcmp(first: Pointer | BytesLike, second: Pointer | BytesLike, size: int, /) -> int:
        left, right = leading(first, size).tobytes(), leading(second, size).tobytes()
        return (left > right) - (left < right)

    @staticmethod
    def memmove(target: Any, source: Pointer | BytesLike, size: int, /) -> Any:
        """Copy between pointers or buffers, which may overlap, and return `target`."""
        leading(target, size, write=True)[:] = leading(source, size)
        return target

    memcpy = memmove

    @staticmethod
    def memset(target: Any, byte: int, size: int, /) -> Any:
        np.frombuffer(leading(target, size, write=True), np.uint8).fill(as_byte(byte))
        return target

    def toString(self) -> str:
        address = 0 if self._is_null() else self._address()
        return (
            f"{type(self).__qualname__}[address={address:#x},position={Pointer.position(self)},"
            f"limit={Pointer.limit(self)},capacity={Pointer.capacity(self)}]"
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied")

    def __repr__(self) -> str:
        where = "null" if self._is_null() else f"at {self._address():#x}"
        return f"<{type(self).__qualname__} {where}>"


class BytePointer(ByteMethods, Pointer):
    """A pointer to bytes. Offsets count from its position, and stay within its capacity.

    `BytePointer(n)` allocates n zeros. `BytePointer(data)` copies bytes, a str or a list, and
    shares any other buffer. `BytePointer(p)` casts, and `BytePointer()` is null.
    """

    __slots__ = ()

    def __new__(
        cls,
        source: Pointer | BytesLike | Sequence[int] | str | int | None = None,
        /,
        *more: int | str,
        encoding: str = "utf-8",
    ) -> Self:
        if not isinstance(source, str):
            return cls._from((source, *more) if more else source)
        if len(more) > 1:
            raise TypeError("BytePointer() takes only an encoding after a str")
        return cls._from_text(source, str(more[0]) if more else encoding)


def _allocation(pointer: Pointer | None, call: str) -> RawMethods | None:
    """The pointer if it is to the start of a live allocation, or None if it is null."""
    if pointer is None:
        return None
    handle = handle_of(pointer, call, "a Pointer")
    if not isinstance(pointer, RawMethods):
        if handle:
            raise OwnershipError(f"{call} takes raw memory: close() a {type(pointer).__qualname__}")
        return None
    if pointer._block is None:
        return None
    if pointer._is_null():
        raise StalePointerError(f"{call} takes live memory, and this has been freed")
    if pointer._borrows or pointer._byte_offset(pointer._index) != 0:
        raise OwnershipError(f"{call} takes a pointer to the start of an allocation that it owns")
    return pointer
