"""ByteString: Java's methods on Python's bytes, or on memory that is shared with a message."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from tfnative._core import Buffer, lib, own
from tfnative._core.buffers import bytes_view
from tfnative._core.getters import guard_getters
from tfnative._core.numbers import signed
from tfnative._pointer.byte_buffer import ByteBuffer
from tfnative.java._object import JavaObject
from tfnative.java._streams import Output, require_range, write_all

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

    _ActsAsBytes = bytes
else:
    _ActsAsBytes = object


@guard_getters
class ByteIterator(Iterator[int]):
    """Java's iterator over a ByteString, whose bytes are signed."""

    __slots__ = ("_rest",)

    def __init__(self, rest: ByteBuffer) -> None:
        self._rest = rest

    def hasNext(self) -> bool:
        """Say whether a byte is left."""
        return self._rest.hasRemaining()

    def nextByte(self) -> int:
        """Give the next byte, from -128 to 127."""
        return int(self._rest.get())

    next = nextByte

    def __next__(self) -> int:
        if not self.hasNext():
            raise StopIteration
        return self.nextByte()


@guard_getters
class ByteString(JavaObject, _ActsAsBytes):
    """Immutable bytes. They compare, hash and index as `bytes` do, and are a buffer.

    Make one with `copyFrom` or `copyFromUtf8`. One from `tensor_content` may share the message's
    payload.
    """

    __slots__ = ()

    EMPTY: ClassVar[ByteString]

    def __new__(cls, *arguments: object) -> ByteString:
        raise TypeError("make a ByteString with ByteString.copyFrom() or copyFromUtf8()")

    @staticmethod
    def copyFrom(data: BytesLike, offset: int | None = None, size: int | None = None) -> ByteString:
        """Copy a buffer, or `size` bytes of it from `offset`. A bad range raises IndexError.

        As in Java, `copyFrom(byteBuffer, n)` copies the next n bytes, and moves past them.
        """
        view = bytes_view(data)
        if isinstance(data, ByteBuffer) and offset is not None and size is None:
            # Java's overload for a ByteBuffer takes a size here, and moves past those bytes.
            require_range(0, offset, view.nbytes)
            data.position(data.position() + offset)
            return own_bytes(view[:offset])
        offset = 0 if offset is None else offset
        if offset == 0 and size is None:
            return own_bytes(view)
        size = view.nbytes - offset if size is None else size
        require_range(offset, size, view.nbytes)
        return own_bytes(view.cast("B")[offset : offset + size])

    @staticmethod
    def copyFromUtf8(text: str) -> ByteString:
        """Encode text as UTF-8."""
        return own_bytes(str.encode(text))

    def size(self) -> int:
        """Give the number of bytes."""
        return len(self)

    def isEmpty(self) -> bool:
        """Say whether there are no bytes."""
        return len(self) == 0

    def byteAt(self, index: int) -> int:
        """Give the byte at an index, signed as in Java. A subscript is unsigned, as in Python."""
        require_range(index, 1, len(self))
        return signed(self[index], 8)

    def iterator(self) -> ByteIterator:
        """Give an iterator over the bytes, which are signed."""
        return ByteIterator(self.asReadOnlyByteBuffer())

    def substring(self, begin: int, end: int | None = None) -> ByteString:
        """Copy the bytes from `begin` up to `end`, or to the last.

        A bad range raises IndexError.
        """
        return ByteString.copyFrom(self, begin, None if end is None else end - begin)

    def concat(self, other: BytesLike) -> ByteString:
        """Give a copy of these bytes followed by `other`."""
        return own_bytes(b"".join([self, other]))

    def startsWith(self, prefix: BytesLike) -> bool:
        """Say whether the bytes start with `prefix`."""
        return self.startswith(prefix)

    def endsWith(self, suffix: BytesLike) -> bool:
        """Say whether the bytes end with `suffix`."""
        return self.endswith(suffix)

    def toByteArray(self) -> bytes:
        """Give a copy as plain `bytes`."""
        return memoryview(self).tobytes()

    def toStringUtf8(self) -> str:
        """Decode the bytes as UTF-8. As in Java, an invalid sequence becomes U+FFFD."""
        return str(self, "utf-8", "replace")

    def isValidUtf8(self) -> bool:
        """Say whether the bytes are valid UTF-8."""
        return self.toStringUtf8().encode() == self

    def asReadOnlyByteBuffer(self) -> ByteBuffer:
        """Give a read-only ByteBuffer over the bytes, with no copy."""
        return ByteBuffer(memoryview(self))

    def newInput(self) -> io.BytesIO:
        """Give a binary file that reads the bytes."""
        return io.BytesIO(self)

    def writeTo(self, output: Output) -> None:
        """Write the bytes to a binary file or a coded stream."""
        write_all(output, [self])

    def __reduce__(self) -> tuple[Any, ...]:
        return ByteString.copyFrom, (self.toByteArray(),)


class _OwnBytes(ByteString, bytes):
    __slots__ = ()


class _SharedBytes(ByteString, Buffer):
    """A ByteString over a payload. A method of `bytes`, such as `decode`, works on a copy."""

    __slots__ = ()

    def __len__(self) -> int:
        return memoryview(self).nbytes

    def __getitem__(self, index: Any) -> Any:
        part = memoryview(self)[index]
        return part.tobytes() if isinstance(part, memoryview) else part

    def __iter__(self) -> Iterator[int]:
        return iter(memoryview(self))

    def __contains__(self, part: Any) -> bool:
        return part in self.toByteArray()

    def __eq__(self, other: object) -> bool:
        return memoryview(self).__eq__(other)

    def __hash__(self) -> int:
        return hash(self.toByteArray())

    def __add__(self, other: BytesLike) -> bytes:
        return b"".join([self, other])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(bytes, name):
            raise AttributeError(f"a ByteString has no attribute {name!r}")
        return getattr(self.toByteArray(), name)

    def __repr__(self) -> str:
        return repr(self[:]) if len(self) <= 64 else f"<ByteString of {len(self)} bytes>"


def own_bytes(data: BytesLike) -> ByteString:
    return bytes.__new__(_OwnBytes, data)


def shared_bytes(view: Buffer) -> ByteString:
    return own(_SharedBytes, lib.tfn_share, view._handle, 0)


ByteString.EMPTY = own_bytes(b"")
