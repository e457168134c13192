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
    """Give a `cls` pointer to the same object, with the same bounds and reference count."""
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
        """Give a new pointer, `offset` elements past this one.

        `getPointer(offset)` keeps the class. `getPointer(cls, offset)` casts first, and counts in
        the elements of `cls`. A pointer into an array only borrows from it.
        """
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
        """Give the bytes in one element of this class, or of the pointer or the class `of`.

        That is the size of a message's C++ class or of a number, and 1 for any other pointer.
        """
        if of is None:
            return cls._element_size
        if not issubclass(of if isinstance(of, type) else type(of), Pointer):
            raise TypeError(f"sizeof() takes a Pointer or its class, not {of!r:.80}")
        return of._element_size

    @classmethod
    def offsetof(cls, first: type[Pointer] | str, member: str | None = None, /) -> int:
        """Give -1 for the name of any member, because every C++ member is private.

        It is called as `offsetof(member)` or `offsetof(cls, member)`. As in JavaCPP, the name
        "sizeof" gives the size.
        """
        of, name = (cls, first) if isinstance(first, str) else (first, member)
        size = Pointer.sizeof(of)
        return size if name == "sizeof" else -1

    def put(self, source: Any, /) -> Self:
        """Copy the bytes of the pointer `source`, from its position to its limit, to this position.

        It returns this pointer. A message's bytes cannot be overwritten, and raise ReadOnlyError.
        """
        if not isinstance(source, Pointer):
            raise TypeError(f"put() takes a Pointer, not {kind_of(source)}")
        data = source._bytes_to_limit()
        Pointer.memmove(self, data, data.nbytes)
        return self

    def fill(self, byte: int, /) -> Self:
        """Set every byte from the position to the limit to `byte`, and return this pointer."""
        return self._fill(byte)

    def _fill(self, byte: int) -> Self:
        target = self._writable_bytes(self._limit_ahead())
        Pointer.memset(target, byte, target.nbytes)
        return self

    def zero(self) -> Self:
        """Set every byte from the position to the limit to 0, and return this pointer."""
        return self._fill(0)

    @staticmethod
    def getDirectBufferAddress(buffer: BytesLike, /) -> int:
        """Give the address of the first byte of a contiguous `buffer`."""
        return address_of(flat(readable(buffer)))

    @staticmethod
    def malloc(size: int, /) -> BytePointer:
        """Allocate `size` zero bytes. They are freed by `free`, or with their last pointer."""
        return BytePointer(operator.index(size))

    @staticmethod
    def calloc(count: int, size: int, /) -> BytePointer:
        """Allocate `count` times `size` zero bytes, as `malloc` does."""
        count, size = operator.index(count), operator.index(size)
        if count < 0:
            raise ValueError(f"cannot allocate {count} elements")
        return BytePointer(count * size)

    @staticmethod
    def realloc(pointer: Pointer | None, size: int, /) -> BytePointer:
        """Copy the raw memory at `pointer` to a new allocation of `size` bytes, and give that.

        The old allocation is freed as by `free`, so pointers into it go stale. With None or a null
        pointer, this is `malloc`.
        """
        old, new = _allocation(pointer, "realloc()"), Pointer.malloc(size)
        if old is not None:
            new.put(old._live_block().memory()[:size])
            Pointer.free(pointer)
        return new

    @staticmethod
    def free(pointer: Pointer | None, /) -> None:
        """Free the raw memory that `pointer` owns. None or a null pointer does nothing.

        A second call raises StalePointerError. A message, borrowed memory or a pointer past the
        start of its allocation raises OwnershipError.
        """
        if (allocation := _allocation(pointer, "free()")) is None:
            return
        block = allocation._live_block()
        try:
            allocation._shared_lifetime().run_cleanup()
        finally:
            block.free()  # the pointer stays stale, not null, so that a second free() is noticed

    @staticmethod
    def memchr(pointer: Pointer, byte: int, size: int, /) -> BytePointer | None:
        """Give a pointer to the first `byte` among `size` bytes at `pointer`, or None."""
        start = BytePointer(pointer)
        offset = leading(start, size).tobytes().find(as_byte(byte))
        return None if offset < 0 else start.getPointer(offset)

    @staticmethod
    def memcmp(first: Pointer | BytesLike, second: Pointer | BytesLike, size: int, /) -> int:
        """Compare `size` bytes of two pointers or buffers.

        It gives -1, 0 or 1, as `first` sorts before, with or after `second`.
        """
        left, right = leading(first, size).tobytes(), leading(second, size).tobytes()
        return (left > right) - (left < right)

    @staticmethod
    def memmove(target: Any, source: Pointer | BytesLike, size: int, /) -> Any:
        """Copy `size` bytes from `source` to `target`, and return `target`.

        Each is a pointer or a buffer, and they may overlap. `size` must lie within both.
        """
        leading(target, size, write=True)[:] = leading(source, size)
        return target

    memcpy = memmove

    @staticmethod
    def memset(target: Any, byte: int, size: int, /) -> Any:
        """Set `size` bytes of the pointer or buffer `target` to `byte`, and return `target`."""
        np.frombuffer(leading(target, size, write=True), np.uint8).fill(as_byte(byte))
        return target

    def toString(self) -> str:
        """Give the class, address, position, limit and capacity, in JavaCPP's form."""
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
    """Give the pointer if it owns a live allocation, or None if it is null. Any other raises."""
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
