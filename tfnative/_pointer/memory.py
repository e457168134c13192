"""A pointer's bytes. The classes that need only these, and not all of Pointer, build on this."""

from __future__ import annotations

from tfnative._core import Buffer, lib, own
from tfnative._errors import ReadOnlyError
from tfnative._pointer.byte_buffer import ByteBuffer, ByteOrder
from tfnative._pointer.lifetime import LifetimeMethods


class MemoryMethods(LifetimeMethods):
    __slots__ = ()

    def _bytes(self, end: int) -> memoryview:
        """The memory from this pointer's position to position `end`."""
        count = end - self.position()
        return memoryview(own(Buffer, lib.tfn_private_object_bytes, self._handle, count))

    def _writable_bytes(self, end: int) -> memoryview:
        raise ReadOnlyError(
            f"the bytes of a live {type(self).__qualname__} belong to C++ and cannot be overwritten"
        )

    def _limit_ahead(self) -> int:
        limit, position = self._bounds().limit, self.position()
        if limit < position:
            raise ValueError(f"the limit, {limit}, is before the position, {position}")
        return limit

    def asBuffer(self) -> memoryview:
        """The bytes from position to limit. For messages, a read-only copy of the C++ objects."""
        return self._bytes(self._limit_ahead())

    def asByteBuffer(self) -> ByteBuffer:
        """The same with Java's methods too, in the machine's byte order."""
        return ByteBuffer(self.asBuffer()).order(ByteOrder.nativeOrder())
