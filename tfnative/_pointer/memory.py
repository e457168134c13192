"""A pointer's bytes. The classes that need only these, and not all of Pointer, build on this."""

from __future__ import annotations

from tfnative._core import Buffer, lib, own
from tfnative._core.getters import guard_getters
from tfnative._errors import ReadOnlyError
from tfnative._pointer.byte_buffer import ByteBuffer, ByteOrder
from tfnative._pointer.lifetime import LifetimeMethods


@guard_getters
class MemoryMethods(LifetimeMethods):
    __slots__ = ()

    def _bytes(self, end: int) -> memoryview:
        """The memory from this pointer's position to position `end`."""
        count = end - self._position()
        return memoryview(own(Buffer, lib.tfn_private_object_bytes, self._handle, count))

    def _writable_bytes(self, end: int) -> memoryview:
        raise ReadOnlyError(
            f"the bytes of a live {type(self).__qualname__} belong to C++ and cannot be overwritten"
        )

    def _limit_ahead(self) -> int:
        limit, position = self._bounds().limit, self._position()
        if limit < position:
            raise ValueError(f"the limit, {limit}, is before the position, {position}")
        return limit

    def _bytes_to_limit(self) -> memoryview:
        return self._bytes(self._limit_ahead())

    def _bytes_to_capacity(self) -> memoryview:
        return self._bytes(self._bounds().capacity)

    def asBuffer(self) -> memoryview:
        """Give a memoryview of the bytes from the position to the limit.

        Raw memory is shared, and stays valid while the view lives. For messages, the view is a
        read-only copy of the C++ objects.
        """
        return self._bytes_to_limit()

    def asByteBuffer(self) -> ByteBuffer:
        """Give the bytes from the position to the limit as a ByteBuffer, in the machine's order.

        It shares or copies them as `asBuffer` does.
        """
        return ByteBuffer(self._bytes_to_limit()).order(ByteOrder.nativeOrder())
