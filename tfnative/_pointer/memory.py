"""A pointer's bytes, and the C library's memory functions. `_memory` is imported on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfnative._core import Buffer, handle_of, lib, wrap
from tfnative._errors import ReadOnlyError
from tfnative._pointer.lifetime import LifetimeMethods

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

    from tfnative._pointer import Pointer
    from tfnative._pointer.byte_pointer import BytePointer


class MemoryMethods(LifetimeMethods):
    __slots__ = ()

    def _bytes(self, end: int) -> memoryview:
        """The memory from this pointer's position to position `end`."""
        count = end - self.position()
        return memoryview(wrap(Buffer, lib.tfn_private_object_bytes(self._handle, count)))

    def _writable_bytes(self, end: int) -> memoryview:
        raise ReadOnlyError(
            f"the bytes of a live {type(self).__qualname__} belong to C++ and cannot be overwritten"
        )

    def _limit_ahead(self) -> int:
        limit, position = self._bounds().limit, self.position()
        if limit < position:
            raise ValueError(f"the limit, {limit}, is before the position, {position}")
        return limit

    def asByteBuffer(self) -> memoryview:
        """The bytes from position to limit. For messages, a read-only copy of the C++ objects."""
        return self._bytes(self._limit_ahead())

    def asBuffer(self) -> memoryview:
        return self.asByteBuffer()

    def put(self, source: Any, /) -> Self:
        """Copy the bytes from the position of `source` to its limit."""
        handle_of(source, "put()", "a Pointer")
        data = source.asByteBuffer()
        self.memmove(self, data, data.nbytes)
        return self

    def fill(self, byte: int, /) -> Self:
        """Set every byte from position to limit."""
        target = self._writable_bytes(self._limit_ahead())
        self.memset(target, byte, target.nbytes)
        return self

    def zero(self) -> Self:
        return self.fill(0)

    @staticmethod
    def getDirectBufferAddress(buffer: BytesLike, /) -> int:
        from tfnative._pointer import malloc

        return malloc.buffer_address(buffer)

    @staticmethod
    def malloc(size: int, /) -> BytePointer:
        """New raw memory. It is zeroed, and freed with its last pointer if not before."""
        from tfnative._pointer import malloc

        return malloc.calloc(1, size)

    @staticmethod
    def calloc(count: int, size: int, /) -> BytePointer:
        from tfnative._pointer import malloc

        return malloc.calloc(count, size)

    @staticmethod
    def realloc(pointer: Pointer | None, size: int, /) -> BytePointer:
        """Move raw memory to a new allocation. Pointers into the old one go stale."""
        from tfnative._pointer import malloc

        return malloc.realloc(pointer, size)

    @staticmethod
    def free(pointer: Pointer | None, /) -> None:
        """Free raw memory. Raises for anything but the start of a live allocation, or null."""
        from tfnative._pointer import malloc

        malloc.free(pointer)

    @staticmethod
    def memchr(pointer: Pointer, byte: int, size: int, /) -> BytePointer | None:
        from tfnative._pointer import malloc

        return malloc.memchr(pointer, byte, size)

    @staticmethod
    def memcmp(first: Pointer | BytesLike, second: Pointer | BytesLike, size: int, /) -> int:
        from tfnative._pointer import malloc

        return malloc.memcmp(first, second, size)

    @staticmethod
    def memmove(target: Any, source: Pointer | BytesLike, size: int, /) -> Any:
        """Copy between pointers or buffers, which may overlap, and return `target`."""
        from tfnative._pointer import malloc

        malloc.memmove(target, source, size)
        return target

    memcpy = memmove

    @staticmethod
    def memset(target: Any, byte: int, size: int, /) -> Any:
        from tfnative._pointer import malloc

        malloc.memset(target, byte, size)
        return target
